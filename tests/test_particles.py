"""Surrogates that read a jet's particles: the lists, both kinds of encoder, and how generators write events."""

import gzip
import os
import re
import shutil
import subprocess
from dataclasses import replace

import fastjet
import numpy as np
import onnx
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
import pyhepmc
import pytest
import toy_jets
import yaml
from harness import (
    EXAMPLE,
    REFERENCE_DATA,
    ROOT,
    SAMPLES,
    needs_reference_data,
    read_csv,
    read_json,
    refused,
    run,
    tagcast,
    warned,
    write,
)
from onnx import TensorProto, helper, numpy_helper
from pytest import approx
from scipy import stats
from toy_jets import LONG_LIVED, Toy, hepmc

SHIPPED_CARD = ROOT / "analyses/boosted_ttbar_particles.yaml"
WITH_VERTICES = ROOT / "examples/zprime_tt_2000_vertices.hepmc.gz"
RECIPE = {
    "format": 1,
    "name": "toy",
    "version": "1",
    "licence": "CC0-1.0",
    "jets": {"algorithm": "antikt", "radius": 0.8},
    "stable": LONG_LIVED,
    "particles": {
        "where": "pt > 0.5 GeV",
        "most": 32,
        "features": {"log_pt": "ln(pt / jet_mass)", "track": "charge != 0", "flight": "sqrt(x^2 + y^2 + z^2)"},
        "sums": {"photon_share": "if(id == 22, share, 0)"},
    },
    "train_encoder": {"targets": {"guess": "score"}, "width": 32, "steps": 400, "batch": 32},
    "inputs": ["guess", "photon_share"],
    "outputs": [{"name": "score"}],
    "network": {"preset": "small"},
    "fit": {"steps": 1200, "batch": 256, "rate": 0.005},
    "posterior": {"method": "bootstrap", "members": 2},
}
CARD = """format: 1
luminosity: 1 /pb
objects: {jets: {cluster: {algorithm: antikt, radius: 0.8}, where: pt > 50}}
surrogates: {tagger: {bundle: %s, objects: jets}}
regions: {tagged: {cuts: ["jets[0].score > 2"]}}
"""


def recipe(folder, **keys):
    changed = {key: value for key, value in (RECIPE | keys).items() if value is not None}
    return write(folder / "recipe.yml", yaml.safe_dump(changed, sort_keys=False))


def toys(displaced, seed=0):
    random = np.random.default_rng(seed)
    return [toy_jets.jet(random, count) for count in displaced]


def extract(folder, events, *options, **keys):
    path = write(folder / "events.hepmc", events)
    tagcast(
        "surrogate", "extract", recipe(folder, **keys), path, "--min-pt", 50, *options, "-o", folder / "jets.parquet"
    )
    return pq.read_table(folder / "jets.parquet").to_pydict()


def chances(bundle, table, folder, *options):
    tagcast("surrogate", "eval", bundle, table, "--above=score=2", *options, "-o", folder / "chances.csv")
    columns = read_csv(folder / "chances.csv")
    return (columns["member_0"] + columns["member_1"]) / 2


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    """A folder with events whose score is their number of displaced tracks plus noise, and the bundle from them."""
    folder, random = tmp_path_factory.mktemp("toy"), np.random.default_rng(1)
    displaced = random.integers(0, 5, 3000)
    events = write(folder / "train.hepmc", hepmc(toys(displaced, seed=2)))
    columns = {"event": np.arange(3000), "jet": 0 * displaced, "score": random.normal(displaced, 0.7)}
    pq.write_table(pa.table(columns), folder / "scores.parquet")
    arguments = [f"b={folder}/scores.parquet", "--events", f"b={events}", "-o", folder / "toy"]
    assert "nothing checks that its jets are these" in tagcast("surrogate", "train", recipe(folder), *arguments).stderr
    return folder


