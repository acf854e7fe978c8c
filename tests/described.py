"""Descriptions of small ONNX models, and what tagcast makes of them."""

import csv
from pathlib import Path

import numpy as np
import yaml
from harness import read_csv, tagcast, write
from onnx import TensorProto, helper, numpy_helper

EXPORTED = Path(__file__).parent / "data/exported"
# As tests/export_models.py feeds its models.
JET_INPUTS = [
    {"name": "log_pt", "expression": "ln(pt)", "mean": 6.2, "scale": 0.4},
    {"name": "eta"},
    {"name": "mass", "scale": 100},
    {"name": "n_b"},
]


def standardised(table):
    columns = [(np.log(table["pt"]) - 6.2) / 0.4, table["eta"], table["mass"] / 100, table["n_b"]]
    return np.stack(columns, 1).astype("f4")


def description(folder, **keys):
    """A plain network with one `score`, unless `keys` say otherwise."""
    usual = {"format": 1, "name": "net", "version": "1", "licence": "MIT", "kind": "network"}
    text = yaml.safe_dump(usual | {"outputs": [{"name": "score"}]} | keys, sort_keys=False)
    return write(folder / "description.yaml", text)


def pack(folder, *options, **keys):
    tagcast("surrogate", "pack", description(folder, **keys), *options, "-o", folder / "bundle")
    return folder / "bundle"


def table(path, columns):
    path.parent.mkdir(exist_ok=True)
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*(np.asarray(values).tolist() for values in columns.values()))])
    return path


def evaluate(bundle, rows, *options):
    tagcast("surrogate", "eval", bundle, rows, *options, "-o", bundle.parent / "evaluated.csv")
    return read_csv(bundle.parent / "evaluated.csv")


def save(path, nodes, inputs, outputs, **constants):
    """`inputs` and `outputs` have each tensor's type and shape."""
    ports = [[helper.make_tensor_value_info(name, *kind) for name, kind in side.items()] for side in [inputs, outputs]]
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    sets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(helper.make_graph(nodes, "net", *ports, weights), opset_imports=sets, ir_version=9)
    return str(write(path, model.SerializeToString()))


def linear(path, weights, biases):
    """y = x · weights + biases"""
    weights, biases = np.array(weights, "f4"), np.array(biases, "f4")
    x, y = ((TensorProto.FLOAT, ["rows", width]) for width in weights.shape)
    return save(path, [helper.make_node("Gemm", ["x", "w", "b"], ["y"])], {"x": x}, {"y": y}, w=weights, b=biases)
