"""Surrogates for other objects than jets, and discrete outputs, against closed forms."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from described import description, evaluate, linear, pack, table
from harness import read_json, refused, run, tagcast, warned, write
from pytest import approx
from scipy import special, stats
from synthetic import particle, probing, record, values

OUTPUTS = [
    {"name": "reconstructed", "values": [0, 1], "unmatched": 0},
    {"name": "quality", "values": [1, 2, 5]},
    {"name": "response"},
]
# By member, the logits of the six classes at a pT of zero. Those of matched objects rise by 1 every 100 GeV.
LOGITS = np.array([[0, -50, -50, 0.5, 0, -1], [0, -50, -50, 0, 0.3, -0.5]])
# The response has these means by quality, and a width of 0.1.
MEANS = np.array([0.8, 1.0, 1.3])
ELECTRONS = """
surrogates: {detector: {bundle: bundle, objects: truth}}
objects:
  truth: {particles: electrons}
  electrons: {from: truth, scale: response, where: reconstructed and pt > 90}"""
PTS = [100, 80]
PAIR = record([particle(11, PTS[0], phi=1), particle(-11, PTS[1])])


def detector(folder, **keys):
    slopes = [[0, 0, 0, 0.01, 0.01, 0.01]]
    classifiers = [linear(folder / f"classes_{n}.onnx", slopes, logits) for n, logits in enumerate(LOGITS)]
    weights = [[0, 0, 0], *([0, mean, 0] for mean in MEANS)]
    mixture = {"weights": {"form": "logits"}, "means": {}, "widths": {"form": "sigma"}}
    usual = {
        "kind": "mixture",
        "objects": "electrons",
        "inputs": [{"name": "pt"}],
        "outputs": OUTPUTS,
        "members": [linear(folder / f"response_{n}.onnx", weights, [0, 0, 0.1]) for n in range(2)],
        "mixture": {name: {"tensor": "y", "start": n} | form for n, (name, form) in enumerate(mixture.items())},
        "classifier": {"members": classifiers, "form": "logits", "conditions": ["quality"]},
    }
    usual["mixture"]["components"] = 1
    return usual | keys


def qualities(pt):
    """By member and quality, the chance to be reconstructed with it."""
    return special.softmax(LOGITS + np.repeat([0, pt / 100], 3), 1)[:, 3:]


def passes(pt, least=90):
    """By member."""
    return qualities(pt) @ stats.norm.sf(least / pt, MEANS, 0.1)


def test_discrete_outputs_and_thresholds_are_summed_exactly(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    first, second = map(qualities, PTS)
    expected = {
        "count(truth, reconstructed)": (first + second).sum(1),
        "sum(truth, quality)": (first + second) @ [1, 2, 5],
        "if(all(truth, reconstructed and quality == 5), 1, 0)": first[:, 2] * second[:, 2],
        "count(truth, response > 0.9)": passes(100) + passes(80, 72),
        "count(truth, quality < 5 and response > 0.9)": (first + second)[:, :2] @ stats.norm.sf(0.9, MEANS[:2], 0.1),
        "count(truth, response > -1e40)": (first + second).sum(1),
    }
    found = values(tmp_path, ELECTRONS, [*expected], PAIR)
    assert found == approx([members.mean() for members in expected.values()], abs=1e-6)
    result = read_json(tmp_path / "out/result.json")
    spreads = [flow[1]["efficiency_epistemic"] for flow in result["cutflows"].values()]
    assert spreads == approx([members.std(ddof=1) for members in expected.values()], abs=1e-6)
    assert [sum(inputs["pt"]) for inputs in result["surrogate_inputs"].values()] == [2]


def test_an_unmatched_object_triggers_no_veto(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    tight = [qualities(pt)[:, 2] for pt in PTS]
    conditions = ["not any(truth, quality == 5)", "not all(truth, quality == 5)"]
    expected = [(1 - tight[0]) * (1 - tight[1]), 1 - tight[0] * tight[1]]
    found = values(tmp_path, ELECTRONS, [f"if({condition}, 1, 0)" for condition in conditions], PAIR)
    assert found == approx(np.mean(expected, 1), abs=1e-6)


@pytest.mark.parametrize("options", [[], ["--sample", "--draws=2000"]])
def test_two_uses_with_different_inputs_are_independent(options, tmp_path):
    pack(tmp_path, **detector(tmp_path))
    second = "again: {bundle: bundle, objects: truth, prefix: b_, inputs: {pt: pt * 1.001}}, detector:"
    probe = "if(truth[0].reconstructed and not truth[0].b_reconstructed, 1, 0)"
    expected = (qualities(100).sum(1) * (1 - qualities(100.1).sum(1))).mean()
    found = values(tmp_path, ELECTRONS.replace("detector:", second), [probe], PAIR, *options)
    assert found == approx([expected], abs=0.015 if options else 1e-6)


def test_discrete_outputs_stay_exact_beside_drawn_ones(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    # Any response passes this cut, so only the discrete output decides, although the response has to be drawn.
    loose = ELECTRONS.replace("pt > 90", "pt > 1")
    exact = (qualities(100) + qualities(80)).sum(1).mean()
    assert values(tmp_path, loose, ["count(electrons)"], PAIR, "--draws=2") == approx([exact], abs=1e-6)
    [drawn] = values(tmp_path, loose, ["count(electrons)"], PAIR, "--draws=1000", "--sample")
    assert 1e-6 < abs(drawn - exact) < 0.003


def test_a_scaled_object_keeps_the_outputs_of_its_truth(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    expressions = ["count(electrons)", "count(electrons, response > 0.9)", "if(count(electrons) == 2, 1, 0)"]
    expected = [passes(100) + passes(80), passes(100) + passes(80), passes(100) * passes(80)]
    assert values(tmp_path, ELECTRONS, expressions, PAIR, "--draws=4000") == approx(np.mean(expected, 1), abs=0.003)


def test_too_many_classes_are_drawn_without_bias(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    pts = range(90, 170, 10)
    event = record([particle(11, pt, phi=pt) for pt in pts])
    expected = sum(passes(pt).mean() for pt in pts)
    assert values(tmp_path, ELECTRONS, ["count(electrons)"], event, "--draws=500") == approx([expected], abs=0.03)


@pytest.mark.parametrize("counted", ["truth, reconstructed", "electrons"])
def test_the_non_closure_of_a_discrete_output_shifts_its_latent_point(counted, tmp_path):
    pack(tmp_path, **detector(tmp_path, non_closure={"reconstructed": 0.2}))
    values(tmp_path, ELECTRONS.replace("pt > 90", "pt > 1"), [f"count({counted})"], record([particle(11, 100)]))
    latent = stats.norm.ppf(qualities(100).sum(1))
    expected = (stats.norm.cdf(latent + 0.2) - stats.norm.cdf(latent - 0.2)).mean() / 2
    assert read_json(tmp_path / "out/result.json")["cutflows"]["0"][1]["efficiency_non_closure"] == approx(
        expected, 1e-5
    )


def test_eval_sums_over_the_other_outputs(tmp_path):
    bundle, rows = pack(tmp_path, **detector(tmp_path)), table(tmp_path / "rows.csv", {"pt": [100]})
    chances = qualities(100)[1]
    for above, expected in [
        ("reconstructed=0", sum(chances)),
        ("quality=2", chances[2]),
        ("response=0.9", passes(100)[1]),
    ]:
        assert evaluate(bundle, rows, f"--above={above}")["member_1"] == approx([expected], abs=1e-6)


def test_the_publisher_s_vectors_check_a_classifier(tmp_path):
    pts, matched = [50, 100, 150, 200, 250, 300], np.array([qualities(pt) for pt in range(50, 350, 50)])
    rows = {
        "pt": pts,
        "reconstructed": [1] * 5 + [0],
        "reconstructed_probability": [*matched[:5].sum(2).mean(1), 1 - matched[5].sum(1).mean()],
        "quality": [2] * 5 + [""],
        "quality_probability": [*(matched[:5, :, 1] / matched[:5].sum(2)).mean(1), ""],
        "response": [1.1] * 5 + [""],
        "response_above": [stats.norm.sf(1)] * 5 + [""],
    }
    bundle = pack(tmp_path, "--vectors", table(tmp_path / "rows.csv", rows), **detector(tmp_path))
    tagcast("surrogate", "verify", bundle, "--strict")
    path = description(tmp_path, **detector(tmp_path, inputs=[{"name": "pt", "expression": "pt / 1000"}]))
    refused("surrogate", "pack", path, "--vectors", tmp_path / "rows.csv", "-o", bundle, says="multiply by 1000")


def test_a_bundle_is_asked_only_about_its_own_objects(tmp_path):
    pack(tmp_path, **detector(tmp_path))
    events = write(tmp_path / "events", record([particle(13, 50)]))
    card = write(tmp_path / "card.yaml", probing(ELECTRONS + "\n  muons: {particles: muons}", ["muons[0].quality"]))
    refused("run", card, events, "-o", tmp_path / "out", says="is for electrons, and is asked about another")
    write(card, card.read_text().replace("objects: truth", "objects: muons"))
    refused("validate", card, status=1, says="is for electrons, and not for `muons`")
    write(card, probing(ELECTRONS, ["count(truth, quality == 3)"]))
    assert "none of its values" in tagcast("validate", card).stderr


def discrete(folder, objects, column, slope):
    """`found` has the log-odds slope · column."""
    classifier = {"members": [linear(folder / "net.onnx", [[slope]], [0])], "form": "logits"}
    outputs = [{"name": "found", "values": [0, 1]}]
    pack(folder, kind="discrete", inputs=[{"name": column}], outputs=outputs, classifier=classifier, **objects)


@pytest.mark.parametrize(
    "objects, listed, pid",
    [
        ({"objects": "photons"}, "particles: photons", 22),
        ({"objects": "leptons"}, "particles: muons", 13),
        ({"objects": "taus"}, "particles: taus", 15),
        ({"jets": {"algorithm": "antikt", "radius": 0.4}}, "cluster: {algorithm: antikt, radius: 0.4}", 211),
    ],
    ids=["photons", "leptons", "taus", "jets"],
)
def test_equal_objects_of_any_kind_are_found_independently(objects, listed, pid, tmp_path):
    discrete(tmp_path, objects, "pt", 0.01)
    definitions = f"surrogates: {{net: {{bundle: bundle, objects: all}}}}\nobjects: {{all: {{{listed}}}}}"
    event = record([particle(pid, 100), particle(pid, 100, phi=np.pi)])
    found = values(tmp_path, definitions, ["if(count(all, found) == 1, 1, 0)"], event)
    assert found == approx([2 * special.expit(1) * special.expit(-1)], abs=1e-6)


def test_a_whole_event(tmp_path):
    discrete(tmp_path, {"objects": "events"}, "met", 0.01)
    definitions = (
        "surrogates: {trigger: {bundle: bundle, inputs: {met: missing(all).pt}}}\nobjects: {all: {particles: visible}}"
    )
    assert values(tmp_path, definitions, ["if(found, 1, 0)"], record([particle(22, 200)])) == approx([special.expit(2)])


def test_a_displaced_vertex(tmp_path):
    discrete(tmp_path, {"objects": "vertices"}, "decay_radius", -0.02)
    pions = [particle(211, 20, phi=0.5, mass=0.13957, mother=0), particle(-211, 20, phi=-0.5, mass=0.13957, mother=0)]
    others = [particle(211, 0.5, mother=0), particle(22, 30, mother=0), particle(211, 5, phi=2)]
    prompt = record([particle(35, 65.6, mass=25, status=2), *pions, *others])
    displaced = prompt.replace("P 4 3 ", "V -2 0 [3] @ 30 40 -70 90\nP 4 3 ")
    for index in range(4, 8):
        displaced = displaced.replace(f"P {index} 3 ", f"P {index} -2 ")
    definitions = "surrogates: {net: {bundle: bundle, objects: llps}}\nobjects: {llps: {particles: resonances}}"
    attributes = [f"llps[0].decay_{name}" for name in ["radius", "z", "tracks", "mass / 1 GeV"]]
    mass = 2 * np.hypot(20 * np.sin(0.5), 0.13957)
    found = values(tmp_path, definitions, [*attributes, "count(llps, found)"], displaced)
    assert found == approx([50, -70, 2, mass, special.expit(-1)], abs=1e-6)
    refused(
        "run", tmp_path / "card.yaml", write(tmp_path / "e", prompt), "-o", tmp_path / "o", says="no vertex positions"
    )


def efficiency(pt, eta):
    return special.expit((pt - 15) / 8) * (0.95 - 0.08 * eta**2)


def resolution(eta):
    return 0.04 + 0.03 * abs(eta)


def leptons(count, seed):
    random = np.random.default_rng(seed)
    pt, eta = np.exp(random.uniform(np.log(10), np.log(300), count)), random.uniform(-2.5, 2.5, count)
    matched = random.random(count) < efficiency(pt, eta)
    reco_pt = np.where(matched, pt * np.exp(random.normal(-0.02, resolution(eta))), np.nan)
    return {"pt": pt, "eta": eta, "reconstructed": matched, "reco_pt": reco_pt}


def train(folder, *tables, **keys):
    config = {
        "format": 1,
        "name": "leptons",
        "version": "1",
        "licence": "MIT",
        "objects": "electrons",
        "inputs": [
            {"name": "log_pt", "expression": "pt", "transform": "log"},
            {"name": "abs_eta", "expression": "abs(eta)"},
        ],
        "outputs": [OUTPUTS[0], {"name": "reco_pt", "transform": "log"}],
        "network": {"preset": "small"},
        "fit": {"steps": 4000, "batch": 512, "rate": 0.005, "patience": 40},
        "classifier": {"steps": 2000},
        "posterior": {"method": "bootstrap", "members": 2},
    }
    return [
        "surrogate",
        "train",
        write(folder / "train.yaml", yaml.safe_dump(config | keys)),
        *tables,
        "-o",
        folder / "bundle",
    ]


LEPTON_CARD = """format: 1
luminosity: 1 /pb
surrogates: {detector: {bundle: bundle, objects: truth}}
objects:
  truth: {particles: electrons}
  electrons: {from: truth, scale: reco_pt / pt}
