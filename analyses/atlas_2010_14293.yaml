format: 1
name: atlas_2010_14293
title: Squarks and gluinos, with no leptons, jets and missing momentum, in all of Run 2
final_state: 0 leptons, 2-6 jets, MET
citation: ATLAS, arXiv:2010.14293, JHEP 02 (2021) 143
status: validated
validated:
  - Acceptance × efficiency and the limit against ATLAS's, for squarks (1400, 600) and gluinos (2200, 600).
not_verified:
  - The paper's text. The selection is that of CheckMATE and GAMBIT, checked against ATLAS's cut flows where they differ.
  - The yields in the three binned fits, which only the limits test. Their bins count as independent.
  - Compressed spectra, which rest on a hard initial-state jet.
  - The eight regions with decision trees, which are left out.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 7 GeV, jet_pt: 50 GeV}
variables:
  meff: met.pt + ht
  s: met_over_sqrt_ht
  dphi_leading: min(jets[:3], met_dphi)
  dphi_others: default(min(jets[3:], met_dphi), pi)
cutflows:
  preselection:
    - no leptons: count(baseline_leptons) == 0
    - MET: met.pt > 300
    - two jets: count(jets) >= 2 and jets[0].pt > 200
    - jet cleaning: weight(0.989)
    - dphi: dphi_leading > 0.4 and dphi_others > 0.2
  two_jets:
    after: preselection
    cuts:
      - tighter dphi: dphi_leading > 0.8 and dphi_others > 0.4
      - central jets: count(jets[:2], pt > 100 and abs(eta) < 2) == 2
  four_jets:
    after: preselection
    cuts:
      - central jets: count(jets[:4], pt > 100 and abs(eta) < 2) == 4
      - aplanarity: aplanarity(jets) > 0.04
  six_jets:
    after: preselection
    cuts:
      - central jets: count(jets[:6], pt > 75 and abs(eta) < 2) == 6
      - aplanarity: aplanarity(jets) > 0.08
  hard_jet:
    after: preselection
    cuts:
      - pT(j1): jets[0].pt > 600
regions:   # they overlap, so the one with the best expected limit decides
  2j_1600: {after: two_jets, cuts: ["jets[1].pt > 250", s > 16, meff > 1600]}
  2j_2200: {after: hard_jet, cuts: [s > 16, meff > 2200]}
  2j_2800: {after: two_jets, cuts: ["all(jets[:2], pt > 250 and abs(eta) < 1.2)", s > 16, meff > 2800]}
  4j_1000: {after: four_jets, cuts: [s > 16, meff > 1000]}
  4j_2200: {after: four_jets, cuts: [s > 16, meff > 2200]}
  4j_3400: {after: four_jets, cuts: [s > 10, meff > 3400]}
  5j_1600: {after: hard_jet, cuts: [count(jets) >= 5, s > 16, meff > 1600]}
  6j_1000: {after: six_jets, cuts: [s > 16, meff > 1000]}
  6j_2200: {after: six_jets, cuts: [s > 16, meff > 2200]}
  6j_3400: {after: six_jets, cuts: [s > 10, meff > 3400]}
  MB_SSd:
    after: two_jets
    bins: {variables: {jets: count(jets), second_pt: "jets[1].pt", meff: meff, s: s}}
  MB_GGd:
    after: four_jets
    cuts: [dphi_others > 0.4]
    bins: {variables: {meff: meff, s: s}}
  MB_C:
    after: hard_jet
    bins: {variables: {jets: count(jets), meff: meff, s: s}}
counts: tables/atlas_2010_14293.csv
# It vetoes every lepton, and these need two or more.
disjoint_from: [cms_*, atlas_1908_08215, atlas_1909_08457, atlas_2102_01444, atlas_2106_01676, atlas_2210_15413]
references:
  squark_1400_600:
    source: ATLAS's acceptance × efficiency and limit
    events: squark_1400_600.hepmc.zst
    made_by: validation/pythia/generate squark_1400_600 2500 7 squark_1400_600.hepmc.zst
    cross_section: 3.816 fb
    tolerance: {relative: 25%}
    regions: {2j_1600: {efficiency: 30.3%}, 2j_2200: {efficiency: 16.2%}, 2j_2800: {efficiency: 2.79%}}
    limits: {observed: 2.24 fb, factor: 1.4}
  gluino_2200_600:
    source: ATLAS's acceptance × efficiency and limit
    events: gluino_2200_600.hepmc.zst
    made_by: validation/pythia/generate gluino_2200_600 2000 7 gluino_2200_600.hepmc.zst
    cross_section: 0.356 fb
    tolerance: {relative: 25%}
    regions: {4j_2200: {efficiency: 20.8%}, 4j_3400: {efficiency: 12.3%}, 5j_1600: {efficiency: 22.0%}}
    limits: {observed: 0.38 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
