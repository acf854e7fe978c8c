//! The tables and lines that sum up a run.

use super::table::Table;
use crate::base::text::{percent, printable, significant};
use crate::card::layout::SelectionKind;
use crate::card::types::Status;
use crate::recast::prediction::{Binned, Row};
use crate::recast::result::RunResult;

pub(super) fn shown(value: Option<f64>, digits: usize) -> String {
    value.map(|value| significant(value, digits)).unwrap_or_default()
}

/// A line for each.
pub(super) fn processes(result: &RunResult) -> Vec<String> {
    let processes = result.processes.iter().map(|process| {
        let cross_section = process
            .cross_section_pb
            .map_or("no cross-section".into(), |pb| format!("{} pb", significant(pb, 4)));
        let k_factor =
            if process.k_factor == 1.0 { String::new() } else { format!(", times {}", process.k_factor) };
        let error = process
            .theory_error
            .map(|[down, up]| format!(" +{} −{}", percent(up), percent(down)))
            .unwrap_or_default();
        format!(
            "{}: {} events, {cross_section}{error} ({}{k_factor})",
            process.name, process.events, process.cross_section_origin
        )
    });
    processes.collect()
}

/// The card, the sample and the surrogates, a line each.
pub(super) fn heading(result: &RunResult) -> Vec<String> {
    let (card, tally) = (&result.tallied.card, &result.tallied.tally);
    let title = Some(&card.title)
        .filter(|title| !title.is_empty())
        .map(|title| format!(": {title}"))
        .unwrap_or_default();
    let luminosity = card.luminosity.map(|luminosity| format!(", {} /fb", luminosity.0)).unwrap_or_default();
    let status = match card.status {
        Some(Status::Demonstration) => " (a demonstration, not a real search)",
        Some(Status::Unvalidated) => " (not validated)",
        Some(Status::PartlyValidated) => " (partly validated; see `tagcast show`)",
        _ => "",
    };
    let engines = Vec::from_iter(tally.engines.iter().cloned()).join(" and ");
    let bundles = tally.bundles.iter().map(|bundle| {
        format!("surrogate: {} {}, {} members, on {engines}", bundle.name, bundle.version, bundle.members)
    });
    let sampled: f64 = tally.blocks().map(|block| block.sampled_events).sum();
    let sampled = (sampled > 0.0).then(|| {
        format!("outcomes of {sampled} events were sampled, with {} draws", result.tallied.settings.draws)
    });
    [format!("{}{title}{luminosity}{status}", card.name)]
        .into_iter()
        .chain(processes(result))
        .chain(bundles)
        .chain(sampled)
        .collect()
}

fn cutflow(title: &str, rows: &[Row]) -> Table {
    let mut table = Table::new([
        title,
        "events",
        "Σ weights",
        "efficiency",
        "of previous",
        "yield",
        "± MC",
        "± epistemic",
        "± non-closure",
    ]);
    for (index, Row { cut, count }) in rows.iter().enumerate() {
        let previous =
            index.checked_sub(1).map(|before| rows[before].count.efficiency).filter(|before| *before != 0.0);
        table.push([
            cut.clone(),
            if count.events.fract() == 0.0 { count.events.to_string() } else { significant(count.events, 4) },
            significant(count.sum_weights, 4),
            percent(count.efficiency),
            previous.map(|before| percent(count.efficiency / before)).unwrap_or_default(),
            shown(count.yields, 4),
            shown(count.mc_stat, 2),
            shown(count.epistemic.filter(|spread| *spread != 0.0), 2),
            shown(count.non_closure.filter(|shift| *shift != 0.0), 2),
        ]);
    }
    table
}

fn bins(title: &str, binned: &Binned) -> Table {
    let header =
        [title, "efficiency", "yield", "± Poisson", "± MC", "± epistemic", "± non-closure", "out of domain"];
    let bands = || binned.variations.iter().chain(&binned.nuisances).chain(&binned.systematics);
    let names = bands().map(|(name, _)| name.as_str());
    let mut table = Table::new(header.into_iter().chain(names).chain(["background", "observed"]));
    let efficiency = |value: f64| if binned.yields.is_none() { percent(value) } else { String::new() };
    let non_closure = binned.non_closure.clone().filter(|shifts| shifts.iter().any(|shift| *shift != 0.0));
    for (bin, &share) in binned.efficiency.iter().enumerate() {
        let label = binned
            .edges
            .get(bin..bin + 2)
            .map_or("all".into(), |ends| format!("{} to {}", ends[0].0, ends[1].0));
        let label = binned.bin_names.get(bin).cloned().unwrap_or(label);
        let at = |column: &Option<Vec<f64>>| column.as_ref().map(|values| values[bin]);
        let errors =
            [&binned.poisson, &binned.mc_stat, &binned.epistemic, &non_closure, &binned.out_of_domain]
                .map(|column| shown(at(column), 2));
        let nominal = at(&binned.yields).unwrap_or(0.0);
        let signed =
            |shift: f64| format!("{}{}", if shift < 0.0 { "−" } else { "+" }, significant(shift.abs(), 2));
        let bands = bands().map(|(_, band)| {
            format!("{} {}", signed(band.up[bin] - nominal), signed(band.down[bin] - nominal))
        });
        let background = binned.backgrounds.values().map(|yields| yields[bin]).reduce(|a, b| a + b);
        let observed = at(&binned.observed).map(|count| count.to_string()).unwrap_or_default();
        let start = [label, efficiency(share), shown(at(&binned.yields), 4)];
        table.push(start.into_iter().chain(errors).chain(bands).chain([shown(background, 4), observed]));
    }
    if binned.efficiency.len() > 1 {
        let total = &binned.total;
        let errors = [
            total.poisson,
            total.mc_stat,
            total.epistemic,
            non_closure.and(total.non_closure),
            total.out_of_domain,
        ]
        .map(|error| shown(error, 2));
        table.push(
            ["total".into(), efficiency(total.efficiency), shown(total.yields, 4)].into_iter().chain(errors),
        );
    }
    table
}

/// Each with the kind and name of what it shows. A region's cuts count as a cut flow.
pub(super) fn tables(result: &RunResult) -> Vec<(SelectionKind, &str, Table)> {
    let mut tables = Vec::new();
    for (name, rows) in &result.cutflows {
        tables.push((SelectionKind::Cutflow, name.as_str(), cutflow(&format!("cut flow {name}"), rows)));
    }
    for ((name, binned), region) in result.regions.iter().zip(result.tallied.card.regions.values()) {
        // One cut after a flow that is shown already needs no table: the region's total is its row.
        let inherits =
            region.after.as_ref().is_some_and(|after| result.cutflows.contains_key(after.as_str()));
        if !inherits || region.cuts.len() > 1 {
            tables.push((SelectionKind::Cutflow, name, cutflow(&format!("cuts of {name}"), &binned.cutflow)));
        }
        tables.push((SelectionKind::Region, name, bins(&format!("region {name}"), binned)));
    }
    for (name, binned) in &result.histograms {
        tables.push((SelectionKind::Histogram, name, bins(&format!("histogram {name}"), binned)));
    }
    tables
}

pub(crate) fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Everything but the verdict.
pub(crate) fn terminal(result: &RunResult) -> String {
    lines(&heading(result))
        + &String::from_iter(tables(result).iter().map(|(.., table)| format!("\n{}", table.aligned())))
}
