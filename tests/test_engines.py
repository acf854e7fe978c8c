"""Both engines against PyTorch's probabilities, and the native one against ONNX Runtime."""

import gzip
import shutil

import numpy as np
import onnxruntime
import pytest
from harness import BUNDLE, EXAMPLE, ROOT, SAMPLES, assert_same_numbers, read_csv, refused, run, tagcast, write
from onnx import helper, numpy_helper
from onnx.helper import make_node as node
from scipy.special import ndtr, ndtri
from synthetic import describe, field, shift_field

EXPECTED = ROOT / "tests/data/pytorch_probabilities.csv"
NO_RUNTIME = {"ORT_DYLIB_PATH": "/nonexistent/libonnxruntime.so"}


def members(table):
    return np.array([column for name, column in table.items() if name.startswith("member_")]).T


@pytest.mark.parametrize("engine", ["native", "ort", "ort-stacked"])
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
    pts = np.linspace(10, 300, 70)
    table = write(folder / "jets.csv", "pt\n" + "\n".join(map(str, pts)))
    tagcast("surrogate", "pack", describe(folder, [model], extra="solver: {steps: 4}"), "-o", folder / "bundle")
    tagcast("surrogate", "eval", folder / "bundle", table, "--above", "score=0.3", "-o", folder / "out.csv", **options)
    return -ndtri(read_csv(folder / "out.csv")["member_0"]), runge_kutta(model, 0.3, (pts / 100).astype("f4")[:, None])


@pytest.mark.parametrize("layer", LAYERS)
def test_native_operators_match_onnx_runtime(layer, tmp_path):
    np.testing.assert_allclose(*evaluate(LAYERS[layer], tmp_path, env=NO_RUNTIME), atol=1e-5)


@pytest.mark.parametrize("layer", LAYERS)
def test_the_graph_for_a_gpu_matches_onnx_runtime(layer, tmp_path):
    _, expected = evaluate(LAYERS[layer], tmp_path)
    command = ["surrogate", "eval", tmp_path / "bundle", tmp_path / "jets.csv", "--above=score=0.3"]
    tagcast(*command, "--engine=ort-stacked", "-o", tmp_path / "out.csv")
    np.testing.assert_allclose(-ndtri(read_csv(tmp_path / "out.csv")["member_0"]), expected, atol=1e-5)


@pytest.mark.parametrize("bundle", ["top", "top-pytorch", "top-particles", "multi"])
def test_the_shipped_flows_are_stacked(bundle):
    assert "cpu, stacked" in tagcast("surrogate", "verify", f"particlenet-{bundle}", "--engine=ort-stacked").stdout


def test_pooled_draws_do_not_depend_on_the_threads(tmp_path):
    inputs = ["boosted_diboson", SAMPLES / "wprime_wz_2000.parquet", "--shard=1/12", "--draws=2"]
    one, three = (run(*inputs, "--engine=ort-stacked", "--threads", threads, out=tmp_path) for threads in (1, 3))
    assert one == three
    assert one["regions"]["vv"]["yield"] == pytest.approx(
        run(*inputs, out=tmp_path)["regions"]["vv"]["yield"], rel=1e-2
    )


def test_other_operators_go_to_onnx_runtime(tmp_path):
    np.testing.assert_allclose(*evaluate(perceptron([node("Softsign", ["a"], ["b"])]), tmp_path), atol=1e-5)
    assert "by ort" in tagcast("surrogate", "verify", tmp_path / "bundle").stdout
    refused("surrogate", "verify", tmp_path / "bundle", env=NO_RUNTIME, says=["`Softsign`", "pip install onnxruntime"])


def test_an_absent_gpu_is_an_error():
    refused("surrogate", "verify", BUNDLE, "--device", "cuda:63", says="GPU cuda:63 cannot be used")
    refused("surrogate", "verify", BUNDLE, "--device", "cuda", "--engine", "native", says="cannot use a GPU")
    refused("surrogate", "verify", BUNDLE, "--engine", "ort", env=NO_RUNTIME, says="ORT_DYLIB_PATH")


