//! `tagcast schema`

use clap::{Args, ValueEnum};
use schemars::schema_for;

use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::files;
use crate::card::types::Card;
use crate::recast::result::RunResult;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::test_vectors::TestVectors;
use crate::surrogate::domain::density::Mixture;

/// Print the JSON Schema of a file format, for editors and validators
#[derive(Args)]
#[command(after_help = "Example: tagcast schema card > card.schema.json")]
pub(super) struct Schema {
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Card,
    Bundle,
    Result,
    Training,
    /// A bundle's test_vectors.json
    TestVectors,
    /// A bundle's density.json
    Density,
}

impl Schema {
    pub fn execute(self) -> Result<Exit> {
        output::print_verbatim(files::to_json(&match self.format {
            Format::Card => schema_for!(Card),
            Format::Bundle => schema_for!(Manifest),
            Format::Training => schema_for!(crate::training::config::Config),
            Format::TestVectors => schema_for!(TestVectors),
            Format::Density => schema_for!(Mixture),
            Format::Result => schema_for!(RunResult),
        }))?;
        Ok(Exit::Success)
    }
}
