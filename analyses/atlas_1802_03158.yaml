format: 1
name: atlas_1802_03158
title: Gauge-mediated supersymmetry, with photons and missing momentum
final_state: 1-2 photons, MET
citation: ATLAS, arXiv:1802.03158, PRD 97 (2018) 092006
status: validated
validated:
  - The cut flows and the limits against ATLAS's, for gluinos (1900, 1700), and winos (1000, 200) and (1000, 800).
  - One flat loss of 13% is taken from ATLAS's cut flow for gluinos (1900, 300), so that point is no test.
not_verified:
  - The paper's text. The selection is that of GAMBIT and CheckMATE, and the photons' isolation is recalled.
  - That a hard photon also counts as a jet, in HT and in dphi(jet). It is inferred from ATLAS's cut flows.
  - The regions with one photon, whose signal model was not found.
sqrt_s: 13 TeV
luminosity: 36.1 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 25 GeV, jet_pt: 30 GeV}
objects:
  baseline_electrons: {from: true_electrons, where: pt > lepton_pt and outside_crack and tight_lepton}
  leptons: {from: baseline_leptons}
  ht_jets: {from: atlas_jets, where: "pt > jet_pt and abs(eta) < 2.8 and not near(it, leptons, 0.2)"}
  central_jets: {from: jets, where: abs(eta) < 2.5}
overlap_removal:
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2, rapidity: true}
  - {drop: baseline_jets, near: photons, within: 0.2, rapidity: true}
  - {drop: baseline_electrons, near: baseline_jets, within: 0.4, rapidity: true}
  - {drop: baseline_muons, near: baseline_jets, within: 0.4, rapidity: true}
  - {drop: photons, near: baseline_jets, within: 0.4, rapidity: true}
variables:
  ht: sum(photons, pt) + lepton_ht + sum(ht_jets, pt)
  meff: met.pt + sum(photons, pt) + lepton_ht + sum(central_jets, pt)
  rt4: sum(central_jets[:4], pt) / sum(central_jets, pt)
  dphi_photons: min(photons[:2], met_dphi)
cutflows:
  two_photons:
    - two photons: photons[0].pt > 35 and count(photons) >= 2
    - trigger and conversions: weight(0.87)   # set at the first reference, and tested at the others
    - above 75: photons[1].pt > 75
    - dphi(jet): all(filter(ht_jets, pt > 75)[:2], met_dphi > 0.5)
  one_photon:
    - one photon: count(photons) == 1 and photons[0].pt > 145
    - no leptons: count(leptons) == 0
    - dphi: dphi_photons > 0.4 and all(central_jets[:2], met_dphi > 0.4)
regions:   # they overlap, so the one with the best expected limit decides
  SL: {after: two_photons, cuts: [met.pt > 150, ht > 2750]}
  SH: {after: two_photons, cuts: [met.pt > 250, ht > 2000, dphi_photons > 0.5]}
  WL: {after: two_photons, cuts: [met.pt > 150, ht > 1500]}
  WH: {after: two_photons, cuts: [met.pt > 250, ht > 1000, dphi_photons > 0.5]}
  jL: {after: one_photon, cuts: [met.pt > 300, count(central_jets) >= 5, meff > 2000, rt4 < 0.9]}
  jL200: {after: one_photon, cuts: [met.pt > 200, count(central_jets) >= 5, meff > 2000, rt4 < 0.9]}
  jH: {after: one_photon, cuts: ["photons[0].pt > 400", met.pt > 400, count(central_jets) >= 3, meff > 2400]}
counts: tables/atlas_1802_03158.csv
likelihood:
  toys: 4000   # with half an event expected, asymptotic limits would be a quarter too strong
disjoint_from: [cms_*]
references:
  gluino_photons_1900_300:
    source: ATLAS's cut flow and limit
    events: gluino_photons_1900_300.hepmc.zst
    made_by: validation/pythia/generate gluino_photons_1900_300 1500 7 gluino_photons_1900_300.hepmc.zst
    cross_section: 1.629 fb
    tolerance: {relative: 25%}
    cutflows: {two_photons: {above 75: 15.2}}
    regions: {SL: 8.9}
    limits: {observed: 0.542 fb, factor: 1.4}
  gluino_photons_1900_1700:
    source: ATLAS's cut flow and limit
    events: gluino_photons_1900_1700.hepmc.zst
    made_by: validation/pythia/generate gluino_photons_1900_1700 1500 7 gluino_photons_1900_1700.hepmc.zst
    cross_section: 1.629 fb
    tolerance: {relative: 25%}
    cutflows: {two_photons: {above 75: 16.9}}
    regions: {SH: 14.8}
    limits: {observed: 0.354 fb, factor: 1.4}
  wino_photons_1000_200:
    source: ATLAS's cut flow and limit
    events: wino_photons_1000_200.hepmc.zst
    made_by: validation/pythia/generate wino_photons_1000_200 1500 7 wino_photons_1000_200.hepmc.zst
    cross_section: 1.961 fb
    tolerance: {relative: 25%}
    cutflows: {two_photons: {above 75: 21.3}}
    regions: {WL: 11.0}
    limits: {observed: 1.462 fb, factor: 1.4}
  wino_photons_1000_800:
    source: ATLAS's cut flow and limit
    events: wino_photons_1000_800.hepmc.zst
    made_by: validation/pythia/generate wino_photons_1000_800 1500 7 wino_photons_1000_800.hepmc.zst
    cross_section: 1.961 fb
    tolerance: {relative: 25%}
    cutflows: {two_photons: {above 75: 19.2}}
    regions: {WH: 14.6}
    limits: {observed: 0.495 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
