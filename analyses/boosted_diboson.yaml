format: 1
name: boosted_diboson
title: Resonances decaying to two boosted bosons
status: demonstration
description: >-
  Not a real search. The detector is Delphes and the tagger is the public ParticleNet. It cuts on reconstructed
  pT and soft-drop mass, which the surrogate draws together with the scores. It has no backgrounds, and so no limits.
sqrt_s: 13 TeV
luminosity: 139 /fb
objects:
  fatjets:
    cluster: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
    where: pt > 400 GeV and abs(eta) < 2
  bosons: {from: "fatjets[:2]"}
surrogates:
  tagger: {bundle: particlenet-multi, objects: fatjets}
variables:
  # The true mass, moved by each jet's response.
  reco_mjj: mass(sum(bosons)) * sqrt(bosons[0].reco_pt / bosons[0].pt * bosons[1].reco_pt / bosons[1].pt)
cutflows:
  dijet:
    - two jets: count(fatjets) >= 2
    - central: delta_eta(bosons[0], bosons[1]) < 1.5
regions:
  vv:
    after: dijet
    cuts:
      - reconstructed pT: all(bosons, reco_pt > 500)
      - reconstructed mass: all(bosons, 60 < reco_sd_mass < 110)
      - two V tags: all(bosons, v_score > 0.9)
    bins: {of: reco_mjj, label: Reconstructed dijet mass, edges: [1000, 1700, 1900, 2100, .inf]}
references:
  wprime_wz_2000:
    source: Delphes and the real ParticleNet on the same events
    events: ../examples/samples/wprime_wz_2000.parquet
    tolerance: {relative: 7%}
    cutflows:
      vv:
        reconstructed pT: {yield: 782.90, error: 11.39}
        reconstructed mass: {yield: 505.30, error: 9.15}
        two V tags: {yield: 394.85, error: 8.09}
    regions:
      vv: {yield: 394.85, error: 8.09}
snapshots:
  zprime_tt_2000: ../examples/zprime_tt_2000.hepmc.gz
