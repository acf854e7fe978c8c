format: 1
name: cms_1908_04722
title: Gluinos and squarks, with no leptons, jets and missing momentum, in 174 bins
final_state: 0 leptons, 2-10 jets, b-jets, MET
citation: CMS, arXiv:1908.04722, JHEP 10 (2019) 244
status: partly_validated
validated:
  - The baseline, the aggregate regions and the limits against CMS's, for squarks, top squarks, and gluinos to b or top quarks.
not_verified:
  - The paper's text. The selection is that of an ADL description and of CheckMATE.
  - The mistag rates, the trigger, and jets that pass for photons.
  - Compressed spectra, which rest on a hard initial-state jet.
  - Aggregate regions 4 and 5, which are left out, since their quoted counts do not belong to their cuts.
sqrt_s: 13 TeV
luminosity: 137 /fb
import: [shared/cms.yaml]
variables:
  n_jets: count(jets)
  n_bjets: count(bjets)
cutflows:
  baseline:
    - two jets: n_jets >= 2
    - HT: ht > 300
    - MHT: 300 < mht.pt <= ht
    - vetoes: count(baseline_leptons + isolated_tracks) == 0 and not any(photons, pt > 100 and abs(eta) < 2.4)
    - dphi: all(jets[:2], delta_phi(it, mht) > 0.5) and all(jets[2:4], delta_phi(it, mht) > 0.3)
regions:
  search:
    after: baseline
    bins: {variables: {jets: n_jets, bjets: n_bjets, mht: mht.pt, ht: ht}}
  # Without the covariance, the aggregate region with the best expected limit decides.
  ASR1: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_bjets == 0]}
  ASR2: {after: baseline, fallback: true, cuts: [mht.pt > 850 and ht > 1700 and n_jets >= 4 and n_bjets == 0]}
  ASR3: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_jets >= 6 and n_bjets == 0]}
  ASR6: {after: baseline, fallback: true, cuts: [n_jets >= 4 and n_bjets >= 2]}
  ASR7: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_bjets >= 2]}
  ASR8: {after: baseline, fallback: true, cuts: [mht.pt > 350 and ht > 350 and n_jets >= 6 and n_bjets >= 2]}
  ASR9: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_jets >= 4 and n_bjets >= 2]}
  ASR10: {after: baseline, fallback: true, cuts: [n_jets >= 8 and n_bjets >= 3]}
  ASR11: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_jets >= 6 and n_bjets >= 1]}
  ASR12: {after: baseline, fallback: true, cuts: [mht.pt > 850 and ht > 850 and n_jets >= 10 and n_bjets >= 3]}
  # These are sums of bins too, which CMS does not quote. They serve heavy signals better.
  hard_0b: {after: baseline, fallback: true, cuts: [mht.pt > 850 and ht > 1700 and n_bjets == 0]}
  hard_2b: {after: baseline, fallback: true, cuts: [mht.pt > 850 and ht > 1700 and n_jets >= 4 and n_bjets >= 2]}
  hard_3b: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_jets >= 4 and n_bjets >= 3]}
  many_2b: {after: baseline, fallback: true, cuts: [mht.pt > 600 and ht > 600 and n_jets >= 8 and n_bjets >= 2]}
counts: tables/cms_1908_04722.csv
likelihood:
  covariance:
    regions: [search]
    file: cms_1908_04722/covariance.csv
    source: the HEPData record of arXiv:1908.04722 (the covariance of the 174 bins, as CSV under this path)
disjoint_from: [atlas_*]
references:
  squark_1400_200:
    source: CMS's cut flow, yields and limits
    events: squark_1400_200.hepmc.zst
    made_by: validation/pythia/generate squark_1400_200 1500 7 squark_1400_200.hepmc.zst
    cross_section: 3.816 fb
    tolerance: {relative: 25%}
    cutflows: {baseline: {dphi: {efficiency: 71.4%}}}
    regions: {ASR1: 285.3, ASR2: 35.9}
    limits: {observed: 2.02 fb, expected: 1.99 fb, fallback: 2.02 fb, factor: 1.4}
  gluino_bb_1800_200:
    source: CMS's cut flow, yields and limits
    events: gluino_bb_1800_200.hepmc.zst
    made_by: validation/pythia/generate gluino_bb_1800_200 1500 7 gluino_bb_1800_200.hepmc.zst
    cross_section: 2.93 fb
    tolerance: {relative: 25%}
    cutflows: {baseline: {dphi: {efficiency: 61.1%}}}
    regions:
      ASR9: {yield: 97.8, known_miss: {ratio: 1.32, reason: &tags The published b-tag map seems too high for hard jets}}
      ASR11: 74.9
    limits: {observed: 0.291 fb, expected: 0.338 fb, fallback: 0.291 fb, factor: 1.4}
  gluino_tt_1900_200:
    source: CMS's cut flow, yields and limits
    events: gluino_tt_1900_200.hepmc.zst
    made_by: validation/pythia/generate gluino_tt_1900_200 2000 7 gluino_tt_1900_200.hepmc.zst
    cross_section: 1.71 fb
    tolerance: {relative: 25%}
    cutflows: {baseline: {dphi: {efficiency: 23.1%}}}
    regions: {ASR10: 19.3, ASR11: 32.7, ASR12: {yield: 3.69, known_miss: {ratio: 1.31, reason: *tags}}}
    limits:
      observed: 0.459 fb
      expected: 0.481 fb
      fallback: {limit: 0.459 fb, known_miss: {ratio: 1.53, reason: &one One region is weaker than all bins together}}
      factor: 1.4
  stop_950_100:
    source: CMS's cut flow, yields and limits
    events: stop_950_100.hepmc.zst
    made_by: validation/pythia/generate stop_950_100 2000 7 stop_950_100.hepmc.zst
    cross_section: 9.91 fb
    tolerance: {relative: 25%}
    cutflows: {baseline: {dphi: {efficiency: 38.5%}}}
    regions: {ASR7: 87.2, ASR11: 88.8}
    limits: {observed: 3.05 fb, expected: 3.78 fb, fallback: {limit: 3.05 fb, known_miss: {ratio: 1.68, reason: *one}}, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
