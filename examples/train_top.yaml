# Eleven members of the published network for a top tagger's score, with the default posterior.
format: 1
name: my-top-tagger
version: 1.0.0
licence: CC-BY-4.0
description: The top score of a tagger, given the truth jet.
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
inputs:
  - {name: log_pt, expression: pt, transform: log}
  - {name: abs_eta, expression: abs(eta)}
  - mass
  - sd_mass
  - n_const
  - n_charged
  - tau1
  - tau2
  - tau3
  - tau4
  - {name: n_b, expression: "min(n_b, 2)"}
  - {name: n_c, expression: "min(n_c, 3)"}
  - {name: label, categories: [0, 6, 23, 24, 25]}
outputs:
  - {name: top_score, transform: logit}
