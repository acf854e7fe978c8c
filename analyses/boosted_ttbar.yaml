format: 1
name: boosted_ttbar
title: Resonances decaying to boosted top quarks
status: demonstration
description: >-
  Not a real search. The detector is Delphes and the tagger is the public ParticleNet. The backgrounds
  are this card's own yields on Pythia QCD and top-pair samples, and the observed counts their rounded sum.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/boosted_dijet.yaml]
surrogates:
  tagger: {bundle: particlenet-top, objects: fatjets}   # gives each jet a top_score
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
  zprime_tt_1500:
    source: &chain Delphes and the real ParticleNet on the same events
    tolerance: &closure {relative: 3%, sigmas: 2}
    events: ../examples/samples/zprime_tt_1500.parquet
    regions:
      one_tag: {yield: 2689.91, error: 82.74}
      two_tags: {yield: 1554.91, error: 62.90}
  zprime_tt_1750:
    source: *chain
    tolerance: *closure
    events: ../examples/samples/zprime_tt_1750.parquet
    regions:
      one_tag: {yield: 1519.47, error: 43.05}
      two_tags: {yield: 925.58, error: 33.60}
  zprime_tt_2000:
    source: *chain
    tolerance: *closure
    events: ../examples/samples/zprime_tt_2000.parquet
    regions:
      one_tag: {yield: 793.84, error: 17.64}
      two_tags: {yield: 536.80, error: 14.50}
    cutflows:
      dijet:
        two jets: {yield: 2116.25, tolerance: {relative: 0.01%}}
        central: {yield: 1658.60, tolerance: {relative: 0.01%}}
    out_of_domain: {below: 3%}
  zprime_tt_2250:
    source: *chain
    tolerance: *closure
    events: ../examples/samples/zprime_tt_2250.parquet
    regions:
      one_tag: {yield: 446.45, error: 12.16}
      two_tags: {yield: 284.62, error: 9.71}
  zprime_tt_2500:
    source: *chain
    tolerance: *closure
    events: ../examples/samples/zprime_tt_2500.parquet
    regions:
      one_tag: {yield: 256.96, error: 6.79}
      two_tags: {yield: 165.21, error: 5.44}
  ttbar:
    source: *chain
    tolerance: *closure
    events: ../examples/samples/ttbar.parquet
    regions:
      one_tag: {yield: 28203.19, error: 944.32}
      two_tags: {yield: 14578.25, error: 577.96}
  zprime_tt_5000:
    source: Most of these jets are beyond the training data
    events: ../examples/samples/zprime_tt_5000.parquet
    out_of_domain: {above: 50%}
snapshots:
  zprime_tt_2000: ../examples/zprime_tt_2000.hepmc.gz
