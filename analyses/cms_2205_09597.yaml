format: 1
name: cms_2205_09597
title: Electroweakinos to hadronic WW, WZ or WH and missing momentum
final_state: 2 boosted W, Z or Higgs jets, MET
citation: CMS, arXiv:2205.09597, PLB 842 (2023) 137460
status: partly_validated
validated:
  - Each region's acceptance × efficiency against CMS's, for winos to WW (700, 100), WZ (900, 100) and WH (900, 100).
  - All agree within 30%, except three small entries that only mistags feed.
not_verified:
  - The paper's text beyond its abstract. The selection is from CheckMATE, GAMBIT and an ADL draft, and there is no cut flow.
  - The tag rule of bveto, which is recalled from the paper, and that a jet's W and V tags are fully correlated.
  - That the tagger efficiencies include the mass windows, which is inferred from their rise with pT.
  - Mistags, which are not published and count as zero. So regions that a signal enters only by mistags come out low.
  - The veto on isolated tracks, the photons' isolation, and the trigger.
sqrt_s: 13 TeV
luminosity: 137 /fb
import: [shared/cms.yaml, shared/true_bosons.yaml, shared/cms_2205_09597_covariance.yaml]
maps:   # DeepAK8, by tagger and true boson
  w_for_w: {edges: &coarse [200, 300, 400, .inf], values: [0.403, 0.439, 0.455]}
  w_for_z: {edges: *coarse, values: [0.298, 0.331, 0.320]}
  v_for_w: {edges: *coarse, values: [0.407, 0.488, 0.513]}
  v_for_z: {edges: *coarse, values: [0.330, 0.424, 0.453]}
  bb_for_h: {edges: &fine [200, 250, 300, 350, 400, 500, .inf], values: [0.135, 0.427, 0.662, 0.713, 0.739, 0.681]}
  bb_for_z_bb: {edges: *fine, values: [0.362, 0.560, 0.687, 0.711, 0.744, 0.671]}
  bb_for_z_cc: {edges: *fine, values: [0.164, 0.301, 0.331, 0.396, 0.404, 0.433]}
efficiencies:
  w_tagged: if(near(it, w_to_qq, 0.8), w_for_w(pt), if(near(it, z_to_qq, 0.8), w_for_z(pt), 0))
  v_tagged:
    value: if(near(it, w_to_qq, 0.8), v_for_w(pt), if(near(it, z_to_qq, 0.8), v_for_z(pt), 0))
    shares: w_tagged
  bb_tagged: >-
    if(near(it, h_to_bb, 0.8), bb_for_h(pt),
    if(near(it, z_to_bb, 0.8), bb_for_z_bb(pt), if(near(it, z_to_cc, 0.8), bb_for_z_cc(pt), 0)))
objects:
  photons: {from: cms_photons, where: pt > 100}
  bjets: {from: ak4_jets, where: deep_csv_medium}
  large_jets: {from: ak8_jets, where: abs(eta) < 2}
  w_candidates: {from: large_jets, where: "not near(it, bjets, 0.8) and w_tagged"}
  h_candidates: {from: large_jets, where: "near(it, bjets, 0.8) and bb_tagged"}
cutflows:
  baseline:
    - vetoes: count(cms_electrons + cms_muons + isolated_tracks + photons) == 0
    - MET: met.pt > 200
    - HT: sum(ak4_jets, pt) > 300
    - two to six jets: 2 <= count(ak4_jets) <= 6
    - two large jets: count(large_jets) >= 2
    - soft-drop mass: any(large_jets, sd_mass > 50)
    - dphi of jets: >-
        delta_phi(ak4_jets[0], met) > 1.5 and delta_phi(ak4_jets[1], met) > 0.5 and
        all(ak4_jets[2:4], delta_phi(it, met) > 0.3)
    - dphi of large jets: delta_phi(large_jets[0], met) > 1.5 and delta_phi(large_jets[1], met) > 0.5
