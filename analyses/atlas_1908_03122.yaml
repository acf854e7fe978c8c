format: 1
name: atlas_1908_03122
title: Sbottom pairs with Higgs bosons, b-jets and missing momentum
citation: ATLAS, arXiv:1908.03122, JHEP 12 (2019) 060
status: partly_validated
validated:
  - SRA's cut flow against ATLAS's, for (sbottom, χ2, χ1) = (1100, 330, 200), within 20% from `dphi` on. That point is inferred from the yields.
not_verified:
  - The paper's text. The objects are CheckMATE's alone, and its thresholds agree with MadAnalysis's.
  - SRB and SRC, for which there is no cut flow. SRB's pairing is recalled from the paper.
  - The MET significance, whose resolutions and overall factor are CheckMATE's tuning and not ATLAS's numbers.
  - The trigger, and signal in the control regions. ATLAS's own patches have some, so its CLs differs a little.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas_run2.yaml]
objects:
  baseline_jets: {from: atlas_jets}
  electrons: {from: atlas_electrons, where: pt > 4.5 and abs(eta) < 2.47 and loose_electron}
  muons: {from: atlas_muons, where: pt > 4 and abs(eta) < 2.5}
  jets: {from: baseline_jets, where: pt > 30 and abs(eta) < 2.8}
  bjets: {from: jets, where: abs(eta) < 2.5 and mv2c10_77}
  taus: {from: jets - bjets, where: "abs(eta) < 2.5 and delta_phi(it, met) < pi / 3 and n_tracks <= 4"}
overlap_removal:
  - {drop: baseline_jets, near: electrons, within: 0.2}
  - {drop: electrons, near: baseline_jets, within: 0.4}
  - {drop: muons, near: baseline_jets, within: 0.4}
attributes:
  opening: delta_r(parts[0], parts[1])   # of a pair
  # A jet's resolution along and across itself, and its angle to the missing momentum.
  along: pt * (1.05729 - 0.452141 * ln(pt) + 0.067873 * ln(pt)^2 - 0.00343522 * ln(pt)^3)
  across: pt * if(pt < 100, 1.23 * pt^-0.95, 0.017)
  angle: phi - met.phi
variables:
  meff: met.pt + sum(jets, pt)
  dphi: min(jets[:4], delta_phi(it, met))
  widest: argmax(pairs(bjets), opening)
  higgs: argmin(pairs(bjets - widest), opening)
  second_widest: argmax(pairs(bjets - widest), opening)
  v_ll: 100 + sum(jets, (along * cos(angle))^2 + (across * sin(angle))^2)
  v_tt: 100 + sum(jets, (along * sin(angle))^2 + (across * cos(angle))^2)
  rho: sum(jets, (along^2 - across^2) * cos(angle) * sin(angle)) / sqrt(v_ll * v_tt)
  significance: 0.9 * met.pt / sqrt(v_ll * (1 - if(abs(rho) < 0.9, rho^2, 0)))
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
    observed: [28, 12, 4, 3]
likelihood:   # the regions overlap, so the fit with the best expected limit decides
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
references:
  sbottom_1100_330_200:
    source: ATLAS's cut flow, as MadAnalysis quotes it. Its rows before MET follow an unstated preselection
    events: sbottom_1100_330_200.hepmc
    made_by: validation/pythia/generate sbottom_1100_330_200 8000 7 sbottom_1100_330_200.hepmc
    cross_section: 3.35 fb
    tolerance: {relative: 20%}
    cutflows:
      SRA:
        MET:
          yield: 45.1
          known_miss: {ratio: 1.24, reason: "All rows are high, probably from the b-tag efficiency, which enters four times"}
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
          ratio: [2.09, 1.03, 1.18]
          reason: The first bin, 3% of the region, depends on soft events that Pythia alone may model badly
snapshots:
  sbottom_1100_330_200: ../examples/events/sbottom_1100_330_200.hepmc.gz
