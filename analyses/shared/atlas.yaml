# ATLAS's objects in Run 2, as most searches define them. docs/objects-library.md describes each.
# A card takes what it uses, and replaces a definition by giving its own. Names that start with `atlas_` are helpers.
format: 1
library: true
import: [atlas_run2.yaml, variables.yaml]
maps:
  # Electrons by ET and muons by pT, as GAMBIT has them from arXiv:1908.00005 and arXiv:2012.00578.
  atlas_electron_found: {points: [3, 4, 5, 6, 8, 10, 15, 25], values: [0.11, 0.47, 0.71, 0.83, 0.91, 0.94, 0.96, 0.977], outside: nearest}
  atlas_electron_loose:
    edges: &electron_edges [4.5, 7, 10, 15, 20, 25, 30, 35, 40, 45, 50, 60, 80, .inf]
    values: [0.976, 0.929, 0.883, 0.83, 0.865, 0.884, 0.902, 0.92, 0.93, 0.937, 0.939, 0.944, 0.949]
    outside: nearest
  atlas_electron_medium:
    edges: *electron_edges
    values: [0.791, 0.798, 0.816, 0.752, 0.795, 0.828, 0.848, 0.869, 0.882, 0.888, 0.898, 0.916, 0.932]
    outside: nearest
  atlas_electron_tight:
    edges: *electron_edges
    values: [0.583, 0.609, 0.671, 0.652, 0.684, 0.717, 0.747, 0.768, 0.782, 0.795, 0.816, 0.854, 0.885]
    outside: nearest
  atlas_electron_loose_isolation:
    edges: *electron_edges
    values: [0.741, 0.826, 0.906, 0.952, 0.973, 0.984, 0.99, 0.994, 0.997, 0.998, 0.998, 0.998, 0.999]
    outside: nearest
  atlas_electron_gradient_isolation:
    edges: *electron_edges
    values: [0.8, 0.881, 0.927, 0.88, 0.889, 0.896, 0.908, 0.92, 0.929, 0.941, 0.96, 0.979, 0.99]
    outside: nearest
  atlas_electron_tight_isolation:
    edges: *electron_edges
    values: [0.459, 0.541, 0.618, 0.698, 0.77, 0.822, 0.863, 0.896, 0.925, 0.941, 0.953, 0.97, 0.99]
    outside: nearest
  atlas_muon_medium: {edges: [3, 3.5, 4, 5, 6, 7, .inf], values: [0.453, 0.613, 0.808, 0.939, 0.962, 0.971], outside: nearest}
  atlas_muon_loose_isolation:
    edges: &muon_edges [3, 4, 5, 6, 7, 8, 9, 10, 15, 20, 30, 40, 55, .inf]
    values: [0.655, 0.726, 0.765, 0.789, 0.821, 0.851, 0.878, 0.92, 0.956, 0.981, 0.993, 0.997, 0.997]
    outside: nearest
  atlas_muon_tight_isolation:
    edges: *muon_edges
    values: [0.568, 0.634, 0.667, 0.69, 0.702, 0.718, 0.731, 0.759, 0.793, 0.843, 0.919, 0.969, 0.995]
    outside: nearest
  # By ET and |η|, as Rivet 4.1.4 has it.
  atlas_photon_tight:
    edges: [25, 30, 35, 40, 50, .inf]
    second_edges: [0, 1.37, 1.52, 2.37]
    values: [[0.875, 0, 0.88], [0.91, 0, 0.915], [0.945, 0, 0.935], [0.96, 0, 0.95], [0.975, 0, 0.97]]
    outside: zero
  # By visible pT and prongs, with the reconstruction, as other recasts have read it off ATL-PHYS-PUB-2015-045.
  atlas_tau_loose:
    points: &tau_points [30, 70, 140, 250, 440]
    second_edges: &prongs [0, 2, 4]
    values: [[0.602, 0.502], [0.624, 0.511], [0.637, 0.58], [0.622, 0.55], [0.589, 0.441]]
    outside: nearest
  atlas_tau_medium:
    points: *tau_points
    second_edges: *prongs
    values: [[0.542, 0.404], [0.563, 0.4], [0.581, 0.463], [0.566, 0.436], [0.517, 0.331]]
    outside: nearest
  atlas_tau_tight:
    points: *tau_points
    second_edges: *prongs
    values: [[0.435, 0.306], [0.445, 0.286], [0.457, 0.344], [0.434, 0.313], [0.377, 0.212]]
    outside: nearest
attributes:
  # For the MET significance, which needs a smooth form. Its three terms are recalled from arXiv:2007.02645.
  jet_pt_resolution: sqrt((4.5 GeV / pt)^2 + 0.74^2 * 1 GeV / pt + 0.03^2)
  outside_crack: not 1.37 < abs(eta) < 1.52
  # The published efficiencies are for quiet events. In busy ones, the cones take more.
  loosely_isolated: it in atlas_loose_in_cones and atlas_loose_isolation
  gradient_isolated: it in atlas_loose_in_cones and atlas_gradient_isolation
  tightly_isolated: it in atlas_tight_in_cones and atlas_tight_isolation
  atlas_track_cone: cone_pt(it, atlas_tracks, min(if(abs(id) == 11, 0.2, 0.3), 10 GeV / pt)) / pt
  atlas_energy_cone: cone_pt(it, atlas_particles, 0.2) / pt
  atlas_b_rate: mv2c10_77_for_b(pt)
