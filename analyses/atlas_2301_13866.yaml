format: 1
name: atlas_2301_13866
title: Long-lived particles, with displaced vertices and many jets
final_state: displaced vertex, 4-7 jets
citation: ATLAS, arXiv:2301.13866, JHEP 06 (2023) 200
status: validated
validated:
  - The cut flows, the result of ATLAS's maps and the limits, for two gluino and two higgsino points, from 0.1 to 10 ns.
not_verified:
  - The paper's text. The card follows ATLAS's recipe for reinterpretation, which matches its simulation within 17%.
  - The recipe gives no least pT for the jets in their sum. It is 20 GeV here, as in another recast. Without it, trackless is 25% low.
  - That recipe holds only if the acceptance is above 10%, and below 10 ns if the jets come from the long-lived particles.
  - For trackless, it holds only if under 90% of the events pass the jet cuts of high_pt.
sqrt_s: 13 TeV
luminosity: 139 /fb
long_lived: true
maps:
  vertex_efficiency: {file: tables/atlas_2301_13866_vertices.csv, of: [radius, mass, tracks], outside: nearest}
  high_pt_efficiency: &event_map {file: tables/atlas_2301_13866_events.csv, of: [sum_pt, radius], outside: zero}
  trackless_efficiency: *event_map
attributes:
  is_contained: decay_radius < 300 mm and abs(decay_z) < 300 mm
  has_displaced_track: any(descendants, track => track.charge != 0 and abs(decay_radius * sin(track.phi - decay_phi)) > 2 mm)
objects:
  long_lived: {particles: resonances, where: decay_length > 1 um}
  jets: {cluster: {algorithm: antikt, radius: 0.4, without: muons}, where: pt > 20}
  displaced_jets:
    from: jets
    where: >-
      pt > 50 and abs(eta) < 2.5 and
      any(long_lived, parent => parent.decay_radius < 3870 mm and near(it, parent.descendants, 0.3))
  vertices:
    from: long_lived
    where: is_contained and decay_radius > 4 mm and has_displaced_track and decay_tracks >= 5 and decay_mass > 10
variables:
  sum_pt: sum(jets, pt)
  largest_radius: max(long_lived, decay_radius)
  finds_a_vertex: 1 - exp(sum(vertices, ln(1 - vertex_efficiency(decay_radius, decay_mass, decay_tracks))))
regions:
  high_pt:
    cuts:
      - jets: count(jets, pt > 250) >= 4 or count(jets, pt > 195) >= 5 or count(jets, pt > 116) >= 6 or count(jets, pt > 90) >= 7
      - a vertex: &a_vertex count(vertices) >= 1
      - event efficiency: weight(high_pt_efficiency(sum_pt, largest_radius))
      - vertex efficiency: weight(finds_a_vertex)
    background: {total: {yield: 0.46, error: 0.30}}
    observed: 1
  trackless:
    cuts:
      - jets: >-
          (count(jets, pt > 137) >= 4 or count(jets, pt > 101) >= 5 or count(jets, pt > 83) >= 6 or count(jets, pt > 55) >= 7)
          and (count(displaced_jets) >= 2 or any(displaced_jets, pt > 70))
      - a vertex: *a_vertex
      - event efficiency: weight(trackless_efficiency(sum_pt, largest_radius))
      - vertex efficiency: weight(finds_a_vertex)
    background: {total: {yield: 0.83, error: 0.53}}
    observed: 0
likelihood:
  independent: [[high_pt, trackless]]   # the veto between them is inside the map of trackless
  toys: 4000   # with one event, asymptotic limits would be too strong
disjoint_from: [cms_*]
references:
  gluino_rpv_2400_200_1ns:
    source: ATLAS's own result from its maps, and its limits
    events: gluino_rpv_2400_200_1ns.hepmc.zst
    made_by: validation/pythia/generate gluino_rpv_2400_200_1ns 4000 7 gluino_rpv_2400_200_1ns.hepmc.zst
    cross_section: 0.128 fb
    tolerance: {relative: 10%}
    cutflows: {high_pt: {jets: {efficiency: 97.2%}, a vertex: {efficiency: 43.7%}}}
    regions: {high_pt: {efficiency: 11.5%}}
    limits: {observed: 0.232 fb, expected: 0.189 fb, factor: 1.4}
  gluino_rpv_2000_1250_10ns:
    source: ATLAS's own result from its maps, and its limits
    events: gluino_rpv_2000_1250_10ns.hepmc.zst
    made_by: validation/pythia/generate gluino_rpv_2000_1250_10ns 4000 7 gluino_rpv_2000_1250_10ns.hepmc.zst
    cross_section: 1.01 fb
    tolerance: {relative: 10%}
    cutflows: {high_pt: {jets: {efficiency: 96.1%}, a vertex: {efficiency: 30.9%}}}
    regions: {high_pt: {efficiency: 8.6%}}
    limits: {observed: 0.323 fb, expected: 0.241 fb, factor: 1.4}
  higgsino_rpv_1300_100ps:
    source: ATLAS's own result from its maps, and its limits
    events: higgsino_rpv_1300_100ps.hepmc.zst
    made_by: validation/pythia/generate higgsino_rpv_1300_100ps 4000 7 higgsino_rpv_1300_100ps.hepmc.zst
    cross_section: 0.1836 fb
    tolerance: {relative: 10%}
    cutflows: {trackless: {jets: {efficiency: 96.8%}, a vertex: {efficiency: 85.9%}}}
    regions: {trackless: {efficiency: 11.7%}}
    limits: {observed: 0.0391 fb, expected: 0.0337 fb, factor: 1.4}
  higgsino_rpv_1300_1ns:
    source: ATLAS's own result from its maps, and its limits
    events: higgsino_rpv_1300_1ns.hepmc.zst
    made_by: validation/pythia/generate higgsino_rpv_1300_1ns 4000 7 higgsino_rpv_1300_1ns.hepmc.zst
    cross_section: 0.1836 fb
    tolerance: {relative: 10%}
    cutflows: {trackless: {jets: {efficiency: 98.5%}, a vertex: {efficiency: 89.9%}}}
    regions: {trackless: {efficiency: 7.9%}}
    limits: {observed: 0.0629 fb, expected: 0.0554 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
