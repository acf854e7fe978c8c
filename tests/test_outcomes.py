"""Summed and sampled outcomes, on flows whose probabilities are known in closed form."""

import numpy as np
import pytest
from harness import CARD, EXAMPLE, refused, run, tagcast, write
from onnx.helper import make_node
from synthetic import chance_above, describe, field, jet_table, shift_bundle

SLOPES = [0.8, 1.0, 1.3]
EVENTS = [[(200, 0), (100, 3)], [(150, 1), (50, -2)], [(400, 0), (120, 3)], [(90, 0)]]
# The table stands for five events, of which one has no row, at 2 pb and 1 /pb.
WEIGHT = 2 / 5


def card(body, surrogates="  tagger: {bundle: shift, objects: jets}"):
    objects = "objects:\n  jets:\n    cluster: {algorithm: antikt, radius: 0.4}\n    where: abs(eta) < 2"
    return f"format: 1\nluminosity: 1 /pb\n{objects}\nsurrogates:\n{surrogates}\n{body}"


@pytest.fixture
def analyse(tmp_path):
    shift_bundle(tmp_path, SLOPES, max_pt=300)
    table = write(tmp_path / "jets.csv", jet_table(EVENTS, total=5))
    return lambda text, *options: run(write(tmp_path / "card.yaml", text), table, *options, out=tmp_path / "out")


def double_tags(threshold):
    """By member and event."""
    return np.array(
        [[np.prod([chance_above(threshold, s, pt) for pt, _ in jets]) for jets in EVENTS[:3]] for s in SLOPES]
    )


@pytest.mark.parametrize("threshold", [1.5, 7])
def test_yields_and_uncertainties(analyse, threshold):
    region = analyse(card(f"regions:\n  two: {{cuts: ['count(jets, score > {threshold}) == 2']}}"))["regions"]["two"]
    chances = WEIGHT * double_tags(threshold)
    close = {"rel": 1e-4, "abs": 0}
    assert region["yield"] == pytest.approx([chances.mean(0).sum()], **close)
    assert region["poisson"] == pytest.approx([chances.mean(0).sum() ** 0.5], **close)
    assert region["mc_stat"] == pytest.approx([np.linalg.norm(chances.mean(0))], **close)
    assert region["epistemic"] == pytest.approx([chances.sum(1).std(ddof=1)], **close)
    assert region["out_of_domain"] == pytest.approx([chances.mean(0)[2]], **close)
    assert region["out_of_domain_event_share"] == pytest.approx(1 / 4)
    np.testing.assert_allclose(list(region["members"].values())[0], chances.sum(1)[:, None], rtol=1e-4)


def test_an_event_is_squared_once_in_a_total(analyse):
    body = "histograms:\n  h: {of: 'jets[0].score', edges: [-.inf, 0, 1, 2, .inf]}"
    histogram = analyse(card(body))["histograms"]["h"]
    above = [
        WEIGHT * sum(np.mean([chance_above(edge, s, jets[0][0]) for s in SLOPES]) for jets in EVENTS)
        for edge in (0, 1, 2)
    ]
    assert histogram["yield"] == pytest.approx(-np.diff([4 * WEIGHT, *above, 0]), rel=1e-5)
    assert histogram["total"]["mc_stat"] == pytest.approx(WEIGHT * 4**0.5)


def test_one_jet_has_one_score(analyse):
    body = """variables: {s: "jets[0].score", tight: 1 + 1}
regions:
  never: {cuts: [s > tight, s < 1]}
  window: {cuts: [1 < s <= tight]}
  loose: {cuts: [s > 1]}
  tight: {cuts: [s > 1, not tight > s]}"""
    result = analyse(card(body))
    total = {name: region["total"]["yield"] for name, region in result["regions"].items()}
    assert total["never"] == 0 and total["window"] == pytest.approx(total["loose"] - total["tight"], rel=1e-12)
    assert result["tally"]["processes"][0][0]["blocks"]["0"]["sampled_events"] == 0


def test_missing_objects_fail_cuts_and_rowless_events_count(analyse):
    body = """regions:
  negated: {cuts: ['not jets[1].pt > 110']}
  defaulted: {cuts: ['default(jets[1].pt, 0) < 110']}
  vetoed: {cuts: [count(jets) == 0]}
  nested: {cuts: ['any(jets, any(jets, other => other.pt > 2.5 * pt))']}
  softest: {cuts: ['sort(jets, -pt)[0].pt == min(jets, pt)', 'sum(jets).pt < sum(jets, pt) - 1']}"""
    regions = analyse(card(body))["regions"]
    assert [region["total"]["events"] for region in regions.values()] == [2, 4, 1, 2, 3]


