"""Models of every signature give what ONNX Runtime in Python gives."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from described import EXPORTED, JET_INPUTS, description, evaluate, linear, pack, save, standardised, table
from harness import REFERENCE_DATA, ROOT, needs_reference_data, read_csv, refused, run, tagcast, write
from manual import blocks
from onnx import TensorProto, helper
from pytest import approx
from scipy import special, stats
from synthetic import particle, record, values

ENGINES = ["native", "ort"]
FLOAT = TensorProto.FLOAT
# By model, the names of its output's columns.
SCORES = {
    "keras": {"68": ["score"]},
    "sklearn_mlp": {"output_probability": ["_", "score"]},
    "sklearn_forest": {"output_probability": ["_", "score"]},
    "sklearn_forest_3": {"output_probability": ["_", "_", "score"]},
    "sklearn_boosted": {"output_probability": ["_", "score"]},
    "sklearn_regressor": {"variable": ["score"]},
    "xgboost": {"probabilities": ["_", "score"]},
    "xgboost_3": {"probabilities": ["_", "_", "score"]},
    "xgboost_regressor": {"variable": ["score"]},
    "lightgbm": {"probabilities": ["_", "score"]},
    "lightgbm_3": {"probabilities": ["_", "_", "score"]},
    "lightgbm_regressor": {"variable": ["score"]},
}


def in_python(path, feed):
    """By output tensor, an array with a row for each row."""
    session = onnxruntime.InferenceSession(path)
    feed = feed if isinstance(feed, dict) else {session.get_inputs()[0].name: feed}
    results = zip(session.get_outputs(), session.run(None, feed))
    return {port.name: np.array([[*row.values()] for row in v]) if isinstance(v, list) else v for port, v in results}


def jets(count):
    random = np.random.default_rng(0)
    sizes = {"pt": random.uniform(200, 900, count), "mass": random.uniform(20, 250, count)}
    return sizes | {"eta": random.normal(size=count), "n_b": random.integers(0, 3, count)}


def from_the_manual(name, **changes):
    [text] = [text for _, text in blocks(ROOT / "docs/networks.md") if text.startswith(f"# {name}.yaml")]
    keys = yaml.safe_load(text)
    return keys | {"members": [str(EXPORTED / member) for member in keys["members"]]} | changes


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", SCORES)
def test_an_exported_model_agrees_with_its_framework_and_onnx_runtime(name, engine, tmp_path):
    model, rows = EXPORTED / f"{name}.onnx", jets(1000)
    keys = {"members": [str(model)], "inputs": JET_INPUTS, "tensors": {"outputs": SCORES[name]}}
    bundle = pack(tmp_path, "--vectors", EXPORTED / f"{name}.csv", "--engine", engine, **keys)
    assert f"by {engine}" in tagcast("surrogate", "verify", bundle, "--strict", "--engine", engine).stdout
    found = evaluate(bundle, table(tmp_path / "jets.csv", rows), "--engine", engine)["score_0"]
    [tensor] = SCORES[name]
    assert found == approx(in_python(model, standardised(rows))[tensor][:, -1], abs=1e-5)


@pytest.mark.parametrize("mode", ["LT", "LEQ", "GT", "GTE", "EQ", "NEQ"])
def test_a_value_on_a_tree_s_threshold_takes_the_branch_that_its_mode_says(mode, tmp_path):
    nodes = {"treeids": [0] * 3, "nodeids": [0, 1, 2], "featureids": [0] * 3, "values": [1.0, 0.0, 0.0]}
    nodes |= {"modes": [f"BRANCH_{mode}", "LEAF", "LEAF"], "truenodeids": [1, 0, 0], "falsenodeids": [2, 0, 0]}
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 0], "weights": [10.0, 20.0]}
    keys = {f"nodes_{key}": v for key, v in nodes.items()} | {f"target_{key}": v for key, v in leaves.items()}
    tree = helper.make_node("TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1, **keys)
    model = save(tmp_path / "tree.onnx", [tree], {"x": (FLOAT, ["rows", 1])}, {"y": (FLOAT, ["rows", 1])})
    bundle, x = pack(tmp_path, members=[model], inputs=[{"name": "x"}]), np.array([0, 1, 2], "f4")
    assert "by native" in tagcast("surrogate", "verify", bundle).stdout
    found = evaluate(bundle, table(tmp_path / "x.csv", {"x": x}))["score_0"]
    assert found.tolist() == in_python(model, x[:, None])["y"][:, 0].tolist()


def list_tensors(rows):
    pt, eta = (np.stack([rows[f"jets_{jet}_{name}"] for jet in range(4)], 1) for name in ["pt", "eta"])
    mask = np.arange(4) < rows["jets_count"][:, None]
    features = np.stack([(np.log(np.maximum(pt, 1)) - 4) * mask, eta * mask], 1).astype("f4")
    return {
        "jets": features,
        "event": np.stack([rows["met"] / 100, np.log(rows["ht"]) - 7], 1).astype("f4"),
        "mask": mask,
    }


def test_a_pytorch_model_with_two_inputs_a_mask_and_two_outputs(tmp_path):
    rows = EXPORTED / "torch_lists.csv"
    found = evaluate(pack(tmp_path, "--vectors", rows, **from_the_manual("lists")), rows)
    expected = in_python(EXPORTED / "torch_lists.onnx", list_tensors(read_csv(rows)))
    assert found["score_0"] == approx(special.softmax(expected["logits"], 1)[:, 2], abs=1e-5)
    assert (found["mass_0"] - 500) / 100 == approx(expected["regression"], abs=1e-5)


@pytest.mark.parametrize("count", [0, 2, 6])
def test_a_card_pads_and_cuts_a_list(count, tmp_path):
    pack(tmp_path, **from_the_manual("lists"))
    pts, etas = 300 - 40.0 * np.arange(6), 0.3 * np.arange(6) - 1
    event = [particle(22, pt, eta, phi) for pt, eta, phi in zip(pts, etas, range(count))] + [particle(12, 80)]
    definitions = """
