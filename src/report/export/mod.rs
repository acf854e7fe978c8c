//! A result in the formats that other tools read.

pub(crate) mod csv;
pub(crate) mod hepdata;
pub(crate) mod tex;
pub(crate) mod yoda;

use crate::recast::distribution::Bins;

/// The bins as YODA and HEPData can hold them: labels must all differ, and no bin may be open at both ends.
fn portable(bins: &Bins) -> Bins {
    match bins {
        Bins::Named(labels) if labels.len() > 1 => {
            Bins::Named(labels.iter().enumerate().map(|(step, label)| format!("{step}: {label}")).collect())
        }
        Bins::Edges(edges) if edges.iter().all(|edge| edge.is_infinite()) => Bins::Named(vec!["all".into()]),
        other => other.clone(),
    }
}
