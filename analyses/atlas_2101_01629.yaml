format: 1
name: atlas_2101_01629
title: Squarks and gluinos, with one lepton, jets and missing momentum
final_state: 1 lepton, 2-6 jets, MET
citation: ATLAS, arXiv:2101.01629, EPJC 81 (2021) 600
status: validated
validated:
  - The yields of 4J and 6J and the limit against ATLAS's, for gluinos (2000, 1100, 200) and squarks (1200, 700, 200).
not_verified:
  - The paper's text and its erratum. The veto on a second lepton and the aplanarity cut of 6J are recalled.
  - 2J, which rests on a hard initial-state jet and a soft lepton.
  - The backgrounds' correlations. ATLAS's likelihood was not at hand, so bins count as independent.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 7 GeV, jet_pt: 30 GeV}
objects:
  baseline_muons: {from: true_muons, where: pt > 6 and loose_lepton}
  leptons: {from: baseline_leptons, where: abs(eta) < 2.5 and tight_lepton and loosely_isolated and signal_quality}
variables:
  event_aplanarity: aplanarity(jets + leptons)
cutflows:
  preselection:
    - one lepton: count(leptons) == 1 and count(baseline_leptons) == 1
    - two jets: count(jets) >= 2
    - MET: met.pt > 300
  four_jets:
    after: preselection
    cuts:
      - hard lepton: leptons[0].pt > 25
      - four or five jets: count(jets) in [4, 5]
      - aplanarity: event_aplanarity > 0.01
      - MET/meff: met.pt / meff > 0.2
regions:
  2J:
    after: preselection
    cuts:
      - soft lepton: leptons[0].pt < min(25, 10 * count(jets)) * 1 GeV
      - more MET: met.pt > 400
      - mT: lepton_mt > 100
      - MET/meff: met.pt / meff > 0.25
    bins: &bins {variables: {b_tag: count(bjets) > 0, meff: meff}}
  4J_low_x: {after: four_jets, cuts: [150 < lepton_mt <= 520], bins: *bins}
  4J_high_x: {after: four_jets, cuts: [lepton_mt > 520], bins: *bins}
  6J:
    after: preselection
    cuts:
      - hard lepton: leptons[0].pt > 25
      - six jets: count(jets) >= 6
      - mT: lepton_mt > 225
      - aplanarity: event_aplanarity > 0.05
    bins: *bins
counts: tables/atlas_2101_01629.csv
likelihood:
  exclusive: [[2J, 4J_low_x, 4J_high_x, 6J]]
disjoint_from: [cms_*]
references:
  gluino_w_2000_1100_200:
    source: ATLAS's acceptance × efficiency and limit
    events: gluino_w_2000_1100_200.hepmc.zst
    made_by: validation/pythia/generate gluino_w_2000_1100_200 2500 7 gluino_w_2000_1100_200.hepmc.zst
    cross_section: 1.01 fb
    tolerance: {relative: 25%}
    regions: {4J_high_x: 2.39, 6J: 16.5}
    limits: {observed: 0.42 fb, factor: 1.4}
  squark_w_1200_700_200:
    source: ATLAS's acceptance × efficiency and limit
    events: squark_w_1200_700_200.hepmc.zst
    made_by: validation/pythia/generate squark_w_1200_700_200 3500 7 squark_w_1200_700_200.hepmc.zst
    cross_section: 6.84 fb
    tolerance: {relative: 25%}
    regions: {4J_low_x: 38.1, 4J_high_x: 19.3, 6J: 28.4}
    limits: {observed: 4.05 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
