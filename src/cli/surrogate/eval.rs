//! `tagcast surrogate eval`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::{Result, bail};
use crate::base::files::AtomicFile;
use crate::base::folder::Found;
use crate::base::parallel::map_in_order;
use crate::cli::options::{Computing, Data, working_point};
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::domain::flag::Flag;
use crate::surrogate::list_table::{EVENT, with_outputs};
use crate::surrogate::model::Model;
use crate::surrogate::model::questions::{InFold, Request};
use crate::table::Table;

const CHUNK_ROWS: usize = 960;

/// Give each member's probability that an output is above a value, or a plain network's outputs, for every row of a table
#[derive(Args)]
#[command(
    after_help = "Example: tagcast surrogate eval particlenet-top-pytorch jets.csv --above top_score=0.99 -o tags.csv"
)]
pub(in crate::cli) struct Eval {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    bundle: String,
    /// Parquet or CSV, with the columns that the bundle's inputs use, and lists of particles if it reads those
    table: PathBuf,
    /// The output and its threshold; without it, a plain network gives the columns OUTPUT_0, … for its members
    #[arg(long, value_name = "OUTPUT=VALUE")]
    above: Option<String>,
    /// The CSV file to write, with the columns member_0, … and in_domain
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    computing: Computing,
}

/// For each jet, what a plain network gives by output and then member, or whether one output is `above` a value.
fn network_values(
    model: &Model,
    jets: &[Vec<f64>],
    folds: &[usize],
    above: Option<(usize, f64)>,
) -> Result<Vec<(Vec<f64>, Option<Flag>)>> {
    let requests = jets.iter().zip(folds).map(|(inputs, &fold)| Request { inputs, question: InFold(fold) });
    let mut rows = Vec::new();
    for answer in model.answer(&Vec::from_iter(requests))? {
        let values = answer.reply?.0;
        let row = match above {
            Some((output, threshold)) => {
                values.column(output).iter().map(|&value| f64::from(value > threshold)).collect()
            }
            None => values.t().iter().copied().collect(),
        };
        rows.push((row, answer.flag));
    }
    Ok(rows)
}

impl Eval {
    pub fn execute(self) -> Result<Exit> {
        let (bundle, machine) =
            (Bundle::find(&self.bundle, &Found::current_folder())?, self.computing.machine());
        let above = self.above.as_ref().map(|text| working_point(text, &bundle.manifest)).transpose()?;
        if above.is_none() && !bundle.manifest.is_plain() {
            bail!("{} gives probabilities, and --above is missing", bundle.manifest.name;
                "add --above {}=VALUE", bundle.manifest.outputs[0].name);
        }
        let model = Model::open(bundle.into(), machine.engine, &self.data.data)?;

        let manifest = &model.bundle().manifest;
        let mut columns: Vec<&str> = model.bundle().inputs.columns.iter().map(String::as_str).collect();
        if manifest.fold_count() > 1 {
            columns.push(EVENT);
        }
        let table = with_outputs(Table::open(&self.table, &columns)?, model.encoder(), machine.threads)?;
        let table = table.with_gaps(&model.bundle().list_entries());
        let (mut rows, mut row, progress) =
            (table.rows(&columns)?, vec![0.0; columns.len()], output::progress(None));
        let read = || {
            let (mut jets, mut folds) = (Vec::new(), Vec::new());
            while jets.len() < machine.batch.unwrap_or(CHUNK_ROWS) && rows.next(&mut row)? {
                jets.push(model.bundle().input_values(&row).map_err(|error| rows.blame(error))?);
                folds.push(row.last().map_or(0, |&event| manifest.fold_of(event as i64)));
            }
            progress.inc(jets.len() as u64);
            progress.set_message(format!("{} jets", progress.position()));
            Ok(Some((jets, folds)).filter(|(jets, _)| !jets.is_empty()))
        };
        let evaluate = |(jets, folds): (Vec<Vec<f64>>, Vec<usize>)| {
            let line = |(members, flag): (Vec<f64>, Option<_>)| {
                let members: String = members.iter().map(|value| format!("{value:?},")).collect();
                format!("{members}{}\n", u8::from(flag.is_none()))
            };
            let results = match above {
                Some((output, threshold)) if !manifest.is_plain() => {
                    model.probabilities_above(&jets, output, threshold)?
                }
                _ => network_values(&model, &jets, &folds, above)?,
            };
            Ok(results.into_iter().map(line).collect::<String>())
        };
        let names = match above {
            Some(_) => vec!["member"],
            None => manifest.outputs.iter().map(|output| output.name.as_str()).collect(),
        };
        let mut file = AtomicFile::create(&self.output)?;
        let header: String = names
            .iter()
            .flat_map(|name| (0..model.members()).map(move |member| format!("{name}_{member},")))
            .collect();
        file.append(format!("{header}in_domain\n").as_bytes())?;
        map_in_order(machine.threads, read, evaluate, |lines| file.append(lines.as_bytes()))?;
        file.commit()?;
        Ok(Exit::Success)
    }
}
