# Two central large-radius jets.
format: 1
objects:
  fatjets:
    cluster: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
    where: pt > 500 GeV and abs(eta) < 2
cutflows:
  dijet:
    - two jets: count(fatjets) >= 2
    - central: abs(fatjets[0].eta - fatjets[1].eta) < 1.5
