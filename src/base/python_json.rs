//! JSON as Python's `json` module writes it, which is how pyhf's files come.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::error::{Place, Result, bail};
use super::{files, limits};

/// Python writes this for an open bound. JSON has no such number, so it becomes the largest one.
const INFINITY: &str = "Infinity";

/// The position and value of each byte that is not in a string.
fn outside_strings(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let (mut is_inside, mut is_escaped) = (false, false);
    text.iter().copied().enumerate().filter(move |&(_, byte)| {
        if is_escaped {
            is_escaped = false;
        } else if byte == b'\\' {
            is_escaped = true;
        } else if byte == b'"' {
            is_inside = !is_inside;
        }
        !is_inside
    })
}

/// The same text in strict JSON.
pub(crate) fn strict(text: &[u8]) -> Vec<u8> {
    let (mut strict, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (position, byte) in outside_strings(text) {
        if byte == b'I' && text[position..].starts_with(INFINITY.as_bytes()) {
            strict.extend_from_slice(&text[copied..position]);
            strict.extend_from_slice(format!("{:e}", f64::MAX).as_bytes());
            copied = position + INFINITY.len();
        }
    }
    strict.extend_from_slice(&text[copied..]);
    strict
}

/// A tree takes up to fifty times the memory of its text, so its values are counted first.
pub(crate) fn parse(text: &[u8], path: &Path) -> Result<Value> {
    let values = outside_strings(text).filter(|(_, byte)| b",:[{".contains(byte)).count();
    if values > limits::JSON_VALUES {
        bail!(at Place::file(path), "its {values} keys and values are past the limit of {}", limits::JSON_VALUES;
            "check that this is the file you meant");
    }
    files::parse_json(&strict(text), path)
}

/// A float as Python's `repr` writes it.
fn float(value: f64) -> String {
    if value.abs() == f64::MAX {
        return if value > 0.0 { INFINITY.into() } else { format!("-{INFINITY}") };
    }
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..16).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ if value.fract() == 0.0 => format!("{value:.1}"),
        _ => value.to_string(),
    }
}

/// What `json.dumps(value, sort_keys=True, ensure_ascii=False)` gives.
pub(crate) fn dumps(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => float(number.as_f64().unwrap_or_default()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(dumps)).join(", ")),
        Value::Object(entries) => {
            let sorted = BTreeMap::from_iter(entries);
            let entries = sorted.into_iter().map(|(key, value)| format!("{}: {}", json!(key), dumps(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_written_as_python_does() {
        assert_eq!(
            [1e-5, 1e-4, 2.0, 1.5e16, -0.25, 0.0].map(float),
            ["1e-05", "0.0001", "2.0", "1.5e+16", "-0.25", "0.0"]
        );
    }

    #[test]
    fn infinity_is_a_number_except_in_a_string() {
        let text = r#"{"a\"Infinity": [-Infinity, Infinity]}"#;
        let value = parse(text.as_bytes(), Path::new("")).unwrap();
        assert_eq!(value["a\"Infinity"], json!([f64::MIN, f64::MAX]));
        assert_eq!(dumps(&value), text);
    }
}
