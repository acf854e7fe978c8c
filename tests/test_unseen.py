"""The band for processes that a bundle has never seen, by kind of jet and by score; and bundles' earlier versions."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from harness import CARD, EXAMPLE, pinned_card, read_json, refused, run, tagcast, warned, write
from onnx import helper
from pytest import approx
from scipy import stats
from synthetic import COUNTING_CARD, describe, field, jet_table, shift_bundle, shift_field

KINDS = """non_closure: {score: 0.5}
jet_kinds:
  hard: {where: pt > 200, non_closure: {score: [[2, 0.1], [4, 0.3]]}}
  middling: {where: pt > 100, non_closure: {score: [[0, 0.02]]}}
"""
# By process, how far its soft jets' scores are off. Its hard jets' are right.
BIASES = {"a": 0.3, "b": -0.3, "c": 0.3, "d": -0.3, "e": 0.3, "f": -0.3}


def process_tables(folder, rows):
    random = np.random.default_rng(1)
    for name, bias in BIASES.items():
        pt = random.uniform(50, 250, rows)
        pq.write_table(
            pa.table({"pt": pt, "score": random.normal(pt / 100 + bias * (pt < 150))}), folder / f"{name}.parquet"
        )
    return [folder / f"{name}.parquet" for name in BIASES]


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(
    ("pt", "threshold", "shift"), [(300, 1.5, 0.1), (300, 3.5, 0.25), (300, 4.5, 0.3), (150, 2, 0.02), (80, 2, 0.5)]
)
def test_a_jet_is_shifted_by_the_non_closure_of_its_kind_and_threshold(outputs, pt, threshold, shift, tmp_path):
    flow = field([helper.make_node("MatMul", ["c", "w"], ["v"])], {"w": [[1.0] * outputs]}, outputs=outputs)
    names = str([{"name": name} for name in ["score", "other"][:outputs]])
    tagcast("surrogate", "pack", describe(tmp_path, [flow] * 2, outputs=names, extra=KINDS), "-o", tmp_path / "shift")
    card = COUNTING_CARD.replace("count(jets) >= 1", f"any(jets, score > {threshold})").replace("50, 100,", "0,")
    card = write(tmp_path / "card.yaml", card + "surrogates: {tagger: {bundle: shift, objects: jets}}")
    jets = write(tmp_path / "jets.csv", jet_table([[(pt, 0)]]))
    region = run(card, jets, "--draws", 2500, out=tmp_path / "out")["regions"]["hard"]
    up, nominal, down = stats.norm.sf(threshold - pt / 100 + np.array([-shift, 0, shift]))
    assert region["non_closure"][0] / region["yield"][0] == approx(
        (up - down) / 2 / nominal, rel=[1e-4, 0.07][outputs - 1]
    )


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("pt > 200", "mass > 200", "unknown input `mass`"),
        ("[4, 0.3]", "[1, 0.3]", "by rising value"),
        ("[4, 0.3]", "[4, -0.3]", "from 0 to 10"),
        ("non_closure: {score: 0.5}\n", "", "for all other jets"),
    ],
)
def test_faulty_kinds_are_refused(old, new, says, tmp_path):
    description = describe(tmp_path, [shift_field(1)], extra=KINDS.replace(old, new))
    refused("surrogate", "pack", description, "-o", tmp_path / "shift", says=["shift.yaml, line", says])


def assert_wide_only_for_soft_jets(bundle, soft, hard):
    kinds = yaml.safe_load((bundle / "bundle.yaml").read_text())["jet_kinds"]
    for name, (low, high) in {"soft": soft, "other": hard}.items():
        assert all(low < shift < high for _, shift in kinds[name]["non_closure"]["score"]), kinds
    counts = read_json(bundle / "calibration/calibration.json")["unseen"]["counts"]
    misses = [abs(count["predicted"] - count["observed"]) for count in counts]
    assert len(counts) == 12 and max(miss / count["binomial"] for miss, count in zip(misses, counts)) > 6
    assert all(miss < 2 * np.hypot(count["binomial"], count["non_closure"]) for miss, count in zip(misses, counts))


def test_calibrate_measures_the_band_on_whole_processes(tmp_path):
    bundle, tables = shift_bundle(tmp_path, [1, 1]), process_tables(tmp_path, 10_000)
    options = [
        *(f"--unseen={table}" for table in tables),
        "--jet-kind",
        "soft=pt < 150",
        "--above=score=1",
        "--above=score=2",
    ]
    tagcast("surrogate", "calibrate", bundle, tables[0], *options, "--max-rows", 10_000)
    assert_wide_only_for_soft_jets(bundle, soft=(0.3, 0.48), hard=(0, 0.04))


def test_a_count_s_band_is_fixed_without_its_own_process(tmp_path):
    bundle, [biased, *_] = shift_bundle(tmp_path, [1, 1]), process_tables(tmp_path, 5000)
    pt = np.random.default_rng(2).uniform(50, 250, 5000)
    pq.write_table(pa.table({"pt": pt, "score": np.random.default_rng(3).normal(pt / 100)}), tmp_path / "right.parquet")
    tagcast(
        "surrogate",
        "calibrate",
        bundle,
        biased,
        "--unseen",
        biased,
        "--unseen",
        tmp_path / "right.parquet",
        "--above=score=1",
    )
    of_biased, of_right = read_json(bundle / "calibration/calibration.json")["unseen"]["counts"]
    refused("surrogate", "calibrate", bundle, biased, *["--unseen", biased] * 2, says="same content")
    assert of_right["non_closure"] > 4 * of_biased["non_closure"]


def folded_recipe(folder, **calibration):
    config = {
        **{"format": 1, "name": "folded", "version": "1", "licence": "CC0-1.0"},
        **{"jets": {"algorithm": "antikt", "radius": 0.4}, "inputs": ["pt"], "outputs": [{"name": "score"}]},
        **{"network": {"preset": "small"}, "fit": {"steps": 1500, "batch": 256, "rate": 0.005}},
        "posterior": {"method": "bootstrap", "members": 2},
        "weight": "0.001 * (1 + pt / 1000)",
        "calibration": {"jet_kinds": {"soft": "pt < 150"}, "working_points": {"score": [1, 2]}} | calibration,
    }
    return write(folder / "config.yaml", yaml.safe_dump(config))


def test_a_band_from_whole_processes_blames_the_kind_that_the_worst_ones_are_made_of(tmp_path):
    path, tables = folded_recipe(tmp_path, band_from="processes"), process_tables(tmp_path, 10_000)
    # Two processes are all soft, two all hard, and two mixed.
    for table, (low, high) in zip(tables, [(0, 150)] * 2 + [(150, 250)] * 2):
        pq.write_table(pq.read_table(table, filters=[("pt", ">", low), ("pt", "<", high)]), table)
    refused("surrogate", "train", path, *tables[:5], "-o", tmp_path / "x", says="6 processes")
    tagcast("surrogate", "train", path, *tables, "-o", tmp_path / "folded")
    kinds = yaml.safe_load((tmp_path / "folded/bundle.yaml").read_text())["jet_kinds"]
    for name, (low, high) in {"soft": (0.25, 0.6), "other": (0, 0.08)}.items():
        assert all(low < shift < high for _, shift in kinds[name]["non_closure"]["score"]), kinds


def test_training_leaves_processes_out_in_folds(tmp_path):
    path, tables = folded_recipe(tmp_path), process_tables(tmp_path, 5000)
    done = tagcast("surrogate", "train", path, f"first={tables[0]}", *tables[1:], "-o", tmp_path / "folded")
    assert "fold 0 leaves out first, d" in done.stderr
    assert_wide_only_for_soft_jets(tmp_path / "folded", soft=(0.25, 0.6), hard=(0, 0.15))

    tagcast("surrogate", "calibrate", tmp_path / "folded", tables[2], "-o", tmp_path / "again")
    first, again = (read_json(tmp_path / name / "calibration/calibration.json") for name in ["folded", "again"])
    [tested] = again["tables"]
    assert again["unseen"] == first["unseen"]
    assert tested["held_out"] and tested["jets"] == approx(500, rel=0.15)
    refused("surrogate", "calibrate", tmp_path / "folded", tables[0], "--unseen", tables[1], says="is not unseen")
    refused("surrogate", "train", path, *tables[:2], "-o", tmp_path / "x", says="3 or more processes")
    namesake = write(tmp_path / "elsewhere/a.parquet", tables[1].read_bytes())
    refused("surrogate", "train", path, tables[0], namesake, "-o", tmp_path / "x", says="name each as PROCESS=FILE")
    refused("surrogate", "train", path, *tables, tables[0], "-o", tmp_path / "x", says="same table")


@pytest.mark.parametrize(
    "pins", ["version: 1.0.0", "digest: ca3f68ae4cecb8a7", "version: 1.0.0, digest: ca3f68ae4cecb8a7"]
)
def test_a_card_that_pins_the_released_bundle_runs_and_is_told_of_the_better_one(pins, tmp_path):
    card = pinned_card(tmp_path, pins)
    events = [EXAMPLE, "--max-events", 50, "--yields-only"]
    pinned, latest = (run(name, *events, out=tmp_path / "out") for name in [card, CARD])
    assert warned(pinned, "particlenet-top-particles") and not warned(latest, "particlenet-top-particles")
    assert pinned["tally"]["bundles"][0]["digest"].startswith("ca3f68ae4cecb8a7")
    assert pinned["regions"]["two_tags"]["yield"] == latest["regions"]["two_tags"]["yield"]
    refused("run", pinned_card(tmp_path, "version: 0.9.0"), *events, "-o", tmp_path / "out", says="pins")