@pytest.mark.parametrize(
    "written",
    [
        {},
        {"whole": [310]},
        {"unit": "CM"},
        {"collision": (0.3, -0.5, 40)},
        {"collision": (1, 1, 9), "moves_beams": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("version", [2, 3])
def test_the_list_is_the_same_however_the_event_is_written(written, version, tmp_path):
    events = toys([0, 2, 4])
    text = hepmc(events, **written)
    if version == 2:
        with (
            pyhepmc.open(write(tmp_path / "3", text)) as old,
            pyhepmc.open(tmp_path / "2", "w", format="hepmc2") as new,
        ):
            for event in old:
                new.write(event)
        text = (tmp_path / "2").read_text()
    table = extract(tmp_path, text)
    for row, event in enumerate(events):
        ids, momenta, points = zip(*sorted(toy_jets.listed(event), key=lambda listed: -np.hypot(*listed[1][:2])))
        assert table["particle_id"][row] == list(ids) and table["n_const"][row] == len(ids)
        assert table["particle_energy"][row] == approx(np.array(momenta)[:, 3], rel=1e-6)
        assert np.transpose([table[f"particle_{axis}"][row] for axis in "xyz"]) == approx(np.array(points), abs=1e-5)


def test_prongs_agree_with_fastjet(tmp_path):
    names = [f"prong{count}_{name}" for count in (2, 3, 4) for name in ("share", "mass", "distance", "rest_mass")]
    particles = {"where": "pt > 2", "most": 1000, "sums": {f"summed_{name}": name for name in names}}
    events = gzip.decompress(WITH_VERTICES.read_bytes()).decode()
    keys = {"particles": particles, "train_encoder": None, "inputs": ["pt"]}
    table = extract(tmp_path, events, "--max-events", 10, **keys)
    assert len(table["pt"]) >= 20
    for row in range(len(table["pt"])):
        columns = zip(*(table[f"particle_{name}"][row] for name in ("pt", "eta", "phi", "energy")))
        inputs = [
            fastjet.PseudoJet(pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), energy)
            for pt, eta, phi, energy in columns
        ]
        sequence = fastjet.ClusterSequence(inputs, fastjet.JetDefinition(fastjet.kt_algorithm, 100))
        [jet] = sequence.inclusive_jets()
        for count in (2, 3, 4):
            values = [
                (prong.pt() / jet.pt(), max(prong.m(), 0), prong.delta_R(own), max((jet - prong).m(), 0))
                for prong in sequence.exclusive_jets_up_to(count)
                for own in prong.constituents()
                if own.pt() > 2
            ]
            found = [table[f"summed_{name}"][row] for name in names if str(count) in name]
            assert found == approx(np.sum(values, axis=0), rel=1e-3, abs=0.01)


def test_an_event_with_nothing_displaced_is_believed_only_among_others_that_have_positions(tmp_path):
    [displaced] = toys([2])
    prompt = [toy for toy in displaced if not toy.daughters]
    assert [any(flights) for flights in extract(tmp_path, hepmc([prompt, displaced, prompt]))["particle_x"]] == [
        0,
        1,
        0,
    ]
    arguments = [tmp_path / "recipe.yml", write(tmp_path / "events", hepmc([prompt] * 3)), "--min-pt", 50]
    refused("surrogate", "extract", *arguments, "-o", tmp_path / "x.parquet", says="no vertex positions")


def test_events_that_cannot_be_brought_to_the_convention_are_refused(tmp_path):
    def refuses(events, says, **keys):
        arguments = [recipe(tmp_path, **keys), write(tmp_path / "events", events), "--min-pt", 50]
        refused("surrogate", "extract", *arguments, "-o", tmp_path / "jets.parquet", says=["event 1", *says])
        assert not (tmp_path / "jets.parquet").exists()

    events = toys([2])
    refuses(hepmc(events, positions=False), ["no vertex positions", "Pythia"])
    unmoved = [replace(toy, end=None) for toy in events[0]]
    refuses(hepmc([unmoved], collision=(1, 1, 9), moves_beams=False), ["no vertex positions"])
    refuses(hepmc([[*unmoved[:-1], *[unmoved[-2]] * 2, events[0][-1]]]), ["no vertex positions"])
    refuses(hepmc([[*events[0][:-1], replace(events[0][-1], id=321)]]), ["PDG id 321", "must be stable"])
    refuses(hepmc(events, whole=[111]), ["PDG id 111", "let the generator decay it"])
    refuses(hepmc(events, whole=[310]), ["PDG id 310"], stable=[])
    refuses(hepmc([[*events[0][:-1], *[Toy(130, 1, 4, 0)] * 20]]), ["K0S have decayed and are not in the record"])


def test_the_encoder_learns_what_only_the_particles_show(training, tmp_path):
    displaced = np.repeat(np.arange(5), 40)
    events = toys(displaced)
    extract(tmp_path, hepmc(events))
    found = chances(training / "toy", tmp_path / "jets.parquet", tmp_path)
    assert found.reshape(5, -1).mean(axis=1) == approx(stats.norm.sf(2, np.arange(5), 0.7), abs=0.06)

    card = write(tmp_path / "card.yaml", CARD % (training / "toy"))
    for options in [[], ["--threads", 1, "--batch", 7], ["--engine", "ort"]]:
        region = run(card, tmp_path / "events.hepmc", *options, out=tmp_path / "out")["regions"]["tagged"]
        assert region["efficiency"] == approx([found.mean()], rel=1e-5)
    whole = write(tmp_path / "whole.hepmc", hepmc(events, whole=[310]))
    drawn = run(card, whole, "--sample", "--draws", 64, out=tmp_path / "out")["regions"]["tagged"]
    assert drawn["efficiency"] == approx([found.mean()], rel=0.01)


def test_the_trained_encoder_is_standard_onnx_and_runs_without_onnx_runtime(training, tmp_path):
    onnx.checker.check_model(training / "toy/encoder.onnx", full_check=True)
    vectors = read_json(training / "toy/test_vectors.json")["lists"]
    tensors = np.zeros((len(vectors), 40, 6), "f4")
    for tensor, vector in zip(tensors, vectors):
        pt, eta, phi, mass = vector["jet"]["attributes"]
        for row, part in zip(tensor, [part for part in vector["jet"]["particles"] if part["pt"] > 0.5]):
            row[:3] = np.log(part["pt"] / mass), abs(part["id"]) == 211, np.linalg.norm(part["point"])
            row[3:] = part["eta"] - eta, np.angle(np.exp(1j * (part["phi"] - phi))), part["pt"] / pt
    feed = dict(zip(["features", "points", "shares"], np.split(tensors, [3, 5], axis=2)))
    [found] = onnxruntime.InferenceSession(training / "toy/encoder.onnx").run(None, feed)
    assert found[:, 0] == approx([vector["encoded"][1] for vector in vectors], abs=1e-4)
    tagcast("surrogate", "verify", training / "toy", env={"ORT_DYLIB_PATH": str(tmp_path / "absent")})


def test_an_edited_feature_or_encoder_is_noticed(training, tmp_path):
    bundle = shutil.copytree(training / "toy", tmp_path / "toy")
    manifest = (bundle / "bundle.yaml").read_text()
    write(bundle / "bundle.yaml", manifest.replace("charge != 0", "charge == 0"))
    assert "misses the test vectors" in tagcast("surrogate", "verify", bundle, status=None).stderr
    write(bundle / "encoder.onnx", b"")
    assert "encoder.onnx` has changed" in tagcast("surrogate", "verify", bundle, status=None).stderr


def test_lists_from_other_tools_and_their_faults(training, tmp_path):
    columns = extract(tmp_path, hepmc(toys([1, 3, 2])))
    expected = chances(training / "toy", tmp_path / "jets.parquet", tmp_path)

    def saved(**changes):
        pq.write_table(pa.table(columns | changes), tmp_path / "other.parquet", row_group_size=2)
        return tmp_path / "other.parquet"

    lists = {name: values for name, values in columns.items() if name.startswith("particle_")}
    turned_and_padded = {name: [[*row[::-1], 0, 0] for row in rows] for name, rows in lists.items()}
    assert chances(training / "toy", saved(**turned_and_padded), tmp_path) == approx(expected, rel=1e-6)
    for changes, says in [
        ({"particle_x": [row[1:] for row in lists["particle_x"]]}, ["row 1", "one entry for each particle"]),
        ({"particle_z": [[None, *row[1:]] for row in lists["particle_z"]]}, ["row 1", "empty"]),
        ({"particle_eta": columns["eta"]}, "does not hold a list"),
        ({"particle_pt": [[1000 * pt for pt in row] for row in lists["particle_pt"]]}, "GeV"),
    ]:
        refused(
            "surrogate", "eval", training / "toy", saved(**changes), "--above=score=2", "-o", tmp_path / "x", says=says
        )


def test_scores_must_be_of_these_events(tmp_path):
    events = hepmc(toys([1, 3, 2]))
    first, _, third = extract(tmp_path, events)["pt"]
    scores = write(tmp_path / "scores.csv", f"event,jet,pt,score\n2,0,{third:.2f},7\n0,0,{first:.2f},5\n")
    joined = extract(tmp_path, events, "--scores", scores)
    assert (joined["event"], joined["score"]) == ([0, 2], [5, 7])
    arguments = [tmp_path / "recipe.yml", tmp_path / "events.hepmc", "--scores", scores, "-o", tmp_path / "x.parquet"]
    recipe(tmp_path, weight="weight")
    write(scores, f"event,jet,pt,score,weight\n0,0,{first},5,7\n")
    assert "the events give them: weight" in tagcast("surrogate", "extract", *arguments).stderr
    for rows, says in [
        (f"0,0,{1.01 * first},5", "has a pT of"),
        (f"3,0,{first},5", "only 3 events"),
        (f"0,1,{first},5", "that event has 1 jets"),
        (f"0,0,{first},5\n0,0,{first},6", "come twice"),
    ]:
        write(scores, f"event,jet,pt,score\n{rows}\n")
        refused("surrogate", "extract", *arguments, "--min-pt", 50, says=["scores.csv", says])


def fixed_encoder(folder, **keys):
    """It counts the particles whose two features are both above zero, in a list of exactly 20."""
    nodes = [
        helper.make_node("Sign", ["x"], ["signs"]),
        helper.make_node("ReduceMin", ["signs"], ["both"], axes=[1], keepdims=0),
        helper.make_node("Mul", ["both", "mask"], ["real"]),
        helper.make_node("MatMul", ["real", "ones"], ["count"]),
    ]
    shapes = {"x": ["jets", 2, 20], "mask": ["jets", 20], "count": ["jets", 1]}
    *inputs, output = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
    ones = numpy_helper.from_array(np.ones((20, 1), "f4"), "ones")
    graph = helper.make_graph(nodes, "counter", inputs, [output], [ones])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), folder / "n.onnx")
    tensors = {"x": ["track", "flight"], "mask": ["track"]}
    encoder = {"file": "n.onnx", "tensors": tensors, "axes": "features_first", "pad_to": 20, "outputs": ["guess"]}
    return {"train_encoder": None, "encoder": encoder | keys, "particles": RECIPE["particles"] | {"most": 20}}