efficiencies:
  # Working points share one random number, so that each implies the looser ones. Muons are medium in all three.
  loose_lepton: if(abs(id) == 11, atlas_electron_found(pt) * atlas_electron_loose(pt), atlas_muon_medium(pt))
  medium_lepton:
    value: if(abs(id) == 11, atlas_electron_found(pt) * atlas_electron_medium(pt), atlas_muon_medium(pt))
    shares: loose_lepton
  tight_lepton:
    value: if(abs(id) == 11, atlas_electron_found(pt) * atlas_electron_tight(pt), atlas_muon_medium(pt))
    shares: loose_lepton
  atlas_loose_isolation: if(abs(id) == 11, atlas_electron_loose_isolation(pt), atlas_muon_loose_isolation(pt))
  atlas_gradient_isolation:
    value: if(abs(id) == 11, atlas_electron_gradient_isolation(pt), atlas_muon_loose_isolation(pt))
    shares: atlas_loose_isolation
  atlas_tight_isolation:
    value: if(abs(id) == 11, atlas_electron_tight_isolation(pt), atlas_muon_tight_isolation(pt))
    shares: atlas_loose_isolation
  # The cuts on impact parameters, and the ratio of data to simulation. These are estimates.
  signal_quality: if(from_tau, if(abs(id) == 11, 0.85, 0.7), 0.98) * 0.983
  tight_photon: atlas_photon_tight(pt, abs(eta))
  loose_tau: atlas_tau_loose(pt, n_charged)
  medium_tau: {value: "atlas_tau_medium(pt, n_charged)", shares: loose_tau}
  tight_tau: {value: "atlas_tau_tight(pt, n_charged)", shares: loose_tau}
  # MV2c10. Only the 77% point has a map, whose shape the others follow. Their mistag rates are recalled.
  b_tag_70:
    value: if(abs(eta) > 2.5, 0, if(flavour == 5, 70 / 77 * atlas_b_rate, if(flavour == 4, 1 / 8.9, if(flavour == 15, 1 / 36, 1 / 300))))
    shares: mv2c10_77
  b_tag_77: {value: "if(abs(eta) > 2.5, 0, mv2c10_77_rate)", shares: mv2c10_77}
  b_tag_85:
    value: if(abs(eta) > 2.5, 0, if(flavour == 5, 1 - 15 / 23 * (1 - atlas_b_rate), if(flavour == 4, 1 / 2.7, if(flavour == 15, 1 / 6.1, 1 / 25))))
    shares: mv2c10_77
objects:
  atlas_tracks: {particles: tracks, where: pt > 1 and abs(eta) < 2.5}
  true_electrons: {particles: electrons, dress: 0.1, where: pt > 3 and abs(eta) < 2.47 and prompt}
  true_muons: {particles: muons, dress: 0.1, where: pt > 3 and abs(eta) < 2.7 and prompt}
  # Where the underlying event alone would fill a cone, the efficiency has that loss already.
  atlas_loose_in_cones:
    from: true_electrons + true_muons
    where: atlas_track_cone < 0.15 + 1 GeV / pt and atlas_energy_cone < if(abs(id) == 11, 0.2, 0.3) + 2 GeV / pt
  atlas_tight_in_cones:
    from: atlas_loose_in_cones
    where: atlas_track_cone < 0.06 + 1 GeV / pt and atlas_energy_cone < if(abs(id) == 11, 0.06, 0.15) + 2 GeV / pt
  baseline_electrons: {from: true_electrons, where: pt > lepton_pt and loose_lepton}
  baseline_muons: {from: true_muons, where: pt > lepton_pt and loose_lepton}
  baseline_leptons: {from: baseline_electrons + baseline_muons}
  leptons: {from: baseline_leptons, where: tight_lepton and loosely_isolated and signal_quality}
  true_photons: {particles: photons, where: pt > 25 and abs(eta) < 2.37 and prompt}
  # 2 GeV of the cone are the underlying event, which ATLAS subtracts.
  atlas_isolated_photons: {from: true_photons, where: "cone_pt(it, atlas_particles, 0.4) < 0.022 * pt + 2.45 GeV + 2 GeV"}
  photons: {from: atlas_isolated_photons, where: tight_photon}
  true_taus: {particles: taus, where: "pt > 20 and abs(eta) < 2.5 and outside_crack and prompt and n_charged in [1, 3]"}
  taus: {from: true_taus, where: medium_tau}
  baseline_jets: {from: atlas_jets, where: abs(eta) < 4.5}
  jets: {from: baseline_jets, where: pt > jet_pt and abs(eta) < jet_eta and from_primary_vertex}
  bjets: {from: jets, where: b_tag_77}
  met_jets: {from: baseline_jets}
parameters:
  lepton_pt: 10 GeV
  jet_pt: 20 GeV
  jet_eta: 2.8
  dilepton_trigger: 0.9   # an estimate, from the efficiencies of its two legs
overlap_removal:
  - {drop: baseline_electrons, near: baseline_muons, within: 0.01, rapidity: true}
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2, rapidity: true}
  - {drop: baseline_jets, near: baseline_muons, within: 0.2, rapidity: true, if: n_tracks < 3}
  - {drop: baseline_electrons, near: baseline_jets, within: "min(0.4, 0.04 + 10 / pt)", rapidity: true}
  - {drop: baseline_muons, near: baseline_jets, within: "min(0.4, 0.04 + 10 / pt)", rapidity: true}
