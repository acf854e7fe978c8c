"""The publisher's test vectors, the model card and the citation."""

import copy
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from described import EXPORTED, JET_INPUTS, description, evaluate, linear, pack, save, table
from harness import read_csv, read_json, refused, tagcast, write
from onnx import TensorProto, helper
from pytest import approx
from scipy import special, stats
from synthetic import HOSTILE, chance_above, describe, particle, probing, record, shift_field

KERAS = {"members": [str(EXPORTED / "keras.onnx")], "inputs": JET_INPUTS}
VECTORS = EXPORTED / "keras.csv"


def changed(position, **keys):
    inputs = copy.deepcopy(JET_INPUTS)
    inputs[position] |= keys
    return {"inputs": inputs}


MISTAKES = {
    "swapped": ({"inputs": [JET_INPUTS[index] for index in [0, 2, 1, 3]]}, "`mass` and `eta` are swapped"),
    "reversed": ({"inputs": JET_INPUTS[::-1]}, "reverse order"),
    "unit": (changed(2, expression="mass / 1000"), "`mass` in another unit: multiply by 1000"),
    "unit in a logarithm": (changed(0, expression="ln(pt * 1000)"), "`pt` in another unit: multiply by 0.001"),
    "no logarithm": (changed(0, expression="pt"), "`log_pt` lacks a transform: the network takes ln(x)"),
    "sigmoid twice": ({"outputs": [{"name": "score", "transform": "logit"}]}, "`score` has a transform too many"),
    "other class": (
        {"outputs": [{"name": "score", "expression": "1 - p"}], "tensors": {"outputs": {"68": ["p"]}}},
        "other class",
    ),
    "output's unit": ({"outputs": [{"name": "score", "scale": 100}]}, "is 0.0100 times it"),
    "wrong mean": (changed(1, mean=3), "each unit, transform, mean and scale"),
}


@pytest.mark.parametrize("keys, says", MISTAKES.values(), ids=MISTAKES)
def test_a_wrong_description_is_refused_with_its_cause(keys, says, tmp_path):
    command = ["surrogate", "pack", description(tmp_path, **KERAS | keys), "--vectors", VECTORS, "-o", tmp_path / "b"]
    refused(*command, says=["keras.csv", "of the publisher's 40 test vectors", says])
    assert not (tmp_path / "b").exists()


def test_a_missing_sigmoid_is_named(tmp_path):
    x = np.linspace(-2, 2, 9)
    rows = table(tmp_path / "rows.csv", {"x": x, "score": special.expit(2 * x)})
    path = description(tmp_path, members=[linear(tmp_path / "n.onnx", [[2]], [0])], inputs=[{"name": "x"}])
    refused("surrogate", "pack", path, "--vectors", rows, "-o", tmp_path / "b", says="write `transform: logit`")


@pytest.mark.parametrize(
    "change, says",
    [
        (lambda rows: {name: values[:3] for name, values in rows.items()}, "3 rows cannot show a mistake"),
        (lambda rows: rows | {"score": np.ones(40)}, "whose outputs differ"),
        (lambda rows: rows | {"pt": 1000 * rows["pt"]}, "seems to be MeV"),
        (lambda rows: {name: rows[name] for name in ["pt", "eta", "mass", "n_b"]}, "`score` is missing"),
    ],
    ids=["few", "constant", "MeV", "no outputs"],
)
def test_vectors_that_could_show_no_mistake_are_refused(change, says, tmp_path):
    rows = table(tmp_path / "rows.csv", change(read_csv(VECTORS)))
    refused("surrogate", "pack", description(tmp_path, **KERAS), "--vectors", rows, "-o", tmp_path / "b", says=says)


