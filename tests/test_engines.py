"""Both engines against PyTorch's probabilities, and the native one against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from harness import BUNDLE, ROOT, read_csv, refused, tagcast, write
from onnx.helper import make_node as node
from synthetic import describe, field

EXPECTED = ROOT / "tests/data/pytorch_probabilities.csv"
NO_RUNTIME = {"ORT_DYLIB_PATH": "/nonexistent/libonnxruntime.so"}


def members(table):
    return np.array([column for name, column in table.items() if name.startswith("member_")]).T


@pytest.mark.parametrize("engine", ["native", "ort"])
def test_probabilities_match_pytorch(engine, tmp_path):
    expected, out = read_csv(EXPECTED), tmp_path / "out.csv"
    for above in np.unique(expected["above"]):
        tagcast("surrogate", "eval", BUNDLE, EXPECTED, f"--above=top_score={above}", "--engine", engine, "-o", out)
        rows = expected["above"] == above
        ours, theirs = members(read_csv(out))[rows], members(expected)[rows]
        assert ours.shape == (200, 11)
        assert np.abs(ours - theirs).max() < 0.003
        assert np.abs(ours / theirs - 1)[theirs >= 1e-5].max() < 0.05


def perceptron(middle, constants=None):
    """A field with the nodes `middle`, from `a` to `b`, between two dense layers."""
    random = np.random.default_rng(1)
    weights = {"w1": random.normal(size=(7, 3)), "b1": random.normal(size=7), "w2": 0.2 * random.normal(size=(7, 1))}
    weights |= {name: random.uniform(0.5, 1.5, 7) for name in ["p", "q", "r", "s"]}
    first = [
        node("Concat", ["t", "x", "c"], ["in"], axis=-1),
        node("Gemm", ["in", "w1", "b1"], ["a"], transB=1, alpha=0.5),
    ]
    return field([*first, *middle, node("MatMul", ["b", "w2"], ["v"])], weights | (constants or {}))


UNARY = "Elu Selu Relu LeakyRelu Gelu Sigmoid Tanh Softplus Erf Sin Cos Abs Neg Identity Dropout Flatten".split()
LAYERS = {name: perceptron([node(name, ["a"], ["b"])]) for name in UNARY} | {
    "tanh gelu": perceptron([node("Gelu", ["a"], ["b"], approximate="tanh")]),
    "silu": perceptron([node("Sigmoid", ["a"], ["g"]), node("Mul", ["a", "g"], ["b"])]),
    "gate by time": perceptron([node("Mul", ["a", "t"], ["b"])]),
    "residual": perceptron(
        [node("Tanh", ["a"], ["g"]), node("Sub", ["g", "a"], ["h"]), node("Div", ["h", "p"], ["b"])]
    ),
    "quotient": perceptron([node("Exp", ["a"], ["g"]), node("Add", ["g", "p"], ["h"]), node("Div", ["a", "h"], ["b"])]),
    "powers": perceptron(
        [
            node("Pow", ["a", "two"], ["g"]),
            node("Add", ["g", "p"], ["h"]),
            node("Sqrt", ["h"], ["i"]),
            node("Log", ["i"], ["b"]),
        ],
        {"two": 2.0},
    ),
    "clip": perceptron([node("Clip", ["a", "", "high"], ["b"])], {"high": 0.5}),
    "batch norm": perceptron([node("BatchNormalization", ["a", "p", "q", "r", "s"], ["b"])]),
    "layer norm": perceptron([node("LayerNormalization", ["a", "p", "q"], ["b"])]),
    "slices": perceptron(
        [
            node("Slice", ["a", "zero", "back", "one"], ["g"]),
            node("Slice", ["a", "back", "far", "one"], ["h"]),
            node("Concat", ["h", "g"], ["b"], axis=1),
        ],
        {"zero": [0], "back": [-2], "far": [2**62], "one": [1]},
    ),
}


def runge_kutta(model, start, conditions, steps=4):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    x, h = np.full_like(conditions, start), -1 / steps

    def v(t, x):
        return session.run(None, {"t": np.full_like(x, t), "x": x, "c": conditions})[0]

    for t in 1 + h * np.arange(steps):
        a = v(t, x)
        b = v(t + h / 2, x + h / 2 * a)
        c = v(t + h / 2, x + h / 2 * b)
        x = x + h / 6 * (a + 2 * b + 2 * c + v(t + h, x + h * c))
    return x[:, 0]


def evaluate(model, folder, **options):
    """The latent points for a threshold of 0.3, from tagcast and from ONNX Runtime."""
    from scipy.special import ndtri

    pts = np.linspace(10, 300, 70)
    table = write(folder / "jets.csv", "pt\n" + "\n".join(map(str, pts)))
    tagcast("surrogate", "pack", describe(folder, [model], extra="solver: {steps: 4}"), "-o", folder / "bundle")
    tagcast("surrogate", "eval", folder / "bundle", table, "--above", "score=0.3", "-o", folder / "out.csv", **options)
    return -ndtri(read_csv(folder / "out.csv")["member_0"]), runge_kutta(model, 0.3, (pts / 100).astype("f4")[:, None])


@pytest.mark.parametrize("layer", LAYERS)
def test_native_operators_match_onnx_runtime(layer, tmp_path):
    np.testing.assert_allclose(*evaluate(LAYERS[layer], tmp_path, env=NO_RUNTIME), atol=1e-5)


def test_other_operators_go_to_onnx_runtime(tmp_path):
    np.testing.assert_allclose(*evaluate(perceptron([node("Softsign", ["a"], ["b"])]), tmp_path), atol=1e-5)
    assert "by ort" in tagcast("surrogate", "verify", tmp_path / "bundle").stdout
    refused("surrogate", "verify", tmp_path / "bundle", env=NO_RUNTIME, says=["`Softsign`", "pip install onnxruntime"])


def test_an_absent_gpu_is_an_error():
    refused("surrogate", "verify", BUNDLE, "--device", "cuda:63", says="GPU cuda:63 cannot be used")
    refused("surrogate", "verify", BUNDLE, "--device", "cuda", "--engine", "native", says="cannot use a GPU")
    refused("surrogate", "verify", BUNDLE, "--engine", "ort", env=NO_RUNTIME, says="ORT_DYLIB_PATH")