objects: {photons: {particles: photons}}
variables: {met: 80, ht: 900}
surrogates: {net: {bundle: bundle, prefix: net_, inputs: {jets: photons}}}"""
    rows = {"met": np.array([80.0]), "ht": np.array([900.0]), "jets_count": np.array([count])}
    rows |= {f"jets_{jet}_{name}": of[[jet]] for jet in range(4) for name, of in [("pt", pts), ("eta", etas)]}
    expected = special.softmax(in_python(EXPORTED / "torch_lists.onnx", list_tensors(rows))["logits"][0])[2]
    assert values(tmp_path, definitions, ["net_score"], record(event)) == [approx(expected, abs=1e-5)]


def test_a_list_may_have_its_objects_first_conditions_and_a_mask_of_its_padding(tmp_path):
    node = helper.make_node("Flatten", ["x"], ["y"])
    model = save(tmp_path / "net.onnx", [node], {"x": (FLOAT, ["rows", "jets", 3])}, {"y": (FLOAT, ["rows", 6])})
    features = {"pt": "pt", "forward": "eta > 1", "absent": 0}
    keys = {
        "members": [model],
        "lists": {"jets": {"length": 2, "features": features, "padding": {"pt": -99, "absent": 1}}},
        "tensors": {"inputs": {"x": {"list": "jets", "features": [*features]}}},
        "outputs": [{"name": f"y{column}"} for column in range(6)],
    }
    rows = {"jets_count": [1], "jets_0_pt": [50], "jets_0_eta": [2], "jets_1_pt": [7], "jets_1_eta": [7]}
    found = evaluate(pack(tmp_path, **keys), table(tmp_path / "rows.csv", rows))
    assert [found[f"y{column}_0"][0] for column in range(6)] == [50, 1, 0, -99, 0, 1]


def test_a_list_with_its_axes_the_wrong_way_round_is_refused(tmp_path):
    keys = from_the_manual("lists")
    keys["tensors"]["inputs"]["jets"]["axes"] = "objects_first"
    refused("surrogate", "pack", description(tmp_path, **keys), "-o", tmp_path / "b", says=["[any, 2, 4]", "`axes`"])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pytorch_mixture_density(engine, tmp_path):
    bundle, rows = pack(tmp_path, "--vectors", EXPORTED / "torch_mixture.csv", **from_the_manual("mixture")), jets(500)
    assert f"by {engine}" in tagcast("surrogate", "verify", bundle, "--engine", engine).stdout
    parts = in_python(EXPORTED / "torch_mixture.onnx", np.stack([np.log(rows["pt"]) - 6, rows["eta"]], 1).astype("f4"))
    for threshold in [0.8, 1.0, 1.3]:
        tails = stats.norm.sf(np.log(threshold) / 0.1, parts["means"], parts["widths"])
        found = evaluate(
            bundle, table(tmp_path / "jets.csv", rows), f"--above=response={threshold}", "--engine", engine
        )
        assert found["member_0"] == approx((special.softmax(parts["logits"], 1) * tails).sum(1), abs=1e-5)


@pytest.mark.parametrize("outputs_first", [False, True])
def test_a_mixture_of_two_outputs_keeps_their_correlation(outputs_first, tmp_path):
    means = np.array([[-2, 1], [3, 6]])
    columns = [*(means.T if outputs_first else means).flat, *np.log([0.25] * 4), 0.3, 0.7]
    mixture = {
        "components": 2,
        "means": {"tensor": "y", "start": 0},
        "widths": {"tensor": "y", "start": 4, "form": "log_variance"},
        "weights": {"tensor": "y", "start": 8, "form": "probabilities"},
        "outputs_first": outputs_first,
    }
    keys = {
        "kind": "mixture",
        "objects": "events",
        "inputs": [{"name": "x"}],
        "outputs": [{"name": "a"}, {"name": "b"}],
    }
    pack(tmp_path, members=[linear(tmp_path / "net.onnx", [[0] * 10], columns)], mixture=mixture, **keys)
    definitions = "variables: {x: 1}\nsurrogates: {net: {bundle: bundle}}"
    found = values(tmp_path, definitions, ["a", "b", "a * b", "a^2"], record([particle(22, 10)]), "--draws=10000")
    assert found == approx([1.5, 4.5, 0.3 * -2 + 0.7 * 18, 0.3 * 4 + 0.7 * 9 + 0.25], abs=0.04)


TYPES = [
    "FLOAT16",
    "BFLOAT16",
    "DOUBLE",
    "BOOL",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
]


def doubling(folder, element, shape=("rows", 1)):
    """y = x and z = 2x, the first in the type of x."""
    nodes = [helper.make_node("Cast", ["x"], ["f"], to=FLOAT), helper.make_node("Add", ["f", "f"], ["z"])]
    nodes.append(helper.make_node("Cast", ["f"], ["y"], to=element))
    model = save(folder / "net.onnx", nodes, {"x": (element, shape)}, {"y": (element, shape), "z": (FLOAT, shape)})
    keys = {"tensors": {"outputs": {"z": ["twice"], "y": ["same"]}}, "outputs": [{"name": "same"}, {"name": "twice"}]}
    return pack(folder, members=[model], inputs=[{"name": "n"}], **keys)


@pytest.mark.parametrize("name", TYPES)
def test_tensors_of_every_type(name, tmp_path):
    numbers = [0, 1] if name == "BOOL" else [0, 1, 100]
    found = evaluate(doubling(tmp_path, getattr(TensorProto, name)), table(tmp_path / "n.csv", {"n": numbers}))
    assert (found["same_0"].tolist(), (found["twice_0"] / 2).tolist()) == (numbers, numbers)


@pytest.mark.parametrize("shape", [[], ["rows"], [1], [1, 1], ["rows", 1, 1], None], ids=str)
def test_tensors_of_every_shape(shape, tmp_path):
    found = evaluate(doubling(tmp_path, FLOAT, shape), table(tmp_path / "n.csv", {"n": [1, 2, 3]}), "--engine=ort")
    assert found["twice_0"].tolist() == [2, 4, 6]


@pytest.mark.parametrize("name, number", [("INT64", 2.5), ("UINT8", 256), ("UINT8", -1), ("BOOL", 2)])
def test_a_number_that_a_tensor_cannot_hold_is_not_cut_off(name, number, tmp_path):
    bundle, rows = doubling(tmp_path, getattr(TensorProto, name)), table(tmp_path / "n.csv", {"n": [number]})
    refused("surrogate", "eval", bundle, rows, "-o", tmp_path / "out.csv", says=["whole numbers", f"given {number}"])


def test_a_float64_network_keeps_its_digits(tmp_path):
    ports = (TensorProto.DOUBLE, ["rows", 1])
    node = helper.make_node("Sub", ["x", "large"], ["y"])
    model = save(tmp_path / "net.onnx", [node], {"x": ports}, {"y": ports}, large=[1e9])
    bundle = pack(tmp_path, members=[model], inputs=[{"name": "x"}])
    assert evaluate(bundle, table(tmp_path / "x.csv", {"x": [1e9 + 0.125]}))["score_0"].tolist() == [0.125]


def published_networks():
    rivet = os.environ.get("TAGCAST_RIVET_DATA")
    reason = "second tier: set TAGCAST_RIVET_DATA to Rivet's folder share/Rivet"
    absent = [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    return sorted(Path(rivet).glob("*.onnx")) if rivet else absent


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("model", published_networks(), ids=lambda path: path and path.stem)
def test_a_network_published_with_rivet(model, engine, tmp_path):
    graph = onnx.load(model).graph
    port, tensor = graph.input[0].type.tensor_type, graph.output[-1].name
    x = np.random.default_rng(0).normal(size=(500, port.shape.dim[1].dim_value))
    expected = in_python(model, x.astype(helper.tensor_dtype_to_np_dtype(port.elem_type)))[tensor]
    inputs, outputs = ([f"{letter}{n}" for n in range(of.shape[1])] for letter, of in [("x", x), ("y", expected)])
    keys = {key: [{"name": name} for name in names] for key, names in [("inputs", inputs), ("outputs", outputs)]}
    bundle = pack(tmp_path, members=[str(model)], tensors={"output": tensor}, **keys)
    assert f"by {engine}" in tagcast("surrogate", "verify", bundle, "--engine", engine).stdout
    found = evaluate(bundle, table(tmp_path / "x.csv", dict(zip(inputs, x.T))), "--engine", engine)
    assert np.stack([found[f"{name}_0"] for name in outputs], 1) == approx(expected, abs=1e-5)


PARTICLENET_CARD = """format: 1
luminosity: 1 /pb
surrogates: {net: {bundle: bundle, objects: jets}}
objects:
  jets: {cluster: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}, where: pt > 400 and abs(eta) < 2.2}
