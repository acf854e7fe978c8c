# A surrogate whose encoder is the tagger itself, run on truth particles. It needs ONNX Runtime, and beside this file
# particlenet.onnx: the public ParticleNet trained on JetClass (arXiv:2202.03772), exported with these three inputs.
format: 1
name: particlenet-top-from-tagger
version: 1.0.0
description: The top score of the public ParticleNet on Delphes jets, from the same network's logits on truth particles.
licence: MIT
citation: Qu, Li and Qian, arXiv:2202.03772 (the tagger)
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
stable: [310, 3122, 3112, 3222, 3312, 3322, 3334]
particles:
  where: pt > 0.5 GeV
  most: 64
  features:
    present: "1"
    outward: "if(jet_eta < 0, -d_eta, d_eta)"
    log_pt: "clamp(0.7 * (ln(pt) - 1.7), -5, 5)"
    log_energy: "clamp(0.7 * (ln(energy) - 2), -5, 5)"
    log_pt_share: "clamp(0.7 * (ln(share) + 4.7), -5, 5)"
    log_energy_share: "clamp(0.7 * (ln(energy / jet_energy) + 4.7), -5, 5)"
    distance: "clamp(4 * (sqrt(d_eta^2 + d_phi^2) - 0.2), -5, 5)"
    is_photon: id == 22
    is_electron: abs(id) == 11
    is_muon: abs(id) == 13
    is_charged_hadron: charge != 0 and abs(id) != 11 and abs(id) != 13
    is_neutral_hadron: charge == 0 and id != 22
    # Impact parameters in mm, with the resolution of the detector that the tagger was trained for.
    d0: "if(charge == 0, 0, tanh(x * sin(phi) - y * cos(phi)))"
    d0_error: "if(charge == 0, 0, min(1, sqrt(0.012^2 + (0.085 / pt)^2)))"
    dz: "if(charge == 0, 0, tanh(z - (x * cos(phi) + y * sin(phi)) * sinh(eta)))"
    dz_error: "if(charge == 0, 0, min(1, sqrt(0.035^2 + (0.11 / pt)^2)))"
encoder:
  file: particlenet.onnx
  axes: features_first
  pad_to: 17   # each particle looks at 16 neighbours
  tensors:
    points: [outward, d_phi]
    features: [log_pt, log_energy, log_pt_share, log_energy_share, distance, charge, is_charged_hadron, is_neutral_hadron,
               is_photon, is_electron, is_muon, d0, d0_error, dz, dz_error, outward, d_phi]
    mask: [present]
  outputs: [qcd, hbb, hcc, hgg, h4q, hqql, zqq, wqq, tbqq, tbl]
inputs:
  - {name: top_odds, expression: tbqq - qcd}
  - {name: hbb_odds, expression: hbb - qcd}
  - {name: hcc_odds, expression: hcc - qcd}
  - {name: hgg_odds, expression: hgg - qcd}
  - {name: h4q_odds, expression: h4q - qcd}
  - {name: hqql_odds, expression: hqql - qcd}
  - {name: zqq_odds, expression: zqq - qcd}
  - {name: wqq_odds, expression: wqq - qcd}
  - {name: tbl_odds, expression: tbl - qcd}
  - {name: log_pt, expression: ln(pt)}
  - {name: abs_eta, expression: abs(eta)}
  - {name: log_mass, expression: "ln(max(mass, 0) + 10)"}
  - sd_mass
  - {name: log_n_const, expression: ln(n_const)}
  - {name: tau21, expression: "tau2 / max(tau1, 0.001)"}
  - {name: tau32, expression: "tau3 / max(tau2, 0.001)"}
outputs:
  - {name: top_score, transform: logit}
network: {preset: small}
fit:
  steps: 5000
  rate: 0.005
  patience: 40
  likelihood: {steps: 3000, rate: 0.002}
posterior: {method: bootstrap}
calibration:
  jet_kinds:
    top-like: top_odds > 2
