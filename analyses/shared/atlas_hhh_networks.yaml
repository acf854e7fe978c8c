# The pairing, features and networks of arXiv:2411.02040. The importing card defines `jets`, and the six
# `candidates` among them. The features have ATLAS's names, by which the bundles find them.
format: 1
surrogates:
  nonres: {bundle: atlas-hhh-nonres, digest: "f6ab1e2cb8d5"}
  res: {bundle: atlas-hhh-res, digest: "2f34546df814"}
  heavyres: {bundle: atlas-hhh-heavyres, digest: "5e4e4d8c6659"}
attributes:   # of a pair
  opening: delta_r(parts[0], parts[1])
  cosh_eta: cosh(delta_eta(parts[0], parts[1]))
objects:
  all_pairs: {from: pairs(candidates)}
  # A partition's pairs are in order of falling pT.
  higgses:
    from: >-
      argmin(partitions(candidates, 2),
      abs(parts[0].mass - 120) + abs(parts[1].mass - 115) + abs(parts[2].mass - 110)).parts
  at_rest: {from: "boost(candidates, sum(candidates))"}
variables:
  mH1: higgses[0].mass
  mHradius: sqrt((mH1 - 120)^2 + (higgses[1].mass - 115)^2 + (higgses[2].mass - 110)^2)
  mHcosTheta: (sum(higgses, mass) - 345) / (sqrt(3) * mHradius)
  dRH1: higgses[0].opening
  dRH2: higgses[1].opening
  dRH3: higgses[2].opening
  rmsmBB: std(all_pairs, mass)
  rmsdRBB: std(all_pairs, opening)
  rmsEta: std(candidates, eta)
  skewnessdABB: skewness(all_pairs, cosh_eta - cos(delta_phi(parts[0], parts[1])))
  htbjet: sum(candidates, pt)
  massfraceta: sum(all_pairs, 2 * parts[0].pt * parts[1].pt * (cosh_eta - 1)) / sum(candidates).mass^2
  aplan3dv2b: aplanarity(at_rest, 1)
  sphere3dv2b: sphericity(at_rest, 1)
  sphere3dbtrans: 2 * tensor_eigenvalue(at_rest, 1) / (tensor_eigenvalue(at_rest, 0) + tensor_eigenvalue(at_rest, 1))
  sphere3dv2: sphericity(jets, 1)
