//! Splits an expression into tokens.

use std::ops::Range;

use crate::base::error::{Result, bail};

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 20] = [
    "<=", ">=", "==", "!=", "=>", "**", "<", ">", "+", "-", "*", "/", "^", "(", ")", "[", "]", ",", ":", ".",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let number = fast_float2::parse_partial::<f64, _>(rest)
            .ok()
            .filter(|_| first.is_ascii_digit() || first == '.');
        let (token, length) = if let Some((value, length)) = number {
            (Token::Number(value), length)
        } else if is_name_character(first) {
            let length = rest.find(|c| !is_name_character(c)).unwrap_or(rest.len());
            (Token::Name(&rest[..length]), length)
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            let symbol = match first {
                '−' => "-",
                '≥' => ">=",
                '≤' => "<=",
                '&' => bail!("`&` is not an operator"; "write `and`"),
                '|' => bail!("`|` is not an operator"; "write `or`, or `abs(x)` for a size"),
                '!' => bail!("`!` is not an operator"; "write `not`"),
                '=' => bail!("`=` is not an operator"; "compare with `==`"),
                _ => {
                    bail!("`{first}` cannot stand in an expression";
                        "use numbers, names, + - * / ^ and comparisons")
                }
            };
            (Token::Symbol(symbol), first.len_utf8())
        };
        let start = text.len() - rest.len();
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

/// `text` with another name in place of each of `names`.
pub(crate) fn renamed(text: &str, names: &[String], rename: impl Fn(&str) -> String) -> Result<String> {
    let mut result = text.to_owned();
    for (token, span) in tokens(text)?.into_iter().rev() {
        if let Token::Name(name) = token
            && names.iter().any(|listed| listed == name)
        {
            result.replace_range(span, &rename(name));
        }
    }
    Ok(result)
}
