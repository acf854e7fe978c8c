# A surrogate that trains in seconds. A real one needs more jets, inputs, steps and members.
format: 1
name: my-tagger
version: 0.1.0
licence: CC-BY-4.0
description: The top score of a tagger, given the truth jet.
jets: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
inputs:
  - {name: log_pt, expression: ln(pt)}
  - sd_mass
  - tau2
  - tau3
  - {name: has_b, expression: n_b > 0}
  - {name: is_top, expression: label == 6}
outputs:
  - {name: top_score, transform: logit}
network: {preset: small}
fit: {steps: 1500, batch: 256, rate: 0.005}
posterior: {method: bootstrap, members: 4}
