format: 1
name: particlenet-top-particles
version: "1.0.0"
kind: flow
description: >-
  The top score p_top / (p_top + p_QCD) of the public ParticleNet on Delphes
  jets, from the truth jet's particles. It needs events with vertex positions, and does
  not model ATLAS or CMS.
licence: MIT OR Apache-2.0
citation: >-
  Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972 (the method); Qu,
  Li and Qian, arXiv:2202.03772 (the tagger)
provenance: >-
  Nine processes from Pythia 8.312 at 13 TeV, Delphes 3.5.1 with the JetClass
  card and no pile-up, and the public ParticleNet trained on JetClass. The encoder was
  also taught that network's logits on truth particles, in those and in four more
  processes.
posterior: bootstrap
jets:
  algorithm: antikt
  radius: 0.8
  of: visible
  max_eta: 5.0
  soft_drop:
    z_cut: 0.1
    beta: 0.0
stable:
- 310
- 3122
- 3112
- 3222
- 3312
- 3322
- 3334
particles:
  where: pt > 0.5 GeV
  most: 64
  features:
    log_share: ln(share)
    root_share: sqrt(share)
    distance: sqrt(d_eta^2 + d_phi^2)
    log_distance: ln(distance + 0.02)
    signed_charge: charge
    is_charged: charge != 0
    is_photon: id == 22
    is_electron: abs(id) == 11
    is_muon: abs(id) == 13
    is_v0: abs(id) == 310 or abs(id) == 3122
    d0: if(is_charged == 0, 0, tanh(2 * abs(x * sin(phi) - y * cos(phi))) / 2)
    dz: >-
      if(is_charged == 0, 0, tanh(abs(z - (x * cos(phi) + y * sin(phi)) * sinh(eta))
      / 2) * 2)
    d0_significance: ln(1 + d0 / sqrt(0.012^2 + (0.085 / pt)^2))
    dz_significance: ln(1 + dz / sqrt(0.035^2 + (0.11 / pt)^2))
    flight: if(is_charged == 0, 0, ln(1 + min(sqrt(x^2 + y^2), 300) / 0.1))
    own_share: prong3_share
    own_distance: ln(prong3_distance + 0.01)
    own_mass: ln(prong3_mass + 3)
    pair_mass: min(prong3_rest_mass, 300)
    w_like: exp(-((prong3_rest_mass - 82) / 20)^2)
    half_mass: ln(prong2_mass + 10)
    half_share: prong2_share
    triple_mass: min(prong4_rest_mass, 400)
    quarter_share: ln(prong4_share)
    whole_pt: ln(jet_pt)
    whole_eta: abs(jet_eta)
    whole_mass: ln(max(jet_mass, 0) + 10)
    groomed_mass: min(jet_sd_mass, 500)
    top_like: exp(-((jet_sd_mass - 175) / 30)^2)
    two_prongs: jet_tau2 / max(jet_tau1, 0.001)
    three_prongs: jet_tau3 / max(jet_tau2, 0.001)
    four_prongs: jet_tau4 / max(jet_tau3, 0.001)
    log_tau3: ln(jet_tau3 + 0.003)
    b_hadrons: min(jet_n_b, 2)
    c_hadrons: min(max(jet_n_c - jet_n_b, 0), 2)
  sums:
    charged_share: share * is_charged
    lepton_share: share * (is_electron + is_muon)
    displaced_tracks: d0_significance > 1.4
    stray_share: if(d0 > 0.49, share, 0)
encoder:
  file: encoder.onnx
  tensors:
    features:
    - log_share
    - root_share
    - distance
    - log_distance
    - signed_charge
    - is_charged
    - is_photon
    - is_electron
    - is_muon
    - is_v0
    - d0
    - dz
    - d0_significance
    - dz_significance
    - flight
    - own_share
    - own_distance
    - own_mass
    - pair_mass
    - w_like
    - half_mass
    - half_share
    - triple_mass
    - quarter_share
    - whole_pt
    - whole_eta
    - whole_mass
    - groomed_mass
    - top_like
    - two_prongs
    - three_prongs
    - four_prongs
    - log_tau3
    - b_hadrons
    - c_hadrons
    points:
    - d_eta
    - d_phi
    shares:
    - share
  axes: particles_first
  outputs:
  - odds
  - near
  - loose
  - tight
  - whole_top
  - truth_odds
  - truth_near
  - truth_tight
  - hbb_odds
  - hcc_odds
  - hgg_odds
  - h4q_odds
  - hqql_odds
  - wqq_odds
  - tbl_odds
