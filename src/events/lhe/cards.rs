//! What MadGraph's cards, which it copies into the header, say about the events.

use crate::events::fields::parse_float;

/// The run card's lines, `value = key ! comment`, as keys and values in lower case.
fn settings(banner: &str) -> impl Iterator<Item = (String, String)> {
    banner.lines().filter_map(|line| {
        let (value, rest) = line.split_once('=')?;
        let key = rest.split('!').next()?.split_whitespace().next()?;
        Some((key.to_lowercase(), value.trim().trim_matches(['\'', '"']).to_lowercase()))
    })
}

/// Whether MLM, FxFx, UNLOPS or CKKW-L merging is switched on.
pub(super) fn is_merging_input(banner: &str) -> bool {
    settings(banner).any(|(key, value)| {
        matches!(key.as_str(), "ickkw" | "ktdurham" | "ptlund")
            && parse_float(value.as_bytes()).is_some_and(|value| value > 0.0)
    })
}

pub(super) fn is_biased(banner: &str) -> bool {
    settings(banner).any(|(key, value)| key == "event_norm" && value == "bias")
}

/// The processes that the process card asks for, such as `p p > t t~`.
pub(super) fn generated(banner: &str) -> Option<String> {
    let card = banner.split_once("<MG5ProcCard>")?.1.split_once("</MG5ProcCard>")?.0;
    let mut processes = Vec::new();
    for line in card.replace("\\\n", "").lines() {
        // `@1` only numbers a process, and `#` starts a comment.
        let line = line.split(['@', '#']).next().unwrap_or_default().to_lowercase();
        match &Vec::from_iter(line.split_whitespace())[..] {
            ["generate", process @ ..] => processes = vec![process.join(" ")],
            ["add", "process", process @ ..] => processes.push(process.join(" ")),
            _ => {}
        }
    }
    processes.sort();
    if processes.is_empty() { None } else { Some(processes.join("; ")) }
}