def test_verify_says_whose_vectors_they_are_and_a_bundle_keeps_them(tmp_path):
    bundle = pack(tmp_path, **KERAS)
    assert "none from the publisher" in tagcast("surrogate", "verify", bundle).stdout
    refused("surrogate", "verify", bundle, "--strict", status=1, says="--vectors")

    tagcast("surrogate", "pack", bundle / "bundle.yaml", "--vectors", VECTORS, "-o", bundle)
    assert "40 from the publisher's own framework" in tagcast("surrogate", "verify", bundle, "--strict").stdout
    kept = read_json(bundle / "test_vectors.json")["publisher"]
    assert [vector["expected"] for vector in kept] == [[[score]] for score in read_csv(VECTORS)["score"]]

    write(bundle / "bundle.yaml", (bundle / "bundle.yaml").read_text().replace("ln(pt)", "log10(pt)"))
    refused("surrogate", "pack", bundle / "bundle.yaml", "-o", tmp_path / "edited", says="of the publisher's 40")


def test_each_row_is_checked_in_its_own_fold(tmp_path):
    folds = [{"members": [linear(tmp_path / f"{slope}.onnx", [[slope]], [0])]} for slope in [2, 3]]
    x = np.arange(10)
    rows = table(tmp_path / "rows.csv", {"event": x, "x": x + 1, "score": (2 + x % 2) * (x + 1)})
    bundle = pack(tmp_path, "--vectors", rows, folds=folds, inputs=[{"name": "x"}])
    assert evaluate(bundle, rows)["score_0"].tolist() == read_csv(rows)["score"].tolist()
    path = description(tmp_path, folds=folds[::-1], inputs=[{"name": "x"}])
    refused("surrogate", "pack", path, "--vectors", rows, "-o", tmp_path / "b", says="misses 10 of")


@pytest.mark.parametrize("by_member", [False, True])
def test_a_flow_is_checked_by_its_probabilities(by_member, tmp_path):
    pts, scores, slopes = np.linspace(20, 200, 10), np.linspace(3, -1, 10), [0.8, 1.2]
    above = {f"score_above_{n}": [*map(chance_above, scores, [slope] * 10, pts)] for n, slope in enumerate(slopes)}
    above = above if by_member else {"score_above": np.mean([*above.values()], 0)}
    rows = table(tmp_path / "rows.csv", {"pt": pts, "score": scores} | above)
    path = describe(tmp_path, map(shift_field, slopes))
    tagcast("surrogate", "pack", path, "--vectors", rows, "-o", tmp_path / "b")
    tagcast("surrogate", "verify", tmp_path / "b", "--strict")
    write(path, path.read_text().replace("normal_to_data", "data_to_normal"))
    refused("surrogate", "pack", path, "--vectors", rows, "-o", tmp_path / "b", says="`time` runs the other way")


def test_swapped_features_of_particles_are_named(tmp_path):
    """The network adds up pT + 10 η over the particles that its mask has, and the jet's mass."""
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["each"]),
        helper.make_node("Where", ["mask", "each", "zero"], ["masked"]),
        helper.make_node("ReduceSum", ["masked", "axis"], ["total"], keepdims=0),
        helper.make_node("Add", ["total", "jet"], ["y"]),
    ]
    number, truth = TensorProto.FLOAT, TensorProto.BOOL
    ports = {"x": (number, ["jets", "n", 2]), "mask": (truth, ["jets", "n", 1]), "jet": (number, ["jets", 1])}
    constants = {"w": np.array([[1], [10]], "f4"), "zero": np.float32(0), "axis": [1]}
    model = save(tmp_path / "n.onnx", nodes, ports, {"y": (number, ["jets", 1])}, **constants)
    random = np.random.default_rng(0)
    pt, eta, mass = random.uniform(5, 50, (8, 3)), random.normal(0, 0.2, (8, 3)), random.uniform(5, 50, 8)
    lists = {"id": np.full((8, 3), 22), "pt": pt, "eta": eta, "phi": 0 * pt, "energy": pt * np.cosh(eta)}
    columns = {"pt": pt.sum(1), "eta": 0 * mass, "phi": 0 * mass, "mass": mass, "score": (pt + 10 * eta).sum(1) + mass}
    pq.write_table(pa.table(columns | {f"particle_{name}": v.tolist() for name, v in lists.items()}), tmp_path / "rows")

    def described(features):
        tensors = {"tensors": {"x": features, "mask": ["present"]}, "jet_tensors": {"jet": ["jet_mass"]}}
        return description(
            tmp_path,
            jets={"algorithm": "antikt", "radius": 0.4},
            stable=[],
            particles={"most": 5, "features": {"present": "1"}},
            encoder={"file": model, "pad_to": 5, "outputs": ["total"]} | tensors,
            inputs=[{"name": "total"}],
            outputs=[{"name": "score", "expression": "total"}],
        )

    options = ["--vectors", tmp_path / "rows", "-o", tmp_path / "b"]
    refused("surrogate", "pack", described(["eta", "pt"]), *options, says="`eta` and `pt` of `x` are swapped")
    tagcast("surrogate", "pack", described(["pt", "eta"]), *options)
    tagcast("surrogate", "verify", tmp_path / "b", "--strict")


