"""Maps, efficiencies, smearing, weights, parameters and networks, against closed forms and ONNX Runtime."""

import hashlib

import numpy as np
import onnxruntime
import pytest
from harness import assert_same_numbers, read_json, refused, run, tagcast, write
from onnx import TensorProto, helper, numpy_helper
from pytest import approx
from scipy import stats
from synthetic import chance_above, particle, probing, record, shift_bundle, values

JETS = "objects:\n  jets: {cluster: {algorithm: antikt, radius: 0.4}}\n"


def spread(*pts):
    return [particle(211, pt, eta=index - 3.0, phi=index % 2) for index, pt in enumerate(pts)]


def chances(conditions):
    return [f"if({condition}, 1, 0)" for condition in conditions]


def test_maps(tmp_path):
    definitions = """maps:
      steps: {edges: [10, 20, .inf], values: [1, 2], outside: zero}
      line: {points: [10, 20, 40], values: [1, 3, 4], outside: nearest}
      grid: {edges: [0, 1, 2], second_edges: [0, 1, 2, 3], values: [[1, 2, 3], [4, 5, 6]]}
      counts: {edges: [1, 4], values: [7], outside: zero}"""
    expected = {"steps(9)": 0, "steps(10)": 1, "steps(20)": 2, "line(0)": 1, "line(15)": 2, "line(30)": 3.5}
    expected |= {"line(99)": 4, "grid(0.5, 2.5)": 3, "grid(1, 1)": 5, "counts(4)": 0}
    assert values(tmp_path, definitions, expected, record(spread(50))) == approx(list(expected.values()))
    card = write(tmp_path / "card.yaml", probing(definitions, ["grid(1, 7)"]))
    refused("run", card, tmp_path / "events", "-o", tmp_path, says=["line 6", "outside the map `grid`", "event 1"])
    write(card, probing(definitions.replace("[4, 5, 6]", "[4, 5]"), ["1"]))
    refused("run", card, tmp_path / "events", "-o", tmp_path, says=["line 6", "each a list of 3"])


TAGS = """efficiencies:
  loose: pt / 100
  tight: {value: pt / 200, shares: loose}
  other: 0.5
  conditional: if(loose, 0.9, 0.2)
  triggered: {value: 0.25, per: event}
"""


def test_efficiencies_are_summed_exactly(tmp_path):
    p = np.array([0.8, 0.6, 0.3])
    expected = {
        "count(jets, loose) == 3": p.prod(),
        "count(jets, loose) == 0 and triggered": (1 - p).prod() / 4,
        "jets[0].tight and not jets[0].loose": 0,
        "jets[0].loose and not jets[0].tight": 0.4,
        "jets[0].loose and jets[0].other": 0.4,
        "jets[1].conditional": 0.6 * 0.9 + 0.4 * 0.2,
        "all(jets, triggered)": 0.25,
        "pairs(jets)[0].other and pairs(jets[1:], jets)[0].other": 0.5,
    }
    events = record(spread(80, 60, 30))
    assert values(tmp_path, JETS + TAGS, chances(expected), events) == approx(list(expected.values()), abs=1e-9)
    thrown = values(tmp_path, JETS + TAGS, chances(expected), events, "--sample", "--draws", 4000)
    assert thrown == approx(list(expected.values()), abs=0.025) and thrown != approx(list(expected.values()), abs=1e-9)


def test_too_many_combinations_are_thrown(tmp_path):
    jets = [particle(211, 50, eta=index / 2 - 3) for index in range(13)]
    found = values(tmp_path, JETS + TAGS, chances(["count(jets, loose) >= 8"]), record(jets), "--draws", 4000)
    assert found == approx([stats.binom.sf(7, 13, 0.5)], abs=0.02)


SMEARED = """smearings:
  response: {mean: 1, width: 0.1}
  noise: {mean: 50 GeV, width: 10 GeV, per: event}
objects:
  jets: {cluster: {algorithm: antikt, radius: 0.4}}
  smeared: {from: jets, scale: response}
"""


def test_smearing_follows_the_normal_distribution(tmp_path):
    expected = {
        "count(smeared, pt > 110) == 2": stats.norm.sf(1) * stats.norm.sf(110, 95, 9.5),
        "smeared[0].eta > -2.5": stats.norm.sf(5 / np.hypot(10, 9.5)),
        "noise > 60": stats.norm.sf(1),
        "abs(sum(smeared, mass) - 5) < 0.001": 1,
    }
    events = record([particle(211, 100, eta=-3, mass=5), particle(211, 95, eta=-2)])
    assert values(tmp_path, SMEARED, chances(expected), events, "--draws", 4000) == approx(
        list(expected.values()), abs=0.012
    )


def test_rare_tags_stay_exact_beside_smearing(tmp_path):
    shift_bundle(tmp_path, [1, 1])
    definitions = SMEARED + "efficiencies: {rare: 0.001}\nsurrogates: {t: {bundle: shift, objects: jets}}"
    text = f"format: 1\n{definitions}\ncutflows: {{a: [noise > 50, 'all(smeared, score > 5 and rare)']}}"
    result = run(write(tmp_path / "card.yaml", text), write(tmp_path / "events", record(spread(100, 80))), out=tmp_path)
    exact = 0.5 * chance_above(5, 1, 100) * chance_above(5, 1, 80) * 1e-6
    assert result["cutflows"]["a"][2]["efficiency"] == approx(exact, rel=1e-4)


