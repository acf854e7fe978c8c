//! D2 (Larkoski, Moult and Neill, arXiv:1409.6298) with β = 1.

use super::momentum::Momentum;

/// The sum over triples is cubic, so only this many of the hardest constituents enter.
const MAX_CONSTITUENTS: usize = 400;

/// e₃ / e₂³, and 0 for fewer than three constituents.
pub(super) fn d2(mut constituents: Vec<Momentum>) -> f64 {
    constituents.sort_by(|a, b| b.pt2().total_cmp(&a.pt2()));
    let particles: Vec<_> =
        constituents.iter().take(MAX_CONSTITUENTS).map(|p| (p.pt(), p.direction())).collect();
    let distances = |(i, (_, own)): (usize, &(f64, _))| {
        Vec::from_iter(particles[..i].iter().map(|(_, other)| other.distance2(*own).sqrt()))
    };
    let distances: Vec<Vec<f64>> = particles.iter().enumerate().map(distances).collect();
    let (mut pairs, mut triples) = (0.0, 0.0);
    for (i, from_i) in distances.iter().enumerate() {
        for (j, from_j) in distances[..i].iter().enumerate() {
            let pair = particles[i].0 * particles[j].0 * from_i[j];
            pairs += pair;
            triples += pair
                * from_j.iter().zip(from_i).zip(&particles).map(|((a, b), (pt, _))| a * b * pt).sum::<f64>();
        }
    }
    let total: f64 = particles.iter().map(|(pt, _)| pt).sum();
    if pairs > 0.0 { triples * (total / pairs).powi(3) } else { 0.0 }
}
