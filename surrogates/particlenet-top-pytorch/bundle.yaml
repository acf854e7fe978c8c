format: 1
name: particlenet-top-pytorch
version: "1.0.0"
kind: flow
description: >-
  The top score p_top / (p_top + p_QCD) of the public ParticleNet on Delphes
  jets. It does not model ATLAS or CMS.
licence: MIT OR Apache-2.0
citation: >-
  Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972 (the method); Qu,
  Li and Qian, arXiv:2202.03772 (the tagger)
provenance: >-
  Pythia 8.312 at 13 TeV (QCD, top pairs, WZ and ZH), Delphes 3.5.1 with the
  JetClass card, and ParticleNet trained on JetClass. Each member was fitted in PyTorch
  by flow matching, for 20,000 steps of 1024 rows.
posterior: bootstrap
jets:
  algorithm: antikt
  radius: 0.8
  of: visible
  max_eta: 5.0
  soft_drop:
    z_cut: 0.1
    beta: 0.0
inputs:
- name: log_pt
  expression: ln(pt)
  mean: 6.5445
  scale: 0.3203
- name: abs_eta
  expression: abs(eta)
  mean: 0.7518
  scale: 0.5175
- name: mass
  mean: 132.3033
  scale: 62.0016
- name: sd_mass
  mean: 97.2418
  scale: 76.5246
- name: n_const
  mean: 71.2845
  scale: 26.274
- name: tau1
  mean: 0.1708
  scale: 0.1094
- name: tau2
  mean: 0.0781
  scale: 0.0566
- name: tau3
  mean: 0.048
  scale: 0.0296
- name: tau4
  mean: 0.0391
  scale: 0.0215
- name: n_b
  expression: min(n_b, 2)
  mean: 0.5073
  scale: 0.657
- name: n_c
  expression: min(n_c, 3)
  mean: 0.9598
  scale: 1.0415
- name: is_top
  expression: label == 6
  mean: 0.2377
  scale: 0.4257
outputs:
- name: top_score
  transform: logit
  mean: -4.5004
  scale: 8.5496
tensors:
  time: t
  state: x
  conditions: c
  velocity: v
time: data_to_normal
solver:
  method: rk4
  steps: 16
members:
- member_0.onnx
- member_1.onnx
- member_2.onnx
- member_3.onnx
- member_4.onnx
- member_5.onnx
- member_6.onnx
- member_7.onnx
- member_8.onnx
- member_9.onnx
- member_10.onnx
domain:
  ranges:
    log_pt:
    - 5.991464547107982
    - 7.530748199618875
    abs_eta:
    - 0.00010377168655395508
    - 2.1982421875
    mass:
    - 15.44921875
    - 628.25
    sd_mass:
    - 0.0
    - 628.25
    n_const:
    - 7.0
    - 214.0
    tau1:
    - 0.00336456298828125
    - 0.5751953125
    tau2:
    - 0.0017709732055664062
    - 0.37255859375
    tau3:
    - 0.000865936279296875
    - 0.2388916015625
    tau4:
    - 0.0003199577331542969
    - 0.1771240234375
    n_b:
    - 0.0
    - 2.0
    n_c:
    - 0.0
    - 3.0
    is_top:
    - 0.0
    - 1.0
sha256:
  member_0.onnx: cab6b768665017ffa7e692f2ef6c335ea48bcadf40c324190e85b2b5a77615ce
  member_1.onnx: 5eaf301bc2bfb1c40cba0bdc85e7f3e2a33a29d4e712db71de19a019ac93546c
  member_2.onnx: c489bbf48bb06fb2ae99e6bff55019ce5a1aa80cdc20823a510876eec2312ab9
  member_3.onnx: 805e1a16aba64b9f2f72d7906b540510dbc35cb246abd82ece898c5c169d8237
  member_4.onnx: 26fa763feb39db6165e35a963ce03474720b6742943165cd93dba7c7d7de4234
  member_5.onnx: 4360b05d0c0b7008a32805a66978b1bf4d03a099231da4a39d58e27f3c6d7f01
  member_6.onnx: 8b386a9e6614b2e589497ccb86c8deaa642315d1ffbf86aa0abc84ace565a577
  member_7.onnx: ed36c452ce38453f1e3f81024073a2939190ae06deaee04ed579a0e2579cb4a5
  member_8.onnx: 9a7ea9b1de187a5de60a56a6c2fcb9a8023639bb3c5befdbc4a97d7724e778e7
  member_9.onnx: 20de72d99f400e91390a9d848fc4b757e05d23916ff45f7d9a344b15b490692d
  member_10.onnx: f6b3daf03f37ad4cf02441e1d8b2b8faff0b5ba68af9594a9dd290522abd29bd
  test_vectors.json: ef21ca963885884838a32ea9a838d404ce7a35398ae81f8765b587be905b3a13
