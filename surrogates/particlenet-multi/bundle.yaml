format: 1
name: particlenet-multi
version: "1.2.0"
upgrade: >-
  It has the same networks, and draws five times as fast. Since 1.1.0 its band covers
  processes outside its training. For a top score from events with vertex positions,
  particlenet-top-particles is more exact on new models.
draws_like: dfff5a11eb099b84fa85d46d1597fe446ca4105920c5f6a0366a77bb65eee315
kind: flow
description: >-
  The top, W/Z and H to bb scores of the public ParticleNet on Delphes jets, with
  the reconstructed pT and soft-drop mass. It does not model ATLAS or CMS.
licence: MIT OR Apache-2.0
citation: >-
  Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972 (the method); Qu,
  Li and Qian, arXiv:2202.03772 (the tagger)
provenance: >-
  Pythia 8.312 at 13 TeV (QCD, top pairs, WZ and ZH), Delphes 3.5.1 with the
  JetClass card and no pile-up, and the public ParticleNet trained on JetClass.
posterior: bootstrap
jets:
  algorithm: antikt
  radius: 0.8
  of: visible
  max_eta: 5.0
  soft_drop:
    z_cut: 0.1
    beta: 0.0
stable: []
inputs:
- name: log_pt
  expression: ln(pt)
  mean: 6.5445498803705675
  scale: 0.32031809828980945
- name: abs_eta
  expression: abs(eta)
  mean: 0.7518457902614899
  scale: 0.5174993894189569
- name: log_mass
  expression: ln(max(mass, 0) + 10)
  mean: 4.866955337250272
  scale: 0.4326528905071823
- name: sd_mass
  mean: 97.24181869599106
  scale: 76.52464544225069
- name: groomed_share
  expression: sd_mass / max(mass, 1)
  mean: 0.6515358145761204
  scale: 0.3559440941001314
- name: log_n_const
  expression: ln(n_const)
  mean: 4.196865151552117
  scale: 0.3831537131178396
- name: charged_share
  expression: n_charged / n_const
  mean: 0.4827982666767482
  scale: 0.07310516140432195
- name: log_tau1
  expression: ln(tau1 + 0.005)
  mean: -1.978584471938081
  scale: 0.7606717694900201
- name: tau21
  expression: tau2 / max(tau1, 0.001)
  mean: 0.5167477934057882
  scale: 0.23874102981760792
- name: tau32
  expression: tau3 / max(tau2, 0.001)
  mean: 0.7095589916171333
  scale: 0.21163779176149344
- name: tau43
  expression: tau4 / max(tau3, 0.001)
  mean: 0.8464686236453214
  scale: 0.11594201798735249
- name: n_b
  expression: min(n_b, 2)
  mean: 0.5073338697905946
  scale: 0.6569764757179806
- name: has_b
  expression: n_b > 0
  mean: 0.41649793214439434
  scale: 0.49297809754973726
- name: n_c
  expression: min(n_c, 3)
  mean: 0.9598031326608903
  scale: 1.0415193536065528
- name: label_is_0
  expression: (label) == 0
  mean: 0.5222299156015495
  scale: 0.4995055864074833
- name: label_is_6
  expression: (label) == 6
  mean: 0.2377378969627786
  scale: 0.42569776756603445
- name: label_is_23
  expression: (label) == 23
  mean: 0.10340026573348055
  scale: 0.3044809530652578
- name: label_is_24
  expression: (label) == 24
  mean: 0.0883919381701817
  scale: 0.28386405802125103
- name: label_is_25
  expression: (label) == 25
  mean: 0.04823998353200966
  scale: 0.21427292764357575
- name: label_is_known
  expression: (label) == 0 or (label) == 6 or (label) == 23 or (label) == 24 or (label) == 25
  mean: 1.0
  scale: 1.0
- name: log_sd_mass
  expression: ln(max(sd_mass, 0) + 1)
  mean: 4.034754116319179
  scale: 1.3214062959033535
outputs:
- name: top_score
  transform: logit
  mean: -4.522471953029569
  scale: 8.640547119494645
- name: v_score
  transform: logit
  mean: -0.3876732850851074
  scale: 3.322870076187107
- name: hbb_score
  transform: logit
  mean: -4.4456409724284685
  scale: 5.459896968462258
- name: reco_pt
  transform: log
  mean: 6.467047447344272
  scale: 0.3471515023262501
- name: reco_sd_mass
  transform: log
  mean: 3.975340197581002
  scale: 1.4389684162711542
time: normal_to_data
solver:
  method: rk4
  steps: 16
  draw_steps: 12
