//! The entry points of the targets in `fuzz/`. Any result is fine, and any panic is a bug.

use std::sync::LazyLock;

use indicatif::ProgressBar;

use crate::base::error::Result;
use crate::base::yaml;
use crate::card::plan::Plan;
use crate::card::types::FORMAT;
use crate::network::lower::{Port, lower};
use crate::network::onnx::Graph;
use crate::network::program::Stage;
use crate::recast::result::RunResult;
use crate::run::runner::{Machine, Runner};
use crate::run::session::Session;
use crate::run::settings::Settings;

const CARD: &str = "format: 1
luminosity: 1 /fb
objects:
  jets: {cluster: {algorithm: antikt, radius: 0.8}, where: pt > 20 and abs(eta) < 2}
regions:
  all: {cuts: ['sum(jets, sd_mass / pt + tau2 + n_b + label + n_charged) > 1']}
";

fn compile(card: &str) -> Result<Plan> {
    Plan::compile(yaml::parse(card, "card".as_ref(), FORMAT)?)
}

fn run(plan: &Plan, events: &[u8], allow_truncated: bool) -> Result<RunResult> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, events).expect("room for a temporary file");
    let mut settings = Settings::default();
    settings.read.allow_truncated = allow_truncated;
    let runner =
        Runner::new(&[plan], settings, Machine { threads: 1, batch: None, engine: Default::default() }, &[])?;
    RunResult::new(&Session::run(&runner, &[vec![file.path().to_owned()]], &ProgressBar::hidden())?[0], 1)
}

/// HepMC, LHE and jet tables, through clustering to the result.
pub fn readers(data: &[u8]) {
    static PLAN: LazyLock<Plan> = LazyLock::new(|| compile(CARD).expect("a sound card"));
    drop(run(&PLAN, data, data.len().is_multiple_of(2)));
}

/// An expression, parsed, checked and evaluated on an event.
pub fn expression(text: &str) {
    const EVENT: &[u8] =
        b"HepMC::Asciiv3-START_EVENT_LISTING\nE 0 0 2\nP 1 0 22 90 0 0 90 0 1\nP 2 0 22 0 50 0 50 0 1\n";
    let mut card: crate::card::types::Card =
        yaml::parse(CARD, "card".as_ref(), FORMAT).expect("a sound card");
    card.variables.insert("value".to_owned().into(), text.to_owned().into());
    for cut in ["value", "value > 0", "count(value) > 0", "value.pt > 0"] {
        card.regions[0].cuts[0].value = crate::base::shorthand::Either::Short(cut.to_owned());
        drop(Plan::compile(card.clone()).and_then(|plan| run(&plan, EVENT, false)));
    }
}

/// An ONNX file, translated for the native engine and run on one tile.
pub fn onnx(data: &[u8]) {
    let ports = [("t", Stage::Varying), ("x", Stage::Varying), ("c", Stage::Fixed)]
        .map(|(name, stage)| Port { name: name.into(), width: 1, stage });
    if let Some(program) =
        Graph::decode_model(data).ok().and_then(|graph| lower(&graph, &ports, &["v".into()]).ok())
    {
        let mut features = program.features();
        for stage in [Stage::Fixed, Stage::Varying] {
            program.run(pulp::Arch::new(), stage, &mut features, 20);
        }
    }
}
