"""`tagcast surrogate train` on tables drawn from known conditional densities."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
import pyhf
import pytest
import yaml
from harness import BINARY, ROOT, read_csv, read_json, refused, run, tagcast, write
from pytest import approx
from scipy import special, stats
from synthetic import COUNTING_CARD, jet_table

ROWS = 30_000
QUICK = {"steps": 400, "batch": 256, "rate": 0.005}


def save(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


def config(folder, **keys):
    defaults = {
        "format": 1,
        "name": "trained",
        "version": "1",
        "licence": "CC0-1.0",
        "jets": {"algorithm": "antikt", "radius": 0.4},
        "inputs": ["pt"],
        "outputs": [{"name": "score"}],
        "network": {"preset": "small"},
        "fit": {"steps": 8000, "batch": 512, "rate": 0.005, "patience": 40},
        "posterior": {"method": "bootstrap", "members": 2},
    }
    return write(folder / "config.yaml", yaml.safe_dump(defaults | keys, sort_keys=False))


def train(folder, table, out="trained", **keys):
    tagcast("surrogate", "train", config(folder, **keys), table, "-o", folder / out)
    return folder / out


def above(bundle, threshold, folder, **columns):
    """The ensemble's mean probability for each row."""
    jets = save(folder / "jets.parquet", **columns)
    tagcast("surrogate", "eval", bundle, jets, f"--above=score={threshold}", "-o", folder / "out.csv")
    return np.mean([own for name, own in read_csv(folder / "out.csv").items() if name != "in_domain"], axis=0)


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def pts(random):
    return random.uniform(50, 250, ROWS)


@pytest.fixture
def normal_table(random, pts, tmp_path):
    return save(tmp_path / "train.parquet", pt=pts, score=random.normal(pts / 100))


def bimodal_above(threshold, pt):
    return pt / 300 * stats.norm.sf(threshold, 2, 0.4) + (1 - pt / 300) * stats.norm.sf(threshold, -2, 0.6)


DENSITIES = {
    "skewed": (lambda r, pt: r.gamma(pt / 50), lambda x, pt: stats.gamma.sf(x, pt / 50), [0.7, 2, 4, 7]),
    "bimodal": (
        lambda r, pt: np.where(r.random(ROWS) < pt / 300, r.normal(2, 0.4, ROWS), r.normal(-2, 0.6, ROWS)),
        bimodal_above,
        [-2.5, -1.5, 0, 2, 2.6],
    ),
}


@pytest.mark.parametrize("shape", DENSITIES)
def test_a_density_is_recovered(shape, random, pts, tmp_path):
    draw, exact, thresholds = DENSITIES[shape]
    bundle = train(tmp_path, save(tmp_path / "train.parquet", pt=pts, score=draw(random, pts)))
    probes = np.array([80.0, 150, 220])
    for threshold in thresholds:
        assert above(bundle, threshold, tmp_path, pt=probes) == approx(exact(threshold, probes), abs=0.025)


def tagged(cuts):
    return COUNTING_CARD.replace("- a jet: count(jets) >= 1", "- " + cuts).replace("[50, 100, .inf]", "[0, .inf]")


SURROGATE = "surrogates: {tagger: {bundle: trained, objects: jets}}\n"


def test_correlated_outputs_become_jet_attributes(random, pts, tmp_path):
    a, b = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], ROWS).T
    table = save(tmp_path / "train.parquet", pt=pts, reco_pt=pts * np.exp(0.2 * a), score=b)
    train(tmp_path, table, outputs=[{"name": "reco_pt", "transform": "log"}, {"name": "score"}])
    jets = write(tmp_path / "jets.csv", jet_table([[(150, 0)]]))
    for sign in [">", "<"]:
        card = write(tmp_path / "card.yaml", tagged(f"any(jets, reco_pt > 150 and score {sign} 0)") + SURROGATE)
        found = run(card, jets, "--draws", 10_000, out=tmp_path / "out")["regions"]["hard"]["efficiency"]
        # The quadrant probability of a bivariate normal.
        assert found == approx([0.25 + np.arcsin(0.8 if sign == ">" else -0.8) / (2 * np.pi)], abs=0.02)


