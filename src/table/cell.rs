//! Numbers as spreadsheets write them, with either decimal mark.

use crate::base::error::{Result, bail};
use crate::base::text::shorten;

fn tidy(cell: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '’');
    cell.trim_matches(is_padding).replace('−', "-")
}

/// Whether `mark` could separate thousands in `number`, as in `1,234` and `-12.345.678`.
fn could_group(number: &str, mark: char) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = number.trim_start_matches(['-', '+']).split(mark);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(first)
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The decimal mark that `cell` proves its table to use, if any.
pub(super) fn proven_mark(cell: &str) -> Option<char> {
    let cell = tidy(cell);
    let mark = cell.chars().rfind(|c| matches!(c, '.' | ','))?;
    (!could_group(&cell, mark) && parse(&cell, Some(mark)).is_ok()).then_some(mark)
}

/// Whether it is one of the ways in which programs write that there is no value.
pub(super) fn is_empty(cell: &str) -> bool {
    ["", "nan", "na", "n/a", "#n/a", "null", "none"].contains(&tidy(cell).to_lowercase().as_str())
}

pub(super) fn is_infinite(cell: &str) -> bool {
    ["inf", "infinity", "∞"].contains(&tidy(cell).to_lowercase().trim_start_matches(['+', '-', '.']))
}

/// `mark` is the table's decimal mark, if some cell has proven it.
pub(super) fn parse(cell: &str, mark: Option<char>) -> Result<f64> {
    let plain = |text: &str| fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite());
    if let Some(value) = plain(cell).filter(|_| mark != Some(',') || !cell.contains('.')) {
        return Ok(value);
    }
    let cell = tidy(cell);
    let shown = shorten(&cell, 40);
    let (decimal, grouping) = if mark == Some(',') { (',', '.') } else { ('.', ',') };
    let (whole, fraction) =
        cell.split_once(decimal).map_or((&*cell, None), |(whole, rest)| (whole, Some(rest)));
    let separator =
        whole.chars().find(|&c| c == grouping || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’'));
    if separator == Some(grouping) && fraction.is_none() && mark != Some('.') && could_group(whole, grouping)
    {
        bail!("`{shown}` could be a whole number or have three decimals";
            "save the table without thousands separators");
    }
    let whole = match separator {
        Some(separator) if could_group(whole, separator) => whole.replace(separator, ""),
        _ => whole.to_owned(),
    };
    let number = fraction.map_or(whole.clone(), |fraction| format!("{whole}.{fraction}"));
    match (plain(&number).filter(|_| !whole.contains(grouping)), cell.to_lowercase().as_str()) {
        (Some(value), _) => Ok(value),
        (_, "true") => Ok(1.0),
        (_, "false") => Ok(0.0),
        (_, "") => bail!("the cell is empty"; "fill it in, or remove the row"),
        _ => {
            bail!("`{shown}` is not a finite number with the decimal mark `{decimal}`";
                "correct it, or remove the row")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_either_mark() {
        for (cell, mark, value) in [
            ("1234.5", '.', 1234.5),
            ("1,234.5", '.', 1234.5),
            ("1,234", '.', 1234.0),
            ("1.234,5", ',', 1234.5),
            ("1,234", ',', 1.234),
            (" −1 234,5 ", ',', -1234.5),
            ("1,5E-03", ',', 0.0015),
            ("TRUE", '.', 1.0),
        ] {
            assert_eq!(parse(cell, Some(mark)).unwrap(), value, "{cell}");
        }
    }

    #[test]
    fn never_guesses() {
        for (cell, mark) in
            [("1,234", None), ("1.234", Some(',')), ("1,5", Some('.')), ("0.5", Some(',')), ("nan", None)]
        {
            assert!(parse(cell, mark).is_err(), "{cell}");
        }
        assert_eq!(
            ["1,234", "0,234", "12,5", "1,234.5"].map(proven_mark),
            [None, Some(','), Some(','), Some('.')]
        );
    }
}
