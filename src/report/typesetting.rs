//! Lays out a label. Between dollar signs it may have TeX's Greek letters, accents, subscripts and superscripts.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::LazyLock;

const SCRIPT_SIZE: f64 = 0.72;
/// Of groups within groups.
const DEEPEST: usize = 8;
const SYMBOLS: &str = "alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ mu μ nu ν \
    xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ \
    Upsilon Υ Phi Φ Psi Ψ Omega Ω ell ℓ pm ± mp ∓ times × cdot · to → rightarrow → infty ∞ prime ′ ast ∗ surd √ sqrt √ ldots … sum Σ leq ≤ geq ≥ \
    approx ≈ sim ∼ sin sin cos cos tan tan log log ln ln min min max max % % _ _ { { } }";

/// The name that TeX has for a Greek letter or a sign.
pub(super) fn command_for(symbol: char) -> Option<&'static str> {
    let symbols = Vec::from_iter(SYMBOLS.split(' '));
    let found =
        symbols.as_chunks().0.iter().find(|[_, known]| !symbol.is_ascii() && known.starts_with(symbol));
    found.map(|[name, _]| *name)
}

/// Text of one size on one baseline. Lengths are in units of the label's font size.
#[derive(Debug, PartialEq)]
pub(super) struct Piece {
    pub text: String,
    pub start: f64,
    pub rise: f64,
    pub size: f64,
}

#[derive(Default)]
pub(super) struct Label {
    pub pieces: Vec<Piece>,
    pub width: f64,
}

/// In DejaVu Sans, which is built in, and wider than the fonts that browsers put in its place.
fn width(text: &str) -> f64 {
    static FONT: LazyLock<ttf_parser::Face> =
        LazyLock::new(|| ttf_parser::Face::parse(dejavu::sans::regular(), 0).expect("the font is built in"));
    let advance = |c: char| {
        Some(f64::from(FONT.glyph_hor_advance(FONT.glyph_index(c)?)?) / f64::from(FONT.units_per_em()))
    };
    text.chars().map(|c| advance(c).unwrap_or(1.0)).sum()
}

impl Label {
    /// Text that is not all understood stays as it was written.
    pub fn new(text: &str) -> Self {
        Self::with_formulae(text).unwrap_or_else(|| {
            let mut plain = Self::default();
            plain.add(text, 0.0, 1.0);
            plain
        })
    }

    fn with_formulae(text: &str) -> Option<Self> {
        let (mut label, parts) = (Self::default(), Vec::from_iter(text.split('$')));
        for (position, part) in parts.iter().enumerate() {
            if position % 2 == 0 {
                label.add(part, 0.0, 1.0);
            } else if !part.contains(['\\', '_', '^']) && part.contains(' ') {
                // Such as "from $5 to $10".
                return None;
            } else {
                let mut formula = part.chars().peekable();
                label.sequence(&mut formula, 0.0, 1.0, 0)?;
                formula.peek().is_none().then_some(())?;
            }
        }
        (parts.len() % 2 == 1).then_some(label)
    }

    fn add(&mut self, text: &str, rise: f64, size: f64) {
        let is_continued = |last: &&mut Piece| {
            (last.rise, last.size) == (rise, size)
                && (last.start + size * width(&last.text) - self.width).abs() < 1e-9
        };
        if let Some(last) = self.pieces.last_mut().filter(is_continued) {
            last.text.push_str(text);
        } else if !text.trim_start().is_empty() {
            // SVG drops the blanks at a text's start.
            let start = self.width + size * (width(text) - width(text.trim_start()));
            self.pieces.push(Piece { text: text.trim_start().into(), start, rise, size });
        }
        self.width += size * width(text);
    }

    /// Up to a closing brace, or the end.
    fn sequence(&mut self, formula: &mut Peekable<Chars>, rise: f64, size: f64, depth: usize) -> Option<()> {
        while formula.peek().is_some_and(|&c| c != '}') {
            if !matches!(formula.peek(), Some('_' | '^')) {
                self.atom(formula, rise, size, depth)?;
            }
            // A subscript and a superscript start at the same place.
            let (start, mut end) = (self.width, self.width);
            while let Some(sign) = formula.next_if(|&c| c == '_' || c == '^') {
                self.width = start;
                self.atom(
                    formula,
                    rise + size * if sign == '^' { 0.36 } else { -0.3 },
                    size * SCRIPT_SIZE,
                    depth + 1,
                )?;
                end = end.max(self.width);
            }
            self.width = end;
        }
        Some(())
    }

    /// One character, command or group.
    fn atom(&mut self, formula: &mut Peekable<Chars>, rise: f64, size: f64, depth: usize) -> Option<()> {
        match formula.next().filter(|_| depth < DEEPEST)? {
            '{' => {
                self.sequence(formula, rise, size, depth + 1)?;
                formula.next()?;
            }
            '\\' => self.command(formula, rise, size, depth)?,
            '-' => self.add("−", rise, size),
            '\'' => self.add("′", rise, size),
            other => self.add(&other.to_string(), rise, size),
        }
        Some(())
    }

    fn command(&mut self, formula: &mut Peekable<Chars>, rise: f64, size: f64, depth: usize) -> Option<()> {
        let mut name = String::from_iter(std::iter::from_fn(|| formula.next_if(char::is_ascii_alphabetic)));
        if name.is_empty() {
            name.push(formula.next()?);
        }
        let accent = match name.as_str() {
            "tilde" | "widetilde" => "\u{303}",
            "bar" | "overline" => "\u{304}",
            "hat" => "\u{302}",
            "mathrm" | "text" | "rm" | "mathit" => "",
            "," | ";" | " " | "quad" => {
                self.add(" ", rise, size);
                return Some(());
            }
            _ => {
                let symbols = Vec::from_iter(SYMBOLS.split(' '));
                self.add(symbols.as_chunks().0.iter().find(|[known, _]| *known == name)?[1], rise, size);
                return Some(());
            }
        };
        formula.next_if_eq(&' ');
        self.atom(formula, rise, size, depth + 1)?;
        self.add(accent, rise, size);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_stacked_and_other_text_stays() {
        let [mass, chi, zero, one, unit] = &Label::new(r"$m_{\tilde\chi^0_1}$ [GeV]").pieces[..] else {
            panic!()
        };
        assert_eq!(
            [mass, chi, zero, one, unit].map(|piece| piece.text.as_str()),
            ["m", "χ\u{303}", "0", "1", "[GeV]"]
        );
        assert!(
            zero.start == one.start && one.rise < chi.rise && chi.rise < zero.rise && one.size < chi.size
        );
        for text in ["m_1^2", r"$\unknown$", "$a_{b$", "$a}$", "from $5 to $10", "one $"] {
            assert_eq!(
                Label::new(text).pieces,
                [Piece { text: text.into(), start: 0.0, rise: 0.0, size: 1.0 }]
            );
        }
    }
}
