//! `tagcast surrogate train`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use crate::base::error::{Error, Result, bail};
use crate::base::text::{percent, printable, significant};
use crate::base::{files, inputs, yaml};
use crate::cli::options::Threads;
use crate::cli::output::{self, Exit};
use crate::physics::attribute::Attribute;
use crate::report::model_card;
use crate::report::table::Table;
use crate::surrogate::bundle::store::RECIPE;
use crate::training::chain::Diagnostics;
use crate::training::checkpoint::Pace;
use crate::training::config::Config;
use crate::training::course::{Finished, TrainingCourse};
use crate::training::extract::Extraction;
use crate::training::processes::ProcessFile;
use crate::training::train::Trained;
use crate::training::tuning::Trial;

/// Geweke's score beyond which a chain is still drifting.
const DRIFTING: f64 = 4.0;

/// Train a Bayesian surrogate on tables and write its bundle; running it again after a kill resumes
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate train examples/train_top.yaml jets.parquet -o my-tagger")]
pub(in crate::cli) struct Train {
    /// YAML: the inputs, outputs, network and posterior
    config: PathBuf,
    /// Parquet or CSV, with a row for each jet or other object; PROCESS=FILE names its process, which is otherwise the file's name
    #[arg(value_name = "TABLE", required = true)]
    tables: Vec<PathBuf>,
    /// The events of a process, whose table then needs only `event`, `jet` and the tagger's outputs
    #[arg(long, value_name = "PROCESS=FILE")]
    events: Vec<PathBuf>,
    /// The bundle: a folder, or a .tar.gz or .zip file
    #[arg(short, long, value_name = "BUNDLE")]
    output: PathBuf,
    /// In place of the configuration's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Seconds between checkpoints
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    checkpoint_every: u64,
    #[command(flatten)]
    threads: Threads,
}

fn table(chains: &[Diagnostics]) -> Table {
    let mut table = Table::new([
        "chain",
        "fit steps",
        "fit loss",
        "−ln p after fit",
        "at the end",
        "accepted",
        "distance",
        "loss drift",
    ]);
    for (number, chain) in chains.iter().enumerate() {
        let [loss, fitted, last] = [chain.fit_loss, chain.validation_nll[0], chain.validation_nll[1]]
            .map(|value| format!("{value:.4}"));
        let (accepted, drift) =
            (chain.acceptance.map(percent), chain.loss_drift.map(|drift| format!("{drift:+.1}σ")));
        let distance = significant(chain.distance, 2);
        table.push([
            number.to_string(),
            chain.fit_steps.to_string(),
            loss,
            fitted,
            last,
            accepted.unwrap_or_default(),
            distance,
            drift.unwrap_or_default(),
        ]);
    }
    table
}

fn trial_table(trials: &[Trial]) -> Table {
    let mut table = Table::new(["posterior", "deviance", "pull width", "within 1σ", ""]);
    for trial in trials {
        let [deviance, width] =
            [trial.deviance, trial.pull_width].map(|value| value.map(|value| format!("{value:.3}")));
        let fate = if trial.kept { Some("kept".to_owned()) } else { trial.failure.clone() };
        let cells = [deviance, width, trial.covered.map(percent), fate].map(Option::unwrap_or_default);
        table.push([trial.posterior.to_string()].into_iter().chain(cells));
    }
    table
}

fn process_file(written: &Path) -> ProcessFile {
    match written.to_str().and_then(|text| text.split_once('=')).filter(|_| !written.exists()) {
        Some((process, path)) => ProcessFile { process: process.to_owned(), path: path.into() },
        None => {
            let process = written.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
            ProcessFile { process, path: written.to_owned() }
        }
    }
}

