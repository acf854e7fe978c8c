//! `tagcast table`

use std::path::PathBuf;

use clap::Args;

use super::output::{self, Exit};
use super::run_options::RunOptions;
use super::signal_options::Scales;
use crate::base::error::{Place, Result, bail};
use crate::base::files::AtomicFile;
use crate::base::yaml::Text;
use crate::recast::event_table::EventTable;
use crate::recast::event_warnings::about_events;
use crate::recast::prediction::Prediction;
use crate::run::session::Session;

/// Write a row for each event, with a card's variables and the event's weight in each region
#[derive(Args)]
#[command(
    after_help = "Example: tagcast table atlas_2010_14293 events.hepmc.gz --column 'n_jets=count(jets)' -o events.csv"
)]
pub(super) struct Table {
    /// The card: a path, or a name on TAGCAST_PATH or built in
    card: String,
    /// Event files, jet tables or folders of one process; - is standard input
    #[arg(required = true)]
    events: Vec<PathBuf>,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// One more variable; may be repeated
    #[arg(long, value_name = "NAME=EXPRESSION")]
    column: Vec<String>,
    #[command(flatten)]
    scales: Scales,
    #[command(flatten)]
    options: RunOptions,
}

impl Table {
    pub fn execute(self) -> Result<Exit> {
        let mut card = self.options.parameters.cards(&[&self.card])?.remove(0);
        for column in &self.column {
            let text = |value: &str| Text {
                value: value.trim().to_owned(),
                place: Place::file(format!("--column {column}")),
            };
            match column.split_once('=') {
                Some((name, expression)) if !card.variables.contains_key(name.trim()) => {
                    card.variables.insert(text(name), text(expression))
                }
                _ => {
                    bail!("--column {column} has no name of its own"; "write --column NAME=EXPRESSION, with a name that the card lacks")
                }
            };
        }
        let (table, (processes, paths)) = (EventTable::new(card)?, self.scales.processes(&self.events, &[])?);
        let mut file = AtomicFile::create(&self.output)?;
        let mut runner = self.options.runner(&[&table.plan], processes)?;
        runner.kept_slots.clone_from(&table.slots);
        let progress = output::reading(&paths[0]);
        let mut session = Session::new(&runner, &progress);
        session.push_files(&paths[0])?;
        progress.finish_and_clear();
        let rows = std::mem::take(&mut session.rows);
        let tallied = session.finish()?.remove(0);
        let prediction = Prediction::new(&tallied)?;
        file.append(&table.csv(&prediction, &rows)?)?;
        file.commit()?;
        output::warn(&Vec::from_iter(about_events(&tallied).chain(prediction.signal.warnings.clone())));
        if prediction.produced().is_none() {
            output::note("without a cross-section and a luminosity, the weights are shares of all events");
        }
        Ok(Exit::Success)
    }
}
