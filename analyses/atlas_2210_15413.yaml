format: 1
name: atlas_2210_15413
title: Vector-like quark pairs with a leptonic Z boson, tagged by ATLAS's MCBOT network
final_state: Z to 2 leptons, b-jets, tagged large jets
citation: ATLAS, arXiv:2210.15413, PLB 843 (2023) 138019
status: partly_validated
validated:
  - The network on four worked examples, and every category against Rivet's ATLAS_2022_I2172216.
  - The yields and the observed limit against ATLAS's, for a singlet T and a singlet B of 1200 GeV.
not_verified:
  - The paper's text. The selection and the rule for a jet with several tags are Rivet's.
  - Only six categories have public bins, and all count as independent, so expected limits are up to 55% weaker than ATLAS's.
  - The trigger, and signal in the control regions.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {lepton_pt: 28 GeV}
surrogates:
  mcbot: {bundle: atlas-mcbot, objects: large_jets}
attributes:
  b_tagged: b_tag_77
  passes_v: v_score > if(count(leptons) == 2, 0.30, 0.26)
  passes_h: h_score > if(count(leptons) == 2, 0.35, 0.31)
  passes_top: top_score > if(count(leptons) == 2, 0.30, 0.21)
  passed: if(passes_v, 1, 0) + if(passes_h, 10, 0) + if(passes_top, 100, 0)
  highest: if(v_score > max(h_score, top_score), 1, if(h_score > top_score, 10, 100))
  # A tag is 1 for V, 10 for H and 100 for a top, so that each digit of their sum counts one kind.
  tag: if(passed in [0, 1, 10, 100], passed, if(passed == 111, 10, highest))
objects:
  baseline_electrons: {from: true_electrons, where: pt > lepton_pt and outside_crack and tight_lepton}
  baseline_muons: {from: true_muons, where: pt > lepton_pt and abs(eta) < 2.5 and medium_lepton and loosely_isolated}
  leptons: {from: baseline_leptons}
  baseline_jets: {from: atlas_jets, where: "pt > if(abs(eta) < 2.5, 25, 35) and abs(eta) < 4.5 and from_primary_vertex"}
  jets: {from: baseline_jets}
  large_jets:
    from: jets
    cluster: {algorithm: antikt, radius: 1.0, trim: {radius: 0.01, fraction: 5%}}
    where: pt > 150 and abs(eta) < 4.5
overlap_removal:
  - {drop: baseline_muons, near: baseline_electrons, within: 0.05}
  - {drop: baseline_jets, near: baseline_electrons, within: 0.2}
  - {drop: baseline_electrons, near: baseline_jets, within: 0.4}
  - {drop: baseline_jets, near: baseline_muons, within: 0.2, if: n_charged < 3 and not b_tagged}
  - {drop: baseline_muons, near: baseline_jets, within: "min(0.4, 0.04 + 10 / pt)"}
variables:
  tags: sum(large_jets, tag)
  # The categories are 0 for no tag, 1 for V, 2 for H, 3 for top, 4 and 5 for the double tags, and 6 for the rest.
  simple_category: if(tags == 0, 0, if(tags == 1, 1, if(tags == 10, 2, if(tags == 100, 3, 6))))
  category_1b: if(tags in [2, 20, 101], 4, if(tags in [110, 200], 5, simple_category))
  category_2b: if(tags in [2, 20, 11, 200], 4, if(tags == 110, 5, simple_category))
  category_3l: if(tags == 0, 0, if(tags < 10, 1, if(tags in [10, 20, 30, 40], 2, if(tags in [100, 200, 300, 400], 3, 6))))
cutflows:
  preselection:
    - a Z boson: abs(z_candidate.mass - 91.2) < 10
    - two jets: count(jets, abs(eta) < 2.5) >= 2
    - a b-jet: count(bjets) >= 1
  two_leptons:
    after: preselection
    cuts: [count(leptons) == 2, z_candidate.pt > 300, ht + met.pt > 1380]
regions:
  2l_1b:
    after: two_leptons
    cuts: [count(bjets) == 1]
    bins: {variables: {category: category_1b, scale: "mass(z_candidate + bjets[0])"}}
  2l_2b:
    after: two_leptons
    cuts: [count(bjets) >= 2]
    bins: {variables: {category: category_2b, scale: "mass(z_candidate + bjets[1])"}}
  3l:
    after: preselection
    cuts: [count(leptons) >= 3, z_candidate.pt > 200, ht + lepton_ht > 300]
    bins: {variables: {category: category_3l, scale: ht + lepton_ht}}
counts: tables/atlas_2210_15413.csv
likelihood:
  exclusive: [[2l_1b, 2l_2b, 3l]]
disjoint_from: [cms_*]
references:
  vector_like_t_1200:
    source: ATLAS's signal yields and limit
    events: vector_like_t_1200.hepmc.zst
    made_by: validation/pythia/generate vector_like_t_1200 2000 7 vector_like_t_1200.hepmc.zst
    cross_section: 11.8 fb
    share: 0.037
    tolerance: {relative: 25%}
    regions: {2l_1b: 4.98, 2l_2b: 8.45, 3l: 8.36}
    limits: {observed: 8.02 fb, factor: 1.4}
  vector_like_b_1200:
    source: ATLAS's signal yields and limit
    events: vector_like_b_1200.hepmc.zst
    made_by: validation/pythia/generate vector_like_b_1200 2000 7 vector_like_b_1200.hepmc.zst
    cross_section: 11.8 fb
    share: 0.0356
    tolerance: {relative: 25%}
    regions: {2l_1b: 6.73, 2l_2b: 10.64, 3l: 5.40}
    limits:
      observed: {limit: 11.57 fb, known_miss: {ratio: 0.63, reason: ATLAS fits finer bins with correlated errors that are not public}}
      factor: 1.4
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
