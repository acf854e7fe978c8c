//! The [solver](super::solver) as a loop in ONNX, around any graph for the velocity.
//!
//! The loop carries three rows: the two numbers that the solver keeps for each value of the state, and the probe.

use ndarray::{Array1, Array3, ArrayD};

use super::solver::TimeSpan;
use crate::network::onnx::{Attribute, BOOL, FLOAT, Graph, INT64, ValueInfo};

/// Three equal rows, each with all values of the state.
pub(super) const START: &str = "tagcast/start";
pub(super) const CONDITIONS: &str = "tagcast/conditions";
/// One for each row of the conditions.
pub(super) const ZEROS: &str = "tagcast/zeros";
/// By member, row and output.
pub(super) const ENDS: &str = "tagcast/ends";
/// These two are by stage.
const TIMES: &str = "tagcast/times";
const MIXES: &str = "tagcast/mixes";
/// The inputs of the loop's body.
const INDEX: &str = "tagcast/index";
const GOING: &str = "tagcast/going";
const CARRIED: &str = "tagcast/carried";
const PROBE_ROW: i64 = 2;

pub(super) fn schedule(span: TimeSpan) -> [(&'static str, ArrayD<f32>); 2] {
    let stages = span.stages();
    let mixes =
        Array3::from_shape_fn((stages.len(), 3, 3), |(stage, row, column)| stages[stage].mix[row][column]);
    [(TIMES, Array1::from_iter(stages.iter().map(|stage| stage.time)).into_dyn()), (MIXES, mixes.into_dyn())]
}

pub(super) fn begin_solve() -> Graph {
    let inputs = [START, CONDITIONS, ZEROS, TIMES, MIXES].map(|name| ValueInfo::of_any_shape(name, FLOAT));
    Graph { name: "tagcast/solve".into(), inputs: inputs.into(), ..Graph::default() }
}

/// The start of the loop's body, and in it the time and the probe.
pub(super) fn begin_stage() -> (Graph, [String; 2]) {
    let inputs = [
        ValueInfo::scalar(INDEX, INT64),
        ValueInfo::scalar(GOING, BOOL),
        ValueInfo::of_any_shape(CARRIED, FLOAT),
    ];
    let mut body = Graph { name: "tagcast/before".into(), inputs: inputs.into(), ..Graph::default() };
    let row = body.integers(&[PROBE_ROW]);
    let known = [body.operator("Gather", &[TIMES, INDEX]), body.operator("Gather", &[CARRIED, &row])];
    (body, known)
}

pub(super) fn end_stage(body: &mut Graph, velocity: &str) {
    let (one_row, kept_rows) = (body.integers(&[1, -1]), body.integers(&[0, 1]));
    let (kept, velocity) =
        (body.operator("Gather", &[CARRIED, &kept_rows]), body.operator("Reshape", &[velocity, &one_row]));
    let terms = body.operator_with("Concat", &[&kept, &velocity], [Attribute::of_integer("axis", 0)]);
    let mix = body.operator("Gather", &[MIXES, INDEX]);
    let (next, going) = (body.operator("MatMul", &[&mix, &terms]), body.operator("Identity", &[GOING]));
    body.outputs = vec![ValueInfo::scalar(&going, BOOL), ValueInfo::of_any_shape(&next, FLOAT)];
}

/// Adds a loop with this encoded `body`, and gives its result as one row.
pub(super) fn run(solve: &mut Graph, body: Vec<u8>) -> String {
    let (stages, row) = (solve.operator("Size", &[TIMES]), solve.integers(&[PROBE_ROW]));
    let carried = solve.operator_with("Loop", &[&stages, "", START], [Attribute::of_graph("body", body)]);
    solve.operator("Gather", &[&carried, &row])
}

/// The last node gives the result.
pub(super) fn end_solve(solve: &mut Graph) {
    solve.name_last_output(ENDS);
    solve.outputs = vec![ValueInfo::of_any_shape(ENDS, FLOAT)];
}
