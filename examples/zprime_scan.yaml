# Z′ → tt at six masses. Each table states Pythia's leading-order cross-section.
format: 1
labels: {mass: "Z′ mass [GeV]"}
points:
  - {mass: 1500, events: samples/zprime_tt_1500.parquet}
  - {mass: 1750, events: samples/zprime_tt_1750.parquet}
  - {mass: 2000, events: samples/zprime_tt_2000.parquet}
  - {mass: 2250, events: samples/zprime_tt_2250.parquet}
  - {mass: 2500, events: samples/zprime_tt_2500.parquet}
  - {mass: 5000, events: samples/zprime_tt_5000.parquet}
