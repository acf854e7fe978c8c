//! Which plots a result has.

use super::{correlation_plot, input_plot, yield_plot};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::text::file_stem;
use crate::card::layout::SelectionKind;
use crate::recast::distribution::{Bins, Distribution};
use crate::recast::result::RunResult;

const REGIONS_IN_A_PLOT: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject<'a> {
    /// A region or histogram, by name.
    Bins(SelectionKind, &'a str),
    /// The regions that have one bin.
    Counts,
    Correlation,
    Inputs,
}

pub(super) struct Plot<'a> {
    pub subject: Subject<'a>,
    /// Its files' name.
    pub stem: String,
    pub svg: String,
}

/// The first [`limits::PLOTS`], and whether there are more.
pub(super) fn plots(result: &RunResult) -> Result<(Vec<Plot<'_>>, bool)> {
    let luminosity = result.luminosity_per_fb.map(|own| format!(", {own} fb⁻¹")).unwrap_or_default();
    let title = |name: &str| format!("{}{name}{luminosity}", result.name);
    let is_counted =
        |own: &&Distribution| own.kind == SelectionKind::Region && matches!(own.bins, Bins::Named(_));
    let counted = Vec::from_iter(result.distributions.iter().filter(is_counted));
    let counts = counted.chunks(REGIONS_IN_A_PLOT).zip(1..).map(|(regions, number)| {
        (Subject::Counts, format!("regions_{number}"), yield_plot::counted(&title(""), regions))
    });
    let binned = result.distributions.iter().filter_map(|own| {
        let svg = yield_plot::binned(&title(&format!(": {}", own.name)), own)?;
        Some((Subject::Bins(own.kind, &own.name), own.stem.clone(), svg))
    });
    let correlation =
        correlation_plot::plot(result).map(|svg| (Subject::Correlation, "correlation".into(), svg));
    let inputs =
        result.tallied.tally.bundles.iter().zip(result.surrogate_inputs.values()).zip(1..).filter_map(
            |((bundle, counts), number)| {
                Some((
                    Subject::Inputs,
                    format!("inputs_{number}_{}", file_stem(&bundle.name)),
                    input_plot::plot(bundle, counts)?,
                ))
            },
        );
    let mut all = correlation.into_iter().chain(inputs).chain(counts).chain(binned);
    let plots =
        all.by_ref().take(limits::PLOTS).map(|(subject, stem, svg)| Ok(Plot { subject, stem, svg: svg? }));
    Ok((plots.collect::<Result<_>>()?, all.next().is_some()))
}
