//! Whether a scan steps evenly in a parameter or in its logarithm. Interpolation follows that.

/// Steps of 1, 2, 5, 10 or of 1, 5, 10, 50 still count as even in the logarithm.
const EVEN: f64 = 2.5;
/// Over less than this factor, the two interpolations hardly differ.
const WIDE: f64 = 20.0;
/// Between neighbours this many times apart, they differ by 15%.
const FAR_APART: f64 = 3.0;

pub(crate) struct Spacing {
    /// By parameter.
    pub is_logarithmic: Vec<bool>,
    /// The parameters that are taken as linear, although their values are far apart.
    pub coarse: Vec<usize>,
}

/// The widest step over the narrowest.
fn unevenness(values: &[f64]) -> f64 {
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    steps().fold(0.0, f64::max) / steps().fold(f64::INFINITY, f64::min)
}

impl Spacing {
    pub fn of(points: &[&[f64]]) -> Self {
        let mut spacing = Self { is_logarithmic: Vec::new(), coarse: Vec::new() };
        for parameter in 0..points.first().map_or(0, |point| point.len()) {
            let mut values = Vec::from_iter(points.iter().map(|point| point[parameter]));
            values.sort_by(f64::total_cmp);
            values.dedup();
            let logarithms = Vec::from_iter(values.iter().map(|value| value.ln()));
            let is_logarithmic = values.len() > 2
                && values[0] > 0.0
                && values[values.len() - 1] >= WIDE * values[0]
                && unevenness(&logarithms) < EVEN.min(unevenness(&values));
            let is_far = |pair: &&[f64]| {
                pair[0] * pair[1] > 0.0 && (pair[1] / pair[0]).ln().abs() > FAR_APART.ln() + 1e-9
            };
            let far_steps = values.windows(2).filter(is_far).count();
            // One far step is common at the start of an even grid, as from a mass of 1 to one of 100.
            if !is_logarithmic && (far_steps > 1 || far_steps == 1 && points.len() == 2) {
                spacing.coarse.push(parameter);
            }
            spacing.is_logarithmic.push(is_logarithmic);
        }
        spacing
    }

    /// A point's place in the space in which it is interpolated.
    pub fn position(&self, values: &[f64]) -> Vec<f64> {
        let along = |(&value, &is_logarithmic): (&f64, &bool)| match is_logarithmic {
            true if value <= 0.0 => f64::MIN_POSITIVE.ln(),
            true => value.ln(),
            false => value,
        };
        values.iter().zip(&self.is_logarithmic).map(along).collect()
    }

    pub fn value(&self, parameter: usize, position: f64) -> f64 {
        if self.is_logarithmic[parameter] { position.exp() } else { position }
    }

    pub fn warnings(&self, parameters: &[String]) -> Vec<String> {
        let warning = |&parameter: &usize| {
            format!(
                "the values of `{}` are far apart, and limits between them are interpolated linearly, which may be far off; add points, or use three or more positive values in equal ratios",
                parameters[parameter]
            )
        };
        self.coarse.iter().map(warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_even_ratios_are_logarithmic() {
        for (values, is_logarithmic, is_coarse) in [
            (&[1e-4, 1e-3, 1e-2, 0.1][..], true, false),
            (&[1.0, 2.0, 5.0, 10.0, 20.0], true, false),
            (&[1.0, 100.0, 200.0, 400.0, 800.0], false, false),
            (&[1500.0, 2000.0, 2500.0, 5000.0], false, false),
            (&[0.0, 1e-3, 1e-2, 0.1], false, true),
            (&[-0.1, -1e-2, -1e-3], false, true),
            (&[1e-3, 0.1], false, true),
        ] {
            let spacing = Spacing::of(&Vec::from_iter(values.chunks(1)));
            assert_eq!(
                (spacing.is_logarithmic[0], spacing.coarse.len() == 1),
                (is_logarithmic, is_coarse),
                "{values:?}"
            );
        }
    }
}