inputs:
- name: odds
  mean: -6.600601133038844
  scale: 7.451804927342972
- name: near
  mean: -0.6546402191026309
  scale: 0.4845861310545215
- name: loose
  mean: 0.18187878263065432
  scale: 0.3268922595806604
- name: tight
  mean: 0.08302806600024633
  scale: 0.23139612995025607
- name: whole_top
  mean: 0.08667274397194256
  scale: 0.25210942341444714
- name: truth_odds
  mean: -5.7555422241745
  scale: 6.885214760428492
- name: truth_near
  mean: -0.6366417309445593
  scale: 0.48461174873967267
- name: hbb_odds
  mean: -5.746490059214919
  scale: 5.374348753108981
- name: hgg_odds
  mean: -3.082827978201012
  scale: 3.222204429992875
- name: h4q_odds
  mean: -6.36197732116201
  scale: 5.51417481529124
- name: hqql_odds
  mean: -8.959542961838483
  scale: 4.114316391091147
- name: wqq_odds
  mean: -3.607900723925155
  scale: 3.4574251250277572
- name: tbl_odds
  mean: -9.631418221305488
  scale: 5.052810433705313
- name: log_pt
  expression: ln(pt)
  mean: 6.541355432273635
  scale: 0.31264234769369437
- name: abs_eta
  expression: abs(eta)
  mean: 0.7473074953511033
  scale: 0.5169003821804516
- name: log_mass
  expression: ln(max(mass, 0) + 10)
  mean: 4.798020213241492
  scale: 0.4465476226674498
- name: log_n_const
  expression: ln(n_const)
  mean: 4.070194656435206
  scale: 0.41946924353820153
- name: charged_share
  mean: 0.5908315660387287
  scale: 0.1641282084753982
- name: lepton_share
  mean: 0.028330234883146316
  scale: 0.09821174269747503
- name: log_displaced
  expression: ln(displaced_tracks + 1)
  mean: 0.668461265927146
  scale: 0.8389589617788926
- name: stray_share
  mean: 0.0027406899406361863
  scale: 0.01634401386396367
- name: sd_mass
  mean: 86.82822601225052
  scale: 77.07030259414272
- name: tau32
  expression: tau3 / max(tau2, 0.001)
  mean: 0.7456297973259511
  scale: 0.1947423540285396
- name: has_b
  expression: n_b > 0
  mean: 0.3205787149899778
  scale: 0.46669904915740584
- name: two_b
  expression: n_b > 1
  mean: 0.12444471531502248
  scale: 0.3300882126721556
- name: has_own_c
  expression: n_c > n_b
  mean: 0.32995422287231163
  scale: 0.4701961651064055
outputs:
- name: top_score
  transform: logit
  mean: -6.64506592525129
  scale: 7.9542046471417756
time: normal_to_data
solver:
  method: rk4
  steps: 12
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
    odds:
    - -38.106163024902344
    - 11.414277076721191
    near:
    - -1.0547730922698975
    - 0.9844459295272827
    loose:
    - -0.061531081795692444
    - 1.089357852935791
    tight:
    - -0.07162347435951233
    - 1.1306966543197632
    whole_top:
    - -0.0617072731256485
    - 1.202828288078308
    truth_odds:
    - -70.76714324951172
    - 11.337808609008789
    truth_near:
    - -1.0539014339447021
    - 0.9888468384742737
    hbb_odds:
    - -26.375404357910156
    - 10.633401870727539
    hgg_odds:
    - -38.09553527832031
    - 4.340785503387451
    h4q_odds:
    - -66.80987548828125
    - 5.367424964904785
    hqql_odds:
    - -23.916555404663086
    - 54.90810012817383
    wqq_odds:
    - -20.61932945251465
    - 9.210031509399414
    tbl_odds:
    - -19.405454635620117
    - 54.29961395263672
    log_pt:
    - 5.9915971375395864
    - 7.573526116877016
    abs_eta:
    - 0.00010050838907141993
    - 2.1982632674081057
    log_mass:
    - 2.7111206468503957
    - 6.427017824420764
    log_n_const:
    - 0.6931471805599453
    - 5.318119993844216
    charged_share:
    - 0.001064847585610107
    - 1.0129175342321486
    lepton_share:
    - 0.0
    - 1.009056292578104
    log_displaced:
    - 0.0
    - 2.995732273553991
    stray_share:
    - 0.0
    - 0.4163033906151447
    sd_mass:
    - 0.0
    - 608.3272353893394
    tau32:
    - 0.0
    - 1.260783471789611
    has_b:
    - 0.0
    - 1.0
    two_b:
    - 0.0
    - 1.0
    has_own_c:
    - 0.0
    - 1.0
  guard:
    false_alarm_rate: 0.005
    min_log_density: -28.26060841574539
    max_spread: 0.4862411602069529
