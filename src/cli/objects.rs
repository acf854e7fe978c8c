//! `tagcast objects`

use std::path::PathBuf;

use clap::Args;

use super::options::{Parameters, Reading, Threads};
use super::output::{self, Exit};
use crate::base::error::{Error, Result};
use crate::base::files::AtomicFile;
use crate::base::inputs;
use crate::events::ledger::Ledger;
use crate::events::options::Shard;
use crate::events::request::Request;
use crate::events::source::Piece;
use crate::run::objects;

/// Write a card's jets or other objects as a table, with a row for each
#[derive(Args)]
#[command(
    after_help = "Example: tagcast objects boosted_ttbar events.hepmc.gz --collection fatjets -o jets.csv"
)]
pub(super) struct Objects {
    /// The card: a path, or a name on TAGCAST_PATH or built in
    card: String,
    /// An event file; - is standard input
    events: PathBuf,
    /// A list under the card's `objects` [default: the only one]
    #[arg(long, value_name = "NAME")]
    collection: Option<String>,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    threads: Threads,
}

impl Objects {
    pub fn execute(self) -> Result<Exit> {
        let plan = self.parameters.plan(&self.card)?;
        let names: Vec<&str> = plan.card.objects.keys().map(|name| name.as_str()).collect();
        let list = match (&self.collection, &names[..]) {
            (Some(name), _) => plan.truth_list(name)?,
            (None, [only]) => plan.truth_list(only)?,
            (None, _) => {
                Err(Error::new("--collection is needed").help(format!("choose from: {}", names.join(", "))))?
            }
        };
        inputs::record(&self.events);
        let mut file = AtomicFile::create(&self.output)?;
        file.append(objects::header(&list).as_bytes())?;
        let columns = |table: &_| {
            let mut columns = plan.table_columns(table, false)?;
            columns.attributes.retain(|own| !list.attributes.contains(own));
            columns.attributes.extend(&list.attributes);
            Ok(columns)
        };
        let (options, progress, mut warnings) =
            (self.reading.options(), output::reading([&self.events]), Vec::new());
        let request = Request {
            options: &options,
            shard: Shard::WHOLE,
            threads: self.threads.count(),
            progress: &progress,
            columns: &columns,
        };
        let mut ledger = Ledger::default();
        let write = |piece: Piece<(String, Ledger)>| {
            match piece {
                Piece::Chunk((rows, more)) => {
                    ledger.merge(&more);
                    file.append(rows.as_bytes())?;
                }
                Piece::RunEnd(run) => warnings.extend(run.warnings),
            }
            Ok(())
        };
        request.read(
            std::slice::from_ref(&self.events),
            |chunk| objects::rows(&plan, &list, chunk),
            write,
        )?;
        progress.finish_and_clear();
        warnings.extend(ledger.census.warnings(ledger.events, plan.card.long_lived));
        if ledger.groups < ledger.events {
            warnings.push("the file has NLO groups, and the table numbers each event and counter-event by itself; a run on the table has the right yields, but too large a Monte Carlo error".into());
        }
        output::warn(&warnings);
        file.commit()?;
        Ok(Exit::Success)
    }
}
