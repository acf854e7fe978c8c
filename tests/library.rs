//! What the library refuses, and what it reads from an event's decays.

use tagcast::{Analysis, Event, Particle, Surrogate};

fn refusal(result: Result<impl std::fmt::Debug, tagcast::Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn bad_jets_and_names_are_errors() {
    assert!(refusal(Surrogate::open("particlenet-tpo")).contains("particlenet-top"));
    let surrogate = Surrogate::open("particlenet-top").unwrap();
    let jet = vec![1.0; surrogate.attributes().len()];
    assert!(refusal(surrogate.probabilities(&[&jet[1..]], "top_score", 0.5)).contains("sd_mass"));
    assert!(refusal(surrogate.probabilities(&[&jet], "top", 0.5)).contains("top_score"));
    assert!(refusal(surrogate.draws(&vec![f64::NAN; jet.len()], 1, 0)).contains("finite"));
    assert!(refusal(surrogate.draws(&jet, usize::MAX, 0)).contains("ask for"));
    assert!(!surrogate.probabilities(&[&jet], "top_score", 0.5).unwrap()[0].in_domain);
    assert!(surrogate.probabilities(&[&jet; 0], "top_score", 0.5).unwrap().is_empty());
}

#[test]
fn bad_events_are_errors() {
    let analysis = Analysis::open("atlas_1605_03814", &[]).unwrap();
    let pion = |energy| Particle::new(211, 1, [50.0, 0.0, 0.0, energy]);
    let run = |weight, particle, pb| refusal(analysis.run([Event::new(7, weight, vec![particle])], pb));
    assert!(run(1.0, pion(50.0).with_mother(3), 1.0).contains("mother 3"));
    assert!(run(1.0, pion(3.0), 1.0).contains("then the energy"));
    assert!(run(1.0, pion(f64::NAN), 1.0).contains("event 7"));
    assert!(run(f64::INFINITY, pion(50.0), 1.0).contains("weight"));
    assert!(run(1.0, pion(50.0), -1.0).contains("cross-section"));
    assert!(refusal(analysis.run([], 1.0)).contains("no events"));
}

#[test]
fn mothers_give_flavour_and_weights_normalise() {
    let folder = tempfile::tempdir().unwrap();
    let card = folder.path().join("card.yaml");
    let text = "format: 1\nluminosity: 1 /pb\nobjects: {jets: {cluster: {algorithm: antikt, radius: 0.4}}}\n\
        regions: {b: {cuts: ['any(jets, flavour == 5)']}}";
    std::fs::write(&card, text).unwrap();
    let (pion, meson) =
        (Particle::new(211, 1, [50.0, 0.0, 0.0, 50.0]), Particle::new(521, 2, [50.0, 0.0, 0.0, 50.3]));
    let events =
        [Event::new(0, 3.0, vec![pion.clone().with_mother(1), meson]), Event::new(1, 1.0, vec![pion])];
    let results = Analysis::open(card, &[]).unwrap().run(events, 2.0).unwrap();
    assert_eq!(results.region("b").unwrap().values, [1.5]);
    assert!(
        refusal(results.region("c")).contains("unknown region")
            && refusal(results.cls()).contains("no limits")
    );
}

#[test]
fn a_bundle_that_reads_particles_needs_whole_events_with_production_points() {
    assert!(refusal(Surrogate::open("particlenet-top-particles")).contains("Analysis"));
    let folder = tempfile::tempdir().unwrap();
    let card = folder.path().join("card.yaml");
    let text = "format: 1\nluminosity: 1 /pb\nobjects: {jets: {cluster: {algorithm: antikt, radius: 0.8, max_eta: 5}}}\n\
        surrogates: {tagger: {bundle: particlenet-top-particles, objects: jets}}\n\
        regions: {tagged: {cuts: ['jets[0].top_score > 0.001']}}";
    std::fs::write(&card, text).unwrap();
    let analysis = Analysis::open(card, &[]).unwrap();
    // Twenty pions of 30 GeV, of which the last four start `flight` mm from the collision.
    let tagged = |flight: Option<f64>| {
        let pion = |number: i32| {
            let (phi, eta) = (0.3 * f64::from(number % 3 - 1), 0.005 * f64::from(number));
            let pion =
                Particle::new(211, 1, [phi.cos(), phi.sin(), eta.sinh(), eta.cosh()].map(|part| 30.0 * part));
            let start = flight.map(|flight| [if number < 16 { 0.0 } else { flight }, 0.0, 0.0]);
            start.into_iter().fold(pion, Particle::with_production)
        };
        let results = analysis.run([Event::new(0, 1.0, (0..20).map(pion).collect())], 1.0)?;
        Ok(results.region("tagged")?.values[0])
    };
    assert!(refusal(tagged(None)).contains("no vertex positions"));
    assert!(refusal(tagged(Some(f64::NAN))).contains("not finite"));
    assert!((tagged(Some(0.01)).unwrap() - tagged(Some(1.0)).unwrap()).abs() > 1e-4);
}