def test_a_nuisance_input_becomes_an_uncertainty(random, pts, tmp_path):
    shift = random.uniform(-2, 2, ROWS)
    table = save(tmp_path / "train.parquet", pt=pts, jes=shift, score=random.normal(pts / 100 + 0.5 * shift))
    train(tmp_path, table, inputs=["pt", {"name": "jes", "nuisance": {"nominal": 0, "up": 1, "down": -1}}])
    counts = "    background: {sm: {yield: 10}}\n    observed: 10\n"
    card = write(tmp_path / "card.yaml", tagged("jets[0].score > 2") + counts + SURROGATE)
    jets, exact = write(tmp_path / "jets.csv", jet_table([[(150, 0)]])), 2 * stats.norm.sf([0.5, 0, 1])
    for options in [["--sample", "--draws", 1000], []]:
        region = run(card, jets, *options, out=tmp_path / "out")["regions"]["hard"]
        [(name, band)] = region["nuisances"].items()
        assert region["yield"] + band["up"] + band["down"] == approx(exact, abs=0.05)
        assert np.mean(list(region["members"].values())) == approx(region["yield"][0])
    model = pyhf.Workspace(read_json(tmp_path / "out/workspace.json")).model()
    parameters = np.array(model.config.suggested_init())
    parameters[model.config.par_slice(f"nuisance_{name}")] = -1
    assert model.expected_actualdata(parameters) == approx([10 + band["down"][0]])


def test_weights_categories_and_saturated_scores(random, pts, tmp_path):
    label, is_heavy = random.choice([0, 6], ROWS), random.random(ROWS) < 0.5
    score = special.expit(random.normal(np.where(label == 6, 3, -3) + is_heavy, 1.5))
    score = np.where(score > 0.99, 1, np.where(score < 0.01, 0, score))
    table = save(tmp_path / "train.parquet", pt=pts, label=label, score=score, w=np.where(is_heavy, 3.0, 1.0))
    inputs, outputs = [{"name": "label", "categories": [0, 6]}], [{"name": "score", "transform": "logit"}]
    bundle = train(tmp_path, table, inputs=inputs, outputs=outputs, weight="w")
    for threshold in [0.05, 0.5, 0.95]:
        tails = [stats.norm.sf(special.logit(threshold), np.array([-3, 3]) + heavy, 1.5) for heavy in (0, 1)]
        found = above(bundle, threshold, tmp_path, label=[0, 6, 24])
        assert found[:2] == approx(0.25 * tails[0] + 0.75 * tails[1], abs=0.025)
    assert list(read_csv(tmp_path / "out.csv")["in_domain"]) == [1, 1, 0]


@pytest.mark.parametrize("method", ["adam_mcmc", "vib", "mala", "sgld", "sghmc"])
def test_every_posterior_gives_a_sound_ensemble(method, normal_table, tmp_path):
    posterior = {"method": method, "members": 3, "chains": 2, "burn_in": 60, "gap": 120, "batch": 128, "ode_steps": 2}
    bundle = train(tmp_path, normal_table, fit=QUICK, posterior=posterior, calibration={"tune": False})
    assert above(bundle, 1, tmp_path, pt=[100.0, 200]) == approx(stats.norm.sf([0, -1]), abs=0.05)
    assert len({path.read_bytes() for path in bundle.glob("*.onnx")}) == 3
    chains = yaml.safe_load((bundle / "bundle.yaml").read_text())["training"]["chains"]
    assert [("acceptance" in chain) for chain in chains] == [method in ("adam_mcmc", "mala")] * 2
    # The entropy of a normal of width one, in units of the score's overall width.
    entropy = 0.5 * np.log(2 * np.pi * np.e / (1 + 4 / 12))
    assert chains[0]["validation_nll"] == approx([entropy] * 2, abs=0.06)


