//! `tagcast surrogate calibrate`

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::error::{Result, bail, error};
use crate::base::folder::Found;
use crate::base::text::printable;
use crate::base::{files, limits};
use crate::calibration::jets::Classes;
use crate::calibration::model_card::{DEFAULT_MAX_ROWS, Request, calibrate};
use crate::cli::options::{Computing, Data};
use crate::cli::output::{self, Exit};
use crate::report::model_card;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::manifest::FILE_NAME;
use crate::surrogate::list_table;
use crate::table::Table;

/// Test a bundle on jets with the real tagger's outputs, and write the numbers and plots into it
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate calibrate my-tagger train.parquet samples/*.parquet")]
pub(in crate::cli) struct Calibrate {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    bundle: String,
    /// Parquet or CSV, with the inputs' columns and the real outputs; of the bundle's own training table, only
    /// the held-out rows are used
    #[arg(required = true)]
    tables: Vec<PathBuf>,
    /// Write a copy of the bundle here, and leave it as it is
    #[arg(short, long, value_name = "BUNDLE")]
    output: Option<PathBuf>,
    /// Measure the non-closure on the first table and store it; this changes results and the bundle's digest
    #[arg(long)]
    set_non_closure: bool,
    /// Measure it on this table of a process that the bundle has never seen; give one for each of several
    #[arg(long, value_name = "TABLE", conflicts_with = "set_non_closure")]
    unseen: Vec<PathBuf>,
    /// A kind of jet with a non-closure of its own, as a condition on the bundle's inputs [default: the bundle's]
    #[arg(long, value_name = "NAME=CONDITION", requires = "unseen")]
    jet_kind: Vec<String>,
    /// A working point [default: 0.5, 0.9 and 0.99 for a score, and otherwise three quantiles]
    #[arg(long, value_name = "OUTPUT=VALUE")]
    above: Vec<String>,
    /// A class of jets, which takes those that no earlier one took [default: by `label` and `n_b`]
    #[arg(long, value_name = "NAME=CONDITION")]
    class: Vec<String>,
    /// Between the pT bins [default: the first table's quartiles]
    #[arg(long, value_name = "GEV,…", value_delimiter = ',')]
    pt_edges: Vec<f64>,
    /// An expression on the outputs, along which bins of equal probability are made [default: each output]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    axis: Vec<String>,
    /// For each jet [default: 4 for one output, and 16 for several]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=limits::DRAWS as u64))]
    draws: Option<u64>,
    /// Of each table, evenly spaced
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_ROWS as u32, value_parser = clap::value_parser!(u32).range(1..))]
    max_rows: u32,
    /// For the amplification of a bundle that tagcast did not train
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    training_rows: Option<u64>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    computing: Computing,
}

/// `option` is the one that they were given with.
fn conditions(option: &str, written: &[String]) -> Result<Classes> {
    let mut classes = Classes::new();
    for text in written {
        let parts = text
            .split_once('=')
            .filter(|(name, rest)| !name.ends_with(['<', '>', '!']) && !rest.starts_with('='));
        let (name, condition) =
            parts.ok_or_else(|| error!("--{option} is `{text}`"; "write it as 'top=label == 6'"))?;
        if classes.insert(name.trim().to_owned(), condition.trim().to_owned().into()).is_some() {
            bail!("two of --{option} are called `{name}`"; "join them with `or`");
        }
    }
    Ok(classes)
}

impl Calibrate {
    pub fn execute(self) -> Result<Exit> {
        let found = Bundle::locate(&self.bundle, &Found::current_folder())?;
        let draft = Draft::of(&found)?;
        let target: &Path = match (&self.output, &found) {
            (Some(path), _) => path,
            (None, Found::Disk(path)) if path.ends_with(FILE_NAME) => files::parent(path),
            (None, Found::Disk(path)) => path,
            (None, Found::BuiltIn(_)) => {
                bail!("{} is built in, and cannot be written to", self.bundle; "pass -o for a copy")
            }
        };
        let is_in_place = self.output.is_none() && target.is_dir();

        let (bundle, machine) = (draft.bundle.clone(), self.computing.machine());
        let open = |paths: &[PathBuf]| -> Result<Vec<Table>> {
            paths
                .iter()
                .map(|path| list_table::open_for(&bundle, path, machine.engine, machine.threads))
                .collect()
        };
        let tables = open(&self.tables)?;
        if is_in_place {
            files::check_writable(target)?;
        } else {
            draft.check_target(target)?;
            output::warn(&draft.left_out(&found)?);
        }
        let request = Request {
            classes: conditions("class", &self.class)?,
            unseen: open(&self.unseen)?,
            jet_kinds: conditions("jet-kind", &self.jet_kind)?
                .into_iter()
                .map(|(name, text)| (name.into(), text))
                .collect(),
            working_points: self
                .above
                .iter()
                .map(|text| crate::cli::options::working_point(text, &bundle.manifest))
                .collect::<Result<_>>()?,
            pt_edges: self.pt_edges.clone(),
            axes: self.axis.clone(),
            draws: self.draws.map(|draws| draws as usize),
            max_rows: Some(self.max_rows as usize),
            training_rows: self.training_rows,
            sets_non_closure: self.set_non_closure,
            engine: machine.engine,
            data: self.data.data.clone(),
            threads: machine.threads,
        };
        let progress = output::progress(None).with_message("calibrating");
        progress.enable_steady_tick(std::time::Duration::from_millis(200));
        let (mut draft, card) = calibrate(draft, &tables, &request)?;
        drop(progress);
        draft.set_model_card(model_card::files(&card)?);
        if is_in_place {
            draft.update(target)?;
        } else {
            draft.write(target)?;
        }
        output::print(model_card::terminal(&card))?;
        output::warn(&card.warnings);
        output::print(
            printable(&format!(
                "wrote the model card of {} into {}",
                draft.bundle.describe(),
                target.display()
            )) + "\n",
        )?;
        Ok(Exit::Success)
    }
}