impl Train {
    /// The jets of the processes that have `--events` are extracted into `folder`.
    fn files(&self, config: &Config, folder: &Path) -> Result<Vec<ProcessFile>> {
        let mut files = Vec::from_iter(self.tables.iter().map(|written| process_file(written)));
        let is_unnamed = |file: &ProcessFile| self.tables.contains(&file.path);
        for (position, file) in files.iter().enumerate().filter(|(_, file)| is_unnamed(file)) {
            if files[..position].iter().any(|other| other.process == file.process && other.path != file.path)
            {
                bail!("two tables' file names give the process `{}`", file.process;
                    "name each as PROCESS=FILE, with the same name if they are of one process");
            }
        }
        for (number, events) in self.events.iter().map(|written| process_file(written)).enumerate() {
            let mut its_tables =
                Vec::from_iter(files.iter_mut().filter(|file| file.process == events.process));
            let [scores] = &mut its_tables[..] else {
                bail!("--events names the process `{}`, which has no table or several", events.process;
                    "give it one, as {0}=FILE; or join each table with its events by `tagcast surrogate extract`", events.process);
            };
            let (options, progress) = (Default::default(), output::reading([&events.path]));
            let extracted = folder.join(number.to_string()).join(scores.path.file_name().unwrap_or_default());
            let extraction = Extraction::new(config, Some(&scores.path), &options)?;
            output::warn(&extraction.write(&events.path, &extracted, self.threads.count(), &progress)?.1);
            progress.finish_and_clear();
            scores.path = extracted;
        }
        Ok(files)
    }

    pub fn execute(self) -> Result<Exit> {
        let read_recipe = || yaml::read_text(files::open(&self.config)?, &self.config);
        // A bundle may be trained again from its own recipe, which goes into the new one as it is.
        let recipe =
            if self.config.ends_with(RECIPE) { inputs::unrecorded(read_recipe) } else { read_recipe() }?;
        let parse = || Config::parse(&recipe, &self.config);
        let mut config = if self.config.ends_with(RECIPE) { inputs::unrecorded(parse) } else { parse() }?;
        config.seed = self.seed.unwrap_or(config.seed);
        let scratch = (!self.events.is_empty()).then(tempfile::tempdir).transpose();
        let scratch = scratch.map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))?;
        let files = self.files(&config, scratch.as_ref().map_or(Path::new(""), |folder| folder.path()))?;
        let training = TrainingCourse::new(&config, &files, &self.output, self.threads.count())?;
        training.description.lines().for_each(output::note);
        output::warn(&training.warnings);
        let Finished { trained, encoder_misses, model_card } = training.run(&Pace {
            threads: self.threads.count(),
            interval: Duration::from_secs(self.checkpoint_every),
            progress: output::progress(Some(0)),
        })?;
        let Trained { mut draft, chains, trials } = trained;
        draft.set_recipe(&recipe);
        let mut sections = Vec::new();
        if draft.bundle.manifest.is_flow() {
            sections.extend([table(&chains).aligned(), trial_table(&trials).aligned()]);
        }
        if !encoder_misses.is_empty() {
            let mut misses = Table::new(["encoder's target", "miss / spread"]);
            for (target, miss) in encoder_misses {
                misses.push([target, miss.map(|miss| format!("{miss:.4}")).unwrap_or_default()]);
            }
            sections.insert(0, misses.aligned());
        }
        if let Some(card) = &model_card {
            draft.set_model_card(model_card::files(card)?);
            sections.push(model_card::terminal(card));
        }
        output::warn(&draft.renew_readme(&self.output));
        output::warn(&draft.write(&self.output)?);
        training.finish();
        let bundle = &draft.bundle;
        sections.push(printable(&format!("wrote {} to {}", bundle.describe(), self.output.display())) + "\n");
        output::print(sections.join("\n"))?;
        match &model_card {
            Some(card) => output::warn(&card.warnings),
            None if !bundle.manifest.non_closure.is_empty() => {}
            None => output::note("warning: no rows were held out, so the bundle has no non-closure"),
        }
        if chains.iter().any(|chain| chain.loss_drift.is_some_and(|drift| drift.abs() > DRIFTING)) {
            output::note("warning: the loss of a chain still drifts after its burn-in; raise `burn_in`");
        }
        if let Some(column) = bundle.attributes().iter().find(|column| Attribute::named(column).is_none())
            && bundle.manifest.reads_jets()
        {
            output::note(&format!(
                "warning: `{column}` is not a jet attribute, so the bundle works on tables but not in cards"
            ));
        }
        Ok(Exit::Success)
    }
}
