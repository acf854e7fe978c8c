format: 1
name: atlas_1903_06248
title: Resonances in the mass spectra of electron and muon pairs
final_state: 2 leptons, a resonance
citation: ATLAS, arXiv:1903.06248, PLB 796 (2019) 68
status: validated
validated:
  - The limits against ATLAS's, for a sequential Z' of 1 and 3 TeV, and both spectra against Rivet's ATLAS_2019_I1725190.
not_verified:
  - The paper's text. ATLAS does not publish its background, so the same function is fitted to its counts here.
  - Observed limits on narrow resonances below 2 TeV, which may be off by 40%, as the public bins are wider than the peak.
  - Spins 0 and 2, whose efficiency differs by up to 7%, and signals that are not resonant or have more leptons.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters:
  as_in_rivet: false   # Rivet takes bare leptons, and cuts out the crack, which ATLAS's efficiency has already
maps:   # by the pair's true mass and flavour
  pair_efficiency: &response {file: tables/atlas_1903_06248_response.csv, of: [mass, id], outside: nearest}
  core_mean: *response
  core_width: *response
  tail_share: *response
  tail_mean: *response
  tail_width: *response
  tail_start: *response
  tail_power: *response
smearings:
  mass_response:
    per: event
    mean: 1
    range: [-0.5, 0.5]
    density: >-
      (1 - tail_share(m, kind)) * normal(x, core_mean(m, kind), core_width(m, kind)) + tail_share(m, kind) *
      crystal_ball(x, tail_mean(m, kind), tail_width(m, kind), tail_start(m, kind), tail_power(m, kind))
objects:
  true_electrons: {particles: electrons, dress: 0.1, where: pt > 30 and abs(eta) < 2.5 and prompt}
  true_muons: {particles: muons, dress: 0.1, where: pt > 30 and abs(eta) < 2.5 and prompt}
  bare_electrons: {particles: electrons, where: et > 30 and abs(eta) < 2.47 and outside_crack and prompt}
  bare_muons: {particles: muons, where: pt > 30 and abs(eta) < 2.5 and prompt}
  electrons: {from: "if(as_in_rivet, bare_electrons, true_electrons)"}
  leptons: {from: "if(count(electrons) >= 2, electrons, if(as_in_rivet, bare_muons, true_muons))"}
variables:
  m: dilepton.mass
  kind: abs(leptons[0].id)
  measured_mass: m * mass_response
cutflows:
  preselection:
    - two leptons: count(leptons) >= 2 and (kind == 11 or dilepton.opposite_sign)
    - true mass: m > 200
    - efficiency: weight(pair_efficiency(m, kind))
regions:
  ee: {after: preselection, cuts: [kind == 11], bins: {of: measured_mass, label: Mass of the electron pair}}
  mumu: {after: preselection, cuts: [kind == 13], bins: {of: measured_mass, label: Mass of the muon pair}}
counts: tables/atlas_1903_06248.csv
likelihood:
  exclusive: [[ee, mumu]]
disjoint_from: [cms_*]
references:
  zprime_ll_1000:
    source: ATLAS's fiducial limits for a width of 3%, over the sample's fiducial share in one flavour of 0.385
    events: zprime_ll_1000.hepmc.zst
    made_by: validation/pythia/generate zprime_ll_1000 2000 7 zprime_ll_1000.hepmc.zst
    cross_section: 1 fb
    limits: {observed: 1.08 fb, expected: 1.04 fb, factor: 1.4}
  zprime_ll_3000:
    source: ATLAS's fiducial limits for a width of 3%, over the sample's fiducial share in one flavour of 0.345
    events: zprime_ll_3000.hepmc.zst
    made_by: validation/pythia/generate zprime_ll_3000 2000 7 zprime_ll_3000.hepmc.zst
    cross_section: 0.1 fb
    limits: {observed: 0.0596 fb, expected: 0.0955 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