def test_any_network_is_packed_as_a_fixed_encoder(training, tmp_path):
    keys = fixed_encoder(tmp_path)
    extract(tmp_path, (training / "train.hepmc").read_text(), "--scores", training / "scores.parquet", **keys)
    tagcast("surrogate", "train", tmp_path / "recipe.yml", tmp_path / "jets.parquet", "-o", tmp_path / "fixed.zip")
    assert extract(tmp_path, hepmc(toys(range(5))), **keys)["guess"] == [0, 1, 2, 3, 4]
    (tmp_path / "n.onnx").unlink()
    result = run(write(tmp_path / "card.yaml", CARD % "fixed.zip"), tmp_path / "events.hepmc", out=tmp_path / "out")
    assert result["regions"]["tagged"]["efficiency"] == approx([0.5], abs=0.03)


def test_unlabelled_jets_teach_the_encoder_and_threads_change_nothing(training, tmp_path):
    keys = fixed_encoder(tmp_path, outputs=["teacher"])
    extract(tmp_path, hepmc(toys(np.arange(600) % 5)), **keys)
    unlabelled = (tmp_path / "jets.parquet").rename(tmp_path / "unlabelled.parquet")
    extract(
        tmp_path, (training / "train.hepmc").read_text(), "--scores", training / "scores.parquet", "--max-events", 300
    )
    settings = RECIPE["train_encoder"] | {"targets": {"guess": "teacher", "own": "score"}, "steps": 300}
    config = recipe(tmp_path, train_encoder=settings, fit={"steps": 50, "batch": 64})
    manifests = []
    for threads in [1, 2]:
        tables = [tmp_path / "jets.parquet", unlabelled]
        tagcast("surrogate", "train", config, *tables, "--threads", threads, "-o", tmp_path / "taught")
        manifests.append((tmp_path / "taught/bundle.yaml").read_text())
    record = yaml.safe_load(manifests[0])["training"]
    assert manifests[0] == manifests[1] and record["encoder_misses"]["guess"] < 0.15
    assert [(table["process"], table["labelled_rows"]) for table in record["tables"]] == [
        ("jets", 300),
        ("unlabelled", 0),
    ]


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"stable": None}, "needs the key `stable`"),
        ({"stable": [511]}, "PDG id 511"),
        ({"particles": {"most": 0, "features": {"a": "pt"}}}, "from 1 to 1024"),
        ({"particles": {"most": 9, "features": {"a": "b", "b": "pt"}}}, "unknown feature of particles `b`"),
        ({"particles": {"most": 9, "features": {"pt": "ln(pt)"}}}, "cannot be called `pt`"),
        ({"particles": {"most": 9, "features": {"prong2_mass": "pt"}}}, "cannot be called `prong2_mass`"),
        ({"particles": {"most": 9, "features": {"a": "prong3_mas"}}}, "did you mean `prong3_mass`"),
        ({"particles": {"most": 9, "features": {"a": "jet_mas"}}}, "unknown jet attribute `mas`"),
        ({"train_encoder": {"targets": {"mass": "score"}}}, "is an attribute of jets"),
        ({"train_encoder": {"targets": {"guess": "score"}, "width": 40}}, "multiple of 32"),
        ({"encoder": {"axes": "particles_first"}}, "has 20 columns"),
        ({"encoder": {"pad_to": 32}}, "exactly 20 particles"),
        ({"encoder": {"tensors": {"x": ["track", "flight"]}}}, "nothing feeds"),
        ({"encoder": {"outputs": ["a", "b"]}}, "1 values where 2 are expected"),
    ],
)
def test_faults_of_the_description_are_named(keys, says, tmp_path):
    keys = fixed_encoder(tmp_path, **keys["encoder"]) if "encoder" in keys else keys
    arguments = [recipe(tmp_path, **keys), write(tmp_path / "events", hepmc(toys([1]))), "--min-pt", 50]
    refused("surrogate", "extract", *arguments, "-o", tmp_path / "jets.parquet", says=["recipe.yml, line", says])


