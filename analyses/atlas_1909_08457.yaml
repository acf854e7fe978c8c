format: 1
name: atlas_1909_08457
title: Squarks and gluinos, with same-sign leptons and jets
final_state: 2 same-sign or 3 leptons, jets
citation: ATLAS, arXiv:1909.08457, JHEP 06 (2020) 046
status: validated
validated:
  - The cut flow against ATLAS's at three points, and the limit at the two that have one.
not_verified:
  - The paper's text. The selection is that of GAMBIT and CheckMATE.
  - Rpc3LSS1b, for which no events were generated.
  - Wrong charges and leptons from hadrons, which matter only for a signal without same-sign leptons of its own.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
efficiencies:
  right_charge: if(abs(id) == 11, 0.9, 1)   # ATLAS's tagger against wrong charges, as CheckMATE has it
objects:
  baseline_electrons: {from: true_electrons, where: pt > 10 and outside_crack and loose_lepton}
  baseline_muons: {from: true_muons, where: pt > 10 and abs(eta) < 2.5 and loose_lepton}
  leptons:
    from: baseline_leptons
    where: (abs(id) == 13 or abs(eta) < 2) and medium_lepton and tightly_isolated and signal_quality and right_charge
  bjets: {from: jets, where: b_tag_70}
overlap_removal:
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2, rapidity: true, if: not b_tag_85}
  - {drop: baseline_jets, near: baseline_muons, within: 0.4, rapidity: true, if: n_tracks < 3}
  - {drop: baseline_electrons, near: baseline_jets, within: "min(0.4, 0.1 + 9.6 / pt)", rapidity: true}
  - {drop: baseline_muons, near: baseline_jets, within: "min(0.4, 0.1 + 9.6 / pt)", rapidity: true}
  - {drop: baseline_electrons, near: baseline_muons, within: 0.01, rapidity: true}
cutflows:
  preselection:
    - two leptons: count(leptons, pt > 20) >= 2
    - trigger: weight(if(met.pt < 250, dilepton_trigger, 1))
    - same sign: count(leptons) > 2 or not dilepton.opposite_sign
regions:   # they overlap, so the one with the best expected limit decides
  Rpv2L:
    after: preselection
    cuts: ["count(jets, pt > 40) >= 6", meff > 2600]
  Rpc2L0b:
    after: preselection
    cuts: [count(bjets) == 0, "count(jets, pt > 40) >= 6", met.pt > 200, meff > 1000, met.pt / meff > 0.2]
  Rpc2L1b:
    after: preselection
    cuts: [count(bjets) >= 1, "count(jets, pt > 40) >= 6", met.pt / meff > 0.25]
  Rpc2L2b:
    after: preselection
    cuts: [count(bjets) >= 2, "count(jets, pt > 25) >= 6", met.pt > 300, meff > 1400, met.pt / meff > 0.14]
  Rpc3LSS1b:
    after: preselection
    cuts:
      - count(bjets) >= 1
      - three of one charge: count(leptons, charge > 0) >= 3 or count(leptons, charge < 0) >= 3
      - Z veto: not any(pairs(filter(leptons, abs(id) == 11)), not opposite_sign and 81 < mass < 101)
      - met.pt / meff > 0.14
counts: tables/atlas_1909_08457.csv
disjoint_from: [cms_*]
references:
  sbottom_tw_850_500_400:
    source: ATLAS's cut flow and limit
    events: sbottom_tw_850_500_400.hepmc.zst
    made_by: validation/pythia/generate sbottom_tw_850_500_400 7000 7 sbottom_tw_850_500_400.hepmc.zst
    cross_section: 21.6 fb
    share: 0.2023
    tolerance: {relative: 25%}
    cutflows: {preselection: {same sign: {yield: 116.4, error: 2.7}}}
    regions: {Rpc2L1b: {yield: 5.5, error: 0.6}}
    limits: {observed: 45.5 fb, factor: 1.4}
  gluino_tbd_1600_800:
    source: ATLAS's cut flow and limit
    events: gluino_tbd_1600_800.hepmc.zst
    made_by: validation/pythia/generate gluino_tbd_1600_800 2000 7 gluino_tbd_1600_800.hepmc.zst
    cross_section: 8.87 fb
    share: 0.0558
    tolerance: {relative: 25%}
    cutflows: {preselection: {same sign: {yield: 13.3, error: 0.8}}}
    regions: {Rpv2L: {yield: 8.04, error: 0.63}}
    limits: {observed: 7.53 fb, factor: 1.4}
  gluino_wz_1600_1200_1000_800:
    source: ATLAS's cut flow
    events: gluino_wz_1600_1200_1000_800.hepmc.zst
    made_by: validation/pythia/generate gluino_wz_1600_1200_1000_800 3000 7 gluino_wz_1600_1200_1000_800.hepmc.zst
    cross_section: 8.87 fb
    share: 0.1509
    tolerance: {relative: 25%}
    cutflows: {preselection: {same sign: {yield: 50.0, error: 1.6}}}
    regions: {Rpc2L0b: {yield: 9.35, error: 0.7}}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