members:
- member_0.onnx
- member_1.onnx
- member_2.onnx
- member_3.onnx
- member_4.onnx
- member_5.onnx
domain:
  ranges:
    log_pt:
    - 5.991464547107982
    - 7.532088143541722
    abs_eta:
    - 0.00010356307029724121
    - 2.1982421875
    log_mass:
    - 3.2488896206718527
    - 6.4381515697577285
    sd_mass:
    - 0.0
    - 615.25
    groomed_share:
    - 0.0
    - 1.0
    log_n_const:
    - 2.0794415416798357
    - 5.365976015021851
    charged_share:
    - 0.18181818181818182
    - 0.8275862068965517
    log_tau1:
    - -4.6983456525067995
    - -0.5477624885541618
    tau21:
    - 0.04905668218085106
    - 1.3506797937177684
    tau32:
    - 0.1344984802431611
    - 1.2577319587628866
    tau43:
    - 0.2240218088518281
    - 1.1789252476733714
    n_b:
    - 0.0
    - 2.0
    has_b:
    - 0.0
    - 1.0
    n_c:
    - 0.0
    - 3.0
    label_is_0:
    - 0.0
    - 1.0
    label_is_6:
    - 0.0
    - 1.0
    label_is_23:
    - 0.0
    - 1.0
    label_is_24:
    - 0.0
    - 1.0
    label_is_25:
    - 0.0
    - 1.0
    label_is_known:
    - 1.0
    - 1.0
    log_sd_mass:
    - 0.0
    - 6.4236527253569
  guard:
    false_alarm_rate: 0.005
    min_log_density: -11.814627654945797
    max_spread: 0.22720441441923242
non_closure:
  top_score: 1.072
  v_score: 1.394
  hbb_score: 2.104
  reco_pt: 0.236
  reco_sd_mass: 1.504
jet_kinds:
  heavy boson:
    where: >-
      label_is_0 == 0 and label_is_6 == 0 and exp(log_mass) - 10 > if(label_is_25 ==
      1, 170, 140)
    non_closure:
      top_score:
      - - 0.5
        - 0.25
      - - 0.9
        - 0.262
      - - 0.99
        - 0.282
      v_score:
      - - 0.5
        - 1.394
      - - 0.9
        - 1.318
      - - 0.99
        - 1.266
      hbb_score:
      - - 0.5
        - 0.75
      - - 0.9
        - 0.764
      - - 0.99
        - 2.104
      reco_pt:
      - - 420.0
        - 0.236
      - - 634.0
        - 0.076
      - - 1030.0
        - 0.064
      reco_sd_mass:
      - - 7.61
        - 0.5
      - - 83.1
        - 0.414
      - - 174.0
        - 0.206
  top:
    where: label_is_6 == 1
    non_closure:
      top_score:
      - - 0.5
        - 0.116
      - - 0.9
        - 0.044
      - - 0.99
        - 0.032
      v_score:
      - - 0.5
        - 0.078
      - - 0.9
        - 0.034
      - - 0.99
        - 0.104
      hbb_score:
      - - 0.5
        - 0.07
      - - 0.9
        - 0.026
      - - 0.99
        - 0.06
      reco_pt:
      - - 420.0
        - 0.068
      - - 634.0
        - 0.072
      - - 1030.0
        - 0.056
      reco_sd_mass:
      - - 7.61
        - 1.504
      - - 83.1
        - 0.106
      - - 174.0
        - 0.128
  boson:
    where: label_is_0 == 0
    non_closure:
      top_score:
      - - 0.5
        - 0.394
      - - 0.9
        - 0.456
      - - 0.99
        - 0.384
      v_score:
      - - 0.5
        - 0.568
      - - 0.9
        - 0.952
      - - 0.99
        - 1.032
      hbb_score:
      - - 0.5
        - 0.87
      - - 0.9
        - 0.774
      - - 0.99
        - 0.728
      reco_pt:
      - - 420.0
        - 0.2
      - - 634.0
        - 0.036
      - - 1030.0
        - 0.074
      reco_sd_mass:
      - - 7.61
        - 0.278
      - - 83.1
        - 0.08
      - - 174.0
        - 0.188
  with b:
    where: has_b == 1
    non_closure:
      top_score:
      - - 0.5
        - 0.716
      - - 0.9
        - 1.072
      - - 0.99
        - 1.014
      v_score:
      - - 0.5
        - 0.538
      - - 0.9
        - 0.532
      - - 0.99
        - 0.328
      hbb_score:
      - - 0.5
        - 0.366
      - - 0.9
        - 0.37
      - - 0.99
        - 0.256
      reco_pt:
      - - 420.0
        - 0.138
      - - 634.0
        - 0.04
      - - 1030.0
        - 0.054
      reco_sd_mass:
      - - 7.61
        - 0.098
      - - 83.1
        - 0.186
      - - 174.0
        - 0.12
  other:
    where: "true"
    non_closure:
      top_score:
      - - 0.5
        - 0.276
      - - 0.9
        - 0.224
      - - 0.99
        - 0.688
      v_score:
      - - 0.5
        - 0.444
      - - 0.9
        - 0.522
      - - 0.99
        - 0.632
      hbb_score:
      - - 0.5
        - 0.628
      - - 0.9
        - 0.234
      reco_pt:
      - - 420.0
        - 0.106
      - - 634.0
        - 0.07
      - - 1030.0
        - 0.192
      reco_sd_mass:
      - - 7.61
        - 0.054
      - - 83.1
        - 0.178
      - - 174.0
        - 0.15
