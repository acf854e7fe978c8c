//! What a card admits about its agreement with its references.

use super::types::Card;
use crate::base::shorthand::Either;

impl Card {
    /// A warning for every result, if the card says that it misses some of its references.
    pub fn known_misses(&self) -> Option<String> {
        let mut misses = Vec::new();
        for (sample, reference) in &self.references {
            let rows = reference.cutflows.values().flatten();
            for (name, expectation) in rows.chain(&reference.regions).chain(&reference.histograms) {
                if expectation.in_full().known_miss.is_some() {
                    misses.push(format!("`{name}` at {sample}"));
                }
            }
            let mut limits = Vec::new();
            if let Some(written) = &reference.limits {
                let falls_back = !self.likelihood.absent_files.is_empty();
                limits.extend(if falls_back {
                    vec![&written.fallback]
                } else {
                    vec![&written.observed, &written.expected]
                });
            }
            if limits.into_iter().flatten().any(|limit| matches!(limit, Either::Long(_))) {
                misses.push(format!("a limit at {sample}"));
            }
        }
        let more = if misses.len() > 1 { format!(" and {} more", misses.len() - 1) } else { String::new() };
        Some(format!(
            "the card misses some of its references: {}{more}; `tagcast check {} --recorded --only references` gives the ratios and the reasons",
            misses.last()?,
            self.name
        ))
    }
}
