format: 1
name: atlas_1909_09226
title: A chargino and a neutralino to W and Higgs bosons, with one lepton and two b-jets
final_state: 1 lepton, 2 b-jets, MET
citation: ATLAS, arXiv:1909.09226, EPJC 80 (2020) 691
status: validated
validated:
  - The yields and the limit against ATLAS's, for winos (750, 100) and (500, 0).
not_verified:
  - The paper's text. The selection is that of ATLAS's SimpleAnalysis routine.
  - Whether ATLAS corrects mCT for the boost. Here it is not.
  - The backgrounds' correlations. ATLAS's likelihood was not at hand, so bins count as independent.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 7 GeV, jet_pt: 30 GeV}
objects:
  baseline_muons: {from: true_muons, where: pt > 6 and loose_lepton}
variables:
  contransverse_mass: sqrt(2 * bjets[0].pt * bjets[1].pt * (1 + cos(delta_phi(bjets[0], bjets[1]))))
cutflows:
  preselection:
    - MET: met.pt > 240
    - one lepton: count(leptons) == 1 and count(baseline_leptons) == 1
    - two or three jets: count(jets) in [2, 3]
    - two b-jets: count(bjets) == 2
    - m(bb): 100 < mass(bjets[0] + bjets[1]) < 140
regions:
  LM:
    after: preselection
    cuts: [100 < lepton_mt <= 160]
    bins: &bins {of: contransverse_mass, label: Contransverse mass}
  MM:
    after: preselection
    cuts: [160 < lepton_mt <= 240]
    bins: *bins
  HM:
    after: preselection
    cuts: [lepton_mt > 240, "mass(leptons[0] + bjets[0]) > 120"]
    bins: *bins
counts: tables/atlas_1909_09226.csv
likelihood:
  exclusive: [[LM, MM, HM]]
disjoint_from: [cms_*]
references:
  wino_wh_lbb_750_100:
    source: ATLAS's signal yields and limit
    events: wino_wh_lbb_750_100.hepmc.zst
    made_by: validation/pythia/generate wino_wh_lbb_750_100 3000 7 wino_wh_lbb_750_100.hepmc.zst
    cross_section: 6.694 fb
    share: 0.189
    tolerance: {relative: 25%}
    regions: {HM: {yield: 10.1, error: 0.6}}
    limits: {observed: 7.0 fb, factor: 1.4}
  wino_wh_lbb_500_0:
    source: ATLAS's signal yields and limit
    events: wino_wh_lbb_500_0.hepmc.zst
    made_by: validation/pythia/generate wino_wh_lbb_500_0 6000 7 wino_wh_lbb_500_0.hepmc.zst
    cross_section: 46.36 fb
    share: 0.189
    tolerance: {relative: 25%}
    regions: {MM: {yield: 11.4, error: 1.3}, HM: {yield: 24.4, error: 2.0}}
    limits: {observed: 21.5 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