def test_arithmetic_on_outputs_is_sampled(analyse):
    text = card("regions:\n  sum: {cuts: ['jets[0].score + jets[1].score > 3']}")
    members = list(analyse(text, "--draws", 4000)["regions"]["sum"]["members"].values())[0]
    exact = [sum(chance_above(3 / 2**0.5, s / 2**0.5, a[0] + b[0]) for a, b in EVENTS[:3]) for s in SLOPES]
    np.testing.assert_allclose(np.ravel(members) / WEIGHT, exact, atol=4 * (3 * 0.25 / 4000) ** 0.5)
    seeded = [analyse(text, "--seed", seed, "--draws", 100)["regions"] for seed in (1, 1, 2)]
    assert seeded[0] == seeded[1] != seeded[2]


def test_too_many_combinations_are_sampled(tmp_path):
    shift_bundle(tmp_path, SLOPES)
    table = write(tmp_path / "jets.csv", jet_table([[(100, phi / 10) for phi in range(30)]]))
    text = card("histograms:\n  tags: {of: 'count(jets, score > 1)', edges: " + str(list(range(32))) + "}")
    tags = run(write(tmp_path / "card.yaml", text), table, "--draws", 200, out=tmp_path)["histograms"]["tags"]
    mean = 30 * np.mean([chance_above(1, slope, 100) for slope in SLOPES])
    assert np.dot(tags["efficiency"], range(31)) == pytest.approx(mean, abs=30 / 200)


def test_bundles_vary_independently(analyse, tmp_path):
    shift_bundle(tmp_path, [0.4, 0.6], name="other")
    both = "  a: {bundle: shift, objects: jets}\n  b: {bundle: other, objects: jets, prefix: b_}"
    region = analyse(card("regions:\n  r: {cuts: ['jets[0].score > 1 and jets[0].b_score > 1']}", both))["regions"]["r"]
    a, b = (
        np.array([[chance_above(1, s, jets[0][0]) for jets in EVENTS] for s in slopes])
        for slopes in (SLOPES, [0.4, 0.6])
    )
    spreads = [(a @ b.mean(0)).std(ddof=1), (b @ a.mean(0)).std(ddof=1)]
    assert region["yield"] == pytest.approx([WEIGHT * a.mean(0) @ b.mean(0)], rel=1e-5)
    assert region["epistemic"] == pytest.approx([WEIGHT * np.hypot(*spreads)], rel=1e-4)


def test_flows_with_two_outputs(analyse, tmp_path):
    model = field([make_node("Mul", ["c", "slopes"], ["v"])], {"slopes": [1.0, -1.0]}, outputs=2)
    tagcast("surrogate", "pack", describe(tmp_path, [model], "pair", "[{name: a}, {name: b}]"), "-o", tmp_path / "pair")
    text = card("regions:\n  r: {cuts: ['jets[0].a > 2 and jets[0].b > -2']}", "  p: {bundle: pair, objects: jets}")
    exact = sum(chance_above(2, 1, jets[0][0]) * chance_above(-2, -1, jets[0][0]) for jets in EVENTS)
    assert analyse(text, "--draws", 4000)["regions"]["r"]["total"]["events"] == pytest.approx(exact, abs=0.03)


def test_overlapping_regions_cannot_be_declared_exclusive(analyse, tmp_path):
    body = "regions:\n  a: {cuts: ['jets[0].score > 1']}\n  b: {cuts: ['jets[0].score < %s']}\n"
    body += "likelihood: {exclusive: [[a, b]]}"
    assert sum(region["total"]["events"] for region in analyse(card(body % 1))["regions"].values()) == pytest.approx(4)
    overlapping = write(tmp_path / "card.yaml", card(body % 1.1))
    refused("run", overlapping, tmp_path / "jets.csv", "-o", tmp_path, says="both `a` and `b`")


def test_summed_outcomes_agree_with_brute_force(example, tmp_path):
    draws = 96
    sampled = run(CARD, EXAMPLE, "--sample", "--draws", draws, out=tmp_path)
    assert sampled["tally"]["processes"][0][0]["blocks"]["0"]["sampled_events"] == 120
    for kind in ["regions", "histograms"]:
        for name, summed in example[1][kind].items():
            exact, drawn = np.array(summed["yield"]), np.array(sampled[kind][name]["yield"])
            # Each event's share of its draws is binomial, or narrower for being stratified.
            per_event = summed["cutflow"][0]["yield"] / 250
            variance = (per_event * exact - np.square(summed["mc_stat"])) / draws
            assert np.all(np.abs(drawn - exact) < 3 * np.sqrt(variance) + 1e-3), name
