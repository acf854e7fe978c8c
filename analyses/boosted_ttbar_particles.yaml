format: 1
name: boosted_ttbar_particles
title: Resonances decaying to boosted top quarks, tagged from their particles
status: demonstration
description: >-
  Not a real search. The detector is Delphes and the tagger is the public ParticleNet. It is boosted_ttbar, with
  that card's backgrounds and counts, and with the surrogate that carries over to other models. It needs events with vertex positions.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/boosted_dijet.yaml]
surrogates:
  tagger: {bundle: particlenet-top-particles, objects: fatjets}   # gives each jet a top_score
variables:
  mjj: mass(fatjets[0] + fatjets[1])
  tags: count(fatjets[:2], top_score > 0.99)
regions:
  one_tag:
    after: dijet
    cuts:
      - one tag: tags == 1
    bins: {of: mjj, label: Dijet mass, edges: [1000, 1400, 1700, 2000, 2300, .inf]}
    background:
      qcd: {yield: [162580.3, 41812.4, 27637.6, 1737.1, 2128.1], normalisation_error: 20%}
      ttbar: {yield: [16577.8, 7528.7, 2592.7, 864.4, 387.7], normalisation_error: 20%}
    observed: [179158, 49341, 30230, 2602, 2516]
  two_tags:
    after: dijet
    cuts:
      - two tags: tags == 2
    bins: {of: mjj, label: Dijet mass, edges: [1000, 1400, 1700, 2000, 2300, .inf]}
    background:
      qcd: {yield: [3039.9, 102.1, 55.2, 0.997, 0.158], normalisation_error: 20%}
      ttbar: {yield: [7811.7, 4459.7, 1608.0, 569.7, 223.7], normalisation_error: 20%}
    observed: [10852, 4562, 1663, 571, 224]
histograms:
  leading_score:
    after: dijet
    of: fatjets[0].top_score
    label: Top score of the leading jet
    edges: [0, 0.1, 0.5, 0.9, 0.99, 0.999, 1]
likelihood:
  exclusive: [[one_tag, two_tags]]
references:
  zprime_tt_2000:
    source: Delphes and the real ParticleNet on the same 250 events
    tolerance: {relative: 3%, sigmas: 2}
    events: ../examples/zprime_tt_2000_vertices.hepmc.gz
    regions:
      one_tag: {efficiency: 0.244, efficiency_error: 0.031}
      two_tags: {efficiency: 0.1, efficiency_error: 0.02}
snapshots:
  zprime_tt_2000: ../examples/zprime_tt_2000_vertices.hepmc.gz