def test_weights_and_parameters(tmp_path):
    text = f"""format: 1\nluminosity: 1 /pb\nparameters: {{least: 40 GeV}}\n{JETS}regions:
      hard: {{cuts: [weight(0.5), "jets[0].pt > least", "weight(jets[0].pt / 100 GeV)"]}}"""
    card, events = write(tmp_path / "card.yaml", text), write(tmp_path / "events", record(spread(50), spread(300)))
    region = run(card, events, out=tmp_path / "a")["regions"]["hard"]
    assert [row["yield"] for row in region["cutflow"]] == approx([1, 0.5, 0.5, 0.875])
    assert region["mc_stat"] == approx([np.hypot(0.25, 1.5) / 2])
    assert run(card, events, "--set", "least=0.1 TeV", out=tmp_path / "b")["regions"]["hard"]["yield"] == approx([0.75])
    refused("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "c", says="least")
    refused("run", card, events, "--set", "leest=1", "-o", tmp_path, says="did you mean `least`")
    refused("run", card, events, "--set", "least=jets[0].pt", "-o", tmp_path, says="no constant")
    write(card, probing(JETS + TAGS, chances(["any(jets, loose)"])))
    refused("run", card, events, "-o", tmp_path, says=["event 2", "the efficiency `loose`", "is 3"])


def test_draws_depend_on_the_seed_and_the_event_alone(tmp_path):
    events = write(tmp_path / "events", record(*(spread(80 + index / 10, 60) for index in range(600))))
    text = probing(SMEARED + TAGS.replace("pt / 100", "pt / 400"), ["sum(filter(smeared, loose), pt)"])
    one, other = (
        write(tmp_path / "one.yaml", text),
        write(tmp_path / "other.yaml", probing(JETS + TAGS, ["count(jets, other)"])),
    )
    alone = run(one, events, "--threads", 1, out=tmp_path / "alone")
    printed = tagcast("run", other, events, "--card", one, "--threads", 3, "-o", tmp_path / "both").stdout
    assert [line.split(";")[0] for line in printed.splitlines()[-2:]] == ["other: no limits", "one: no limits"]
    assert (tmp_path / "both/one/result.json").read_bytes() == (tmp_path / "alone/result.json").read_bytes()
    for shard in (1, 2):
        run(one, events, "--shard", f"{shard}/2", out=tmp_path / f"shard_{shard}")
    tagcast("merge", tmp_path / "shard_1", tmp_path / "shard_2", "-o", tmp_path / "merged")
    assert_same_numbers(read_json(tmp_path / "merged/result.json")["cutflows"], alone["cutflows"])
    assert run(one, events, "--seed", 1, out=tmp_path / "seeded")["cutflows"] != alone["cutflows"]
    refused("run", one, events, "--card", one, "-o", tmp_path, says="two of the cards")


def network(seed, name="in"):
    """Two inputs, a Keras masking layer, a hidden layer, and a softmax of two."""
    random, node = np.random.default_rng(seed), helper.make_node
    nodes = [
        node("Cast", [name], ["whole"], to=TensorProto.INT32),
        node("Equal", ["whole", "nought"], ["empty"]),
        node("Not", ["empty"], ["filled"]),
        node("Cast", ["filled"], ["ones"], to=TensorProto.FLOAT),
        node("ReduceSum", ["ones"], ["count"], axes=[1]),
        node("Greater", ["count", "zero"], ["any"]),
        node("Cast", ["any"], ["mask"], to=TensorProto.FLOAT),
        node("Mul", [name, "mask"], ["masked"]),
        node("Gemm", ["masked", "w0", "b0"], ["sums"]),
        node("Relu", ["sums"], ["hidden"]),
        node("MatMul", ["hidden", "w1"], ["logits"]),
        node("Softmax", ["logits"], ["out"]),
    ]
    constants = {
        "w0": random.normal(size=(2, 8)),
        "b0": random.normal(size=8),
        "w1": random.normal(size=(8, 2)) / 3,
        "zero": 0,
    }
    tensors = [numpy_helper.from_array(np.asarray(value, "f4"), key) for key, value in constants.items()]
    ports = [[helper.make_tensor_value_info(own, TensorProto.FLOAT, ["batch", 2])] for own in (name, "out")]
    graph = helper.make_graph(nodes, "network", *ports, [*tensors, numpy_helper.from_array(np.int32(0), "nought")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=9).SerializeToString()


def score(model, inputs):
    session = onnxruntime.InferenceSession(model)
    return session.run(None, {session.get_inputs()[0].name: np.float32([inputs])})[0][0, 0]


def pack(folder, models, keys):
    for index, model in enumerate(models):
        write(folder / f"files/deep/net_{index}.onnx", model)
    text = "format: 1\nname: net\nversion: '1'\nlicence: CC0-1.0\nkind: network\n"
    text += "inputs: [{name: pt, scale: 100}, {name: size}]\noutputs: [{name: signal}, {name: background}]\n"
    tagcast("surrogate", "pack", write(folder / "files/deep/net.yaml", text + keys), "-o", folder / "net")


@pytest.mark.parametrize("engine", ["native", "ort"])
def test_folds_follow_the_event_number(engine, tmp_path):
    models = [network(0), network(1, "input_1")]
    folds = "folds: [{members: [net_0.onnx]}, {members: [net_1.onnx], mean: [50, 1], scale: [20, 2]}]"
    pack(tmp_path, models, folds + "\nsource: the experiment's page")
    assert not list((tmp_path / "net").glob("*.onnx"))
    definitions = JETS + "variables: {size: count(jets)}\nsurrogates: {n: {bundle: net, inputs: {pt: 'jets[0].pt'}}}"
    options = ["--engine", engine, "--data", tmp_path / "files"]
    for number, inputs in [(10, [1.5, 2]), (11, [5, 0.5])]:
        found = values(tmp_path, definitions, ["signal"], record(spread(150, 30), first_number=number), *options)
        assert found == approx([score(models[number % 2], inputs)], abs=1e-6)
    assert engine in (tmp_path / "out/result.json").read_text().split('"engines"')[1][:30]

    command = ["run", tmp_path / "card.yaml", tmp_path / "events", "-o", tmp_path / "out"]
    refused(*command, says=["net_0.onnx", "get it from the experiment's page"])
    assert hashlib.sha256(models[1]).hexdigest() in (tmp_path / "net/bundle.yaml").read_text()
    write(tmp_path / "files/deep/net_1.onnx", models[0])
    refused(*command, *options, says="SHA-256 differs")


def test_an_ensemble_of_networks_scores_each_object(tmp_path):
    models = [network(seed) for seed in range(3)]
    pack(tmp_path, models, "members: [net_*.onnx]\ndomain: {ranges: {pt: [0, 200]}}")
    definitions = JETS + "attributes: {size: n_const / 2}\nsurrogates: {n: {bundle: net, objects: jets}}\n"
    text = f"format: 1\nluminosity: 1 /pb\n{definitions}regions: {{a: {{cuts: ['weight(sum(jets, signal))']}}}}"
    events = write(tmp_path / "events", record(spread(150, 30), spread(250)))
    region = run(write(tmp_path / "card.yaml", text), events, out=tmp_path / "out")["regions"]["a"]
    # The second jet is masked to zero, since both of its inputs are below one.
    members = np.array([[score(model, [pt, 0.5]) / 2 for pt in (1.5, 0.3, 2.5)] for model in models])
    exact = [members.sum(axis=1).mean(), members.sum(axis=1).std(ddof=1), members[:, 2].mean()]
    assert region["yield"] + region["epistemic"] + region["out_of_domain"] == approx(exact, abs=1e-6)


def two_columns(*nodes, output=None, **constants):
    source, usual = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 2]) for name in ("in", "out"))
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_graph(nodes, "network", [source], [output or usual], tensors)
    return helper.make_model(graph, opset_imports=versions, ir_version=9)


