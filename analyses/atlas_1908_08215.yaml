format: 1
name: atlas_1908_08215
title: Charginos and sleptons, with two leptons and missing momentum
final_state: 2 leptons, 0-1 jets, MET
citation: ATLAS, arXiv:1908.08215, EPJC 80 (2020) 123
status: validated
validated:
  - The cut flow and the limit against ATLAS's, for sleptons (400, 200) and charginos to WW (300, 50).
not_verified:
  - The paper's text. The selection is that of CheckMATE and GAMBIT, and the veto on a third lepton is recalled.
  - The trigger's efficiency and the rate of pile-up jets, which are estimates.
  - The backgrounds' correlations. ATLAS's likelihood was not at hand, so they are derived from the errors of each class's total.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {jet_eta: 2.4}
objects:
  bjets: {from: jets, where: b_tag_85}
cutflows:
  preselection:
    - two leptons: count(leptons) == 2 and count(baseline_leptons) == 2 and dilepton.opposite_sign
    - trigger: weight(dilepton_trigger)
    - pT: leptons[1].pt > 25
    - b veto: dilepton.mass > 25 and count(bjets) == 0
  missing_momentum:
    after: preselection
    cuts:
      - mll: dilepton.mass > if(dilepton.same_flavour, 121.2, 100)
      - MET: met.pt > 110
      - significance: met_significance > 10
regions:
  DF_0J:
    after: missing_momentum
    cuts: [not dilepton.same_flavour and jets_with_pile_up == 0]
    bins: &bins {of: dilepton_mt2, label: mT2}
  DF_1J:
    after: missing_momentum
    cuts: [not dilepton.same_flavour and jets_with_pile_up == 1]
    bins: *bins
  SF_0J:
    after: missing_momentum
    cuts: [dilepton.same_flavour and jets_with_pile_up == 0]
    bins: *bins
  SF_1J:
    after: missing_momentum
    cuts: [dilepton.same_flavour and jets_with_pile_up == 1]
    bins: *bins
counts: tables/atlas_1908_08215.csv
likelihood:
  exclusive: [[DF_0J, DF_1J, SF_0J, SF_1J]]
disjoint_from: [cms_*]
references:
  slepton_400_200:
    source: ATLAS's cut flow and limit, which has one digit
    events: slepton_400_200.hepmc.zst
    made_by: validation/pythia/generate slepton_400_200 2500 7 slepton_400_200.hepmc.zst
    cross_section: 3.62 fb
    tolerance: {relative: 25%}
    cutflows: {preselection: {pT: 316, b veto: 298}}
    regions: {SF_0J: 75.1, SF_1J: 51.1}
    limits: {observed: 0.6 fb, factor: 1.4}
  wino_ww_ll_300_50:
    source: ATLAS's cut flow and limit
    events: wino_ww_ll_300_50.hepmc.zst
    made_by: validation/pythia/generate wino_ww_ll_300_50 8000 7 wino_ww_ll_300_50.hepmc.zst
    cross_section: 190.2 fb
    share: 0.105
    tolerance: {relative: 25%}
    cutflows: {preselection: {pT: 565, b veto: 526}}
    regions: {DF_0J: 26.4, DF_1J: 15.3, SF_0J: 25.4, SF_1J: 14.0}
    limits: {observed: 124 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
