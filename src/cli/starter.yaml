# A search for jets and missing momentum, to be made your own. docs/cards.md describes every key.
format: 1
title: My search
status: unvalidated
sqrt_s: 13 TeV
luminosity: 139 /fb

# ATLAS's leptons, smeared jets, b-tagging and missing momentum (`met`). CMS's are in shared/cms_run2.yaml.
# `tagcast show FILE --yaml` prints all that they define.
import: [shared/atlas_run2.yaml]

# Constants that a run can override: --set min_met=300
parameters:
  min_met: 200 GeV

# Lists of objects, by falling pT.
objects:
  jets: {from: atlas_jets, where: pt > 30 and abs(eta) < 2.8}
  electrons: {from: atlas_electrons, where: pt > 10 and abs(eta) < 2.47 and loose_electron}
  muons: {from: atlas_muons, where: pt > 10 and abs(eta) < 2.5}
  bjets: {from: jets, where: abs(eta) < 2.5 and mv2c10_77}

# In this order. Everywhere else, these lists are their survivors.
overlap_removal:
  - {drop: jets, near: electrons, within: 0.2}
  - {drop: electrons, near: jets, within: 0.4}
  - {drop: muons, near: jets, within: 0.4}

# To cut on a neural tagger, give its jets a bundle's outputs (`tagcast list` names the built-in bundles):
# surrogates:
#   tagger: {bundle: particlenet-top, objects: fatjets}

variables:
  meff: met.pt + sum(jets, pt)

cutflows:
  preselection:
    - no leptons: count(electrons + muons) == 0
    - two jets: count(jets) >= 2
    - missing momentum: met.pt > min_met
    - away from jets: min(jets[:3], delta_phi(it, met)) > 0.4

regions:
  b_tagged:
    after: preselection
    cuts:
      - a b-jet: count(bjets) >= 1
    bins: {of: meff, edges: [800, 1500, .inf]}
    # Invented numbers: put the paper's here, one for each bin.
    background:
      total: {yield: [120, 14], error: [15, 3]}
    observed: [120, 14]

histograms:
  missing_momentum: {after: preselection, of: met.pt, edges: [200, 300, 400, 600, 1000, .inf]}

# For `tagcast check`: the paper's numbers, and a small sample on which to notice any change (--update).
# references:
#   benchmark:
#     source: Table 5 of the paper
#     events: benchmark.hepmc.gz
#     tolerance: {relative: 15%}
#     regions: {b_tagged: {efficiency: 12%}}
# snapshots:
#   small: small.hepmc.gz