def describe_network(folder, model):
    write(folder / "net.onnx", model.SerializeToString())
    text = "format: 1\nname: net\nversion: '1'\nlicence: CC0-1.0\nkind: network\nmembers: [net.onnx]\n"
    text += "inputs: [{name: a}, {name: b}]\noutputs: [{name: light}, {name: heavy}]\n"
    return write(folder / "net.yaml", text)


NORMALISE = helper.make_node("BatchNormalization", ["in", *["ones"] * 4], ["out", "m", "v"], training_mode=1)
DROP = helper.make_node("Dropout", ["in", "half", "on"], ["out"])


@pytest.mark.parametrize(
    "model, says",
    [
        (two_columns(NORMALISE, ones=np.ones(2, "f4")), "BatchNormalization is in training mode"),
        (two_columns(DROP, half=np.array(0.5, "f4"), on=np.array(True)), "Dropout is in training mode"),
    ],
    ids=["normalisation", "dropout"],
)
def test_a_wrongly_exported_network_is_refused(model, says, tmp_path):
    refused("surrogate", "pack", describe_network(tmp_path, model), "-o", tmp_path / "net", says=says)


def test_a_map_of_classes_gives_its_probabilities(tmp_path):
    number = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    maps = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.INT64, number))
    zipped = helper.make_node("ZipMap", ["p"], ["out"], domain="ai.onnx.ml", classlabels_int64s=[0, 1])
    model = two_columns(helper.make_node("Softmax", ["in"], ["p"]), zipped, output=helper.make_value_info("out", maps))
    tagcast("surrogate", "pack", describe_network(tmp_path, model), "-o", tmp_path / "net")
    definitions = "surrogates: {net: {bundle: net, inputs: {a: 1, b: 2}}}"
    assert values(tmp_path, definitions, ["heavy"], record(spread(50))) == approx([1 / (1 + np.exp(-1))], rel=1e-6)
