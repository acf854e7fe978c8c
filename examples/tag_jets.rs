//! Pass probabilities and draws for a jet that another framework has made: `cargo run --release --example tag_jets`.

use std::collections::HashMap;

use tagcast::Surrogate;

fn main() -> Result<(), tagcast::Error> {
    let surrogate = Surrogate::open("particlenet-top")?;
    println!("jets: {}", surrogate.jet_definition());
    let top_jet = HashMap::from([
        ("pt", 800.0),
        ("eta", 0.4),
        ("mass", 185.0),
        ("sd_mass", 172.0),
        ("n_const", 80.0),
        ("n_charged", 40.0),
        ("tau1", 0.22),
        ("tau2", 0.11),
        ("tau3", 0.05),
        ("tau4", 0.042),
        ("n_b", 1.0),
        ("n_c", 1.0),
        ("label", 6.0),
    ]);
    let jet: Vec<f64> = surrogate.attributes().iter().map(|name| top_jet[name]).collect();

    let probability = &surrogate.probabilities(&[&jet], "top_score", 0.99)?[0];
    println!("in domain: {}", probability.in_domain);
    println!("probability: {}", probability.mean());

    let draws = surrogate.draws(&jet, 1000, 0)?;
    let scores: Vec<f64> = draws.members.iter().flatten().map(|outputs| outputs[0]).collect();
    println!(
        "share of draws: {}",
        scores.iter().filter(|&&score| score > 0.99).count() as f64 / scores.len() as f64
    );
    Ok(())
}
