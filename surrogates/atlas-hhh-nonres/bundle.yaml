format: 1
name: atlas-hhh-nonres
version: "1.0.0"
kind: network
description: >-
  ATLAS's network for non-resonant HHH to six b-jets. Even and odd event numbers
  each have their own file.
licence: MIT OR Apache-2.0 for this description; the networks are ATLAS's
citation: ATLAS, arXiv:2411.02040, PRD 111 (2025) 032006
provenance: The means and scales are those of Rivet's copies.
source: https://doi.org/10.17182/hepdata.157024
inputs:
- name: mHradius
  mean: 0.0
  scale: 1.0
- name: rmsmBB
  mean: 0.0
  scale: 1.0
- name: rmsdRBB
  mean: 0.0
  scale: 1.0
- name: dRH1
  mean: 0.0
  scale: 1.0
- name: rmsEta
  mean: 0.0
  scale: 1.0
- name: mH1
  mean: 0.0
  scale: 1.0
- name: dRH2
  mean: 0.0
  scale: 1.0
- name: dRH3
  mean: 0.0
  scale: 1.0
- name: aplan3dv2b
  mean: 0.0
  scale: 1.0
- name: sphere3dbtrans
  mean: 0.0
  scale: 1.0
outputs:
- name: nonres_score
  transform: identity
  mean: 0.0
  scale: 1.0
folds:
- members:
  - ANA-HIGP-2024-32_nonresDNN_model_even.onnx
  mean:
  - 46.3783153511815
  - 87.93608520587314
  - 0.8323783733722057
  - 1.4355140276059815
  - 0.7785581333776932
  - 127.05483656505567
  - 1.757335531573648
  - 2.3212515255708954
  - 0.11991185331528105
  - 0.42850388124081895
  scale:
  - 47.7454659203155
  - 53.312946698715635
  - 0.15054420707943897
  - 0.6675708180803183
  - 0.294300706523051
  - 43.8052435118773
  - 0.7049314439688842
  - 0.7072391396438048
  - 0.07562670220649688
  - 0.2220576616183627
- members:
  - ANA-HIGP-2024-32_nonresDNN_model_odd.onnx
  mean:
  - 46.26280956143745
  - 87.85724908382821
  - 0.8317037980015138
  - 1.4313604577760637
  - 0.7766608922311895
  - 127.17665357807753
  - 1.7526738022187422
  - 2.322137820338505
  - 0.12027349957025445
  - 0.4286030602880313
  scale:
  - 47.90352901406243
  - 53.32391297457951
  - 0.15054965650537172
  - 0.6637259268147381
  - 0.2933081602910405
  - 44.32146871275457
  - 0.7018500907848214
  - 0.7043802659326939
  - 0.07568081556530358
  - 0.22203337288863134
sha256:
  ANA-HIGP-2024-32_nonresDNN_model_even.onnx: 3a0901b4b9aff67d50a8a4fe305fe88e714574950d6c7f8c33b691c924935797
  ANA-HIGP-2024-32_nonresDNN_model_odd.onnx: 0b1c0a4b934d460da6cb84bde2c1de4c4fc847352adb0d54c4d4211f7f67ecc3
  test_vectors.json: 3413662a4e4649b6f637bde6bfbc00513243be1316a0dadcc9eba25e1b77b3ee
