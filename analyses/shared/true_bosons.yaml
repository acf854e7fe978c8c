# Bosons by their decay, for matching jets to them. `decay` is the largest PDG id among the products.
format: 1
objects:
  true_resonances: {particles: resonances}
  true_higgses: {from: true_resonances, where: id == 25}
  # A W or Z from a boosted Higgs boson makes no W or Z jet.
  true_bosons: {from: true_resonances, where: "not near(it, true_higgses, 1)"}
  w_to_qq: {from: true_bosons, where: abs(id) == 24 and decay <= 5}
  z_to_qq: {from: true_bosons, where: id == 23 and decay <= 5}
  z_to_bb: {from: z_to_qq, where: decay == 5}
  z_to_cc: {from: z_to_qq, where: decay == 4}
  h_to_bb: {from: true_higgses, where: decay == 5}