non_closure:
  top_score: 0.296
jet_kinds:
  top-like:
    where: whole_top > 0.3
    non_closure:
      top_score:
      - - 0.5
        - 0.196
      - - 0.9
        - 0.112
      - - 0.99
        - 0.07
  other:
    where: "true"
    non_closure:
      top_score:
      - - 0.5
        - 0.128
      - - 0.9
        - 0.168
      - - 0.99
        - 0.296
training:
  tagcast: "0.1.0"
  table_sha256: 6e81b024e2cf0b36bc3ad708b6b214b6a10e304cc904f890c263d1e1fd4903de
  rows: 295344
  fitted_rows: 236278
  held_out:
    share: 0.1
    seed: 0
  config:
    format: 1
    name: particlenet-top-particles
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
    stable:
    - 310
    - 3122
    - 3112
    - 3222
    - 3312
    - 3322
    - 3334
    train_encoder:
      targets:
        odds:
          expression: ln(max(top_score, 1e-15) / max(1 - top_score, 1e-7))
          weight: 0.5
        near:
          expression: tanh((ln(max(top_score, 1e-15) / max(1 - top_score, 1e-7)) - 2) / 6)
          weight: 2.0
        loose:
          expression: top_score
          weight: 0.5
        tight:
          expression: top_score / (99 - 98 * top_score)
          weight: 0.5
        whole_top:
          expression: label == 6
          weight: 0.7
        truth_odds: tbqq - qcd
        truth_near:
          expression: tanh((tbqq - qcd - 2) / 6)
          weight: 3.0
        truth_tight: tanh((tbqq - qcd - 4.6) / 2)
        hbb_odds:
          expression: hbb - qcd
          weight: 0.15
        hcc_odds:
          expression: hcc - qcd
          weight: 0.15
        hgg_odds:
          expression: hgg - qcd
          weight: 0.15
        h4q_odds:
          expression: h4q - qcd
          weight: 0.15
        hqql_odds:
          expression: hqql - qcd
          weight: 0.15
        wqq_odds:
          expression: wqq - qcd
          weight: 0.15
        tbl_odds:
          expression: tbl - qcd
          weight: 0.15
      width: 64
      radii:
      - 0.07999999821186066
      - 0.25
      steps: 12000
      batch: 256
      rate: 0.008
    inputs:
    - odds
    - near
    - loose
    - tight
    - whole_top
    - truth_odds
    - truth_near
    - hbb_odds
    - hgg_odds
    - h4q_odds
    - hqql_odds
    - wqq_odds
    - tbl_odds
    - name: log_pt
      expression: ln(pt)
    - name: abs_eta
      expression: abs(eta)
    - name: log_mass
      expression: ln(max(mass, 0) + 10)
    - name: log_n_const
      expression: ln(n_const)
    - charged_share
    - lepton_share
    - name: log_displaced
      expression: ln(displaced_tracks + 1)
    - stray_share
    - sd_mass
    - name: tau32
      expression: tau3 / max(tau2, 0.001)
    - name: has_b
      expression: n_b > 0
    - name: two_b
      expression: n_b > 1
    - name: has_own_c
      expression: n_c > n_b
    outputs:
    - name: top_score
      transform: logit
    network:
      preset: small
    fit:
      steps: 5000
      batch: 1024
      rate: 0.005
      validation: 0.1
      patience: 40
      likelihood:
        steps: 9000
        batch: 256
        rate: 0.003
        ode_steps: 3
    posterior:
      method: bootstrap
    calibration:
      held_out: 0.1
      tune: true
      false_alarm_rate: 0.005
      classes: {}
      working_points: {}
      jet_kinds:
        top-like: whole_top > 0.3
      band_from: processes
    seed: 0
  tables:
  - process: ttbar
    sha256: 872480cd5f101f58340d0a4f58c5299753b7f310459c83deddbcc9699a371617
    first_row: 0
    labelled_rows: 32144
  - process: ttbar_inclusive
    sha256: 0e33aeab34128fe43570926e1e04d72de188370bebc352713e70f05248daa76f
    first_row: 32144
    labelled_rows: 16168
  - process: qcd
    sha256: 6c7eeb90dc227926f22dbca2d01a7d064e98621ae5db74f5fcfc1179104b43f3
    first_row: 48312
    labelled_rows: 37478
  - process: qcd
    sha256: 654a10af876b2fa77bffc5cc33e9f2f70f171d92ae0113b598e9942254686c82
    first_row: 85790
    labelled_rows: 37478
  - process: qcd
    sha256: 3a244a15cbcfe896415dfa69073e1ad498d5c6b81cff805684079a3358c9973d
    first_row: 123268
    labelled_rows: 37398
  - process: bb
    sha256: 833eae05acc652781eb7fd431771089a5c3954d3f1b006fca8e26a63577b2568
    first_row: 160666
    labelled_rows: 18607
  - process: v_jets
    sha256: bc84cc9fbb75ea667b183ef81996538f781913ec8dd56c55aceb509acc8d44e8
    first_row: 179273
    labelled_rows: 17555
  - process: ss_1800_220
    sha256: dc47706862e4355e3a61f97f160ecac1f4db205b1b363aff575a730f08ce9e1e
    first_row: 196828
    labelled_rows: 19835
  - process: zh
    sha256: 81b4e6c0a46277ff70c9a9eff5ecfb79d96ae17dcf337602f2e754f9fbc6da1f
    first_row: 216663
    labelled_rows: 14597
  - process: zh
    sha256: 962d4a1394de3df8893f1edb0f35e012c49edecfa1384ccd03f015f7b5c7f449
    first_row: 231260
    labelled_rows: 14549
  - process: hh_1600
    sha256: bf359f6d94606175b59f7a9a69dedc71f3c9f1f9433f4f2b5d1759eff9f89713
    first_row: 245809
    labelled_rows: 20199
  - process: wz
    sha256: 351d83a0c15a59f33151e0c8ca2bd777105a505085a949c224303fa798eb9f01
    first_row: 266008
    labelled_rows: 14680
  - process: wz
    sha256: edb17ba1fd07b11021800cf28016c2ef27b15ab68c643c25d6f1697df0efead1
    first_row: 280688
    labelled_rows: 14656
  - process: two_bodies
    sha256: 761b58b13d2e62692200ac257cb90715d2097341f390b2e0047e8a7d71318d7e
    first_row: 0
    labelled_rows: 0
  - process: three_bodies
    sha256: 72488baa07d468b82c59dae5d165a7fa9856c4892d4422e9370aab7c7bb373ff
    first_row: 0
    labelled_rows: 0
  - process: cascades
    sha256: 128f286c67ea43bcfefc64a1fc0ba548cc31fb275d909908662f2099edaf703c
    first_row: 0
    labelled_rows: 0
  - process: heavy_quarks
    sha256: d9d76863dea6e569797e39499644daaeb414677795f2b19933b8f081835402a7
    first_row: 0
    labelled_rows: 0
  encoder_misses:
    odds: 0.250424939178963
    near: 0.2581745327137107
    loose: 0.3182941010692939
    tight: 0.33957672987417475
    whole_top: 0.45069940315259116
    truth_odds: 0.176972620521862
    truth_near: 0.23058168283117328
    truth_tight: 0.32204895675165895
    hbb_odds: 0.23715883594387388
    hcc_odds: 0.3841230082028888
    hgg_odds: 0.2843523506158853
    h4q_odds: 0.27001175224362817
    hqql_odds: 0.30129861243376777
    wqq_odds: 0.3469225564910422
    tbl_odds: 0.22441848764503713
  chains:
  - fit_steps: 5000
    fit_loss: 0.37386292420574374
    refined_nll:
    - -0.10144174473164866
    - -0.11436529362559031
    validation_nll:
    - -0.1411185189243514
    - -0.1411185189243514
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.3738528921694641
    refined_nll:
    - -0.09998625605288382
    - -0.11207932437194469
    validation_nll:
    - -0.14126450136865193
    - -0.14126450136865193
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37216311838173116
    refined_nll:
    - -0.10303414531773472
    - -0.11559001857360351
    validation_nll:
    - -0.14299623753108803
    - -0.14299623753108803
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37319468121224325
    refined_nll:
    - -0.10051463973733875
    - -0.11353594870611361
    validation_nll:
    - -0.142236261567998
    - -0.142236261567998
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37327755137222735
    refined_nll:
    - -0.10318944051726459
    - -0.11465819459779843
    validation_nll:
    - -0.1406631034635433
    - -0.1406631034635433
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37220144138961225
    refined_nll:
    - -0.10113041648963567
    - -0.11207730537951302
    validation_nll:
    - -0.1377144898212808
    - -0.1377144898212808
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.3732574112913988
    refined_nll:
    - -0.10150382665000271
    - -0.11459583495223546
    validation_nll:
    - -0.14055583180555195
    - -0.14055583180555195
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.3738817217238729
    refined_nll:
    - -0.10168694780876915
    - -0.11543546924655873
    validation_nll:
    - -0.14033457713136277
    - -0.14033457713136277
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.3739451479820687
    refined_nll:
    - -0.10112647162875259
    - -0.11231054384460248
    validation_nll:
    - -0.13566339767330055
    - -0.13566339767330055
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37184836499176777
    refined_nll:
    - -0.10210119716022113
    - -0.11473352749934367
    validation_nll:
    - -0.14509348685764387
    - -0.14509348685764387
    distance: 0.0
  - fit_steps: 5000
    fit_loss: 0.37260867361280803
    refined_nll:
    - -0.10312871344646164
    - -0.11398596298007976
    validation_nll:
    - -0.13879748678900306
    - -0.13879748678900306
    distance: 0.0
  trials:
  - posterior:
      method: bootstrap
    deviance: 2.276417261985947
    pull_width: 1.4978570981156447
    covered: 0.4807692307692305
    kept: true
