//! `tagcast events`

use std::path::PathBuf;

use clap::Args;

use super::options::{Reading, Threads};
use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::files;
use crate::base::text::{printable, shorten, significant};
use crate::events::folders::expand;
use crate::events::header::Format;
use crate::events::options::Shard;
use crate::events::request::{Columns, Request};
use crate::events::survey::{Survey, survey};

/// Describe event files: format, beams, units, weights, and the cross-section with its origin
#[derive(Args)]
#[command(after_help = "Example: tagcast events unweighted_events.lhe.gz")]
pub(super) struct Events {
    /// Event files, jet tables or folders of one process; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON, with every weight's name and sum
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    threads: Threads,
}

fn describe(survey: &Survey) -> String {
    let format = match survey.format {
        Format::Hepmc2 => "HepMC 2",
        Format::Hepmc3 => "HepMC 3",
        Format::Lhe => "LHE",
        Format::Parquet => "jet table (Parquet)",
        Format::Csv => "jet table (text)",
        Format::Memory => "events in memory",
    };
    let beams = survey.beams.map(|beams| {
        format!("{} on {} at {} GeV", beams.ids[0], beams.ids[1], significant(beams.sqrt_s(), 5))
    });
    let nominal = match (&survey.nominal_weight, survey.format) {
        (Some(name), _) => format!("`{name}`"),
        (_, Format::Lhe) => "XWGTUP".into(),
        _ => "unnamed".into(),
    };
    let level = if survey.parton_level { ", parton level" } else { "" };
    let groups = survey.weight_groups.iter().map(|(name, members)| format!("`{name}` ({})", members.len()));
    let cross_section =
        survey.cross_section_pb.map_or("unknown".into(), |pb| format!("{} pb", significant(pb, 6)));
    let when = |shown: bool, text: String| shown.then_some(text);
    let lines = [
        ("format", Some(format.to_owned())),
        ("runs", when(survey.runs > 1, survey.runs.to_string())),
        ("events", Some(survey.events.to_string())),
        ("NLO groups", when(survey.groups != survey.events, survey.groups.to_string())),
        ("beams", beams.or(Some("not stated".into()))),
        ("momentum unit", Some(survey.momentum_unit.into())),
        ("final state", survey.final_state_particles.map(|count| format!("{count} particles{level}"))),
        (
            "nominal weight",
            Some(format!(
                "{nominal}, sum {}, {} negative",
                significant(survey.sum_weights, 6),
                survey.negative_weight_events
            )),
        ),
        (
            "named weights",
            when(
                !survey.weight_names.is_empty(),
                format!("{}: {}", survey.weight_names.len(), shorten(&survey.weight_names.join(", "), 160)),
            ),
        ),
        ("weight groups", when(!survey.weight_groups.is_empty(), Vec::from_iter(groups).join(", "))),
        ("cross-section", Some(format!("{cross_section} ({})", survey.cross_section_origin))),
    ];
    lines.into_iter().filter_map(|(key, text)| Some(format!("{key:<16}{}\n", printable(&text?)))).collect()
}

impl Events {
    pub fn execute(self) -> Result<Exit> {
        let mut warnings = Vec::new();
        let paths = expand(&self.files, &mut warnings)?;
        let (options, progress, columns) =
            (self.reading.options(), output::reading(&paths), |_: &_| Ok(Columns::default()));
        let request = Request {
            options: &options,
            shard: Shard::WHOLE,
            threads: self.threads.count(),
            progress: &progress,
            columns: &columns,
        };
        let survey = survey(&paths, &request)?;
        progress.finish_and_clear();
        if self.json {
            output::print_verbatim(files::to_json(&survey))?;
        } else {
            output::print(describe(&survey))?;
        }
        output::warn(warnings.iter().chain(&survey.warnings));
        Ok(Exit::Success)
    }
}
