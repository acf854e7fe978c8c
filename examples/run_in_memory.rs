//! Runs a card on events that never touch a file: `cargo run --release --example run_in_memory -- out`.

use tagcast::{Analysis, Event, Particle};

const NEUTRALINO: i32 = 1_000_022;

/// A toy generator: two hard pions recoil against a neutralino. Yours would copy its own record here.
fn generate(number: i64) -> Event {
    let pt = 100.0 + 2.0 * number as f64;
    let pion = |py: f64| Particle::new(211, 1, [pt, py, 0.0, pt.hypot(py)]);
    let neutralino = Particle::new(NEUTRALINO, 1, [-2.0 * pt, 0.0, 0.0, (2.0 * pt).hypot(100.0)]);
    Event::new(number, 1.0, vec![pion(pt), pion(-pt), neutralino])
}

fn main() -> Result<(), tagcast::Error> {
    let analysis = Analysis::open("atlas_1605_03814", &[])?;
    let results = analysis.run((0..200).map(generate), 0.02)?;
    results.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    let yields = results.region("2jt")?;
    println!("2jt: {} ± {}", yields.values[0], yields.mc_stat[0]);
    println!("CLs: {}", results.cls()?);
    std::env::args().nth(1).map_or(Ok(()), |folder| results.write(folder))
}
