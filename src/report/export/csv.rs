//! One table, with a row for each step of a cut flow and each bin.

use indexmap::IndexSet;

use crate::base::text::{spreadsheet_text, to_csv};
use crate::recast::distribution::{Bins, Distribution, EPISTEMIC, MONTE_CARLO, NON_CLOSURE};

const SYMMETRIC: [&str; 3] = [MONTE_CARLO, EPISTEMIC, NON_CLOSURE];

pub(crate) fn table(all: &[Distribution]) -> Vec<u8> {
    let sources = all.iter().flat_map(|own| &own.errors).map(|(name, _)| name.as_str());
    let others: IndexSet<&str> = sources.filter(|name| !SYMMETRIC.contains(name)).collect();
    let quantity = if all.iter().all(|own| own.has_yields) { "yield" } else { "efficiency" };
    let fixed = ["kind", "name", "label", "unit", "low", "high", quantity].into_iter().chain(SYMMETRIC);
    let fixed = fixed.chain(["out_of_domain", "background", "background_up", "background_down", "observed"]);
    let sided = others.iter().flat_map(|name| ["up", "down"].map(|side| format!("{name}_{side}")));
    let mut rows = vec![Vec::from_iter(fixed.map(String::from).chain(sided))];
    for own in all {
        for (bin, &signal) in own.signal.iter().enumerate() {
            let (label, ends) = match &own.bins {
                Bins::Named(labels) => (&labels[bin], [None; 2]),
                Bins::Edges(edges) => (&own.variable, [Some(edges[bin]), Some(edges[bin + 1])]),
            };
            let at = |values: Option<&Vec<f64>>| values.map(|values| values[bin]);
            let sides =
                |shifts: Option<&[[f64; 2]]>| [0, 1].map(|side| shifts.map(|shifts| shifts[bin][side]));
            let background = own.background.as_ref();
            let numbers = (ends.into_iter().chain([Some(signal)]))
                .chain(SYMMETRIC.map(|source| sides(own.error(source))[0].or(Some(0.0))))
                .chain([Some(own.out_of_domain[bin]), at(background.map(|background| &background.values))])
                .chain(sides(background.and_then(|background| background.errors.as_deref())))
                .chain([at(own.observed.as_ref())])
                .chain(others.iter().flat_map(|source| sides(own.error(source))));
            let texts = [own.kind.name(), &own.name, label, own.unit.as_deref().unwrap_or_default()]
                .map(spreadsheet_text);
            rows.push(
                texts
                    .into_iter()
                    .chain(
                        numbers.map(|number| number.map(|number| format!("{number:?}")).unwrap_or_default()),
                    )
                    .collect(),
            );
        }
    }
    to_csv(&rows)
}
