format: 1
name: atlas-hhh-res
version: "1.0.0"
kind: network
description: >-
  ATLAS's network for resonant HHH to six b-jets. Even and odd event numbers each
  have their own file.
licence: MIT OR Apache-2.0 for this description; the networks are ATLAS's
citation: ATLAS, arXiv:2411.02040, PRD 111 (2025) 032006
provenance: The means and scales are those of Rivet's copies.
source: https://doi.org/10.17182/hepdata.157024
inputs:
- name: htbjet
  mean: 0.0
  scale: 1.0
- name: rmsdRBB
  mean: 0.0
  scale: 1.0
- name: dRH2
  mean: 0.0
  scale: 1.0
- name: massfraceta
  mean: 0.0
  scale: 1.0
- name: sphere3dv2b
  mean: 0.0
  scale: 1.0
- name: aplan3dv2b
  mean: 0.0
  scale: 1.0
- name: dRH1
  mean: 0.0
  scale: 1.0
- name: dRH3
  mean: 0.0
  scale: 1.0
- name: skewnessdABB
  mean: 0.0
  scale: 1.0
- name: mHcosTheta
  mean: 0.0
  scale: 1.0
outputs:
- name: res_score
  transform: identity
  mean: 0.0
  scale: 1.0
folds:
- members:
  - ANA-HIGP-2024-32_resDNN_model_even.onnx
  mean:
  - 454.8374624999389
  - 0.8712214182269916
  - 2.0649993015285935
  - 0.4576501764909644
  - 0.49288282643596004
  - 0.11682439863849046
  - 1.7542197258276122
  - 2.5652577961909664
  - 0.8442579185068941
  - -0.03785893663738506
  scale:
  - 169.38975531210076
  - 0.17238594318492942
  - 0.712328608376953
  - 0.21991522548232162
  - 0.18301209953512398
  - 0.0815583578490229
  - 0.7002952858377226
  - 0.6619112413495725
  - 0.8056044110637969
  - 0.5924632070974697
- members:
  - ANA-HIGP-2024-32_resDNN_model_odd.onnx
  mean:
  - 455.41869433779914
  - 0.8714728289307826
  - 2.067946170006791
  - 0.45678436061659466
  - 0.4929012088035002
  - 0.11688542829361422
  - 1.7552596814556676
  - 2.5649236327369302
  - 0.8452919319714345
  - -0.03188048510439905
  scale:
  - 171.43111019527643
  - 0.17227152443155364
  - 0.7118337943541236
  - 0.21994455687334113
  - 0.18264307717925174
  - 0.08120068319198169
  - 0.695039593388558
  - 0.6581601688382254
  - 0.8062517768328946
  - 0.5962903680337444
sha256:
  ANA-HIGP-2024-32_resDNN_model_even.onnx: c179a231bd297dddb6ab946a882e7ea3357daef5ec3a77ef88e6ba29448c59e9
  ANA-HIGP-2024-32_resDNN_model_odd.onnx: 9c4da2a2125280a7d75e24771fdc7a9676958a2987e2451e6ee0c5b35366f54b
  test_vectors.json: 242f2ede9505e2dd8072f9c8b038683aaa7dcc17a161dff89dac3c05382763ba
