format: 1
name: atlas_2004_14060
title: Top squarks, with no leptons, jets and missing momentum
final_state: 0 leptons, top quarks, MET
citation: ATLAS, arXiv:2004.14060, EPJC 80 (2020) 737
status: partly_validated
validated:
  - The yields of SRA and SRB and the limits against ATLAS's, for top squarks (1300, 1) and (1000, 300).
not_verified:
  - The paper's text. The selection is that of ATLAS's SimpleAnalysis routine.
  - SRC and SRD2, which rest on a hard initial-state jet, and lack ATLAS's cuts on the MET from tracks.
  - SRD0 and SRD1, which are left out, since their tag rates for soft track jets were not found.
  - The backgrounds' correlations. Bins count as independent, so limits are up to 30% too strong at small mass gaps.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 4.5 GeV}
attributes:
  # A top candidate is a b-jet with one or two other jets.
  chi2: (mass(sum(parts - bjets)) - 80.385)^2 / 80.385 + (mass - 173.21)^2 / 173.21
  on_shell: pt_eta_phi_mass(pt, eta, phi, 173.21)
  transverse: four_vector(px, py, 0, sqrt(pt^2 + mass^2))
  recoil: boost(sum(parts, transverse), whole_event)
objects:
  light_jets: {from: jets - bjets}
  large_jets: {from: jets, cluster: {algorithm: antikt, radius: 1.2}}
  medium_jets: {from: jets, cluster: {algorithm: antikt, radius: 0.8}}
  top_candidates: {from: "subsets(bjets[:3] + light_jets[:7], 3)", where: "count(parts) > 1 and count(parts, it in bjets) == 1"}
  top_pairs: {from: "pairs(sort(top_candidates, -chi2)[:24])", where: "not any(parts[0].parts, jet => jet in parts[1].parts)"}
  decay_jets: {from: "jets[:10] - isr"}
variables:
  tops: argmin(top_pairs, sum(parts, chi2)).parts
  mt2_chi2: default(mt2(tops[0].on_shell, tops[1].on_shell, met), 0)
  # SRC splits the jets into radiation and decay products, so that the two recoil most against each other.
  whole_event: sum(jets[:10], transverse) + met
  isr: argmax(subsets(jets[:10]), recoil.pt)
  invisible: boost(met, whole_event)
  isr_dphi: delta_phi(isr.recoil, invisible)
cutflows:
  preselection:
    - MET: met.pt > 250
    - no leptons: count(baseline_leptons) == 0
  four_jets:
    after: preselection
    cuts:
      - four jets: jets[1].pt > 80 and jets[3].pt > 40
      - two b-jets: count(bjets) >= 2
  boosted:
    after: four_jets
    cuts:
      - dphi: min(jets[:4], met_dphi) > 0.4
      - no taus: not any(jets, abs(eta) < 2.5 and met_dphi < pi / 5 and n_tracks <= 4)
      - mT(b, min): mt(argmin(bjets, met_dphi), met) > 200
      - a top: count(large_jets) >= 2 and large_jets[0].mass > 120
regions:
  SRA:
    after: boosted
    cuts: [met_significance > 25, "medium_jets[0].mass > 60", "near(large_jets[0], bjets, 1.2)", mt2_chi2 > 450]
    bins:
      variables:
        second_mass: large_jets[1].mass
        two_tops: near(large_jets[1], bjets, 1.2) and delta_r(bjets[0], bjets[1]) > 1
  SRB:
    after: boosted
    cuts: [met_significance > 14, "mt(argmax(bjets, met_dphi), met) > 200", "delta_r(bjets[0], bjets[1]) > 1.4", mt2_chi2 <= 450]
    bins: {variables: {second_mass: "large_jets[1].mass"}}
  SRC:
    after: four_jets
    cuts:
      - dphi: min(jets[:2], met_dphi) > 0.4 and met_significance > 5
      - radiation: isr.recoil.pt > 400 and isr_dphi > 3
      - decay jets: decay_jets[3].pt > 50 and mass(sum(decay_jets, transverse) + met) > 400
      - decay b-jets: count(decay_jets, it in bjets) >= 2 and any(decay_jets, pt > 40 and it in bjets)
    bins: {of: invisible.pt * abs(cos(isr_dphi)) / isr.recoil.pt, label: R(ISR)}
  SRD2:
    after: preselection
    cuts:
      - radiation: light_jets[0].pt > 250 and light_jets[0].met_dphi > 2.4 and met_over_sqrt_ht > 22
      - soft b-jets: bjets[0].pt < 175 and abs(bjets[1].eta) < 1.2
      - dphi: delta_phi(bjets[0], light_jets[0]) > 2.2 and delta_phi(bjets[1], light_jets[0]) > 1.6
counts: tables/atlas_2004_14060.csv
likelihood:
  exclusive: [[SRA, SRB]]
disjoint_from: [cms_*]
references:
  stop_1300_1:
    source: ATLAS's acceptance × efficiency and limit
    events: stop_1300_1.hepmc.zst
    made_by: validation/pythia/generate stop_1300_1 3500 7 stop_1300_1.hepmc.zst
    cross_section: 0.887 fb
    tolerance: {relative: 25%}
    regions: {SRA: 8.25}
    limits: {observed: 1.11 fb, expected: 1.11 fb, factor: 1.4}
  stop_1000_300:
    source: ATLAS's acceptance × efficiency and limit
    events: stop_1000_300.hepmc.zst
    made_by: validation/pythia/generate stop_1000_300 4500 7 stop_1000_300.hepmc.zst
    cross_section: 6.83 fb
    tolerance: {relative: 25%}
    regions:
      SRA: 28.4
      SRB: {yield: 19.8, known_miss: {ratio: 1.35, reason: The cuts on the MET significance are steep and its resolutions are not published}}
    limits: {observed: 2.93 fb, expected: 2.84 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
