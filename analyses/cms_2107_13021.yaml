format: 1
name: cms_2107_13021
title: Dark matter and extra dimensions, with an energetic jet and missing momentum
final_state: monojet, MET
citation: CMS, arXiv:2107.13021, JHEP 11 (2021) 153
status: partly_validated
validated:
  - The cut flow, the yields and the limits against CMS's, for two and for four extra dimensions.
not_verified:
  - The paper's text. The selection is that of a MadAnalysis routine by one of its authors.
  - The b-tag point, and the rule for mono-V in 2016. The losses of 5% are taken from CMS's cut flow at another point.
  - The mono-V categories, which are left out. They matter for signals with a W or Z boson.
sqrt_s: 13 TeV
periods: {2016: 35.9 /fb, 2017: 41.5 /fb, 2018: 59.7 /fb}
import: [shared/cms.yaml, shared/true_bosons.yaml]
parameters: {jet_pt: 20 GeV}
maps:   # the loose and tight V tags together, with the mass window, averaged over 2017 and 2018
  tags_w: {edges: &edges [240, 280, 340, 400, 500, 600, .inf], values: [0.728, 0.737, 0.727, 0.75, 0.741, 0.75]}
  tags_z: {edges: *edges, values: [0.617, 0.65, 0.643, 0.674, 0.684, 0.693]}
  tags_other: {edges: *edges, values: [0.08, 0.08, 0.076, 0.067, 0.059, 0.05]}
efficiencies:
  v_tagged: if(near(it, w_to_qq, 0.8), tags_w(pt), if(near(it, z_to_qq, 0.8), tags_z(pt), tags_other(pt)))
objects:
  hard_jets: {from: baseline_jets, where: pt > 30}
variables:
  # A sector of the calorimeter failed in 2018.
  jet_in_dead_sector: any(hard_jets, -3 < eta < -1.3 and -1.57 < phi < -0.87)
  met_in_dead_sector: met.pt < 470 and -1.62 < met.phi < -0.62
cutflows:
  selection:
    - MET: met.pt > 250
    - vetoes: count(baseline_leptons + taus + photons) == 0 and count(bjets) == 0
    - filters and fakes: weight(0.95)
    - dphi: all(hard_jets[:4], met_dphi > 0.5)
    - leading jet: baseline_jets[0].pt > 100 and abs(baseline_jets[0].eta) < 2.4
    - not mono-V: not any(ak8_jets[:1], pt > 250 and v_tagged)
    - dead sector: period != 2018 or not (jet_in_dead_sector or met_in_dead_sector)
regions:
  monojet:
    after: selection
    bins: {variables: {year: period, met: met.pt}}
  # Without the covariance, the inclusive region with the best expected limit decides.
  above_250: {after: selection, fallback: true}
  above_400: {after: selection, fallback: true, cuts: [met.pt > 400]}
  above_590: {after: selection, fallback: true, cuts: [met.pt > 590]}
  above_790: {after: selection, fallback: true, cuts: [met.pt > 790]}
  above_960: {after: selection, fallback: true, cuts: [met.pt > 960]}
  above_1160: {after: selection, fallback: true, cuts: [met.pt > 1160]}
counts: tables/cms_2107_13021.csv
likelihood:
  covariance:
    regions: [monojet]
    file: cms_2107_13021/covariance.csv
    source: https://doi.org/10.17182/hepdata.106115.v2 (the covariance of the 66 monojet bins, as CSV under this path)
disjoint_from: [atlas_*]
references:
  add_2_11:
    source: CMS's cut flow and yields, and its limits on the Planck scale as cross-sections
    events: add_2_11.hepmc.zst
    made_by: validation/pythia/generate add_2_11 5000 7 add_2_11.hepmc.zst
    cross_section: 166 fb
    tolerance: {relative: 25%}
    cutflows: {selection: {MET: {efficiency: 19.8%}}}
    regions: {monojet: 3316, above_590: 458}
    limits:
      observed: 186 fb
      expected: 110 fb
      fallback: {limit: 186 fb, known_miss: {ratio: 1.92, reason: One region cannot take up the excess that all bins share}}
      factor: 1.4
  add_4_7:
    source: CMS's cut flow and yields, and its limits on the Planck scale as cross-sections
    events: add_4_7.hepmc.zst
    made_by: validation/pythia/generate add_4_7 5000 7 add_4_7.hepmc.zst
    cross_section: 76.4 fb
    tolerance: {relative: 25%}
    cutflows: {selection: {MET: {efficiency: 25.2%}}}
    regions: {monojet: 1942, above_590: 346}
    limits: {observed: 95.0 fb, expected: 54.3 fb, fallback: 95.0 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
