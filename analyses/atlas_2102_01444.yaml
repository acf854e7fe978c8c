format: 1
name: atlas_2102_01444
title: Top squarks, with two leptons of opposite charge and missing momentum
final_state: 2 leptons, b-jets, MET
citation: ATLAS, arXiv:2102.01444, JHEP 04 (2021) 165
status: partly_validated
validated:
  - The yields and the limits against ATLAS's, for top squarks (600, 1) and (700, 400), and with three-body decays (550, 385).
not_verified:
  - The paper's text. The two-body selection is GAMBIT's, and the three-body one is recalled.
  - The four-body regions, which are left out, since no source has their cuts.
  - The trigger's efficiency, which is an estimate, and the backgrounds' correlations, which are derived from the error of their total.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 4.5 GeV}
objects:
  baseline_muons: {from: true_muons, where: pt > 4 and abs(eta) < 2.4 and loose_lepton}
  leptons: {from: baseline_leptons, where: medium_lepton and loosely_isolated and signal_quality}
overlap_removal:
  - {drop: baseline_muons, near: baseline_electrons, within: 0.01}
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2, if: other.pt > 100 or not b_tag_77}
  - {drop: baseline_electrons, near: baseline_jets, within: "min(0.4, 0.04 + 10 / pt)"}
  - {drop: baseline_muons, near: baseline_jets, within: "min(0.4, 0.04 + 10 / pt)"}
variables:
  p_boost: met + dilepton
  # The super-razor variables of arXiv:1310.4827. The leptons go to the frame where their sum has no pz, from there
  # to an estimate of the top squark pair's frame, and then to that of one top squark.
  level: boost(dilepton, four_vector(0, 0, dilepton.pz, dilepton.energy))
  overlap: level.px * p_boost.px + level.py * p_boost.py
  sqrt_s_r: sqrt(2 * (level.energy^2 - overlap + level.energy * sqrt(level.energy^2 + p_boost.pt^2 - 2 * overlap)))
  razor: boost(level, pt_eta_phi_mass(p_boost.pt, 0, p_boost.phi, sqrt_s_r))
  difference: razor.parts[0] - razor.parts[1]
  decay_frame: four_vector(difference.px, difference.py, difference.pz, razor.energy)
  r_pt: p_boost.pt / (p_boost.pt + sqrt_s_r / 4)
  m_delta: 2 * boost(razor.parts[0], decay_frame).energy
cutflows:
  preselection:
    - two leptons: count(baseline_leptons) == 2 and count(leptons) == 2 and dilepton.opposite_sign
    - trigger: weight(dilepton_trigger)
    - pT: leptons[0].pt > 25 and leptons[1].pt > 20
    - mll: dilepton.mass > 20 and not (dilepton.same_flavour and abs(dilepton.mass - 91.2) < 20)
    - significance: met_significance > 12
regions:
  two_body:
    after: preselection
    cuts: [count(bjets) >= 1, "delta_phi(p_boost, met) < 1.5"]
    bins: {variables: {same_flavour: dilepton.same_flavour, mt2: dilepton_mt2}}
  three_body:
    after: preselection
    cuts: ["delta_phi(razor, p_boost) > 2.3", decay_frame.mass / decay_frame.energy > 0.7]
    bins: {variables: {same_flavour: dilepton.same_flavour, b_tag: count(bjets) > 0, r_pt: r_pt, m_delta: m_delta}}
counts: tables/atlas_2102_01444.csv
disjoint_from: [cms_*]
references:
  stop_ll_600_1:
    source: ATLAS's acceptance × efficiency and limit, which is rounded to 10 fb
    events: stop_ll_600_1.hepmc.zst
    made_by: validation/pythia/generate stop_ll_600_1 3500 7 stop_ll_600_1.hepmc.zst
    cross_section: 205 fb
    share: 0.105
    tolerance: {relative: 25%}
    regions: {two_body: {efficiency: 0.646%}}
    limits:
      observed: {limit: 20 fb, known_miss: {ratio: 0.64, reason: "ATLAS's own yields give 13 fb with these counts, and its 20 is rounded"}}
      factor: 1.4
  stop_ll_700_400:
    source: ATLAS's acceptance × efficiency and limit, which is rounded to 10 fb
    events: stop_ll_700_400.hepmc.zst
    made_by: validation/pythia/generate stop_ll_700_400 5000 7 stop_ll_700_400.hepmc.zst
    cross_section: 78.3 fb
    share: 0.105
    tolerance: {relative: 25%}
    regions: {two_body: {efficiency: 0.328%}}
    limits: {observed: 40 fb, factor: 1.4}
  stop_bw_ll_550_385:
    source: ATLAS's acceptance × efficiency and limit
    events: stop_bw_ll_550_385.hepmc.zst
    made_by: validation/pythia/generate stop_bw_ll_550_385 12000 7 stop_bw_ll_550_385.hepmc.zst
    cross_section: 347 fb
    share: 0.105
    tolerance: {relative: 25%}
    regions: {three_body: {efficiency: 0.0262%}}
    limits: {observed: 240 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
