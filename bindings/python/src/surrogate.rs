//! A surrogate on rows of numbers.

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use tagcast::Surrogate;

pyo3::create_exception!(
    tagcast,
    Error,
    PyException,
    "Something could not be done. The message gives the cause and a remedy."
);

/// For each jet: its numbers in one flat list, and whether it is in the domain.
type Answers = Vec<(Vec<f64>, bool)>;

fn raised(error: tagcast::Error) -> PyErr {
    Error::new_err(error.to_string())
}

/// Each call works without the interpreter's lock. Callers keep their calls short, so that Ctrl-C is noticed.
#[pyclass(frozen, module = "tagcast._core")]
pub struct Ensemble(Surrogate);

#[pymethods]
impl Ensemble {
    #[new]
    fn open(python: Python, bundle: std::path::PathBuf) -> PyResult<Self> {
        python.detach(|| Surrogate::open(bundle)).map(Self).map_err(raised)
    }

    fn attributes(&self) -> Vec<&str> {
        self.0.attributes()
    }

    fn outputs(&self) -> Vec<&str> {
        self.0.outputs()
    }

    fn members(&self) -> usize {
        self.0.members()
    }

    fn jet_definition(&self) -> String {
        self.0.jet_definition()
    }

    /// By member.
    fn probabilities(
        &self,
        python: Python,
        jets: PyBuffer<f64>,
        output: &str,
        above: f64,
    ) -> PyResult<Answers> {
        let rows = rows(python, &jets)?;
        let found = python.detach(|| self.0.probabilities(&rows, output, above)).map_err(raised)?;
        Ok(found.into_iter().map(|jet| (jet.members, jet.in_domain)).collect())
    }

    /// By member, draw and output.
    fn draws(&self, python: Python, jets: PyBuffer<f64>, count: usize, seed: u64) -> PyResult<Answers> {
        let rows = rows(python, &jets)?;
        let draw = |jet: &Vec<f64>| {
            self.0.draws(jet, count, seed).map(|draws| (draws.members.concat().concat(), draws.in_domain))
        };
        python.detach(|| rows.iter().map(draw).collect::<Result<_, _>>()).map_err(raised)
    }
}

/// Of an array with two axes.
fn rows(python: Python, array: &PyBuffer<f64>) -> PyResult<Vec<Vec<f64>>> {
    let &[count, width] = array.shape() else {
        return Err(Error::new_err("the jets must be an array with two axes"));
    };
    let values = array.to_vec(python)?;
    Ok((0..count).map(|row| values[row * width..][..width].to_vec()).collect())
}
