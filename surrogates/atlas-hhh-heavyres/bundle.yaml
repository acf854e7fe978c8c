format: 1
name: atlas-hhh-heavyres
version: "1.0.0"
kind: network
description: >-
  ATLAS's network for heavy resonant HHH to six b-jets. Even and odd event
  numbers each have their own file.
licence: MIT OR Apache-2.0 for this description; the networks are ATLAS's
citation: ATLAS, arXiv:2411.02040, PRD 111 (2025) 032006
provenance: >-
  The means and scales are those of Rivet's copies. In the variables files of the
  heavy resonant network that CheckMATE ships, the two are swapped.
source: https://doi.org/10.17182/hepdata.157024
inputs:
- name: mHradius
  mean: 0.0
  scale: 1.0
- name: rmsdRBB
  mean: 0.0
  scale: 1.0
- name: rmsmBB
  mean: 0.0
  scale: 1.0
- name: dRH1
  mean: 0.0
  scale: 1.0
- name: dRH2
  mean: 0.0
  scale: 1.0
- name: dRH3
  mean: 0.0
  scale: 1.0
- name: mH1
  mean: 0.0
  scale: 1.0
- name: rmsEta
  mean: 0.0
  scale: 1.0
- name: aplan3dv2b
  mean: 0.0
  scale: 1.0
- name: sphere3dv2
  mean: 0.0
  scale: 1.0
outputs:
- name: heavyres_score
  transform: identity
  mean: 0.0
  scale: 1.0
folds:
- members:
  - ANA-HIGP-2024-32_heavyresDNN_model_even.onnx
  mean:
  - 47.20694643363743
  - 0.8563803577167377
  - 124.98261251722589
  - 1.0561533427163634
  - 1.3301328646728403
  - 1.9357911667798637
  - 129.51450179779408
  - 0.7397420654373438
  - 0.09079087436274103
  - 0.47234062026400625
  scale:
  - 59.40082386268775
  - 0.13753528116411218
  - 63.10435995474167
  - 0.5984805323874831
  - 0.6762753571204695
  - 0.7780235534401898
  - 47.976802543144096
  - 0.28240301739528617
  - 0.06230001751037274
  - 0.1624424970261717
- members:
  - ANA-HIGP-2024-32_heavyresDNN_model_odd.onnx
  mean:
  - 47.38169283630046
  - 0.8562136893595034
  - 125.0545138625694
  - 1.0568372451724581
  - 1.3310954086648759
  - 1.9364473416797996
  - 129.78198165091158
  - 0.7398469340454441
  - 0.09093085264170402
  - 0.4724186314232279
  scale:
  - 59.52146387987955
  - 0.13735032215608795
  - 63.23740085201237
  - 0.6002367519185998
  - 0.6769700718406547
  - 0.7791496976601643
  - 48.45443342854892
  - 0.2820346370274012
  - 0.062234804283466685
  - 0.16247449618903123
sha256:
  ANA-HIGP-2024-32_heavyresDNN_model_even.onnx: d9feae634ecec77e3e3bbc57fc77759b84ae44663c6cf81faca5906bd58b4db0
  ANA-HIGP-2024-32_heavyresDNN_model_odd.onnx: 256777d5b2cba50b997f4c303645b79338c6293d31b895cbac9749b70176dee3
  test_vectors.json: d43fa1105f3c5598677d98fe00fe5f36984c1043af9c1e93829818b945e5a369