def test_the_fused_graph_takes_members_of_any_make(tmp_path):
    """Other operator sets, flat and scalar ports, branches, and more rows than one call takes."""
    branch = helper.make_graph(
        [node("Mul", ["x", "t"], ["y"])], "branch", [], [helper.make_empty_tensor_value_info("y")]
    )
    yes = node("Constant", [], ["yes"], value=numpy_helper.from_array(np.array(True)))
    flat = field([yes, node("If", ["yes"], ["v"], then_branch=branch, else_branch=branch)], {})
    for port, rank in [(flat.graph.input[0], 0), (flat.graph.input[1], 1), (flat.graph.output[0], 1)]:
        del port.type.tensor_type.shape.dim[rank:]
    old = field([node("Mul", ["c", "slope"], ["v"])], {"slope": [-1.0]}, opset=8)
    description = describe(tmp_path, [shift_field(0.5), shift_field(1.0), flat, old], extra="solver: {steps: 16}")
    tagcast("surrogate", "pack", description, "-o", tmp_path / "bundle", "--engine", "ort")
    pts = np.linspace(10, 300, 2500)
    table, out = write(tmp_path / "jets.csv", "pt\n" + "\n".join(map(str, pts))), tmp_path / "out.csv"
    tagcast(
        "surrogate", "eval", tmp_path / "bundle", table, "--above=score=0.3", "-o", out, "--engine=ort", "--batch=9999"
    )
    latents = [0.3 - pts / 200, 0.3 - pts / 100, 0 * pts + 0.3 * np.exp(-0.5), 0.3 + pts / 100]
    np.testing.assert_allclose(members(read_csv(out)).T, ndtr(-np.array(latents)), atol=1e-5)


def test_a_member_of_the_wrong_width_is_named(tmp_path):
    wide = field([node("Concat", ["x", "x"], ["v"], axis=1)], {})
    description = describe(tmp_path, [shift_field(1.0), wide])
    refused(
        "surrogate", "pack", description, "-o", tmp_path / "bundle", "--engine", "ort", says=["shift_1", "4 values"]
    )


@pytest.mark.parametrize("engine", ["native", "ort", "ort-stacked"])
def test_gathered_batches_give_the_same_sums(engine, tmp_path):
    inputs = ["boosted_ttbar", SAMPLES / "zprime_tt_1500.parquet", "--shard", "1/4"]
    plain = run(*inputs, out=tmp_path)
    gathered = [run(*inputs, "--engine", engine, "--batch", 500, "--threads", own, out=tmp_path) for own in (1, 3)]
    assert gathered[0] == gathered[1]
    assert_same_numbers(gathered[0]["cutflows"], plain["cutflows"])
    for name, region in plain["regions"].items():
        [found], [expected] = gathered[0]["regions"][name]["members"].values(), region["members"].values()
        np.testing.assert_allclose(found, expected, rtol=1e-12 if engine == "native" else 1e-3)


def test_a_fault_behind_a_gathered_batch_is_reported(tmp_path):
    lines = gzip.decompress(EXAMPLE.read_bytes()).split(b"\n")
    lines.insert(len(lines) - 100, b"stray words")
    damaged = write(tmp_path / "events.hepmc", b"\n".join(lines))
    refused("run", "boosted_ttbar", damaged, "--batch", 10, "-o", tmp_path, says=f"line {len(lines) - 100}")


def test_doctor_checks_each_engine(tmp_path):
    shown = tagcast("doctor").stdout
    assert "native        ok" in shown and "ort, cpu      ok" in shown and "libonnxruntime" in shown
    shown = tagcast("doctor", env=NO_RUNTIME).stdout
    assert "native        ok" in shown and "ort, cpu" not in shown and "pip install onnxruntime" in shown
    manifest = shutil.copytree(BUNDLE, tmp_path / "edited") / "bundle.yaml"
    write(manifest, manifest.read_text().replace("mean: 6.5445", "mean: 5.5445"))
    assert tagcast("doctor", manifest.parent, status=1).stdout.count("misses the test vectors") >= 2