ABOUT = {
    "authors": ["A collaboration", {"given": HOSTILE, "family": "Family name", "orcid": "0000-0000-0000-0000"}],
    "doi": "https://doi.org/10.0000/example",
    "description": HOSTILE,
}
BIAS = 0.3


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """A network that gives HT / 100, where the real score is higher by BIAS and has a noise of 0.4."""
    folder, random = tmp_path_factory.mktemp("calibrated"), np.random.default_rng(0)
    ht = random.normal(500, 100, 40_000)
    rows = {"ht": ht, "mass": 0.2 * ht + random.normal(0, 2, len(ht)), "flavour": random.choice([0, 4, 5], len(ht))}
    rows = table(folder / "rows.csv", rows | {"score": ht / 100 + random.normal(BIAS, 0.4, len(ht))})
    inputs = [
        {"name": "ht", "unit": "GeV", "description": "of the event"},
        {"name": "mass", "expression": "mass * 1000"},
    ]
    members = [linear(folder / "net.onnx", [[0.01], [0]], [0])]
    bundle = pack(folder, "--table", rows, members=members, inputs=inputs, **ABOUT)
    tagcast("surrogate", "calibrate", bundle, rows, "--set-non-closure", "--above=score=5")
    return bundle, rows


def test_a_plain_network_has_a_guard(calibrated, tmp_path):
    bundle, rows = calibrated
    assert 1 - evaluate(bundle, rows)["in_domain"].mean() == approx(0.005, abs=0.002)
    odd = table(tmp_path / "odd.csv", {"ht": [600, 600, 2000], "mass": [120, 80, 400]})
    found = evaluate(bundle, odd, "--above=score=10")
    assert (found["in_domain"].tolist(), found["member_0"].tolist()) == ([1, 0, 0], [0, 0, 1])


def test_a_plain_network_s_non_closure_covers_its_bias_and_moves_yields(calibrated, tmp_path):
    manifest = yaml.safe_load((calibrated[0] / "bundle.yaml").read_text())
    width, non_closure = manifest["outputs"][0]["width"], manifest["non_closure"]["score"]
    assert width == approx(np.hypot(BIAS, 0.4), rel=0.02) and width * non_closure > BIAS
    definitions = f"variables: {{ht: 500, mass: 100}}\nsurrogates: {{net: {{bundle: {calibrated[0]}}}}}"
    card, events = write(tmp_path / "card.yaml", probing(definitions, ["score"])), record([particle(22, 10)])
    tagcast("run", card, write(tmp_path / "events", events), "-o", tmp_path / "out")
    row = read_json(tmp_path / "out/result.json")["cutflows"]["0"][1]
    assert [row["efficiency"] - 1000, row["efficiency_non_closure"]] == approx([5, width * non_closure], rel=1e-5)


