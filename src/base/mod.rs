//! What every other folder needs: errors, YAML, units, files and threads.

pub(crate) mod compression;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod folder;
mod foreign;
pub(crate) mod guard;
pub(crate) mod inputs;
pub(crate) mod limits;
pub(crate) mod normal;
pub(crate) mod open_file;
pub(crate) mod output_folder;
pub(crate) mod parallel;
pub(crate) mod python_json;
pub(crate) mod replace;
pub(crate) mod root;
pub(crate) mod shorthand;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod yaml;

/// Property tests run the same cases every time.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