def test_the_shipped_bundle_refuses_what_lacks_particles_or_vertices(tmp_path):
    refused("run", SHIPPED_CARD, EXAMPLE, "-o", tmp_path, says=["no vertex positions", "particlenet-top-particles"])
    refused("run", SHIPPED_CARD, SAMPLES / "ttbar.parquet", "-o", tmp_path, says="a jet table has none")


def test_the_shipped_bundle_on_both_engines_and_against_the_real_tagger(tmp_path):
    native, ort = (
        run(SHIPPED_CARD, WITH_VERTICES, "--yields-only", "--engine", engine, out=tmp_path)["histograms"][
            "leading_score"
        ]
        for engine in ["native", "ort"]
    )
    assert native["yield"] == approx(ort["yield"], rel=1e-4)
    same = pq.read_table(SAMPLES / "zprime_tt_2000.parquet", filters=[("event", "<", 250)])
    stated = same.schema.metadata | {b"events": b"250", b"sum_weights": b"250"}
    pq.write_table(same.replace_schema_metadata(stated), tmp_path / "same.parquet")
    options = ["--true-outputs", "--yields-only"]
    real = run(SHIPPED_CARD, tmp_path / "same.parquet", *options, out=tmp_path)["histograms"]["leading_score"]
    found, counted = (250 * np.array(histogram["efficiency"]) for histogram in [native, real])
    assert found.sum() == approx(counted.sum()) and np.all(abs(found - counted) < 2.5 * np.sqrt(counted + 1))


