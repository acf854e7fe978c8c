//! The compiled part of the Python package, `tagcast._core`. Users see only what the files in `tagcast/` make of it.

mod hepmc;
mod surrogate;

use pyo3::prelude::*;

/// As in the program. Python's own memory is not affected.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::hepmc::particle_lines;
    #[pymodule_export]
    use super::surrogate::{Ensemble, Error};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the program on these arguments, of which the first is its name, and gives the exit status.
    #[pyfunction]
    fn main(python: Python, arguments: Vec<OsString>) -> u8 {
        python.detach(|| tagcast::main_with(arguments))
    }
}
