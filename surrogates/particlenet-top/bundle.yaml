format: 1
name: particlenet-top
version: "1.1.0"
upgrade: >-
  It has the same yields, and a band that covers processes outside its training.
  For events with vertex positions, particlenet-top-particles is more exact on
  new models.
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
  JetClass card and no pile-up, and the public ParticleNet trained on JetClass.
posterior: sgld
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
outputs:
- name: top_score
  transform: logit
  mean: -4.522471953029569
  scale: 8.640547119494645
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
  guard:
    false_alarm_rate: 0.005
    min_log_density: -8.868950777732257
    max_spread: 0.15038455387575703
non_closure:
  top_score: 0.972
jet_kinds:
  top:
    where: label_is_6 == 1
    non_closure:
      top_score:
      - - 0.5
        - 0.052
      - - 0.9
        - 0.03
      - - 0.99
        - 0.024
  boson:
    where: label_is_0 == 0
    non_closure:
      top_score:
      - - 0.5
        - 0.262
      - - 0.9
        - 0.312
      - - 0.99
        - 0.39
  with b:
    where: has_b == 1
    non_closure:
      top_score:
      - - 0.5
        - 0.616
      - - 0.9
        - 0.944
      - - 0.99
        - 0.972
  other:
    where: "true"
    non_closure:
      top_score:
      - - 0.5
        - 0.226
      - - 0.9
        - 0.188
      - - 0.99
        - 0.58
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
    name: particlenet-top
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
    outputs:
    - name: top_score
      transform: logit
    network:
      preset: small
    fit:
      steps: 12000
      batch: 1024
      rate: 0.005
      validation: 0.1
      patience: 40
      likelihood:
        steps: 6000
        batch: 256
        rate: 0.002
        ode_steps: 3
    posterior:
      method: bootstrap
    alternatives:
    - method: adam_mcmc
    - method: vib
    - method: sgld
    calibration:
      held_out: 0.1
      tune: true
      false_alarm_rate: 0.005
      classes: {}
      working_points: {}
    seed: 0
  chains:
  - fit_steps: 12000
    fit_loss: 0.4055346636465873
    refined_nll:
    - -0.004930009134358757
    - -0.010644268503085004
    validation_nll:
    - 0.0028606110598482976
    - 0.0025505448207238483
    distance: 0.07168288664751114
    loss_drift: -1.20490609754885
  - fit_steps: 12000
    fit_loss: 0.4034348743235077
    refined_nll:
    - -0.0042634775229759515
    - -0.011378541457919134
    validation_nll:
    - -0.0015726178170299542
    - -0.0018231972364146603
    distance: 0.0710416213892547
    loss_drift: -0.009518166474034098
  - fit_steps: 12000
    fit_loss: 0.40348401441469106
    refined_nll:
    - -0.004108525724488661
    - -0.013059907933618442
    validation_nll:
    - -0.002287232757753426
    - -0.001988114593166248
    distance: 0.071623051220145
    loss_drift: -0.21839957007755548
  - fit_steps: 12000
    fit_loss: 0.40310956221082794
    refined_nll:
    - -0.004653302811923199
    - -0.011489255927513613
    validation_nll:
    - -0.004416867355407961
    - -0.005038042934807587
    distance: 0.0720204461549675
    loss_drift: -0.3994093941853214
  - fit_steps: 12000
    fit_loss: 0.40384616985066657
    refined_nll:
    - -0.004569953940509532
    - -0.010234084950929158
    validation_nll:
    - 0.0024405192421011277
    - 0.002002441782335879
    distance: 0.07146324025899779
    loss_drift: 0.2817004169874202
  - fit_steps: 12000
    fit_loss: 0.4037191064246737
    refined_nll:
    - -0.004922632395277607
    - -0.01348791067694996
    validation_nll:
    - 0.00383666609640907
    - 0.0040603599237619865
    distance: 0.07197430178032391
    loss_drift: 0.8589711851004124
  - fit_steps: 12000
    fit_loss: 0.40577778363828815
    refined_nll:
    - -0.0034272209117082795
    - -0.010389382964723595
    validation_nll:
    - 0.003326075028873471
    - 0.0031835010837252473
    distance: 0.07119949933929247
    loss_drift: 0.4722818896524344
  - fit_steps: 12000
    fit_loss: 0.4038132716529226
    refined_nll:
    - -0.0021524431762666085
    - -0.009962171376399685
    validation_nll:
    - 0.0008226751727907298
    - 0.0010546042102452006
    distance: 0.07198927035773531
    loss_drift: 0.5513456073307741
  - fit_steps: 12000
    fit_loss: 0.4018816792303722
    refined_nll:
    - -0.005224905794382437
    - -0.013434459637155968
    validation_nll:
    - 0.004977328262508591
    - 0.004745738444772065
    distance: 0.07120077002383868
    loss_drift: 0.8204910051291034
  - fit_steps: 12000
    fit_loss: 0.40369885018840224
    refined_nll:
    - -0.0067999132743472275
    - -0.011399551927077922
    validation_nll:
    - 0.00245301218481126
    - 0.0019147366146231718
    distance: 0.07107899090052974
    loss_drift: 1.3210943651555969
  - fit_steps: 12000
    fit_loss: 0.4033576679272351
    refined_nll:
    - -0.005993466957445301
    - -0.010461685479760462
    validation_nll:
    - 0.005791214055444808
    - 0.00577119523204865
    distance: 0.07140253569872274
    loss_drift: -0.15743399885306703
  trials:
  - posterior:
      method: bootstrap
    deviance: 1.182174170088463
    pull_width: 1.0486456994655065
    covered: 0.6808510638297871
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.05
    deviance: 1.572566104763455
    pull_width: 0.8824774775249637
    covered: 0.7499999999999999
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.15
    deviance: 2.3388796953570457
    pull_width: 0.5198376934677571
    covered: 0.9400000000000001
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.0167
    deviance: 1.2598761024578065
    pull_width: 1.0201010314761487
    covered: 0.708333333333333
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.00556
    deviance: 1.2022056651739157
    pull_width: 1.0386123375844718
    covered: 0.6874999999999999
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.00185
    deviance: 1.184348149169008
    pull_width: 1.0485969839117721
    covered: 0.6808510638297871
    kept: false
  - posterior:
      method: adam_mcmc
      noise: 0.000617
    deviance: 1.1824532593269823
    pull_width: 1.048973164809176
    covered: 0.6808510638297871
    kept: false
  - posterior:
      method: vib
      kl_weight: 1.0
    deviance: 1.4352267687362317
    pull_width: 0.8455818885864363
    covered: 0.7446808510638296
    kept: false
  - posterior:
      method: vib
      kl_weight: 9.0
    deviance: 2.881145840932303
    pull_width: 0.5638778083389164
    covered: 0.8999999999999999
    kept: false
  - posterior:
      method: vib
      kl_weight: 0.111
    deviance: 1.2551385900263663
    pull_width: 1.0903850486039555
    covered: 0.6666666666666664
    kept: false
  - posterior:
      method: vib
      kl_weight: 0.0123
    deviance: 1.2521692118870098
    pull_width: 1.108181501730648
    covered: 0.6444444444444446
    kept: false
  - posterior:
      method: vib
      kl_weight: 0.00137
    deviance: 1.2515261353426004
    pull_width: 1.1093576517735553
    covered: 0.6444444444444446
    kept: false
  - posterior:
      method: vib
      kl_weight: 0.000152
    deviance: 1.2514448214317018
    pull_width: 1.109480094904698
    covered: 0.6444444444444446
    kept: false
  - posterior:
      method: sgld
      inverse_temperature: 214000.0
    deviance: 1.169291277101917
    pull_width: 1.0306585720416037
    covered: 0.6874999999999999
    kept: false
  - posterior:
      method: sgld
      inverse_temperature: 23800.0
    deviance: 1.1642973265593832
    pull_width: 1.0201762759100463
    covered: 0.6874999999999999
    kept: true
  - posterior:
      method: sgld
      inverse_temperature: 2640.0
    deviance: 1.1803010602042694
    pull_width: 0.9824916118979954
    covered: 0.6874999999999999
    kept: false
