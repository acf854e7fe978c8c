# This gives the networks. The band comes from `tagcast surrogate calibrate --unseen` on five more processes.
format: 1
name: particlenet-multi
version: 1.2.0
description: >-
  The top, W/Z and H to bb scores of the public ParticleNet on Delphes jets, with the reconstructed pT and
  soft-drop mass. It does not model ATLAS or CMS.
licence: MIT OR Apache-2.0
citation: >-
  Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972 (the method); Qu, Li and Qian,
  arXiv:2202.03772 (the tagger)
provenance: >-
  Pythia 8.312 at 13 TeV (QCD, top pairs, WZ and ZH), Delphes 3.5.1 with the JetClass card and no
  pile-up, and the public ParticleNet trained on JetClass.
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
stable: []
inputs:
  - {name: log_pt, expression: ln(pt)}
  - {name: abs_eta, expression: abs(eta)}
  - {name: log_mass, expression: "ln(max(mass, 0) + 10)"}
  - sd_mass
  - {name: groomed_share, expression: "sd_mass / max(mass, 1)"}
  - {name: log_n_const, expression: ln(n_const)}
  - {name: charged_share, expression: n_charged / n_const}
  - {name: log_tau1, expression: ln(tau1 + 0.005)}
  - {name: tau21, expression: "tau2 / max(tau1, 0.001)"}
  - {name: tau32, expression: "tau3 / max(tau2, 0.001)"}
  - {name: tau43, expression: "tau4 / max(tau3, 0.001)"}
  - {name: n_b, expression: "min(n_b, 2)"}
  - {name: has_b, expression: n_b > 0}
  - {name: n_c, expression: "min(n_c, 3)"}
  - {name: label, categories: [0, 6, 23, 24, 25]}
  - {name: log_sd_mass, expression: "ln(max(sd_mass, 0) + 1)"}
outputs:
  - {name: top_score, transform: logit}
  - {name: v_score, transform: logit}
  - {name: hbb_score, transform: logit}
  - {name: reco_pt, transform: log}
  - {name: reco_sd_mass, transform: log}
network: {preset: small, width: 64}
fit:
  steps: 16000
  rate: 0.005
  patience: 40
  likelihood: {steps: 3500, batch: 192, rate: 0.002}
posterior: {method: bootstrap, members: 6}
