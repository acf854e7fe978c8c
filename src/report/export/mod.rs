//! A result in the formats that other tools read.

pub(crate) mod csv;
pub(crate) mod hepdata;
pub(crate) mod yoda;

/// Formats that find a bin by its label need them all to differ.
fn numbered(labels: &[String]) -> Vec<String> {
    let label =
        |(step, label)| if labels.len() > 1 { format!("{step}: {label}") } else { format!("{label}") };
    labels.iter().enumerate().map(label).collect()
}