def test_exported_files_are_standard_onnx(normal_table, tmp_path):
    archive = train(tmp_path, normal_table, out="trained.tar.gz", fit=QUICK, network={"width": 40})
    assert "by ort" in tagcast("surrogate", "verify", archive, "--engine", "ort").stdout
    for copy in ["copy.zip", "folder"]:
        tagcast("surrogate", "archive", archive, "-o", tmp_path / copy)
        assert tagcast("surrogate", "verify", tmp_path / copy).stdout == tagcast("surrogate", "verify", archive).stdout
    onnx.checker.check_model(tmp_path / "folder/member_0.onnx", full_check=True)

    # A test vector, solved here with ONNX Runtime from what the manifest says.
    manifest = yaml.safe_load((tmp_path / "folder/bundle.yaml").read_text())
    vector = read_json(tmp_path / "folder/test_vectors.json")["vectors"][0]
    [pt], [score], steps = manifest["inputs"], manifest["outputs"], 2000
    session = onnxruntime.InferenceSession(tmp_path / "folder/member_0.onnx")
    x, c = np.float32([vector["latent"]]), np.float32([[(vector["inputs"][0] - pt["mean"]) / pt["scale"]]])
    for step in range(steps):
        x = x + session.run(None, {"t": np.float32([[(step + 0.5) / steps]]), "x": x, "c": c})[0] / steps
    assert x[0, 0] * score["scale"] + score["mean"] == approx(vector["outputs"][0][0], abs=0.01)
    assert manifest["training"]["config"]["network"]["width"] == 40 and len(manifest["training"]["table_sha256"]) == 64

    digest = tagcast("surrogate", "verify", archive).stdout.split("digest ")[1][:12]
    pinned = SURROGATE.replace("objects:", f"version: '1', digest: '{digest}', objects:")
    card = write(tmp_path / "card.yaml", tagged("jets[0].score > 1") + pinned)
    result = run(card, write(tmp_path / "jets.csv", jet_table([[(100, 0)]])), out=tmp_path / "out")
    assert result["regions"]["hard"]["efficiency"] == approx([0.5], abs=0.05)


def test_a_killed_training_resumes_to_the_same_bundle(normal_table, tmp_path):
    def files(bundle):
        return {path.relative_to(bundle): path.read_bytes() for path in bundle.rglob("*.*")}

    keys = {"posterior": {"members": 2, "noise": 0.05, "burn_in": 100, "gap": 200, "batch": 64, "ode_steps": 2}}
    keys["fit"] = QUICK | {"likelihood": {"steps": 20, "batch": 32}}
    whole = files(train(tmp_path, normal_table, out="whole", **keys))
    command = ["surrogate", "train", tmp_path / "config.yaml", normal_table, "-o", tmp_path / "resumed"]
    checkpoints = tmp_path / "resumed.checkpoints"
    # Once in the fit, and once in the chain after it.
    for phase in ["fit", "chain"]:
        process = subprocess.Popen([BINARY, *command, "--threads", "1", "--checkpoint-every", "0"])
        while process.poll() is None and not any(checkpoints.glob(f"{phase}*")):
            time.sleep(0.005)
        process.kill()
        assert process.wait() != 0 and not (tmp_path / "resumed").exists()
    assert "resuming" in tagcast(*command, "--threads", 3).stderr
    assert files(tmp_path / "resumed") == whole and not checkpoints.exists()
    tagcast(*command, "--seed", 1)
    assert files(tmp_path / "resumed")[Path("member_0.onnx")] != whole[Path("member_0.onnx")]


def test_a_fit_that_stops_improving_stops_early(random, tmp_path):
    table = save(tmp_path / "train.parquet", pt=random.random(200), score=random.normal(size=200))
    bundle = train(tmp_path, table, fit={"steps": 40_000, "batch": 64, "patience": 2}, posterior={"members": 1})
    assert yaml.safe_load((bundle / "bundle.yaml").read_text())["training"]["chains"][0]["fit_steps"] < 20_000


