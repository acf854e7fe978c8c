# Variables that many searches use. They rest on the lists `jets` and `leptons`, on `met`, and on the attribute
# `jet_pt_resolution`. shared/atlas.yaml and shared/cms.yaml give those.
format: 1
library: true
attributes:
  met_dphi: delta_phi(it, met)
  # These three are of a pair.
  opening: delta_r(parts[0], parts[1])
  same_flavour: abs(parts[0].id) == abs(parts[1].id)
  opposite_sign: parts[0].charge != parts[1].charge
  # The errors along and across an object, in GeV, and its angle to the missing momentum.
  jet_error_along: pt * jet_pt_resolution
  jet_error_across: pt * if(pt < 100, 1.23 * pt^-0.95, 0.017)
  lepton_error: pt * sqrt(0.02^2 + if(abs(id) == 13, (pt / 10 TeV)^2, 0))
  met_cos: cos(phi - met.phi)
  met_sin: sin(phi - met.phi)
objects:
  sfos_pairs: {from: pairs(leptons), where: same_flavour and opposite_sign}
  met_jets: {from: jets}   # those whose resolution enters the significance
variables:
  ht: sum(jets, pt)
  lepton_ht: sum(leptons, pt)
  meff: met.pt + ht + lepton_ht
  met_over_sqrt_ht: met.pt / sqrt(ht)
  dilepton: pairs(leptons[:2])[0]
  dilepton_mt2: mt2(leptons[0], leptons[1], met)
  lepton_mt: mt(leptons[0], met)
  z_candidate: argmin(sfos_pairs, abs(mass - 91.2))
  # The object-based significance, in the form recalled from ATLAS-CONF-2018-038, with 10 GeV for all that is soft.
  met_variance_along: >-
    (10 GeV)^2 + sum(met_jets, (jet_error_along * met_cos)^2 + (jet_error_across * met_sin)^2) +
    sum(leptons, (lepton_error * met_cos)^2)
  met_variance_across: >-
    (10 GeV)^2 + sum(met_jets, (jet_error_along * met_sin)^2 + (jet_error_across * met_cos)^2) +
    sum(leptons, (lepton_error * met_sin)^2)
  met_correlation: >-
    (sum(met_jets, (jet_error_along^2 - jet_error_across^2) * met_cos * met_sin) +
    sum(leptons, lepton_error^2 * met_cos * met_sin)) / sqrt(met_variance_along * met_variance_across)
  met_significance: met.pt / sqrt(met_variance_along * (1 - if(abs(met_correlation) < 0.9, met_correlation^2, 0)))
  # For jet vetoes at 20 GeV, which a jet from another collision can spoil.
  jets_with_pile_up: count(jets) + if(has_pile_up_jet, 1, 0)
efficiencies:
  has_pile_up_jet: {value: 0.1, per: event}   # an estimate for Run 2, after the pile-up tagger