regions:
  bveto:
    after: baseline
    cuts:
      - no b-jets: count(bjets) == 0
      - a W and another V: count(pairs(w_candidates, filter(large_jets, v_tagged))) >= 1
    bins: {of: met.pt, label: Missing pT, edges: [200, 250, 300, 350, 400, 450, 500, 600, 800, .inf]}
    background: {total: {yield: [88.139, 48.165, 25.378, 15.523, 12.258, 7.8949, 9.5994, 6.1672, 0.86776]}}
    observed: [82, 48, 24, 9, 8, 6, 9, 6, 3]
  WH:
    after: baseline
    cuts:
      - a b-jet: count(bjets) >= 1
      - a W and an H: count(w_candidates) >= 1 and count(h_candidates) >= 1
    bins: {of: met.pt, label: Missing pT, edges: [200, 250, 300, 350, 400, 450, 500, 600, .inf]}
    background: {total: {yield: [34.897, 16.169, 5.1953, 3.1096, 2.9124, 1.2895, 1.1892, 1.0161]}}
    observed: [32, 13, 8, 8, 4, 3, 1, 1]
  W:
    after: baseline
    cuts:
      - a b-jet: count(bjets) >= 1
      - a W and no H: count(w_candidates) >= 1 and count(h_candidates) == 0
    bins: {of: met.pt, label: Missing pT, edges: [200, 250, 300, 350, 400, 450, 500, 600, 800, .inf]}
    background: {total: {yield: [749.41, 332.41, 176.44, 99.358, 60.705, 34.733, 26.873, 18.835, 3.5228]}}
    observed: [680, 312, 175, 95, 63, 23, 28, 17, 4]
  H:
    after: baseline
    cuts:
      - a b-jet: count(bjets) >= 1
      - an H and no W: count(w_candidates) == 0 and count(h_candidates) >= 1
    bins: {of: met.pt, label: Missing pT, edges: [200, 250, 300, 350, 400, 450, 500, 600, 800, .inf]}
    background: {total: {yield: [1244.1, 555.26, 310.59, 156.06, 92.935, 77.114, 55.8, 30.174, 7.5232]}}
    observed: [1212, 563, 282, 160, 115, 60, 65, 39, 8]
disjoint_from: [atlas_*]
references:
  wino_ww_700_100:
    source: CMS's acceptance × efficiency, summed over MET
    events: wino_ww_700_100.hepmc.zst
    made_by: validation/pythia/generate wino_ww_700_100 10000 7 wino_ww_700_100.hepmc.zst
    tolerance: {relative: 30%}
    regions:
      bveto: {efficiency: 3.25%}
      WH: {efficiency: 0.125%, known_miss: {ratio: 0, reason: &mistags Only mistags lead here; their rates are not published}}
      W: {efficiency: 0.996%}
      H: {efficiency: 0.2%, known_miss: {ratio: 0, reason: *mistags}}
  wino_wz_900_100:
    source: CMS's acceptance × efficiency, summed over MET
    events: wino_wz_900_100.hepmc.zst
    made_by: validation/pythia/generate wino_wz_900_100 8000 7 wino_wz_900_100.hepmc.zst
    tolerance: {relative: 30%}
    regions:
      bveto: {efficiency: 3.25%}
      WH: {efficiency: 1.19%}
      W: {efficiency: 1.53%}
      H: {efficiency: 1.89%}
  wino_wh_900_100:
    source: CMS's acceptance × efficiency, summed over MET
    events: wino_wh_900_100.hepmc.zst
    made_by: validation/pythia/generate wino_wh_900_100 6000 7 wino_wh_900_100.hepmc.zst
    tolerance: {relative: 30%}
    regions:
      bveto: {efficiency: 0.655%, known_miss: {ratio: 0.00063, reason: *mistags}}
      WH: {efficiency: 3.58%}
      W: {efficiency: 3.09%}
      H: {efficiency: 5.58%}
snapshots:
  wino_wz_900_100: ../examples/events/wino_wz_900_100.hepmc.gz
