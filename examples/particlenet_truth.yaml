# The public ParticleNet itself, run on a truth jet's particles. It needs ONNX Runtime, and beside this file
# particlenet.onnx: the network trained on JetClass (arXiv:2202.03772), exported with these three inputs.
#
#     tagcast surrogate pack particlenet_truth.yaml -o particlenet-truth
format: 1
name: particlenet-truth
version: 1.0.0
kind: network
description: The top score of the public ParticleNet on truth particles, with no detector.
licence: MIT
citation: Qu, Li and Qian, arXiv:2202.03772
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
stable: []   # K0S and Λ decay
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
inputs: [{name: qcd}, {name: hbb}, {name: hcc}, {name: hgg}, {name: h4q},
         {name: hqql}, {name: zqq}, {name: wqq}, {name: tbqq}, {name: tbl}]
outputs:
  - {name: top_score, expression: tbqq - qcd, transform: logit, description: "p(top) / (p(top) + p(QCD))"}
  - {name: logit_qcd, expression: qcd}
  - {name: logit_hbb, expression: hbb}
  - {name: logit_hcc, expression: hcc}
  - {name: logit_hgg, expression: hgg}
  - {name: logit_h4q, expression: h4q}
  - {name: logit_hqql, expression: hqql}
  - {name: logit_zqq, expression: zqq}
  - {name: logit_wqq, expression: wqq}
  - {name: logit_tbqq, expression: tbqq}
  - {name: logit_tbl, expression: tbl}
