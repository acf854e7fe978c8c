format: 1
sqrt_s: 13 TeV
luminosity: 1 /pb
objects:
  jets:
    cluster: {algorithm: antikt, radius: 0.4}
    where: pt > 20 and abs(eta) < 2.5
regions:
  hard:
    cuts:
      - a tag: any(jets, score > 1)
    bins: {of: "jets[0].pt", edges: [50, 100, .inf]}
    background: {sm: {yield: [50, 30], error: [8, 5]}}
    observed: [52, 27]
surrogates:
  tagger: {bundle: shift, objects: jets}
