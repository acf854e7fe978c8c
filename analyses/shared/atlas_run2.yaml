# ATLAS in Run 2: truth objects, and the detector's response as Rivet 4.1.4 parametrises it.
# Lepton momenta are not smeared. Cards add their own cuts on pT and η.
format: 1
maps:
  jet_resolution:
    edges: [0, 50, 70, 100, 150, 200, 1000, .inf]
    values: [0.145, 0.115, 0.095, 0.075, 0.07, 0.05, 0.04]
  electron_reconstruction: {points: [10, 25], values: [0.92, 0.97], outside: nearest}
  loose_electron_by_pt:
    edges: [10, 20, 25, 30, 35, 40, 45, 50, 60, .inf]
    values: [0.90, 0.91, 0.92, 0.94, 0.95, 0.955, 0.965, 0.97, 0.98]
    outside: nearest
  loose_electron_by_eta:
    edges: [0, 0.1, 0.8, 1.37, 1.52, 2.01, 2.37, 2.47]
    values: [0.950, 0.965, 0.955, 0.885, 0.950, 0.935, 0.90]
    outside: zero
  muon_by_pt: {edges: [10, 15, 20, 30, .inf], values: [0.90, 0.95, 0.98, 1], outside: nearest}
  pile_up_tagger:
    edges: [20, 25, 30, 35, 40, 45, 50, 55, 60, .inf]
    values: [0.86, 0.90, 0.92, 0.93, 0.94, 0.95, 0.95, 0.96, 1]
    outside: nearest
  mv2c10_77_for_b:
    edges: [0, 30, 40, 50, 60, 75, 90, 105, 150, 200, 500, .inf]
    values: [0.63, 0.705, 0.74, 0.76, 0.775, 0.785, 0.795, 0.80, 0.79, 0.75, 0.68]
  dl1d_77_for_b:   # extrapolated above 400 GeV
    edges: [20, 30, 40, 60, 85, 110, 140, 175, 250, 400, 800, 1200, 2000, .inf]
    values: [0.68, 0.74, 0.77, 0.79, 0.80, 0.81, 0.81, 0.805, 0.78, 0.75, 0.70, 0.65, 0.50]
    outside: nearest
attributes:
  n_tracks: count(parts, charge != 0 and pt > 0.5)
  mv2c10_77_rate: if(flavour == 5, mv2c10_77_for_b(pt), if(flavour == 4, 1 / 5, if(flavour == 15, 1 / 16, 1 / 110)))
efficiencies:
  reconstructed_electron: electron_reconstruction(pt)
  loose_electron: electron_reconstruction(pt) * min(1, loose_electron_by_pt(pt) * loose_electron_by_eta(abs(eta)) / 0.95)
  reconstructed_muon: if(abs(eta) < 2.5, 0.99 * muon_by_pt(pt), 0)
  from_primary_vertex: if(abs(eta) < 2.4, pile_up_tagger(pt), 1)
  # One random number decides all b-tags of a jet, so that working points are nested.
  mv2c10_77: mv2c10_77_rate
  dl1d_77:
    value: if(flavour == 5, dl1d_77_for_b(pt), if(flavour == 4, 0.155, if(flavour == 15, 1 / 36, 0.0038)))
    shares: mv2c10_77
smearings:
  jet_response: {mean: 1, width: jet_resolution(pt)}
  # Missing momentum is smeared on its own, and not rebuilt from the smeared jets. This holds above 100 GeV.
  met_response:
    per: event
    mean: 0.98 * true_met.pt
    width: min(0.45 * sqrt(true_sum_et), 15 + 0.5 * sqrt(true_met.pt))
objects:
  atlas_particles: {particles: visible, where: abs(eta) < 4.8}
  atlas_electrons: {particles: electrons, where: pt > 3 and prompt and reconstructed_electron}
  atlas_muons: {particles: muons, where: pt > 3 and prompt and reconstructed_muon}
  atlas_true_jets:
    cluster: {algorithm: antikt, radius: 0.4, without: prompt_muons, max_eta: 4.8}
    where: pt > 10
  atlas_jets: {from: atlas_true_jets, scale: jet_response, where: pt > 20}
variables:
  true_sum_et: sum(atlas_particles, pt)
  true_met: missing(atlas_particles)
  met: if(true_met.pt > 0, true_met * (max(met_response, 0) / true_met.pt), true_met)
