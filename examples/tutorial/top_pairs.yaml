# A made-up search for a heavy resonance that decays to two top quarks.
format: 1
title: Two top-tagged jets
status: demonstration
sqrt_s: 13 TeV
luminosity: 139 /fb

# A run can override these: --set min_score=0.9
parameters:
  min_score: 0.99

objects:
  fatjets:
    cluster: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
    where: pt > 500 GeV and abs(eta) < 2

# The surrogate gives each jet a top_score, as the real tagger would.
surrogates:
  tagger: {bundle: particlenet-top, objects: fatjets}

variables:
  mjj: mass(fatjets[0] + fatjets[1])

regions:
  two_tags:
    cuts:
      - two jets: count(fatjets) >= 2
      - central: abs(fatjets[0].eta - fatjets[1].eta) < 1.5
      - two tags: count(fatjets[:2], top_score > min_score) == 2
    bins: {of: mjj, label: Dijet mass, edges: [1000, 1400, 1700, 2000, 2300, .inf]}
    # Invented numbers, one for each bin. A real search's come from its paper.
    background:
      total: {yield: [5200, 1500, 430, 130, 70], error: [520, 160, 55, 20, 14]}
    observed: [5310, 1460, 445, 118, 74]

# `tagcast check` compares with these.
references:
  zprime:
    source: Delphes and the real ParticleNet on the same events
    events: jets.parquet
    tolerance: {relative: 3%, sigmas: 2}
    regions:
      two_tags: {yield: 536.80, error: 14.50}
snapshots:
  small: events.hepmc.gz
