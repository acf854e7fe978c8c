//! Writes a record in the style of Pythia and Delphes, where each particle names its mothers, as lines of HepMC 3.

use std::fmt::Write;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::surrogate::Error;

/// The PDG id, the status, two mothers' positions or −1, px, py, pz, the energy, the mass, and x, y and z.
type Row = [f64; 12];

struct Vertex {
    incoming: Vec<usize>,
    position: [f64; 3],
}

/// The vertices, and for each particle the one where it starts.
///
/// A particle can end in one vertex only, so a daughter joins the vertex in which a mother of hers ends already.
fn vertices(rows: &[Row]) -> Result<(Vec<Vertex>, Vec<Option<usize>>), String> {
    let (mut vertices, mut starts, mut ends) = (Vec::<Vertex>::new(), Vec::new(), vec![None; rows.len()]);
    for (particle, &[_, _, first, second, .., x, y, z]) in rows.iter().enumerate() {
        let mothers = Vec::from_iter(
            [first, second].into_iter().filter(|&mother| mother >= 0.0).map(|mother| mother as usize),
        );
        if let Some(mother) = mothers.iter().find(|&&mother| mother >= rows.len()) {
            return Err(format!(
                "particle {particle} has the mother {mother}, which is not in the record; keep all generated particles"
            ));
        }
        if mothers.is_empty() {
            starts.push(None);
            continue;
        }
        let vertex = mothers.iter().find_map(|&mother| ends[mother]).unwrap_or_else(|| {
            vertices.push(Vertex { incoming: Vec::new(), position: [x, y, z] });
            vertices.len() - 1
        });
        for mother in mothers {
            if ends[mother].is_none() {
                ends[mother] = Some(vertex);
                vertices[vertex].incoming.push(mother);
            }
        }
        starts.push(Some(vertex));
    }
    Ok((vertices, starts))
}

fn lines(rows: &[Row], vertices: &[Vertex], starts: &[Option<usize>]) -> Result<String, std::fmt::Error> {
    let (mut text, mut written) = (String::new(), 0);
    for (particle, (&[id, status, _, _, px, py, pz, energy, mass, ..], start)) in
        rows.iter().zip(starts).enumerate()
    {
        // Vertices are numbered in the order in which they are first needed.
        if *start == Some(written) {
            let Vertex { incoming, position: [x, y, z] } = &vertices[written];
            let incoming = Vec::from_iter(incoming.iter().map(|mother| (mother + 1).to_string()));
            written += 1;
            write!(text, "V -{written} 0 [{}]", incoming.join(","))?;
            if [x, y, z] != [&0.0; 3] {
                write!(text, " @ {x:e} {y:e} {z:e} 0")?;
            }
            text.push('\n');
        }
        let origin = start.map_or(0, |vertex| -1 - vertex as i64);
        writeln!(text, "P {} {origin} {id} {px:e} {py:e} {pz:e} {energy:e} {mass:e} {status}", particle + 1)?;
    }
    Ok(text)
}

/// The number of vertices, and the lines of the vertices and particles. `particles` has a row of twelve numbers for each.
#[pyfunction]
pub fn particle_lines(python: Python, particles: PyBuffer<f64>) -> PyResult<(usize, String)> {
    let values = particles.to_vec(python)?;
    let rows: &[Row] = values.as_chunks().0;
    python.detach(|| {
        let (vertices, starts) = vertices(rows).map_err(Error::new_err)?;
        let text = lines(rows, &vertices, &starts).map_err(|cause| Error::new_err(cause.to_string()))?;
        Ok((vertices.len(), text))
    })
}