histograms:
  summed: {of: "truth[0].reco_pt", edges: [20, 30, 50, 100, 200]}
  drawn: {of: "electrons[0].pt / 1 GeV", edges: [20, 30, 50, 100, 200]}
  all: {cuts: ["truth[0].reconstructed"], of: "abs(truth[0].eta)", edges: [0, 1.5, 2.5]}
"""


def test_a_trained_lepton_surrogate_closes_in_a_card(tmp_path):
    first, second = leptons(40_000, 1), leptons(40_000, 2)
    pq.write_table(pa.table({name: pa.array(v, from_pandas=True) for name, v in first.items()}), tmp_path / "a.parquet")
    tagcast(*train(tmp_path, tmp_path / "a.parquet", table(tmp_path / "b.csv", second)))
    random = np.random.default_rng(3)
    pt, eta = 15 + random.exponential(45, 2000).clip(0, 250), random.uniform(-2.4, 2.4, 2000)
    events = write(tmp_path / "events", record(*([particle(11, *kinematics)] for kinematics in zip(pt, eta))))
    histograms = run(write(tmp_path / "card.yaml", LEPTON_CARD), events, out=tmp_path / "out")["histograms"]

    found = efficiency(pt, eta)
    above = [found @ stats.norm.sf(np.log(edge / pt), -0.02, resolution(eta)) / 2000 for edge in [20, 30, 50, 100, 200]]
    for name in ["summed", "drawn"]:
        assert histograms[name]["efficiency"] == approx(-np.diff(above), rel=0.02)
    assert histograms["all"]["efficiency"] == approx(
        np.histogram(abs(eta), [0, 1.5, 2.5], weights=found / 2000)[0], 0.02
    )
    card = read_json(tmp_path / "bundle/calibration/calibration.json")
    assert {*card["non_closure"]} == {"reconstructed", "reco_pt"} and card["tables"][0]["crossed_halves"][
        "pull_width"
    ] < 2


def test_negative_weights_subtract(tmp_path):
    """Half of the rows pass. Some of those are taken away again, which leaves a third."""
    random = np.random.default_rng(0)
    passed, weight = np.repeat([0, 1, 1], [16_000, 16_000, 8000]), np.repeat([1, 1, -1], [16_000, 16_000, 8000])
    # Likewise, the normal around 3 is cancelled.
    score = random.normal(np.repeat([0, 0, 3, 3], [16_000, 8000, 8000, 8000]))
    rows = table(
        tmp_path / "rows.csv", {"pt": random.uniform(20, 99, 40_000), "tight": passed, "score": score, "w": weight}
    )
    outputs = [{"name": "tight", "values": [0, 1]}, {"name": "score"}]
    tagcast(*train(tmp_path, rows, inputs=["pt"], outputs=outputs, weight="w", fit={"steps": 2000, "rate": 0.005}))
    for above, expected in [("tight=0", 1 / 3), ("score=1", stats.norm.sf(1))]:
        found = evaluate(tmp_path / "bundle", rows, f"--above={above}")
        assert (found["member_0"] + found["member_1"]).mean() / 2 == approx(expected, abs=0.03)


def test_discrete_outputs_alone_are_trained_with_their_correlation(tmp_path):
    random = np.random.default_rng(0)
    pt, mode = random.uniform(20, 200, 30_000), random.choice([0, 1, 10], 30_000, p=[0.2, 0.5, 0.3])
    rows = table(tmp_path / "rows.csv", {"pt": pt, "mode": mode, "tight": random.random(30_000) < 0.9 - 0.06 * mode})
    outputs = [{"name": "mode", "values": [0, 1, 10]}, {"name": "tight", "values": [0, 1]}]
    tagcast(*train(tmp_path, rows, objects="taus", inputs=["pt"], outputs=outputs))
    definitions = "surrogates: {net: {bundle: bundle, objects: taus}}\nobjects: {taus: {particles: taus}}"
    expressions = [f"count(taus, tight and mode == {mode})" for mode in [0, 1, 10]]
    assert values(tmp_path, definitions, expressions, record([particle(15, 90)])) == approx(
        [0.18, 0.42, 0.09], abs=0.02
    )
    assert not warned(read_json(tmp_path / "out/result.json"), "domain")


@pytest.mark.parametrize(
    "column, value, says",
    [
        ("reco_pt", np.nan, "row 1: `reco_pt` is empty, and the object is not unmatched"),
        ("reconstructed", 2, "not among"),
    ],
)
def test_only_an_unmatched_object_may_lack_outputs(column, value, says, tmp_path):
    rows = {name: values.astype(float) for name, values in leptons(500, 0).items()}
    rows["reconstructed"][0], rows["reco_pt"][0] = 1, 50
    rows[column][0] = value
    refused(*train(tmp_path, table(tmp_path / "rows.csv", rows)), says=says)