STUCK = {"members": 1, "noise": 300, "burn_in": 0, "gap": 20, "batch": 32}
FAULTS = {
    "nan": ({"pt": lambda pt: np.where(np.arange(500) == 7, np.nan, pt)}, {}, ["row 8", "`pt`", "finite"]),
    "constant": ({"pt": lambda pt: 0 * pt + 3}, {}, ["line ", "`pt` is constant"]),
    "missing": ({}, {"inputs": ["mass"]}, ["`mass` is missing"]),
    "few rows": ({"pt": lambda pt: pt[:20], "score": lambda score: score[:20]}, {}, ["too few rows", "20"]),
    "no score": ({}, {"outputs": [{"name": "score", "transform": "logit"}]}, ["transform cannot take"]),
    "undefined": ({}, {"inputs": [{"name": "x", "expression": "pt - 100", "transform": "log"}]}, ["NaN in row"]),
    "category": ({"pt": np.sign}, {"inputs": [{"name": "pt", "categories": [0]}]}, ["constant"]),
    "negative weight": ({}, {"weight": "score"}, ["negative"]),
    "diverging fit": ({}, {"fit": QUICK | {"rate": 50}}, ["diverged", "`rate`"]),
    "diverging chain": ({}, {"posterior": {"method": "sgld", "members": 1, "rate": 100}}, ["diverged", "`rate`"]),
    "stuck chain": ({}, {"posterior": STUCK}, ["does not move", "`noise`"]),
    "idle key": ({}, {"posterior": {"friction": 0.5}}, ["no use for `friction`"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named_and_leave_no_bundle(fault, random, pts, tmp_path):
    changes, keys, says = FAULTS[fault]
    columns = {"pt": pts[:500], "score": random.normal(size=500)}
    table = save(
        tmp_path / "train.parquet", **{name: changes.get(name, np.array)(own) for name, own in columns.items()}
    )
    refused("surrogate", "train", config(tmp_path, **{"fit": QUICK} | keys), table, "-o", tmp_path / "out", says=says)
    assert not list(tmp_path.glob("out*"))


def test_placeholders_are_pointed_out(random, pts, tmp_path):
    # A wide column may hold −999 as a true value.
    columns = {"tau": np.where(pts < 60, -999, random.random(ROWS)), "pz": random.integers(-999, 999, ROWS)}
    table = save(tmp_path / "train.parquet", score=random.normal(size=ROWS), **columns)
    recipe = config(tmp_path, inputs=list(columns), fit=QUICK)
    said = tagcast("surrogate", "train", recipe, table, "-o", tmp_path / "trained").stderr
    assert f"`tau` is -999 in {np.sum(pts < 60)} rows" in said and "`pz` is -999" not in said


def test_the_likelihood_fit_mends_a_poor_flow(random, pts, tmp_path):
    table = save(tmp_path / "train.parquet", pt=pts, score=random.gamma(pts / 50))
    fit = {"steps": 50, "batch": 256, "rate": 0.005, "likelihood": {"steps": 1200, "batch": 128, "rate": 0.005}}
    bundle = train(tmp_path, table, fit=fit, posterior={"method": "bootstrap", "members": 1})
    before, after = yaml.safe_load((bundle / "bundle.yaml").read_text())["training"]["chains"][0]["refined_nll"]
    assert after < before - 0.1
    assert above(bundle, 9, tmp_path, pt=[150.0]) == approx(stats.gamma.sf(9, 3), rel=0.3)


def test_held_out_rows_reach_nothing_but_the_non_closure(random, pts, tmp_path):
    sys.path.insert(0, str(ROOT / "validation"))
    from common import is_held_out

    held_out, score = is_held_out(ROWS, 0.1, 0), random.normal(pts / 100)
    # Reversing the held-out scores spoils them, and leaves the column's mean and scale as they were.
    order = np.flatnonzero(held_out)[np.argsort(pts[held_out])]
    spoilt = score.copy()
    spoilt[order] = score[order[::-1]]
    cards = []
    for name, own in [("sound", score), ("spoilt", spoilt)]:
        bundle = train(tmp_path, save(tmp_path / f"{name}.parquet", pt=pts, score=own), out=name, fit=QUICK)
        cards.append(read_json(bundle / "calibration/calibration.json"))
        assert cards[-1]["tables"][0]["jets"] == held_out.sum() and cards[-1]["tables"][0]["held_out"]
    assert (tmp_path / "sound/member_0.onnx").read_bytes() == (tmp_path / "spoilt/member_0.onnx").read_bytes()
    assert cards[0]["non_closure"]["score"] < 0.15 and cards[1]["non_closure"]["score"] > 0.6
    tagcast("surrogate", "calibrate", bundle, tmp_path / "spoilt.parquet")
    assert read_json(bundle / "calibration/calibration.json") == cards[1]
    assert (bundle / "recipe.yaml").read_text() == (tmp_path / "config.yaml").read_text()


def test_tuning_widens_a_band_that_is_too_narrow(normal_table, tmp_path):
    # A fit this short is biased, and one chain at this rate cannot leave it.
    chain = {"members": 6, "chains": 1, "rate": 1e-9, "burn_in": 0, "gap": 30, "batch": 32, "ode_steps": 1}
    stuck = STUCK | {"members": 6}
    bundle = train(tmp_path, normal_table, fit=QUICK | {"steps": 10}, posterior=chain, alternatives=[stuck])
    *tuned, failed = yaml.safe_load((bundle / "bundle.yaml").read_text())["training"]["trials"]
    [kept] = [trial for trial in tuned if trial["kept"]]
    assert tuned[0]["posterior"]["noise"] == 0.05 < kept["posterior"]["noise"]
    assert kept["deviance"] == min(trial.get("deviance", np.inf) for trial in tuned)
    assert kept["pull_width"] < tuned[0]["pull_width"] and kept["covered"] > tuned[0]["covered"]
    assert "does not move" in failed["failure"]
