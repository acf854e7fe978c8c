# CMS's objects in Run 2, as most searches define them. docs/objects-library.md describes each.
# A card takes what it uses, and replaces a definition by giving its own. Names that start with `cms_` are helpers.
# Only the medium b-tag has a published map behind it. The other rates are round figures, recalled from CMS's papers.
format: 1
library: true
import: [cms_run2.yaml, variables.yaml]
maps:
  cms_deep_csv_for_b:   # as published with arXiv:1908.04722
    points: [30, 45, 65, 95, 140, 190, 260, 325, 425, 550, 750, 900]
    values: [0.625, 0.66, 0.681, 0.688, 0.687, 0.673, 0.642, 0.62, 0.589, 0.555, 0.52, 0.496]
    outside: nearest
attributes:
  jet_pt_resolution: sqrt((3 GeV / pt)^2 + 0.85^2 * 1 GeV / pt + 0.04^2)
efficiencies:
  # Working points share one random number, so that each implies the looser ones.
  loose_lepton: if(abs(id) == 11, 0.95, 0.99)
  medium_lepton: {value: "if(abs(id) == 11, 0.8, 0.98)", shares: loose_lepton}
  tight_lepton: {value: "if(abs(id) == 11, 0.7, 0.96)", shares: loose_lepton}
  loose_photon: 0.9
  loose_tau: 0.7
  medium_tau: {value: 0.55, shares: loose_tau}
  b_tag_loose:
    value: if(abs(eta) > 2.4, 0, if(flavour == 5, 1 - (1 - cms_deep_csv_for_b(pt)) / 2, if(flavour == 4, 0.41, 0.11)))
    shares: deep_csv_medium
  b_tag_medium:
    value: if(abs(eta) > 2.4, 0, if(flavour == 5, cms_deep_csv_for_b(pt), if(flavour == 4, 0.13, 0.016)))
    shares: deep_csv_medium
  b_tag_tight:
    value: if(abs(eta) > 2.4, 0, if(flavour == 5, 50 / 68 * cms_deep_csv_for_b(pt), if(flavour == 4, 0.024, 0.001)))
    shares: deep_csv_medium
smearings:
  cms_jet_response: {mean: 1, width: jet_pt_resolution}
objects:
  baseline_leptons: {from: cms_electrons + cms_muons, where: loose_lepton}
  leptons: {from: baseline_leptons, where: medium_lepton}
  cms_isolated_photons:
    particles: photons
    where: pt > 15 and abs(eta) < 2.5 and cone_pt(it, cms_particles, 0.3) < 0.1 * pt
  photons: {from: cms_isolated_photons, where: loose_photon}
  true_taus: {particles: taus, where: pt > 18 and abs(eta) < 2.3 and prompt}
  taus: {from: true_taus, where: loose_tau}
  # They find the leptons and taus that the identification has missed.
  isolated_tracks:
    from: cms_tracks
    where: >-
      pt > 5 and abs(eta) < 2.4 and mt(it, met) < 100 and
      if(abs(id) in [11, 13], track_isolation < 0.2, pt > 10 and track_isolation < 0.1)
  cms_true_jets: {cluster: {algorithm: antikt, radius: 0.4, max_eta: 5}, where: pt > 12}
  baseline_jets: {from: cms_true_jets, scale: cms_jet_response, where: pt > 20}
  jets: {from: baseline_jets, where: pt > jet_pt and abs(eta) < jet_eta}
  bjets: {from: jets, where: b_tag_medium}
  met_jets: {from: baseline_jets}
parameters:
  jet_pt: 30 GeV
  jet_eta: 2.4
variables:
  mht: missing(filter(baseline_jets, pt > 30))
