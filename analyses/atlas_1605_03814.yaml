format: 1
name: atlas_1605_03814
title: Squarks and gluinos, with no leptons, two to six jets and missing momentum
final_state: 0 leptons, 2-6 jets, MET
citation: ATLAS, arXiv:1605.03814, EPJC 76 (2016) 392
status: validated
validated:
  - Every step of all seven regions against Rivet's ATLAS_2016_I1458270, on the same events and with its ht_jet_pt of 20 GeV.
  - Acceptance × efficiency against ATLAS's, for gluinos (1400, 0) and squarks (1000, 400).
not_verified:
  - The paper's text. The selection is that of Rivet and CheckMATE, which agree on every threshold.
  - Whether HT and aplanarity use jets above 50 GeV, as recalled from the paper, or above 20 GeV, as in Rivet.
  - The background of 4jt, which CheckMATE gives as 4.6 and SModelS as 4.1.
  - Losses to the trigger and to jet cleaning, and signal in the control regions.
sqrt_s: 13 TeV
luminosity: 3.2 /fb
import: [shared/atlas.yaml]
parameters:
  ht_jet_pt: 50 GeV   # for HT and aplanarity
objects:
  baseline_jets: {from: atlas_jets, where: abs(eta) < 2.8}
  baseline_electrons: {from: atlas_electrons, where: pt > 10 and abs(eta) < 2.47}
  muons: {from: atlas_muons, where: pt > 10 and abs(eta) < 2.7}
  electrons: {from: baseline_electrons, where: loose_electron}
  jets: {from: baseline_jets, where: pt > 50}
  ht_jets: {from: baseline_jets, where: pt > ht_jet_pt}
overlap_removal:
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2, rapidity: true}
  - {drop: baseline_electrons, near: baseline_jets, within: 0.4, rapidity: true}
  - {drop: muons, near: baseline_jets, within: 0.4, rapidity: true, if: other.n_tracks >= 3}
  - {drop: baseline_electrons, near: baseline_electrons, within: 0.05, rapidity: true}
variables:
  meff: met.pt + sum(jets, pt)
  met_significance: met.pt / sqrt(sum(ht_jets, pt))
  dphi_leading: min(jets[:3], delta_phi(it, met))
  dphi_others: min(jets[3:], delta_phi(it, met))
  jet_aplanarity: aplanarity(ht_jets)
cutflows:
  common:
    - no leptons: count(electrons + muons) == 0
    - MET: met.pt > 200
    - two jets: count(jets) >= 2
regions:   # they overlap, so the one with the best expected limit decides
  2jl:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - dphi: dphi_leading > 0.8
      - pT(j2): jets[1].pt > 200
      - MET/sqrt(HT): met_significance > 15
      - meff: meff > 1200
    background: {total: {yield: 283, error: 24}}
    observed: 263
  2jm:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 300
      - dphi: dphi_leading > 0.4
      - pT(j2): jets[1].pt > 50
      - MET/sqrt(HT): met_significance > 15
      - meff: meff > 1600
    background: {total: {yield: 191, error: 21}}
    observed: 191
  2jt:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - dphi: dphi_leading > 0.8
      - pT(j2): jets[1].pt > 200
      - MET/sqrt(HT): met_significance > 20
      - meff: meff > 2000
    background: {total: {yield: 23, error: 4}}
    observed: 26
  4jt:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - jets: count(jets) >= 4
      - dphi: dphi_leading > 0.4 and dphi_others > 0.2
      - pT(j2): jets[1].pt > 100
      - pT(j4): jets[3].pt > 100
      - aplanarity: jet_aplanarity > 0.04
      - MET/meff: met.pt / (met.pt + sum(jets[:4], pt)) > 0.2
      - meff: meff > 2200
    background: {total: {yield: 4.6, error: 1.1}}
    observed: 7
  5j:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - jets: count(jets) >= 5
      - dphi: dphi_leading > 0.4 and dphi_others > 0.2
      - pT(j2): jets[1].pt > 100
      - pT(j4): jets[3].pt > 100
      - aplanarity: jet_aplanarity > 0.04
      - MET/meff: met.pt / (met.pt + sum(jets[:5], pt)) > 0.25
      - meff: meff > 1600
    background: {total: {yield: 13.2, error: 2.2}}
    observed: 7
  6jm:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - jets: count(jets) >= 6
      - dphi: dphi_leading > 0.4 and dphi_others > 0.2
      - pT(j2): jets[1].pt > 100
      - pT(j4): jets[3].pt > 100
      - aplanarity: jet_aplanarity > 0.04
      - MET/meff: met.pt / (met.pt + sum(jets[:6], pt)) > 0.25
      - meff: meff > 1600
    background: {total: {yield: 6.9, error: 1.5}}
    observed: 4
  6jt:
    after: common
    cuts:
      - pT(j1): jets[0].pt > 200
      - jets: count(jets) >= 6
      - dphi: dphi_leading > 0.4 and dphi_others > 0.2
      - pT(j2): jets[1].pt > 100
      - pT(j4): jets[3].pt > 100
      - aplanarity: jet_aplanarity > 0.04
      - MET/meff: met.pt / (met.pt + sum(jets[:6], pt)) > 0.2
      - meff: meff > 2000
    background: {total: {yield: 4.2, error: 1.2}}
    observed: 3
disjoint_from: [cms_*]
references:
  gluino_1400_0:
    source: ATLAS's acceptance × efficiency, from HEPData
    events: gluino_1400_0.hepmc.zst
    made_by: validation/pythia/generate gluino_1400_0 5000 7 gluino_1400_0.hepmc.zst
    tolerance: {relative: 15%}
    regions:
      2jl: {efficiency: 24.6%}
      2jm: {efficiency: 28.6%}
      2jt: {efficiency: 10.9%}
      4jt: {efficiency: 16.5%}
      5j: {efficiency: 12.1%}
      6jm: {efficiency: 6.33%}
      6jt: {efficiency: 8.41%}
  squark_1000_400:
    source: ATLAS's acceptance × efficiency, from HEPData
    events: squark_1000_400.hepmc.zst
    made_by: validation/pythia/generate squark_1000_400 5000 7 squark_1000_400.hepmc.zst
    tolerance: {relative: 15%}
    regions:
      2jl: {efficiency: 28.5%}
      2jm: {efficiency: 20.7%}
      2jt: {efficiency: 3.83%}
snapshots:
  gluino_1400_0: ../examples/events/gluino_1400_0.hepmc.gz
