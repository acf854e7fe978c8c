//! `tagcast surrogate eval`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::files::AtomicFile;
use crate::base::folder::Found;
use crate::base::parallel::map_in_order;
use crate::cli::options::Computing;
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::list_table::with_outputs;
use crate::surrogate::model::Model;
use crate::table::Table;

const CHUNK_ROWS: usize = 960;

/// Give each member's probability that a jet's output is above a value, for every row of a table
#[derive(Args)]
#[command(
    after_help = "Example: tagcast surrogate eval particlenet-top-pytorch jets.csv --above top_score=0.99 -o tags.csv"
)]
pub(in crate::cli) struct Eval {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    bundle: String,
    /// Parquet or CSV, with the columns that the bundle's inputs use, and lists of particles if it reads those
    table: PathBuf,
    /// The output and its threshold
    #[arg(long, value_name = "OUTPUT=VALUE")]
    above: String,
    /// The CSV file to write, with the columns member_0, … and in_domain
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    computing: Computing,
}

impl Eval {
    pub fn execute(self) -> Result<Exit> {
        let (bundle, machine) =
            (Bundle::find(&self.bundle, &Found::current_folder())?, self.computing.machine());
        let (index, threshold) = crate::cli::options::working_point(&self.above, &bundle.manifest)?;
        let model = Model::open_flow(bundle.into(), machine.engine)?;

        let columns: Vec<&str> = model.bundle().inputs.columns.iter().map(String::as_str).collect();
        let table = with_outputs(Table::open(&self.table, &columns)?, model.encoder(), machine.threads)?;
        let (mut rows, mut row, progress) =
            (table.rows(&columns)?, vec![0.0; columns.len()], output::progress(None));
        let read = || {
            let mut jets = Vec::new();
            while jets.len() < machine.batch.unwrap_or(CHUNK_ROWS) && rows.next(&mut row)? {
                jets.push(model.bundle().input_values(&row).map_err(|error| rows.blame(error))?);
            }
            progress.inc(jets.len() as u64);
            progress.set_message(format!("{} jets", progress.position()));
            Ok(Some(jets).filter(|jets| !jets.is_empty()))
        };
        let evaluate = |jets: Vec<Vec<f64>>| {
            let line = |(members, flag): (Vec<f64>, Option<_>)| {
                let members: String = members.iter().map(|probability| format!("{probability:?},")).collect();
                format!("{members}{}\n", u8::from(flag.is_none()))
            };
            Ok(model.probabilities_above(&jets, index, threshold)?.into_iter().map(line).collect::<String>())
        };
        let mut file = AtomicFile::create(&self.output)?;
        let header: String = (0..model.members()).map(|member| format!("member_{member},")).collect();
        file.append(format!("{header}in_domain\n").as_bytes())?;
        map_in_order(machine.threads, read, evaluate, |lines| file.append(lines.as_bytes()))?;
        file.commit()?;
        Ok(Exit::Success)
    }
}