cutflows:
  tags: ["weight(count(jets, top_score > 0.5))"]
  odds: ["weight(1000 + sum(jets, logit_tbqq - logit_qcd))"]
"""


def particlenet(folder):
    shutil.copy(REFERENCE_DATA / "fullchain/particlenet.onnx", folder)
    shutil.copy(ROOT / "examples/particlenet_truth.yaml", folder)
    tagcast("surrogate", "pack", "particlenet_truth.yaml", "-o", "bundle", cwd=folder)
    return read_csv(REFERENCE_DATA / "fullchain/particlenet_on_truth.csv")


def assert_card_gives(expected, events, folder, tolerance):
    flows = run(write(folder / "card.yaml", PARTICLENET_CARD), events, "--max-events=100", out=folder / "out")[
        "cutflows"
    ]
    odds = expected["tbqq"] - expected["qcd"]
    assert flows["tags"][1]["events"] == (odds > 0).sum()
    assert flows["odds"][1]["events"] - 100 * 1000 == approx(odds.sum(), abs=tolerance * len(odds))


@needs_reference_data
def test_the_particlenet_example_runs_in_a_card(tmp_path):
    # These are the reference's events, with fewer digits.
    assert_card_gives(particlenet(tmp_path), ROOT / "examples/zprime_tt_2000_vertices.hepmc.gz", tmp_path, 2e-3)


@needs_reference_data
@pytest.mark.skipif(not os.environ.get("TAGCAST_TEST_PYTHIA"), reason="second tier: set TAGCAST_TEST_PYTHIA=1")
def test_the_particlenet_example_gives_the_reference_logits(tmp_path):
    expected, chain, events = particlenet(tmp_path), REFERENCE_DATA / "fullchain", tmp_path / "events"
    subprocess.run([chain / "generate", chain / "cards/zprime_tt_2000.cmnd", "100", "201", events], check=True)
    recipe = yaml.safe_load((ROOT / "examples/particlenet_encoder.yaml").read_text()) | {"stable": []}
    del recipe["encoder"]
    config = write(tmp_path / "recipe.yaml", yaml.safe_dump(recipe, sort_keys=False))
    tagcast("surrogate", "extract", config, events, "--min-pt=400", "--max-abs-eta=2.2", "-o", tmp_path / "jets")
    found = evaluate(tmp_path / "bundle", tmp_path / "jets")
    for name in [*expected][4:]:
        assert found[f"logit_{name}_0"] == approx(expected[name], abs=2e-3)
    assert found["top_score_0"] == approx(special.expit(expected["tbqq"] - expected["qcd"]), abs=1e-3)
    assert_card_gives(expected, events, tmp_path, 1e-4)
