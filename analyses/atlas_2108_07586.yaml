format: 1
name: atlas_2108_07586
title: Electroweakinos to two boosted hadronic bosons and missing momentum (SR-4Q-VV only)
final_state: 2 boosted W or Z jets, MET
citation: ATLAS, arXiv:2108.07586, PRD 104 (2021) 112010
status: partly_validated
validated:
  - The cut flow against ATLAS's, for winos to WW (700, 100), WZ (900, 100) and Wh (900, 100). The masses are inferred.
  - The V tag's rate is taken from the WZ point, which so is no test of it. WW then agrees within 25%, and Wh is half of ATLAS's.
not_verified:
  - The paper's text. The selection rests on GAMBIT's approximate one.
  - Recalled from the paper are the trimming, the small jets, the track jets, and that the b veto is outside the large jets.
  - The truth matching behind the tagging table. Here a jet takes a boson within ΔR = 1.
  - The 2B2Q regions, which are left out.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml, shared/true_bosons.yaml]
maps:   # the mass window is part of the tag
  w_efficiency: {edges: &edges [200, 300, 500, 700, 900, .inf], values: [0.469, 0.475, 0.481, 0.496, 0.522]}
  z_efficiency: {edges: *edges, values: [0.469, 0.488, 0.513, 0.516, 0.525]}
  w_rejection: {edges: *edges, values: [10.26, 20.30, 33.47, 36.06, 29.13]}
  z_rejection: {edges: *edges, values: [11.58, 18.53, 27.76, 38.41, 26.10]}
efficiencies:
  w_tagged: if(near(it, w_to_qq, 1), w_efficiency(pt), 1 / w_rejection(pt))
  z_tagged: {value: "if(near(it, z_to_qq, 1), z_efficiency(pt), 1 / z_rejection(pt))", shares: w_tagged}
  # How often a W passes only the Z tag, or the reverse, is not published. The 1.2 is from ATLAS's cut flow for WZ.
  v_tagged:
    value: >-
      if(near(it, w_to_qq, 1), 1.2 * w_efficiency(pt),
      if(near(it, z_to_qq, 1), 1.2 * z_efficiency(pt), 1 / min(w_rejection(pt), z_rejection(pt))))
    shares: w_tagged
  track_b_tagged: if(flavour == 5, 0.83, if(flavour == 4, 1 / 3, 1 / 33))
objects:
  electrons: {from: atlas_electrons, where: pt > 4.5 and abs(eta) < 2.47 and loose_electron}
  muons: {from: atlas_muons, where: abs(eta) < 2.7}
  jets: {from: atlas_jets, where: pt > 30 and abs(eta) < 2.8}
  large_jets:
    cluster: {algorithm: antikt, radius: 1.0, without: muons, max_eta: 4.8, trim: {radius: 0.2, fraction: 5%}}
    where: pt > 200 and abs(eta) < 2 and mass > 40
  track_bjets:
    cluster: {algorithm: antikt, radius: 0.4, variable_radius: {rho: 30 GeV, min_radius: 0.02}, of: charged, max_eta: 2.5}
    where: pt > 20 and abs(eta) < 2.5 and track_b_tagged
overlap_removal:
  - {drop: large_jets, near: electrons, within: 1.0}
regions:
  4Q_VV:
    cuts:
      - MET > 200: met.pt > 200
      - cleaning: weight(0.85)   # this and the last weight cannot be simulated, and are ATLAS's own losses
      - no leptons: count(electrons + muons) == 0
      - two large jets: count(large_jets) >= 2
      - no b-tag outside: all(track_bjets, near(it, large_jets[:2], 1.0))
      - dphi: all(jets, delta_phi(it, met) > 1.0)
      - at most one b-tag: count(track_bjets) <= 1
      - MET > 300: met.pt > 300
      - meff: met.pt + sum(large_jets[:2], pt) > 1300
      - two V tags: all(large_jets[:2], v_tagged)
      - data over simulation: weight(0.85)
    background: {total: {yield: 3.9, error: 0.8}}
    observed: 3
disjoint_from: [cms_*]
references:
  wino_ww_700_100:
    source: ATLAS's cut flow, as GAMBIT quotes it
    events: wino_ww_700_100.hepmc.zst
    made_by: validation/pythia/generate wino_ww_700_100 10000 7 wino_ww_700_100.hepmc.zst
    cross_section: 4.4547 fb
    tolerance: {relative: 25%}
    cutflows:
      4Q_VV:
        MET > 200: 466.99
        cleaning: 395.78
        no leptons: 241.87
        two large jets: 85.18
        no b-tag outside: 81.22
        dphi: 58.13
        at most one b-tag: 52.01
        MET > 300: 42.78
        meff: 20.11
        two V tags: 6.21
        data over simulation: 5.28
    limits: {observed: 4.71 fb, factor: 1.4}
  wino_wz_900_100:
    source: ATLAS's cut flow, as GAMBIT quotes it
    events: wino_wz_900_100.hepmc.zst
    made_by: validation/pythia/generate wino_wz_900_100 8000 7 wino_wz_900_100.hepmc.zst
    cross_section: 2.5057 fb
    tolerance: {relative: 25%}
    cutflows:
      4Q_VV:
        MET > 200: 287.73
        cleaning: 245.63
        no leptons: 172.6
        two large jets: 68.52
        no b-tag outside: 64.64
        dphi: 44.91
        at most one b-tag: 35.02
        MET > 300: 31.9
        meff: 23.74
        two V tags: 8.0
        data over simulation: 6.76
  wino_wh_900_100:
    source: ATLAS's cut flow, as GAMBIT quotes it
    events: wino_wh_900_100.hepmc.zst
    made_by: validation/pythia/generate wino_wh_900_100 6000 7 wino_wh_900_100.hepmc.zst
    cross_section: 2.5057 fb
    tolerance: {relative: 25%}
    cutflows:
      4Q_VV:
        MET > 200: 244.06
        cleaning: 207.07
        no leptons: 156.57
        two large jets: 67.95
        no b-tag outside: 62.74
        dphi: 42.83
        at most one b-tag: 19.83
        MET > 300: 17.67
        meff: 12.66
        two V tags: {yield: 0.78, known_miss: {ratio: 0.48, reason: &higgs How often a Higgs jet passes the V tag is not published}}
        data over simulation: {yield: 0.73, known_miss: {ratio: 0.44, reason: *higgs}}
snapshots:
  wino_wz_900_100: ../examples/events/wino_wz_900_100.hepmc.gz
