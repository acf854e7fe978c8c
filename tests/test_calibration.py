"""Calibration, non-closure and the guard, on flows and tables whose right answers are known in closed form."""

import json
import subprocess
import sys
import tarfile
import xml.etree.ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyhf
import pytest
import yaml
from harness import BINARY, ROOT, environment, needs_reference_data, read_csv, read_json, refused, run, tagcast, write
from onnx import helper
from pytest import approx
from scipy import spatial, special, stats
from synthetic import COUNTING_CARD, describe, field, jet_table, shift_bundle, shift_field

ROWS = 20_000
SLOPES = [0.97, 0.99, 1.01, 1.03]


def save(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


def calibrate(bundle, *arguments):
    tagcast("surrogate", "calibrate", bundle, *arguments)
    return read_json(bundle / "calibration/calibration.json")


@pytest.fixture
def random():
    return np.random.default_rng(2)


@pytest.fixture
def pts(random):
    return random.uniform(50, 250, ROWS)


def two_outputs(folder, extra=""):
    """Both are normal with mean pT / 100 and width one."""
    model = field([helper.make_node("Mul", ["c", "slope"], ["v"])], {"slope": [1.0, 1.0]}, outputs=2)
    description = describe(folder, [model] * 2, outputs="[{name: score}, {name: other}]", extra=extra)
    tagcast("surrogate", "pack", description, "-o", folder / "shift")
    return folder / "shift"


@pytest.mark.parametrize("width", [1, 1.25])
def test_coverage_counts_and_spread_match_the_closed_form(width, random, pts, tmp_path):
    score = random.normal(pts / 100, width)
    table = save(tmp_path / "jets.parquet", pt=pts, score=score)
    card = calibrate(shift_bundle(tmp_path, SLOPES), table, "--above", "score=2", "--pt-edges", 150)
    found = card["tables"][0]["outputs"]["score"]
    levels = np.array(found["coverage"]["levels"])
    assert found["coverage"]["covered"] == approx(
        2 * stats.norm.cdf(stats.norm.isf((1 - levels) / 2) / width) - 1, abs=0.01
    )
    assert found["spread"] == approx(0.06 * pts.mean() / 100, rel=1e-3)

    members = stats.norm.sf(2 - np.outer(SLOPES, pts[pts >= 150]) / 100)
    [count] = [own for own in card["tables"][0]["counts"] if own["pt_bin"] == 1]
    mean = members.mean(axis=0)
    exact = [(score[pts >= 150] > 2).sum(), mean.sum(), np.sqrt(mean @ (1 - mean)), members.sum(axis=1).std(ddof=1)]
    assert [count[key] for key in ["observed", "predicted", "binomial", "epistemic"]] == approx(exact, rel=1e-4)
    offsets = card["offsets"]["pt"]
    assert np.diff([step["spread"]["score"] for step in offsets]) == approx(
        np.diff([step["offset"] for step in offsets]) * 6e-4, rel=1e-2
    )
    assert [offsets[0]["flagged"], offsets[-1]["flagged"] > 0.5] == [0, True]


def test_draws_give_uniform_ranks_and_unit_pulls(random, pts, tmp_path):
    table = save(
        tmp_path / "jets.parquet", pt=pts, score=random.normal(pts / 100), other=random.normal(pts / 100, 1.25)
    )
    edges = ",".join(map(str, range(55, 250, 5)))
    tested = calibrate(two_outputs(tmp_path), table, "--draws", 3, "--pt-edges", edges)["tables"][0]
    right, narrow = (own["coverage"]["mean_absolute_difference"] for own in tested["outputs"].values())
    assert right < 0.004 and narrow > 0.03
    counts = [own for own in tested["counts"] if own["output"] == "score" and own["is_populated"]]
    assert np.std([(own["predicted"] - own["observed"]) / own["binomial"] for own in counts]) == approx(1, abs=0.15)


def test_accuracy_and_roc_of_a_score(random, tmp_path):
    label = random.choice([0, 6], ROWS)
    pts = np.where(label == 6, 150.0, -100.0)
    description = describe(tmp_path, [shift_field(1)], outputs="[{name: score, transform: logit}]")
    tagcast("surrogate", "pack", description, "-o", tmp_path / "shift")
    table = save(tmp_path / "jets.parquet", pt=pts, label=label, score=special.expit(random.normal(pts / 100)))
    found = calibrate(tmp_path / "shift", table)["tables"][0]["outputs"]["score"]
    accuracy, roc = found["accuracy"], found["roc"]
    assert accuracy["signal"] == "top" and accuracy["mean"]["predicted"] == approx(
        stats.norm.cdf(abs(pts) / 100).mean()
    )
    assert accuracy["divergence"] == approx(spatial.distance.jensenshannon(*accuracy["histogram"].values()) ** 2)
    assert np.nonzero(accuracy["histogram"]["predicted"])[0].tolist() == [16, 18]
    for name, mean in [("top", 1.5), ("other", -1)]:
        exact = stats.norm.sf(special.logit(roc["thresholds"]), mean)
        assert roc["efficiencies"][name]["predicted"] == approx(exact, abs=0.008)
        assert roc["efficiencies"][name]["real"] == approx(exact, abs=0.015)


def test_per_bin_coverage_and_amplification(random, tmp_path):
    pts, slopes = np.full(50_000, 100.0), np.array([0.5, 0.8, 1.3, 1.4])
    table = save(tmp_path / "jets.parquet", pt=pts, score=random.normal(pts / 100))
    binned = calibrate(shift_bundle(tmp_path, slopes), table, "--training-rows", 10)["tables"][0]["binned"]
    [own] = [own for own in binned if own["bins"] == 4]
    shares = np.diff(stats.norm.cdf(stats.norm.ppf(np.linspace(0, 1, 5), 1), slopes[:, None]))
    assert own["amplification"] == approx((shares.mean(0) ** 2 / shares.var(0, ddof=1)).sum() / 10, rel=0.05)
    assert (own["levels"], own["covered"]) == (approx([0.2, 0.6]), [1, 1])
    assert own["mean_difference"] == approx(0.6)


def test_a_true_sample_is_worth_its_size(random, tmp_path):
    def sample(name, rows):
        return save(tmp_path / name, x=random.normal(size=rows), y=random.exponential(size=rows))

    truth, options = sample("true.parquet", 100_000), ["--axis", "x", "--axis", "ln(y)", "--training-rows", 500]
    found = json.loads(
        tagcast("surrogate", "amplification", sample("own.parquet", 5000), truth, *options, "--json").stdout
    )
    finest = [own for own in found["binnings"] if own["bins"] >= 1024]
    assert [own["amplification"] for own in finest] == approx([10, 10], rel=0.12)
    assert "too many to tell" in tagcast("surrogate", "amplification", truth, truth, *options).stdout
    refused("surrogate", "amplification", truth, truth, "--axis", "ln(x)", says=["true.parquet", "undefined"])


@pytest.mark.parametrize("make", [lambda folder: shift_bundle(folder, [1, 1]), two_outputs])
@pytest.mark.parametrize(("bias", "bounds"), [(0, (0.005, 0.05)), (0.2, (0.2, 0.36))])
def test_the_non_closure_is_the_bias_or_what_the_rows_cannot_exclude(make, bias, bounds, random, pts, tmp_path):
    table = save(
        tmp_path / "jets.parquet", pt=pts, score=random.normal(pts / 100 + bias), other=random.normal(pts / 100)
    )
    bundle = make(tmp_path)
    before = calibrate(bundle, table)
    after = calibrate(bundle, table, "--set-non-closure")
    assert bounds[0] < after["non_closure"]["score"] < bounds[1] and before["digest"] != after["digest"]
    assert yaml.safe_load((bundle / "bundle.yaml").read_text())["non_closure"] == after["non_closure"]
    assert after["digest"] in tagcast("surrogate", "verify", bundle).stdout
    assert calibrate(bundle, table, "--set-non-closure", "--max-rows", 20)["digest"] == after["digest"]
    assert after["tables"][0]["pull_width"] < 1.2 and (before["tables"][0]["pull_width"] > 5) == (bias > 0)


@pytest.mark.parametrize("outputs", [1, 2])
def test_the_non_closure_reaches_results_and_workspaces(outputs, tmp_path):
    extra = "non_closure: {score: 0.1}"
    if outputs == 1:
        tagcast("surrogate", "pack", describe(tmp_path, [shift_field(1)] * 2, extra=extra), "-o", tmp_path / "shift")
    else:
        two_outputs(tmp_path, extra)
    text = COUNTING_CARD.replace("count(jets) >= 1", "count(jets, score > 2) == 2").replace(
        "[50, 100, .inf]", "[0, .inf]"
    )
    text += (
        "    background: {sm: {yield: 10}}\n    observed: 10\nsurrogates: {tagger: {bundle: shift, objects: jets}}\n"
    )
    jets = write(tmp_path / "jets.csv", jet_table([[(150, 0), (150, 3)]]))
    region = run(write(tmp_path / "card.yaml", text), jets, "--draws", 10_000, out=tmp_path / "out")["regions"]["hard"]
    # Both jets shift together.
    shift = stats.norm.sf(0.4) ** 2 - stats.norm.sf(0.6) ** 2
    assert region["non_closure"] == approx([shift], rel=1e-5 if outputs == 1 else 0.1) and region["epistemic"] == [0]
    model = pyhf.Workspace(read_json(tmp_path / "out/workspace.json")).model()
    [name] = [name for name in model.config.par_order if name.startswith("non_closure_")]
    parameters = np.array(model.config.suggested_init())
    parameters[model.config.par_slice(name)] = 1
    assert model.expected_actualdata(parameters) == approx([10 + region["yield"][0] + region["non_closure"][0]])


def test_jets_clustered_from_events_are_flagged_no_more_than_those_of_a_table(example):
    # An ungroomed jet's sd_mass / mass is on the end of its range, and rounding may put it just above.
    [flags], [inputs] = example[1]["domain_flags"].values(), example[1]["surrogate_inputs"].values()
    assert inputs["groomed_share"][-2] > 50 and inputs["groomed_share"][-1] == 0
    assert sum(sum(own.values()) for own in flags.values()) < 0.01 * sum(inputs["groomed_share"])


def test_the_guard_sees_combinations_and_disagreement(random, tmp_path):
    def jets(rows):
        pt = random.normal(300, 50, rows)
        return {"pt": pt, "mass": pt / 3 + random.normal(0, 2, rows), "energy": pt + random.normal(100, 5, rows)}

    # The members differ by their weight on pT.
    models = [
        field([helper.make_node("MatMul", ["c", "w"], ["v"])], {"w": [[w], [0.0], [0.0]]}, inputs=3) for w in (0.0, 1.0)
    ]
    inputs = "inputs: [{name: pt, mean: 300, scale: 50}, {name: mass, mean: 100, scale: 17},"
    inputs += " {name: energy, mean: 400, scale: 50}]"
    description = describe(tmp_path, models)
    write(description, description.read_text().replace("inputs: [{name: pt, scale: 100}]", inputs))
    table = save(tmp_path / "train.parquet", **jets(40_000))
    tagcast("surrogate", "pack", description, "--table", table, "--false-alarm-rate", 0.04, "-o", tmp_path / "shift")
    tagcast(
        "surrogate",
        "eval",
        tmp_path / "shift",
        save(tmp_path / "new.parquet", **jets(ROWS)),
        "--above=score=0",
        "-o",
        tmp_path / "out.csv",
    )
    assert 1 - read_csv(tmp_path / "out.csv")["in_domain"].mean() == approx(0.04, abs=0.006)

    rows = ["300,100,400"] * 4 + ["300,120,400"] * 3 + ["430,143.3,530"] * 2 + ["900,150,550"]
    lines = jet_table([], total=10).replace("event,pt,eta,phi,mass", "event,eta,phi,pt,mass,energy")
    table = write(tmp_path / "jets.csv", lines + "".join(f"{event},0,0,{row}\n" for event, row in enumerate(rows)))
    text = (
        COUNTING_CARD.replace("count(jets) >= 1", "jets[0].score > -50")
        + "surrogates: {t: {bundle: shift, objects: jets}}"
    )
    result = run(write(tmp_path / "card.yaml", text), table, out=tmp_path / "out")
    [flags] = result["domain_flags"].values()
    assert flags["mass"]["unusual"] == 3 and flags["pt"]["high"] == 1
    assert sum(own.get("disputed", 0) for own in flags.values()) == 2
    assert result["regions"]["hard"]["total"]["out_of_domain"] == approx(1.2)
    assert any("3 with mass unusual for the other inputs" in warning for warning in result["warnings"])

    write(tmp_path / "shift/density.json", "{}")
    refused("surrogate", "verify", tmp_path / "shift", says=["density.json", "has changed"])


def test_the_model_card_travels_with_the_bundle_and_loses_nothing(random, pts, tmp_path):
    bundle, table = (
        shift_bundle(tmp_path, SLOPES),
        save(tmp_path / "<b>.parquet", pt=pts, score=random.normal(pts / 100)),
    )
    write(bundle / "notes.txt", "mine")
    one = calibrate(bundle, table, "--class", "<script>|=pt > 100", "--threads", 1)
    assert calibrate(bundle, table, "--class", "<script>|=pt > 100", "--threads", 3) == one
    assert (bundle / "notes.txt").read_text() == "mine"
    assert r"\<script\>\|" in (bundle / "calibration/README.md").read_text()
    texts = [
        text
        for path in bundle.glob("calibration/*.svg")
        for text in xml.etree.ElementTree.parse(path).getroot().itertext()
    ]
    assert "<script>|" in map(str.strip, texts)

    tagcast("surrogate", "archive", bundle, "-o", tmp_path / "copy.tar.gz")
    tagcast("surrogate", "calibrate", tmp_path / "copy.tar.gz", table, "--max-rows", 1000)
    with tarfile.open(tmp_path / "copy.tar.gz") as archive:
        assert json.load(archive.extractfile("shift/calibration/calibration.json"))["tables"][0]["jets"] == 1000
    with tarfile.open(tmp_path / "mine.tar.gz", "w:gz") as archive:
        archive.add(bundle, "shift")
    refused("surrogate", "calibrate", tmp_path / "mine.tar.gz", table, says="holds more than")
    refused("surrogate", "archive", bundle, "-o", tmp_path / "mine.tar.gz", says="holds more than")
    refused(
        "surrogate", "calibrate", bundle, table, "-o", shift_bundle(tmp_path, [1], "other"), says="holds the bundle"
    )


@pytest.mark.parametrize(
    ("columns", "options", "says"),
    [
        ({"pt": [100.0]}, [], "`score` is missing"),
        ({"pt": [5000.0], "score": [1.0]}, [], "1 with high pt"),
        ({"pt": [100.0], "score": [1.0]}, ["--class", "pt >= 100"], "write it as"),
        ({"pt": [100.0], "score": [1.0]}, ["--above", "scor=1"], "did you mean `score`"),
        ({"pt": [100.0], "score": [1.0]}, ["--axis", "pt"], "unknown output `pt`"),
        ({"pt": [100.0], "score": [1.0]}, ["--pt-edges", "2,1"], "rise"),
    ],
)
def test_faults_are_named_and_leave_the_bundle_alone(columns, options, says, tmp_path):
    bundle = shift_bundle(tmp_path, SLOPES)
    refused("surrogate", "calibrate", bundle, save(tmp_path / "jets.parquet", **columns), *options, says=says)
    assert not (bundle / "calibration").exists()


@needs_reference_data
@pytest.mark.parametrize("check", ["coverage", "closure", "diboson", "guard"])
def test_the_shipped_bundles_meet_their_targets(check):
    command = [sys.executable, ROOT / "validation/surrogates.py", check]
    done = subprocess.run(command, env=environment({"TAGCAST": str(BINARY)}), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
