format: 1
name: atlas_1911_06660
title: Stau pairs, with two hadronic taus and missing momentum
final_state: 2 taus, MET
citation: ATLAS, arXiv:1911.06660, PRD 101 (2020) 032009
status: validated
validated:
  - The yields and the limit against ATLAS's, for staus (200, 1) and (360, 1).
  - The taus' efficiency is scaled to ATLAS's cut flow at (280, 1), so that point is no test.
not_verified:
  - The paper's text. The selection is that of MadAnalysis and CheckMATE.
  - The trigger's efficiency of 80% and the signal's uncertainty of 20%, which are estimates.
  - Staus near 120 GeV, whose yield rests on the tails of the MET.
  - Signal in the control regions, which makes ATLAS's own limits 10 to 25% weaker.
sqrt_s: 13 TeV
periods: {2017: 80.5 /fb, 2018: 58.5 /fb}   # the first is 2015 to 2017
import: [shared/atlas.yaml]
parameters: {lepton_pt: 15 GeV}
efficiencies:   # the library's maps are for the reconstruction of 2015; both factors are from the cut flow at (280, 1)
  medium_tau: 1.2 * atlas_tau_medium(pt, n_charged)
  tight_tau: {value: "0.83 * 1.2 * atlas_tau_medium(pt, n_charged)", shares: medium_tau}
overlap_removal:
  - {drop: taus, near: baseline_electrons, within: 0.2}
  - {drop: taus, near: baseline_muons, within: 0.2}
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2}
  - {drop: baseline_electrons, near: baseline_jets, within: 0.4}
  - {drop: baseline_muons, near: baseline_jets, within: 0.4}
  - {drop: baseline_jets, near: taus, within: 0.2}
variables:
  ditau: pairs(taus)[0]
cutflows:
  preselection:
    - two medium taus: count(taus) == 2 and ditau.opposite_sign and taus[0].pt > 50 and taus[1].pt > 40
    - vetoes: count(bjets) == 0 and count(baseline_leptons) == 0
    - m(tautau): ditau.mass > 120
  kinematics:
    after: preselection
    cuts:
      - trigger: weight(0.8)
      - angles: delta_phi(taus[0], taus[1]) > 0.8 and ditau.opening < 3.2
      - mT2: mt2(taus[0], taus[1], met) > 70
regions:
  low_mass:
    after: kinematics
    cuts:
      - pT: taus[0].pt > 95 and taus[1].pt > if(period == 2018, 75, 60)
      - MET: 75 < met.pt <= 150
      - two tight: all(taus, tight_tau)
    background: {total: {yield: 6.0, error: 1.7}}
    observed: 10
  high_mass:
    after: kinematics
    cuts:
      - pT: taus[0].pt > if(period == 2018, 75, 50)
      - MET: met.pt > 150
      - one tight: any(taus, tight_tau)
    background: {total: {yield: 10.2, error: 3.3}}
    observed: 7
systematics:
  atlas_tau_signal: 20%
likelihood:
  exclusive: [[low_mass, high_mass]]
  workspaces:
    - file: Staus_BkgOnly.json.gz
      source: https://doi.org/10.17182/hepdata.92006 (Region-combined/BkgOnly.json, under this name)
      sha256: 4c91542321ec53cda9f424ab32f4e68ffa5d4d8ea0e099df7c5e078f690f9fc0
      channels: {low_mass: SR1cut_cuts, high_mass: SR2cut_cuts}
disjoint_from: [cms_*]
references:
  stau_280_1:
    source: ATLAS's cut flow and limit
    events: stau_280_1.hepmc.zst
    made_by: validation/pythia/generate stau_280_1 4500 7 stau_280_1.hepmc.zst
    cross_section: 8.259 fb
    share: 0.42
    tolerance: {relative: 25%}
    cutflows: {preselection: {two medium taus: {yield: 101.6, error: 3.4}}}
    regions: {low_mass: {yield: 6.08, error: 0.79}, high_mass: {yield: 14.35, error: 1.13}}
    limits: {observed: 4.76 fb, fallback: 4.76 fb, factor: 1.4}
  stau_200_1:
    source: ATLAS's acceptance × efficiency and limit
    events: stau_200_1.hepmc.zst
    made_by: validation/pythia/generate stau_200_1 7000 7 stau_200_1.hepmc.zst
    cross_section: 30.31 fb
    share: 0.42
    tolerance: {relative: 25%}
    regions: {low_mass: {efficiency: 0.336%}, high_mass: {efficiency: 0.488%}}
    limits: {observed: 12.3 fb, fallback: 12.3 fb, factor: 1.4}
  stau_360_1:
    source: ATLAS's acceptance × efficiency and limit
    events: stau_360_1.hepmc.zst
    made_by: validation/pythia/generate stau_360_1 4500 7 stau_360_1.hepmc.zst
    cross_section: 2.931 fb
    share: 0.42
    tolerance: {relative: 25%}
    regions: {low_mass: {efficiency: 0.692%}, high_mass: {efficiency: 2.73%}}
    limits: {observed: 2.2 fb, fallback: 2.2 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
