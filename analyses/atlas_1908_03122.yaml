format: 1
name: atlas_1908_03122
title: Sbottom pairs with Higgs bosons, b-jets and missing momentum
final_state: 0 leptons, 3-4 b-jets, MET
citation: ATLAS, arXiv:1908.03122, JHEP 12 (2019) 060
status: partly_validated
validated:
  - SRA's cut flow against ATLAS's, for (sbottom, χ2, χ1) = (1100, 330, 200), within 20% from `dphi` on. That point is inferred from the yields.
  - The yields of SRA and SRC against ATLAS's, for (1300, 850, 60).
not_verified:
  - The paper's text. The objects are CheckMATE's alone, and its thresholds agree with MadAnalysis's.
  - SRB, for which there is no cut flow. Its pairing is recalled from the paper.
  - The MET significance, whose resolutions are recalled, and whose factor 0.9 is CheckMATE's tuning.
  - The trigger, and signal in the control regions. ATLAS's own patches have some, so its CLs differs a little.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
parameters: {jet_pt: 30 GeV}
objects:
  baseline_jets: {from: atlas_jets}
  electrons: {from: true_electrons, where: pt > 4.5 and loose_lepton}
  muons: {from: true_muons, where: pt > 4 and abs(eta) < 2.5 and loose_lepton}
  leptons: {from: electrons + muons}
  taus: {from: jets - bjets, where: "abs(eta) < 2.5 and delta_phi(it, met) < pi / 3 and n_tracks <= 4"}
overlap_removal:
  - {drop: baseline_jets, near: electrons, within: 0.2}
  - {drop: electrons, near: baseline_jets, within: 0.4}
  - {drop: muons, near: baseline_jets, within: 0.4}
variables:
  meff: met.pt + sum(jets, pt)
  dphi: min(jets[:4], delta_phi(it, met))
  widest: argmax(pairs(bjets), opening)
  higgs: argmin(pairs(bjets - widest), opening)
  second_widest: argmax(pairs(bjets - widest), opening)
  significance: 0.9 * met_significance
cutflows:
  lepton_veto:
    - no leptons: count(electrons + muons) == 0
regions:
  SRA:
    after: lepton_veto
    cuts:
      - six jets: count(jets) >= 6
      - four b-jets: count(bjets) >= 4
      - MET: met.pt > 350
      - dphi: dphi > 0.4
      - no taus: count(taus) == 0
      - pT(b1): bjets[0].pt > 200
      - dRmax: widest.opening > 2.5
      - dRmaxmin: higgs.opening < 2.5
      - m(h): higgs.mass > 80
      - meff: meff > 1000
    bins: {of: meff, label: Effective mass, edges: [1000, 1500, 2000, .inf]}
    background: {total: {yield: [8.4, 5.7, 3.0], error: [1.7, 0.8, 1.5]}}
    observed: [12, 3, 2]
  SRB:
    after: lepton_veto
    cuts:
      - five jets: count(jets) >= 5
      - four b-jets: count(bjets) >= 4
      - MET: met.pt > 350
      - dphi: dphi > 0.4
      - no taus: count(taus) == 0
      - m(avg): 75 < (widest.mass + second_widest.mass) / 2 < 175
      - j1 not b-tagged: count(jets[:1] - bjets) == 1
      - pT(j1): jets[0].pt > 350
      - dphi(j1): delta_phi(jets[0], met) > 2.8
      - meff: meff > 1000
    background: {total: {yield: 3.3, error: 0.9}}
    observed: 3
  SRC:
    after: lepton_veto
    cuts:
      - four jets: count(jets) >= 4
      - three b-jets: count(bjets) >= 3
      - MET: met.pt > 250
      - dphi: dphi > 0.4
      - significance: significance > 22
    bins: {of: significance, label: Significance of the missing pT, edges: [22, 24, 26, 28, .inf]}
    background: {total: {yield: [21.2, 10.6, 3.7, 2.4], error: [4.1, 2.3, 0.9, 0.6]}}
    observed: [28, 12, 4, 3]
likelihood:   # the regions overlap, so the best expected fit decides; without a workspace, the fitted backgrounds above stand in
  workspaces:
    - file: RegionA_BkgOnly.json.gz
      source: &hepdata https://doi.org/10.17182/hepdata.89408.v3/r2 (each region's BkgOnly.json, under this name)
      sha256: 9f308fb619d6fad7783c61ae7b99532c6154c9dcc30e37821024471b140d8b5b
      channels: {SRA: SR_meff}
      drop: [VRtt_meff]
    - file: RegionB_BkgOnly.json.gz
      source: *hepdata
      sha256: ab8ff5437681ffcb80da66eb3d684282595a656ce68f3dd8b3959810f409c9ce
      channels: {SRB: SR_cuts}
      drop: [VRtt_cuts]
    - file: RegionC_BkgOnly.json.gz
      source: *hepdata
      sha256: 305b8a2481823212da85e23897baeef869ea0c68c088da92a1915bfca4d3fd76
      channels: {SRC: SR_metsigST}
      drop: [VRzAlt_cuts, VRtt_cuts, VRz_cuts]
disjoint_from: [cms_*]
references:
  sbottom_1100_330_200:
    source: ATLAS's cut flow, as MadAnalysis quotes it. Its rows before MET follow an unstated preselection
    events: sbottom_1100_330_200.hepmc.zst
    made_by: validation/pythia/generate sbottom_1100_330_200 8000 7 sbottom_1100_330_200.hepmc.zst
    cross_section: 3.35 fb
    tolerance: {relative: 20%}
    cutflows:
      SRA:
        MET:
          yield: 45.1
          known_miss: {ratio: 1.21, reason: "All rows are high, probably from the b-tag efficiency, which enters four times"}
        dphi: 20.9
        no taus: 19.3
        pT(b1): 18.2
        dRmax: 17.6
        dRmaxmin: 15.0
        m(h): 13.7
        meff: 13.7
    regions:
      SRA:
        yield: [0.4, 6.4, 7.0]
        tolerance: {relative: 20%, pull: 2}
        known_miss:
          ratio: [2.07, 1.01, 1.14]
          reason: The first bin, 3% of the region, depends on soft events that Pythia alone may model badly
  sbottom_1300_850_60:
    source: ATLAS's signal yields
    events: sbottom_1300_850_60.hepmc.zst
    made_by: validation/pythia/generate sbottom_1300_850_60 4000 7 sbottom_1300_850_60.hepmc.zst
    cross_section: 0.887 fb
    tolerance: {relative: 20%}
    regions: {SRA: 10.3, SRC: 11.3}
snapshots:
  sbottom_1100_330_200: ../examples/events/sbottom_1100_330_200.hepmc.gz
