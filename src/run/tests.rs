//! The event loop as a whole: what cards share, and how models are asked.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::graph::Graph;
use super::runner::{Machine, Runner};
use super::session::Session;
use super::settings::Settings;
use crate::base::{files, yaml};
use crate::card::load::load;
use crate::card::plan::Plan;
use crate::events::event::{Content, Event, JetRow};
use crate::physics::attribute::{Attribute, ByAttribute};
use crate::physics::momentum::Momentum;

const JETS: &str = "objects: {jets: {cluster: {algorithm: antikt, radius: 0.4}}}";

fn compile(text: &str) -> Plan {
    Plan::compile(yaml::parse(&format!("format: 1\n{text}"), "card".as_ref(), 1).unwrap()).unwrap()
}

/// A card that has `jets`, and this text.
pub(super) fn plan(text: &str) -> Plan {
    compile(&format!("{JETS}\n{text}"))
}

fn runner<'a>(plans: &[&'a Plan], data: &'a [PathBuf]) -> Runner<'a> {
    Runner::new(
        plans,
        Settings::default(),
        Machine { threads: 1, batch: None, engine: Default::default() },
        data,
    )
    .unwrap()
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A card with smeared jets under this `name`, which keeps those above `min_pt` and asks for a b tag if `is_tagged`.
fn smearing(name: &str, min_pt: u32, is_tagged: bool) -> Plan {
    compile(&format!(
        "smearings: {{response: {{mean: 1, width: {name}_width(pt)}}}}
maps: {{{name}_width: {{edges: [0, .inf], values: [0.1]}}}}
efficiencies: {{b: 0.5}}
objects: {{{name}: {{cluster: {{algorithm: antikt, radius: 0.4}}, scale: response, where: pt > {min_pt}}}}}
regions: {{r: {{cuts: ['count({name}, not {is_tagged} or b) >= 2']}}}}"
    ))
}

#[test]
fn definitions_are_one_node_only_if_they_are_equal() {
    let nodes = |a: &str, b: &str| {
        let [a, b] = [a, b].map(|value| plan(&format!("variables: {{v: '{value}'}}")));
        let graph = Graph::new(&[&a, &b], &Settings::default()).unwrap();
        [0, 1].map(|card| graph.cards[card].nodes.last().copied())
    };
    let all = [
        "jets[0].pt",
        "jets[1].pt",
        "jets[0].mass",
        "jets[0].pt + 1",
        "jets[0].pt + 2",
        "jets[0].pt - 1",
        "jets[0].pt > 1",
        "jets[0].pt >= 1",
        "min(jets, pt)",
        "max(jets, pt)",
        "max(jets[:2], pt)",
        "max(jets[1:2], pt)",
        "sin(jets[0].eta)",
        "cos(jets[0].eta)",
        "delta_r(jets[0], jets[1])",
        "delta_phi(jets[0], jets[1])",
        "any(jets, pt > 1 and mass > 1)",
        "any(jets, pt > 1 or mass > 1)",
    ];
    for a in all {
        for b in all {
            let [first, second] = nodes(a, b);
            assert_eq!(first == second, a == b, "{a}, {b}");
        }
    }
}

#[test]
fn two_cards_smear_the_same_jets_once_for_each_draw() {
    // With six jets, the tagged card falls back on drawing its efficiencies, and the other does not.
    let (first, second) = (smearing("jets", 30, false), smearing("small_r", 50, true));
    let runner = runner(&[&first, &second], &[]);
    let jet = |number: u32| {
        let momentum = Momentum::from_pt_eta_phi_mass(200.0 - f64::from(number), 0.0, f64::from(number), 0.0);
        let attributes = ByAttribute::new(|attribute: Attribute| attribute.of(&momentum).unwrap_or(0.0));
        JetRow { momentum, attributes, outputs: Vec::new() }
    };
    let mut event = runner.course.open(
        Event::new(0, Default::default(), 1.0, Content::Jets((0..6).map(jet).collect())),
        &vec![true; runner.plans().count()],
    );
    assert!(runner.course.advance(&mut event).unwrap());

    // Each card defines its true jets first, and then the smeared ones.
    let [first, second] = [0, 1].map(|card| &runner.course.graph.cards[card].nodes);
    assert!(first[..2] == second[..2] && first[2] != second[2]);
    // Each card also tries once to do without draws, and stops at the first smearing.
    let computed = &event.memory.cache.computed;
    assert_eq!([computed[first[0]], computed[first[1]]], [1, Settings::default().draws + 2]);
}

#[test]
fn each_card_of_a_run_has_the_tally_of_its_own_run() {
    let shipped = ["boosted_ttbar", "boosted_diboson", "atlas_1605_03814", "cms_2205_09597"];
    let mut plans = Vec::from(shipped.map(|name| Plan::compile(load(name).unwrap()).unwrap()));
    plans.extend([smearing("jets", 30, false), smearing("small_r", 50, true)]);
    let tallies = |plans: &[&Plan]| {
        let mut runner = runner(plans, &[]);
        runner.settings.read.max_events = Some(40);
        let files = [vec![in_checkout("examples/zprime_tt_2000.hepmc.gz")]];
        Vec::from_iter(
            Session::run(&runner, &files, &ProgressBar::hidden()).unwrap().iter().map(files::sha256_of_value),
        )
    };
    let alone = Vec::from_iter(plans.iter().flat_map(|plan| tallies(&[plan])));
    assert_eq!(tallies(&Vec::from_iter(&plans)), alone);
}

/// The rows in each call of an engine, on the first `events` of a file.
fn engine_calls(card: &str, file: &str, events: u64, data: &[PathBuf]) -> Vec<usize> {
    let plan = Plan::compile(load(card).unwrap()).unwrap();
    let mut runner = runner(&[&plan], data);
    runner.settings.read.max_events = Some(events);
    let batches = |runner: &Runner| {
        Vec::from_iter(
            runner.models.iter().flat_map(|model| std::mem::take(&mut *model.0.batches.lock().unwrap())),
        )
    };
    // Those so far were for the test vectors.
    batches(&runner);
    Session::run(&runner, &[vec![in_checkout(file)]], &ProgressBar::hidden()).unwrap();
    batches(&runner)
}

#[test]
fn the_draws_of_a_chunk_go_through_a_few_batches() {
    let calls = engine_calls("boosted_diboson", "examples/zprime_tt_2000.hepmc.gz", 60, &[]);
    // At most a round for each of the two jets, and in each a call for the draws and one for the guard.
    assert!(calls.len() <= 4 && calls.iter().sum::<usize>() > 60 * Settings::default().draws, "{calls:?}");
}

#[test]
fn the_networks_of_a_chunk_go_through_one_batch_for_each_fold() {
    let data = std::env::var("TAGCAST_REFERENCE_DATA")
        .map_or(in_checkout("../shared"), PathBuf::from)
        .join("searches");
    if !data.is_dir() {
        return eprintln!("skipped, second tier: the reference data folder is absent");
    }
    let calls = engine_calls("atlas_2411_02040", "examples/events/hhh_900_325.hepmc.gz", 60, &[data]);
    // Three networks, in two folds each.
    assert!(calls.len() <= 6 && calls.iter().sum::<usize>() > 10 * calls.len(), "{calls:?}");
}