sha256:
  member_0.onnx: 70de7a744bed462f99d7fe7ebca755a212f0c00f48d8a0a7caa62ad8539492b2
  member_1.onnx: b0b1b26aaf3de7393d0c77a0ceca0ae945a3be56a12f04c927926587668d3339
  member_2.onnx: 860e87accacee6c3384f132f166986dd8fb8c5c64e0bdebb9934a17d9772a4ab
  member_3.onnx: 56d4c724ee590271b13308a2381436f58e860daea1f3aa1da62c8dbfcb5dcbb2
  member_4.onnx: b588cde6c6723fec48880aa4a2ae17859533d651858359d53af72cd0cb904df3
  member_5.onnx: 9a69a10ddfa636d0a6dedcf74155916a71c96b0e90bf8be03086c4ce468a40b6
  member_6.onnx: f3ea0e77f876f2cfcdd0aeb2c070b83c50c7b888389f412e83806c6a42116cdd
  member_7.onnx: 99cd23dbd4a9e5a6721e42bc929c247c991320dbceb614dd525e51579dcb47a9
  member_8.onnx: 52a81f72a61b30b4b4145d161734385e284af47b851626dd51c0cbfde7689422
  member_9.onnx: e7371842886c9617f5d50c969cb310c14ff9c3424b2f22f0ce606c02faab19d1
  member_10.onnx: 3fe3811feb41d1418e90819b6ddb9519c9006571948bd9e7059a00d69237eda6
  test_vectors.json: a61021a4b441cd94f44a3213a9d18cc7dca585e4c448bcad2deb2b7e5f3a4f4a
  density.json: 6d232ba304e9c75d37a3ca1555415309e3165223c7bca7fc1731c767eafd6c1e