sha256:
  member_0.onnx: e86e4d25cd29362fa8a8a2104503dfb57c21cec1d4946788b3bfc752bc274610
  member_1.onnx: 1958bc85da2897d55ebce36a15d7999b9bdd4f318c184322866cd18b1f0e8d0d
  member_2.onnx: aef3419b48f002ae33b1a9dbac9a1a2600fc8e4ee6b1ba2a4efc5e55b3a189e1
  member_3.onnx: de1935c9eb25b51e72aaef76ef22bbe2d0978a3598bbaa8f79b2aa9342e5cd03
  member_4.onnx: 1b4b2b02ce8981ba27defbe78a716b4dd0977f30c8a3b72e79ab3988d4b1288d
  member_5.onnx: fd08832531170e07e3d188213df1273702840f70e19eaf114fc13c2aad1cbbbd
  member_6.onnx: 7511ed751488b2cf2d4fad5ed8c0f69867726cc2fa00f11a5a2a9a123c5dc11c
  member_7.onnx: 9a7ff04e03dcc848a0de655638d0ce5a682d952d1794d328e61eaf943499cf84
  member_8.onnx: 839e943a4706b5c2bc790dd49e0d1a038a7063c28c376f94f49d47d7bba9a109
  member_9.onnx: 35d57ef6f025ef2b60ddfdbeb8bc4d0c65009b387c4360d05fcb0836a305374a
  member_10.onnx: 6bd8173dbc32af20b695302c30441acee15be66d6838f3f50d08c7ba7492dc99
  test_vectors.json: 9f7991dd9f3980ad6862cc4020b9695f29d96095fabf3f301a57fd475d4f4062
  density.json: 64080a41ee2913924565a99cb5f3466c63ee6debdef9c35aefa91421b0ac020f
  encoder.onnx: 7e334329f24302f443cdb3ba7e6e146f9be1c330b251b96a96c49e36d3d9007b