training:
  tagcast: "0.1.0"
  table_sha256: c28a4aeba43ccb7202ccc495cf9592cd69c137213e4fc009b1254ed079e8423b
  rows: 267185
  fitted_rows: 213840
  held_out:
    share: 0.1
    seed: 0
  config:
    format: 1
    name: particlenet-multi
    version: "1.0.0"
    licence: MIT OR Apache-2.0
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
    - name: abs_eta
      expression: abs(eta)
    - name: log_mass
      expression: ln(max(mass, 0) + 10)
    - sd_mass
    - name: groomed_share
      expression: sd_mass / max(mass, 1)
    - name: log_n_const
      expression: ln(n_const)
    - name: charged_share
      expression: n_charged / n_const
    - name: log_tau1
      expression: ln(tau1 + 0.005)
    - name: tau21
      expression: tau2 / max(tau1, 0.001)
    - name: tau32
      expression: tau3 / max(tau2, 0.001)
    - name: tau43
      expression: tau4 / max(tau3, 0.001)
    - name: n_b
      expression: min(n_b, 2)
    - name: has_b
      expression: n_b > 0
    - name: n_c
      expression: min(n_c, 3)
    - name: label
      categories:
      - 0
      - 6
      - 23
      - 24
      - 25
    - name: log_sd_mass
      expression: ln(max(sd_mass, 0) + 1)
    outputs:
    - name: top_score
      transform: logit
    - name: v_score
      transform: logit
    - name: hbb_score
      transform: logit
    - name: reco_pt
      transform: log
    - name: reco_sd_mass
      transform: log
    network:
      preset: small
      width: 64
    fit:
      steps: 16000
      batch: 1024
      rate: 0.005
      validation: 0.1
      patience: 40
      likelihood:
        steps: 3500
        batch: 192
        rate: 0.002
        ode_steps: 3
    posterior:
      method: bootstrap
      members: 6
    calibration:
      held_out: 0.1
      tune: true
      false_alarm_rate: 0.005
      classes: {}
      working_points: {}
    seed: 0
  chains:
  - fit_steps: 16000
    fit_loss: 2.392958164474749
    refined_nll:
    - -0.4878558745800887
    - -0.5838405218650295
    validation_nll:
    - -0.506843615050037
    - -0.506843615050037
    distance: 0.0
  - fit_steps: 16000
    fit_loss: 2.396126215666654
    refined_nll:
    - -0.4996483992551933
    - -0.5745149518373087
    validation_nll:
    - -0.495460132658933
    - -0.495460132658933
    distance: 0.0
  - fit_steps: 16000
    fit_loss: 2.4000302690906326
    refined_nll:
    - -0.48416650268429645
    - -0.5748461572435087
    validation_nll:
    - -0.5071868119006894
    - -0.5071868119006894
    distance: 0.0
  - fit_steps: 16000
    fit_loss: 2.392149353266908
    refined_nll:
    - -0.4913671148066412
    - -0.5675839551653512
    validation_nll:
    - -0.4927852625498226
    - -0.4927852625498226
    distance: 0.0
  - fit_steps: 16000
    fit_loss: 2.400335426824807
    refined_nll:
    - -0.5044045955047323
    - -0.5741581879182264
    validation_nll:
    - -0.4933437276963087
    - -0.4933437276963087
    distance: 0.0
  - fit_steps: 16000
    fit_loss: 2.3921889576611055
    refined_nll:
    - -0.4831926581651848
    - -0.5709259357521018
    validation_nll:
    - -0.4761891522465413
    - -0.4761891522465413
    distance: 0.0
  trials:
  - posterior:
      method: bootstrap
      members: 6
    deviance: 1.186971898376524
    pull_width: 1.0305532855181823
    covered: 0.6696035242290748
    kept: true
sha256:
  member_0.onnx: 8e407ba800f7ae334be645de129a7b3b84ee63dfb0994ac3a6653ad3e48a85dc
  member_1.onnx: 6117bd6f8070bd4d0a119dca4071a970419c5584fa5463e6ef75c1cef6a061c1
  member_2.onnx: 449e07393c15f9fb7c7b073b2b4e40bbd571c1bc70e87fbb09b8d6ae09de6fc4
  member_3.onnx: d477e4a30a5a3fa0ffe461de9dde1d3e1f780d0236d203a73dcc3a6d72cd72c0
  member_4.onnx: bb43f6e69289ec476902b4e51437689de5c4c5ca108d549aabefe6128e2378ac
  member_5.onnx: 97321d6b48ce574657317102f257ba53ea1f750fa2f3bcef747ca8139f9bb4cc
  test_vectors.json: db9df4585fb0d76fb88a808bd196f439421fca29205fb89c9193a5965f2e481e
  density.json: b70a32b2e8e535e447401af038c0a5a9a453c16406ee6273b65798b3c97a3344
