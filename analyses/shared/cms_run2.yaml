# CMS in Run 2: isolated leptons and photons, AK4 and AK8 jets, and DeepCSV's medium working point.
# Momenta are not smeared, and leptons and photons have no efficiency beyond their isolation.
format: 1
attributes:
  mini_isolation: cone_pt(it, cms_particles, clamp(10 GeV / pt, 0.05, 0.2)) / pt
  track_isolation: cone_pt(it, cms_tracks, 0.3) / pt
efficiencies:
  deep_csv_medium: if(flavour == 5, 0.68, if(flavour == 4, 0.12, 0.01))
objects:
  cms_particles: {particles: visible, where: abs(eta) < 5}
  cms_tracks: {particles: tracks, where: abs(eta) < 2.5}
  cms_electrons: {particles: electrons, where: pt > 10 and abs(eta) < 2.5 and mini_isolation < 0.1}
  cms_muons: {particles: muons, where: pt > 10 and abs(eta) < 2.4 and mini_isolation < 0.2}
  cms_photons:
    particles: photons
    where: pt > 20 and abs(eta) < 2.4 and cone_pt(it, cms_particles, 0.3) < 0.1 * pt
  ak4_jets:
    cluster: {algorithm: antikt, radius: 0.4, max_eta: 5}
    where: pt > 30 and abs(eta) < 2.4
  ak8_jets:
    cluster: {algorithm: antikt, radius: 0.8, max_eta: 5}
    where: pt > 200 and abs(eta) < 2.4
variables:
  met: missing(cms_particles)
