//! `tagcast schema`

use clap::{Args, ValueEnum};

use super::output::{self, Exit};
use crate::base::error::Result;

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

impl Format {
    /// A test keeps these files up to date. Deriving them in the program would take a tenth of its build.
    fn schema(self) -> &'static str {
        match self {
            Self::Card => include_str!("../../schemas/card.schema.json"),
            Self::Bundle => include_str!("../../schemas/bundle.schema.json"),
            Self::Result => include_str!("../../schemas/result.schema.json"),
            Self::Training => include_str!("../../schemas/training.schema.json"),
            Self::TestVectors => include_str!("../../schemas/test-vectors.schema.json"),
            Self::Density => include_str!("../../schemas/density.schema.json"),
        }
    }
}

impl Schema {
    pub fn execute(self) -> Result<Exit> {
        output::print_verbatim(self.format.schema())?;
        Ok(Exit::Success)
    }
}

#[cfg(test)]
mod tests {
    use schemars::schema_for;

    use super::*;
    use crate::base::files;
    use crate::card::types::Card;
    use crate::recast::result::RunResult;
    use crate::surrogate::bundle::manifest::Manifest;
    use crate::surrogate::bundle::test_vectors::TestVectors;
    use crate::surrogate::domain::density::Mixture;
    use crate::training::config::Config;

    #[test]
    fn the_schemas_are_those_of_the_types() {
        let mut outdated = Vec::new();
        for format in Format::value_variants() {
            let derived = files::to_json(&match format {
                Format::Card => schema_for!(Card),
                Format::Bundle => schema_for!(Manifest),
                Format::Result => schema_for!(RunResult),
                Format::Training => schema_for!(Config),
                Format::TestVectors => schema_for!(TestVectors),
                Format::Density => schema_for!(Mixture),
            });
            if derived != format.schema().as_bytes() {
                let name = format!("schemas/{}.schema.json", format.to_possible_value().unwrap().get_name());
                std::fs::write(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(&name), derived)
                    .unwrap();
                outdated.push(name);
            }
        }
        assert!(
            outdated.is_empty(),
            "{outdated:?} were out of date, and have been written anew; commit them"
        );
    }
}