def test_the_model_card_has_what_a_committee_asks_for(calibrated):
    bundle, rows = calibrated
    text, numbers = (bundle / "calibration/README.md").read_text(), read_json(bundle / "calibration/calibration.json")
    for part in ["A collaboration", "10.0000/example", "| GeV |", "of the event", "(plot_inputs.svg)", "by flavour"]:
        assert part in text
    assert "rows that fixed nothing" in text and "<script>" not in text.replace("\\<", "")
    assert "ht [GeV]" in (bundle / "calibration/plot_inputs.svg").read_text()
    assert sum(numbers["inputs"]["ht"]) == 40_000

    tested, columns = numbers["tables"][0], read_csv(rows)
    inside = evaluate(bundle, rows)["in_domain"] == 1
    for count, flavour in zip(tested["by_flavour"], [5, 4, 0], strict=True):
        own = inside & (columns["flavour"] == flavour)
        assert [count["observed"], count["predicted"]] == [
            sum(columns[n][own] > x) for n, x in [("score", 5), ("ht", 500)]
        ]
    halves = tested["crossed_halves"]
    assert [half[0]["observed"] for half in halves["counts"]] == [
        sum(columns["score"][inside][n::2] > 5) for n in [0, 1]
    ]
    assert halves["non_closures"][0] != halves["non_closures"][1] != numbers["non_closure"]


def test_a_mixture_calibrates_as_a_flow_does(tmp_path):
    random = np.random.default_rng(0)
    pt = random.uniform(100, 500, 8000)
    rows = table(tmp_path / "rows.csv", {"pt": pt, "score": random.normal(pt / 100 + 4 * (random.random(8000) < 0.3))})
    members = [linear(tmp_path / "net.onnx", [[0, 0, 0.01, 0.01, 0, 0]], [0.7, 0.3, 0, 4, 1, 1])]
    parts = [("weights", {"form": "probabilities"}), ("means", {}), ("widths", {"form": "sigma"})]
    mixture = {name: {"tensor": "y", "start": 2 * n} | form for n, (name, form) in enumerate(parts)} | {"components": 2}
    keys = {"kind": "mixture", "objects": "photons", "inputs": [{"name": "pt"}], "members": members, "mixture": mixture}
    bundle = pack(tmp_path, "--table", rows, **keys)
    tagcast("surrogate", "calibrate", bundle, rows, "--set-non-closure")
    card = read_json(bundle / "calibration/calibration.json")
    assert card["tables"][0]["outputs"]["score"]["coverage"]["mean_absolute_difference"] < 0.01
    assert 0 < card["non_closure"]["score"] < 0.1 and (bundle / "density.json").exists()
    exact = 0.7 * stats.norm.sf(5, pt / 100) + 0.3 * stats.norm.sf(5, pt / 100 + 4)
    assert evaluate(bundle, rows, "--above=score=5")["member_0"] == approx(exact, abs=1e-5)


def citation_in(archive):
    with tarfile.open(archive) as files:
        return files.extractfile("net/CITATION.cff").read().decode()


def test_an_archive_has_a_citation_unless_the_publisher_wrote_one(tmp_path):
    bundle, archive = pack(tmp_path, **KERAS, **ABOUT), tmp_path / "net.tar.gz"
    for _ in range(2):
        assert tagcast("surrogate", "archive", bundle, "-o", archive).stderr == ""
    citation = yaml.safe_load(citation_in(archive))
    person = {"given-names": HOSTILE, "family-names": "Family name", "orcid": "https://orcid.org/0000-0000-0000-0000"}
    assert citation["authors"] == [{"name": "A collaboration"}, person] and citation["abstract"] == HOSTILE
    assert (citation["cff-version"], citation["title"], citation["doi"]) == ("1.2.0", "net", "10.0000/example")
    assert citation["identifiers"][0]["value"] in tagcast("surrogate", "verify", archive).stdout

    assert citation["license"] == "MIT"

    edited = citation_in(archive) + "keywords: [mine]\n"
    write(bundle / "CITATION.cff", edited)
    tagcast("surrogate", "archive", bundle, "-o", archive)
    assert citation_in(archive) == edited

    write(bundle / "CITATION.cff", "mine")
    tagcast("surrogate", "archive", bundle, "-o", archive)
    assert citation_in(archive) == "mine"
    (bundle / "CITATION.cff").unlink()
    refused("surrogate", "archive", bundle, "-o", archive, says="CITATION.cff")