def test_a_bundle_that_counts_constituents_says_when_kaons_are_whole(tmp_path):
    events = gzip.decompress(WITH_VERTICES.read_bytes()).decode()
    for pid, warns in [(130, False), (310, True)]:
        path = write(tmp_path / "events", re.sub(r"(?m)^(P \S+ \S+) 130 ", rf"\1 {pid} ", events))
        result = run("boosted_ttbar", path, "--yields-only", "--max-events", 20, out=tmp_path / "out")
        assert warned(result, "as when K0S and Λ are kept whole") == warns


@needs_reference_data
@pytest.mark.skipif(not os.environ.get("TAGCAST_TEST_PYTHIA"), reason="second tier: set TAGCAST_TEST_PYTHIA=1")
def test_the_example_with_the_tagger_as_encoder_gives_its_reference_logits(tmp_path):
    chain = REFERENCE_DATA / "fullchain"
    subprocess.run([chain / "generate", chain / "cards/zprime_tt_2000.cmnd", "100", "201", tmp_path / "e"], check=True)
    shutil.copy(chain / "particlenet.onnx", tmp_path)
    # The reference has K0S and Λ decayed.
    example = yaml.safe_load((ROOT / "examples/particlenet_encoder.yaml").read_text()) | {"stable": []}
    config = write(tmp_path / "example.yaml", yaml.safe_dump(example, sort_keys=False))
    tagcast("surrogate", "extract", config, tmp_path / "e", "--min-pt=400", "--max-abs-eta=2.2", "-o", tmp_path / "t")
    found, expected = pq.read_table(tmp_path / "t").to_pydict(), read_csv(chain / "particlenet_on_truth.csv")
    for name in example["encoder"]["outputs"]:
        assert found[name] == approx(expected[name], abs=2e-3)
