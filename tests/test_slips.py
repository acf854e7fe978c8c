"""Ordinary files and slips of a publisher, each of which must give the right number or a refusal."""

import numpy as np
import pytest
from described import EXPORTED, JET_INPUTS, description, evaluate, linear, pack, save, table
from harness import read_json, refused, tagcast
from onnx import TensorProto, helper
from pytest import approx
from scipy import special, stats

FLOAT = TensorProto.FLOAT
LISTS = {"jets": {"length": 2, "features": {"a": "pt / 100", "b": "eta"}}}
JETS = {
    "jets_count": [2, 1, 2, 1, 2, 2],
    "jets_0_pt": [100, 150, 220, 90, 300, 410],
    "jets_0_eta": [2, 0.3, -1, 0.5, 0.1, -2],
    "jets_1_pt": [300, "", 70, "nan", 55, 120],
    "jets_1_eta": [5, "", 1.5, "nan", -0.4, 0.9],
}


def of_list(*features):
    return {"inputs": [], "lists": LISTS, "tensors": {"inputs": {"x": {"list": "jets", "features": [*features]}}}}


def test_a_list_keeps_its_axes_where_the_file_declares_none(tmp_path):
    nodes = [helper.make_node("Softmax", ["x"], ["s"], axis=-1), helper.make_node("Flatten", ["s"], ["y"])]
    member = save(tmp_path / "m.onnx", nodes, {"x": (FLOAT, None)}, {"y": (FLOAT, None)})
    outputs = [{"name": f"o{n}"} for n in range(4)]
    found = evaluate(
        pack(tmp_path, members=[member], outputs=outputs, **of_list("a", "b")), table(tmp_path / "t.csv", JETS)
    )
    assert [found[f"o{n}_0"][0] for n in range(4)] == approx(special.softmax([[1, 2], [3, 5]], 1).ravel(), abs=1e-6)


def test_rows_are_never_mixed(tmp_path):
    nodes, port = [helper.make_node("CumSum", ["x", "axis"], ["y"])], (FLOAT, ["rows", 1])
    member = save(tmp_path / "m.onnx", nodes, {"x": port}, {"y": port}, axis=0)
    bundle = pack(tmp_path, members=[member], inputs=[{"name": "a"}])
    assert evaluate(bundle, table(tmp_path / "t.csv", {"a": [1, 1, 1]}))["score_0"] == approx([1, 1, 1])


def test_a_list_may_end_in_empty_cells_and_its_swapped_features_are_named(tmp_path):
    nodes = [helper.make_node("Flatten", ["x"], ["f"]), helper.make_node("MatMul", ["f", "w"], ["y"])]
    weights = np.array([[1], [2], [3], [-4]], "f4")
    member = save(tmp_path / "m.onnx", nodes, {"x": (FLOAT, ["n", 2, 2])}, {"y": (FLOAT, ["n", 1])}, w=weights)
    numbers = np.array([[0 if cell in ("", "nan") else cell for cell in JETS[name]] for name in list(JETS)[1:]])
    rows = table(tmp_path / "t.csv", JETS | {"score": (numbers.T / [100, 1, 100, 1] @ weights).ravel()})
    bundle = pack(tmp_path, "--vectors", rows, "--table", rows, members=[member], **of_list("a", "b"))
    tagcast("surrogate", "verify", bundle, "--strict")
    swapped = description(tmp_path, members=[member], **of_list("b", "a"))
    refused("surrogate", "pack", swapped, "--vectors", rows, "-o", bundle, says="`a` and `b` of `jets` are swapped")
    short = table(tmp_path / "short.csv", JETS | {"jets_count": [2] * 6})
    refused("surrogate", "eval", bundle, short, "-o", tmp_path / "out.csv", says="`jets_1_a` of net is NaN")


def test_probabilities_do_not_pass_for_logits(tmp_path):
    classifier = {"members": [str(EXPORTED / "xgboost_3.onnx")], "output": "probabilities", "form": "logits"}
    keys = {"kind": "discrete", "objects": "objects", "outputs": [{"name": "mode", "values": [0, 1, 2]}]}
    path = description(tmp_path, inputs=JET_INPUTS, classifier=classifier, **keys)
    refused("surrogate", "pack", path, "-o", tmp_path / "bundle", says="write `form: probabilities`")


def test_the_first_part_of_a_shared_tensor_needs_no_start(tmp_path):
    parts = {"weights": {"form": "logits"}, "means": {"start": 1}, "widths": {"start": 2, "form": "sigma"}}
    mixture = {name: {"tensor": "y"} | keys for name, keys in parts.items()} | {"components": 1}
    member = linear(tmp_path / "m.onnx", [[0, 1, 0]], [0, 0, 2])
    bundle = pack(
        tmp_path, kind="mixture", objects="objects", inputs=[{"name": "pt"}], members=[member], mixture=mixture
    )
    found = evaluate(bundle, table(tmp_path / "t.csv", {"pt": [3]}), "--above=score=4")
    assert found["member_0"] == approx([stats.norm.sf(0.5)], abs=1e-6)


@pytest.mark.parametrize("column", ["flavour", "id"])
def test_a_text_column_that_nothing_needs_is_left_alone(column, tmp_path):
    bundle = pack(tmp_path, members=[linear(tmp_path / "m.onnx", [[0.01]], [0])], inputs=[{"name": "pt"}])
    pt = np.linspace(100, 900, 300)
    rows = table(tmp_path / "t.csv", {"pt": pt, "score": pt / 100 + np.sin(pt), column: ["b", "c", "light"] * 100})
    tagcast("surrogate", "calibrate", bundle, rows)
    assert len(read_json(bundle / "calibration/calibration.json")["tables"]) == 1
