format: 1
name: atlas_2106_01676
title: A chargino and a neutralino to WZ or Wh, with three leptons and missing momentum
final_state: 3 leptons, MET
citation: ATLAS, arXiv:2106.01676, EPJC 81 (2021) 1118
status: validated
validated:
  - The yields and the limits against ATLAS's, for winos to WZ at (600, 100) and (400, 200), and off shell at (200, 160).
not_verified:
  - The paper's text. The selection is that of ATLAS's SimpleAnalysis routines.
  - The Wh bins, for which no events were generated, and which count as independent.
  - Off shell, the triggers are left out, and the tight isolation stands in for ATLAS's decision tree on the softest lepton.
  - Signal in the control regions. The recursive-jigsaw regions are left out.
sqrt_s: 13 TeV
luminosity: 139 /fb
import: [shared/atlas.yaml]
objects:
  baseline_electrons: {from: true_electrons, where: pt > 4.5 and loose_lepton}
  baseline_muons: {from: true_muons, where: abs(eta) < 2.5 and loose_lepton}
  leptons: {from: baseline_leptons, where: medium_lepton and signal_quality}
  bjets: {from: jets, where: b_tag_85}
variables:
  m3l: mass(sum(leptons))
  w_mt: mt((leptons - z_candidate)[0], met)
  virtual_z: argmin(sfos_pairs, mass)
  w_lepton: (leptons - virtual_z)[0]
  # Without an SFOS pair, these are the two leptons of one flavour and charge, and the third.
  twins: filter(pairs(leptons), same_flavour)[0]
  odd_one: (leptons - twins)[0]
  dr_near: delta_r(odd_one, argmin(twins.parts, delta_phi(it, odd_one)))
cutflows:
  three_leptons:
    - three leptons: count(baseline_leptons) == 3 and count(leptons) == 3
    - trigger: weight(0.975)   # ATLAS's own, from its cut flows
    - b veto: count(bjets) == 0
  on_shell:
    after: three_leptons
    cuts:
      - pT: leptons[0].pt > 25 and leptons[1].pt > 20 and leptons[2].pt > 10
      - isolation: all(leptons, tightly_isolated)
      - MET: met.pt > 50
  sfos: {after: on_shell, cuts: [z_candidate.mass > 12, abs(m3l - 91.2) > 15]}
  no_sfos:
    after: on_shell
    cuts: [count(sfos_pairs) == 0, "odd_one.charge != twins.parts[0].charge", met_significance > 8]
regions:
  WZ:
    after: sfos
    cuts: [75 <= z_candidate.mass < 105]
    bins: {variables: {jets: jets_with_pile_up, ht: ht, lepton_ht: lepton_ht, mt: w_mt, met: met.pt}}
  Wh:
    after: sfos
    bins: {variables: {mll: z_candidate.mass, jets: jets_with_pile_up, ht: ht, mt: w_mt, met: met.pt}}
  WhDF_1: {after: no_sfos, cuts: [jets_with_pile_up == 0, "leptons[2].pt > 15", dr_near < 1.2]}
  WhDF_2: {after: no_sfos, cuts: [1 <= jets_with_pile_up <= 2, "leptons[2].pt > 20", dr_near < 1.0]}
  off_shell:
    after: three_leptons
    cuts:
      - isolation: all(leptons, gradient_isolated) and leptons[-1].tightly_isolated
      - separation: all(pairs(leptons), opening > 0.4)
      - no quarkonium: not (3.0 < virtual_z.mass < 3.2 or 9 < virtual_z.mass < 12)
    bins:
      variables:
        mll: virtual_z.mass
        largest_mll: max(sfos_pairs, mass)
        jets: count(jets, pt > 30)
        met: met.pt
        significance: met_significance
        softest: leptons[2].pt
        hard_leptons: leptons[0].pt > 25 and leptons[1].pt > 15 and leptons[2].pt > 10
        no_conversion: abs(leptons[2].id) == 13 or abs(m3l - 91.2) > 20 and 0.6 < min(sfos_pairs, opening) < 2.4
        mt: mt(w_lepton, met)
        mt2: mt2(virtual_z, w_lepton, met, 100)
        closest: min(pairs(leptons), opening)
        recoil: pt(sum(leptons)) / met.pt
        m3l: m3l
counts: tables/atlas_2106_01676.csv
likelihood:
  exclusive: [[Wh, WhDF_1, WhDF_2]]
  workspaces:
    - file: bkg_onshell.json.gz
      source: &hepdata the HEPData record of arXiv:2106.01676 (the background-only workspace, under this name)
      sha256: a9ae933db604a6a1453a3444caddd45b4aea8d99cd81af3a6b2c2e3ce09b15ae
      channels: {WZ: "SR{bin}_WZ_cuts"}
      counts_within: 1   # it has one event more than the paper in bins 1 and 9
    - file: bkg_offshell.json.gz
      source: *hepdata
      sha256: ecd4eba8305650f4bb27af2736d1a8ff0b4773979016ad10ab72371a42053615
      channels: {off_shell: "SR{bin}_cuts"}
disjoint_from: [cms_*]
references:
  wino_wz_lll_600_100:
    source: ATLAS's cut flow and limit
    events: wino_wz_lll_600_100.hepmc.zst
    made_by: validation/pythia/generate wino_wz_lll_600_100 2500 7 wino_wz_lll_600_100.hepmc.zst
    cross_section: 20.14 fb
    share: 0.0327
    tolerance: {relative: 25%}
    regions: {WZ: 13.91}
    limits: {observed: 17.7 fb, expected: 16.1 fb, fallback: 17.7 fb, factor: 1.4}
  wino_wz_lll_400_200:
    source: ATLAS's acceptance × efficiency and limit
    events: wino_wz_lll_400_200.hepmc.zst
    made_by: validation/pythia/generate wino_wz_lll_400_200 4000 7 wino_wz_lll_400_200.hepmc.zst
    cross_section: 121.0 fb
    share: 0.0327
    tolerance: {relative: 25%}
    regions: {WZ: {efficiency: 0.345%}}
    limits: {observed: 52.8 fb, expected: 59.1 fb, fallback: 52.8 fb, factor: 1.4}
  wino_wz_lll_200_160:
    source: ATLAS's acceptance × efficiency and limit
    events: wino_wz_lll_200_160.hepmc.zst
    made_by: validation/pythia/generate wino_wz_lll_200_160 5000 7 wino_wz_lll_200_160.hepmc.zst
    cross_section: 1807 fb
    share: 0.0336
    tolerance: {relative: 25%}
    regions: {off_shell: 96.8}
    limits: {observed: 558 fb, expected: 566 fb, fallback: 558 fb, factor: 1.4}
snapshots:
  assorted: ../examples/events/assorted.hepmc.gz
