format: 1
name: atlas_2411_02040
title: Three Higgs bosons to six b-jets, with ATLAS's neural networks
final_state: 6 b-jets
citation: ATLAS, arXiv:2411.02040, PRD 111 (2025) 032006
status: partly_validated
validated:
  - The pairing, the sixteen features and all six networks on two worked examples.
  - Acceptance × efficiency against ATLAS's, for (X, S) = (900, 325) and (1100, 500). What that table holds is inferred.
not_verified:
  - The paper's text. The features follow Rivet's routine, which differs from the paper's wording on ATLAS's advice.
  - The shapes of the signal's scores, for which there is no labelled reference.
  - The backgrounds' correlations, which were not available. Bins count as independent, so limits are approximate.
  - Signal in the 4b and 5b control regions, which are left out.
sqrt_s: 13 TeV
luminosity: 126 /fb
import: [shared/atlas.yaml, shared/atlas_hhh_networks.yaml]
efficiencies:
  trigger_60: {value: 60 / 77 * mv2c10_77_rate, shares: mv2c10_77}
  trigger_70: {value: 70 / 77 * mv2c10_77_rate, shares: mv2c10_77}
objects:
  jets: {from: atlas_jets, where: abs(eta) < 2.5 and from_primary_vertex}
  trigger_jets: {from: jets, where: pt > 35}
  bjets: {from: jets, where: dl1d_77}
  candidates: {from: "bjets[:6]"}
cutflows:
  six_b:
    - trigger jets: count(trigger_jets) >= 4
    # The share of the luminosity whose trigger the event passes.
    - trigger: weight((if(count(trigger_jets, trigger_60) >= 2, 81.7, 0) + if(count(trigger_jets, trigger_70) >= 3, 44.3, 0)) / 126)
    - six jets: count(jets) >= 6
    - four above 40: count(jets, pt > 40) >= 4
    - four b-jets: count(bjets) >= 4
    - six b-jets: count(bjets) >= 6
regions:   # the networks score the same events, so the one with the best expected limit decides
  nonres:
    after: six_b
    bins:
      of: nonres_score
      edges: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95,
              0.975, .inf]
    background:
      total:
        yield: [666.33, 563.13, 468.28, 432.65, 379.56, 356.59, 331.54, 333.82, 333.94, 295.61, 303.47, 290.72,
                289.47, 283.48, 272.99, 238.39, 200.8, 81.51, 40.653]
        error: [15.836, 12.467, 9.2838, 8.0624, 6.8682, 6.4352, 6.0002, 6.101, 6.3765, 6.0314, 6.3222, 6.4575,
                6.7739, 6.8799, 6.8909, 6.316, 6.2075, 3.481, 2.9117]
    observed: [715, 542, 451, 411, 368, 351, 351, 315, 309, 321, 319, 324, 289, 316, 257, 225, 170, 85, 44]
  res:
    after: six_b
    bins:
      of: res_score
      edges: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9,
              0.95, .inf]
    background:
      total:
        yield: [1629.8, 877.74, 587.93, 418.96, 347.89, 308.61, 263.28, 243.3, 211.26, 206.67, 200.63, 185.48,
                196.52, 199.9, 214.03, 214, 212.95, 141.39, 8.5522]
        error: [34.854, 14.607, 10.945, 8.8193, 7.5989, 6.6054, 5.8115, 5.2367, 4.8023, 4.6733, 4.8204, 4.7724,
                5.4656, 6.1151, 6.5006, 6.0354, 5.9446, 5.7438, 0.90387]
    observed: [1643, 863, 571, 434, 341, 292, 263, 237, 231, 204, 202, 195, 203, 195, 221, 233, 192, 141, 8]
  heavyres:
    after: six_b
    bins:
      of: heavyres_score
      edges: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95,
              .inf]
    background:
      total:
        yield: [733.38, 612.39, 502.82, 441.61, 410.05, 355.75, 323.82, 341.87, 333.22, 323.42, 319.75, 305.58,
                268.54, 278.53, 294.72, 278.97, 315.89, 281.65]
        error: [15.143, 11.613, 8.9535, 7.8775, 7.3779, 6.6039, 6.3515, 6.5612, 6.7552, 6.0492, 6.0352, 6.1527,
                5.5919, 5.7906, 6.5467, 6.4293, 8.4904, 11.2]
    observed: [770, 647, 484, 430, 423, 332, 313, 356, 321, 330, 328, 286, 285, 283, 292, 252, 299, 291]
disjoint_from: [cms_*]
references:
  hhh_900_325:
    source: ATLAS's acceptance × efficiency, from HEPData
    events: hhh_900_325.hepmc.zst
    made_by: validation/pythia/generate hhh_900_325 4000 7 hhh_900_325.hepmc.zst
    tolerance: {relative: 25%}
    cutflows: {six_b: {six b-jets: {efficiency: 7.12%}}}
  hhh_1100_500:
    source: ATLAS's acceptance × efficiency, from HEPData
    events: hhh_1100_500.hepmc.zst
    made_by: validation/pythia/generate hhh_1100_500 4000 7 hhh_1100_500.hepmc.zst
    tolerance: {relative: 25%}
    cutflows: {six_b: {six b-jets: {efficiency: 9.85%}}}
snapshots:
  hhh_900_325: ../examples/events/hhh_900_325.hepmc.gz
