//! Users' text and numbers, made fit to show.

/// Escapes control characters, so that a file cannot steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// CI services obey a line of a log that starts with `::`, and one that holds `##[` or `##vso[`.
/// A backslash before the last of these signs keeps users' text from being taken for such a command.
pub(crate) fn without_commands(log: &str) -> String {
    let defused = |line: &str| {
        if line.trim_start().starts_with("::") { line.replacen("::", ":\\:", 1) } else { line.to_owned() }
    };
    String::from_iter(log.split_inclusive('\n').map(defused))
        .replace("##[", "##\\[")
        .replace("##vso[", "##vso\\[")
}

/// Without the characters that XML cannot hold.
pub(crate) fn fit_for_xml(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Escapes what Markdown would take for markup, a link or a table's edge.
pub(crate) fn markdown(text: &str) -> String {
    let escaped = |c: char| "\\`*[]<>|&".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text).chars().flat_map(escaped).collect()
}

/// A spreadsheet would run a cell that starts like a formula.
pub(crate) fn spreadsheet_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

/// The rows must be equally long.
pub(crate) fn to_csv(rows: &[Vec<String>]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).expect("rows of one length, written to memory"));
    writer.into_inner().unwrap_or_default()
}

/// Short, and safe in any file system, YODA path or HEPData table's name.
pub(crate) fn file_stem(name: &str) -> String {
    name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

pub(crate) fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The known name that `name` most likely misspells.
pub(crate) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = shorten(name, 80).to_lowercase();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &shorten(other, 80).to_lowercase());
    let best = known.iter().copied().min_by_key(|other| distance(other))?;
    (distance(best) <= (name.len() / 3).max(2).min(name.len().saturating_sub(1))).then_some(best)
}

/// `value` to `digits` significant figures, in scientific notation only when it is far from one.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return format!("{}", value + 0.0);
    }
    let exponent = value.abs().log10().floor() as i32;
    if (-4..9).contains(&exponent) {
        format!("{value:.*}", (digits as i32 - 1 - exponent).max(0) as usize)
    } else {
        format!("{value:.*e}", digits - 1)
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_close_names() {
        assert_eq!(nearest("regoins", &["objects", "regions"]), Some("regions"));
        assert_eq!(nearest("banana", &["objects", "regions"]), None);
    }

    #[test]
    fn shows_numbers_of_any_size() {
        let shown = [1234.56, 0.012345, 2.9e-19, -0.0].map(|value| significant(value, 3));
        assert_eq!(shown, ["1235", "0.0123", "2.90e-19", "0"]);
    }

    #[test]
    fn escapes_terminal_codes() {
        assert_eq!(printable("a\x1b[31m"), "a\\u{1b}[31m");
    }
}
