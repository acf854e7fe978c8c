format: 1
name: atlas-mcbot
version: "1.0.0"
kind: network
description: >-
  ATLAS's MCBOT, which tells V, Higgs and top jets from light ones. It reads a
  reclustered jet of R = 1.0, and the three hardest small jets in it with their
  b-tags at the 77% point.
licence: MIT OR Apache-2.0 for this description; the network is ATLAS's
citation: ATLAS, arXiv:2210.15413, PLB 843 (2023) 138019
source: Rivet 4.1.4 (share/Rivet/ATLAS_2022_I2172216.onnx, under this name)
lists:
  parts:
    length: 3
    features:
      momentum: 1000 * pt
      total: 1000 * energy
      tag: b_tagged
    padding:
      tag: -1.0
inputs:
- name: eta_0
  expression: if(parts_count > 0, parts_0_eta, eta)
  mean: 0.0
  scale: 1.0
- name: phi_0
  expression: if(parts_count > 0, parts_0_phi, phi)
  mean: 0.0
  scale: 1.0
- name: eta_1
  expression: if(parts_count > 1, parts_1_eta, eta)
  mean: 0.0
  scale: 1.0
- name: phi_1
  expression: if(parts_count > 1, parts_1_phi, phi)
  mean: 0.0
  scale: 1.0
- name: eta_2
  expression: if(parts_count > 2, parts_2_eta, eta)
  mean: 0.0
  scale: 1.0
- name: phi_2
  expression: if(parts_count > 2, parts_2_phi, phi)
  mean: 0.0
  scale: 1.0
- name: jet_mass
  expression: 1000 * mass
  mean: 0.0
  scale: 1.0
  unit: MeV
- name: jet_parts
  expression: min(parts_count, 3)
  mean: 0.0
  scale: 1.0
- name: jet_pt
  expression: 1000 * pt
  mean: 0.0
  scale: 1.0
  unit: MeV
- name: parts_0_momentum
  expression: if(parts_count > 0, 1000 * parts_0_pt, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_0_total
  expression: if(parts_count > 0, 1000 * parts_0_energy, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_0_tag
  expression: if(parts_count > 0, parts_0_b_tagged, -1.0)
  mean: 0.0
  scale: 1.0
- name: parts_1_momentum
  expression: if(parts_count > 1, 1000 * parts_1_pt, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_1_total
  expression: if(parts_count > 1, 1000 * parts_1_energy, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_1_tag
  expression: if(parts_count > 1, parts_1_b_tagged, -1.0)
  mean: 0.0
  scale: 1.0
- name: parts_2_momentum
  expression: if(parts_count > 2, 1000 * parts_2_pt, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_2_total
  expression: if(parts_count > 2, 1000 * parts_2_energy, 0.0)
  mean: 0.0
  scale: 1.0
- name: parts_2_tag
  expression: if(parts_count > 2, parts_2_b_tagged, -1.0)
  mean: 0.0
  scale: 1.0
outputs:
- name: light_score
  transform: identity
  mean: 0.0
  scale: 1.0
- name: h_score
  transform: identity
  mean: 0.0
  scale: 1.0
- name: v_score
  transform: identity
  mean: 0.0
  scale: 1.0
- name: top_score
  transform: identity
  mean: 0.0
  scale: 1.0
tensors:
  time: t
  state: x
  conditions: c
  velocity: v
  inputs:
    input:
    - parts_2_momentum
    - eta_2
    - phi_2
    - parts_2_total
    - parts_2_tag
    - parts_1_momentum
    - eta_1
    - phi_1
    - parts_1_total
    - parts_1_tag
    - parts_0_momentum
    - eta_0
    - phi_0
    - parts_0_total
    - parts_0_tag
    - jet_mass
    - jet_parts
    - jet_pt
members:
- mcbot.onnx
sha256:
  mcbot.onnx: 127c6fd2174154435a1f321b72817118e9a654557c4dd5883dbbf3ef32dd9536
  test_vectors.json: 9e5f79bf211ca05f34e956341612cc3b78a998ac75f3adc21715065856dea390
