format: 1
name: particlenet-top-particles
version: 1.0.0
description: >-
  The top score p_top / (p_top + p_QCD) of the public ParticleNet on Delphes jets, from the truth jet's particles.
  It needs events with vertex positions, and does not model ATLAS or CMS.
licence: MIT OR Apache-2.0
citation: >-
  Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972 (the method); Qu, Li and Qian,
  arXiv:2202.03772 (the tagger)
provenance: >-
  Nine processes from Pythia 8.312 at 13 TeV, Delphes 3.5.1 with the JetClass card and no pile-up, and the public
  ParticleNet trained on JetClass. The encoder was also taught that network's logits on truth particles, in those
  and in four more processes.
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
stable: [310, 3122, 3112, 3222, 3312, 3322, 3334]
particles:
  where: pt > 0.5 GeV
  most: 64
  features:
    # None changes if the jet is turned about its axis, which spares the encoder from learning that.
    log_share: ln(share)
    root_share: sqrt(share)
    distance: sqrt(d_eta^2 + d_phi^2)
    log_distance: ln(distance + 0.02)
    signed_charge: charge
    is_charged: charge != 0
    is_photon: id == 22
    is_electron: abs(id) == 11
    is_muon: abs(id) == 13
    is_v0: abs(id) == 310 or abs(id) == 3122
    # Impact parameters in mm, squeezed; and the logarithm of each over a typical tracker's resolution.
    d0: "if(is_charged == 0, 0, tanh(2 * abs(x * sin(phi) - y * cos(phi))) / 2)"
    dz: "if(is_charged == 0, 0, tanh(abs(z - (x * cos(phi) + y * sin(phi)) * sinh(eta)) / 2) * 2)"
    d0_significance: ln(1 + d0 / sqrt(0.012^2 + (0.085 / pt)^2))
    dz_significance: ln(1 + dz / sqrt(0.035^2 + (0.11 / pt)^2))
    flight: "if(is_charged == 0, 0, ln(1 + min(sqrt(x^2 + y^2), 300) / 0.1))"
    # A small network is slow to learn invariant masses by itself.
    own_share: prong3_share
    own_distance: ln(prong3_distance + 0.01)
    own_mass: ln(prong3_mass + 3)
    pair_mass: "min(prong3_rest_mass, 300)"
    w_like: exp(-((prong3_rest_mass - 82) / 20)^2)
    half_mass: ln(prong2_mass + 10)
    half_share: prong2_share
    triple_mass: "min(prong4_rest_mass, 400)"
    quarter_share: ln(prong4_share)
    # The same for all particles of a jet.
    whole_pt: ln(jet_pt)
    whole_eta: abs(jet_eta)
    whole_mass: "ln(max(jet_mass, 0) + 10)"
    groomed_mass: "min(jet_sd_mass, 500)"
    top_like: exp(-((jet_sd_mass - 175) / 30)^2)
    two_prongs: "jet_tau2 / max(jet_tau1, 0.001)"
    three_prongs: "jet_tau3 / max(jet_tau2, 0.001)"
    four_prongs: "jet_tau4 / max(jet_tau3, 0.001)"
    log_tau3: ln(jet_tau3 + 0.003)
    b_hadrons: "min(jet_n_b, 2)"
    c_hadrons: "min(max(jet_n_c - jet_n_b, 0), 2)"
  sums:
    charged_share: share * is_charged
    lepton_share: share * (is_electron + is_muon)
    displaced_tracks: d0_significance > 1.4
    # Large only where a long-lived particle decays, so that the guard sees those jets.
    stray_share: "if(d0 > 0.49, share, 0)"
train_encoder:
  steps: 12000
  rate: 0.008
  targets:
    # The log-odds of the real score, and the same squeezed around the working points.
    odds: {expression: "ln(max(top_score, 1e-15) / max(1 - top_score, 1e-7))", weight: 0.5}
    near: {expression: "tanh((ln(max(top_score, 1e-15) / max(1 - top_score, 1e-7)) - 2) / 6)", weight: 2}
    loose: {expression: top_score, weight: 0.5}
    tight: {expression: "top_score / (99 - 98 * top_score)", weight: 0.5}
    # What the encoder misses is not the same for tops as for jets that resemble them. So it guesses which it has.
    whole_top: {expression: label == 6, weight: 0.7}
    # The tagger's logits on truth particles, which `extract` writes with examples/particlenet_encoder.yaml.
    truth_odds: tbqq - qcd
    truth_near: {expression: "tanh((tbqq - qcd - 2) / 6)", weight: 3}
    truth_tight: "tanh((tbqq - qcd - 4.6) / 2)"
    hbb_odds: {expression: hbb - qcd, weight: 0.15}
    hcc_odds: {expression: hcc - qcd, weight: 0.15}
    hgg_odds: {expression: hgg - qcd, weight: 0.15}
    h4q_odds: {expression: h4q - qcd, weight: 0.15}
    hqql_odds: {expression: hqql - qcd, weight: 0.15}
    wqq_odds: {expression: wqq - qcd, weight: 0.15}
    tbl_odds: {expression: tbl - qcd, weight: 0.15}
inputs:
  - odds
  - near
  - loose
  - tight
  - whole_top
  - truth_odds
  - truth_near
  - hbb_odds
  - hgg_odds
  - h4q_odds
  - hqql_odds
  - wqq_odds
  - tbl_odds
  - {name: log_pt, expression: ln(pt)}
  - {name: abs_eta, expression: abs(eta)}
  - {name: log_mass, expression: "ln(max(mass, 0) + 10)"}
  - {name: log_n_const, expression: ln(n_const)}
  - charged_share
  - lepton_share
  - {name: log_displaced, expression: ln(displaced_tracks + 1)}
  - stray_share
  - sd_mass
  - {name: tau32, expression: "tau3 / max(tau2, 0.001)"}
  # With these, the flow can correct the encoder for each flavour.
  - {name: has_b, expression: n_b > 0}
  - {name: two_b, expression: n_b > 1}
  - {name: has_own_c, expression: n_c > n_b}
outputs:
  - {name: top_score, transform: logit}
network: {preset: small}
fit:
  steps: 5000
  rate: 0.005
  patience: 40
  likelihood: {steps: 9000, rate: 0.003}
posterior: {method: bootstrap}
calibration:
  jet_kinds:
    top-like: whole_top > 0.3
  band_from: processes
