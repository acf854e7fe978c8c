"""What makes a run fast must not change its numbers. Each shortcut is held to a closed form, or to the long way."""

import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from harness import BINARY, ROOT, SAMPLES, assert_same_numbers, refused, run, tagcast, write
from onnx.helper import make_node as node
from pytest import approx
from scipy import stats
from synthetic import describe, field, jet_table, particle, record

DETECTOR = """format: 1
luminosity: 1 /pb
efficiencies:
  loose: min(pt / 200, 1)
  tight: {value: "min(pt / 400, 1)", shares: loose}
  triggered: {value: 0.25, per: event}
smearings: {response: {mean: 1, width: 0.2}}
maps: {short: {edges: [0, 100], values: [0.5]}}
objects:
  jets: {cluster: {algorithm: antikt, radius: 0.4}}
  smeared: {from: jets, scale: response, where: pt > 40}
  tagged: {from: jets, where: loose}
"""


def jets(pts):
    return [particle(211, pt, eta=index - 5.0, phi=index % 2) for index, pt in enumerate(pts)]


def flows(folder, cuts, events, detector=DETECTOR):
    card = write(folder / "card.yaml", detector + "cutflows: " + json.dumps(cuts))
    return run(card, write(folder / "events", record(*events)), out=folder / "out")["cutflows"]


def test_many_regions_on_two_counts_follow_the_multinomial_distribution(tmp_path):
    pts, pairs = [150, 120, 80, 50, 30], list(itertools.product(range(6), repeat=2))
    cuts = {f"{a} {b}": [f"count(tagged) == {a}", f"count(jets, tight) == {b} and triggered"] for a, b in pairs}
    # By the number of loose and of tight tags.
    chances = np.zeros((6, 6))
    chances[0, 0] = 0.25
    for pt in pts:
        loose_only, tight = np.roll(chances, 1, 0), np.roll(chances, (1, 1), (0, 1))
        chances = (1 - pt / 200) * chances + pt / 400 * (loose_only + tight)
    found = flows(tmp_path, cuts, [jets(pts)])
    assert [flow[-1]["efficiency"] for flow in found.values()] == approx(chances.ravel(), rel=1e-12, abs=0)


def test_too_many_tags_are_drawn_for_all_regions(tmp_path):
    events = [jets([100 + index / 1000] * 11) for index in range(100)]
    found = flows(tmp_path, {str(tags): [f"count(tagged) >= {tags}"] for tags in [4, 6, 8]}, events)
    expected = stats.binom.sf([3, 5, 7], 11, 0.5)
    assert [flow[-1]["efficiency"] for flow in found.values()] == approx(expected, abs=0.04)


def test_a_count_that_an_earlier_cut_guards_is_no_fault(tmp_path):
    detector = DETECTOR.replace("efficiencies:", "efficiencies:\n  mapped: short(pt)")
    guarded = {str(tags): ["triggered", "jets[0].pt < 100", f"count(jets, mapped) == {tags}"] for tags in range(3)}
    found = flows(tmp_path, guarded, [jets([150, 50]), jets([60, 50])], detector)
    assert [flow[-1]["efficiency"] for flow in found.values()] == approx(np.array([0.25, 0.5, 0.25]) / 8)
    write(tmp_path / "card.yaml", (tmp_path / "card.yaml").read_text().replace("pt < 100", "pt < 900"))
    refused("run", tmp_path / "card.yaml", tmp_path / "events", "-o", tmp_path / "out", says="outside the map `short`")


CUTS = [
    *(f"count({objects}) >= {least}" for objects in ["tagged", "smeared", "smeared, loose"] for least in [1, 2]),
    *["triggered", "jets[0].pt > 100", "sum(smeared, pt) > 200", "sum(tagged, pt) > 100", "weight(0.5)"],
]


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_flow_among_its_kin_equals_that_flow_alone(seed, tmp_path):
    random = np.random.default_rng(seed)
    events = [jets(random.uniform(30, 180, random.integers(1, 7))) for _ in range(30)]
    starts = [list(random.choice(CUTS, 2)) for _ in range(3)]
    cuts = {str(index): [*starts[index % 3][: 1 + index % 2], random.choice(CUTS)] for index in range(12)}
    together = flows(tmp_path, cuts, events)
    assert any(flow[-1]["efficiency"] > 0 for flow in together.values())
    for name, flow in cuts.items():
        assert_same_numbers(flows(tmp_path, {name: flow}, events)[name], together[name])


def test_quick_draws_give_the_yields_of_the_full_solve(tmp_path):
    text = (ROOT / "analyses/boosted_diboson.yaml").read_text()
    pinned = write(tmp_path / "card.yaml", text.replace("particlenet-multi,", "particlenet-multi, version: 1.1.0,"))
    events = [SAMPLES / "wprime_wz_2000.parquet", "--shard=1/8"]
    quick, full = (run(card, *events, out=tmp_path / "out")["regions"]["vv"] for card in ["boosted_diboson", pinned])
    assert quick["yield"] != full["yield"]
    assert all(abs(np.subtract(quick["yield"], full["yield"])) < np.array(full["mc_stat"]) / 3)


def test_pack_finds_quick_steps_that_agree_with_a_closed_form(tmp_path):
    """v = −3 x + c, so each output is normal with the width e⁻³ and the mean c (1 − e⁻³) / 3."""
    decay = field([node("Mul", ["x", "rate"], ["a"]), node("Add", ["a", "c"], ["v"])], {"rate": [-3.0]}, outputs=2)
    description = describe(tmp_path, [decay], outputs="[{name: first}, {name: second}]")
    tagcast("surrogate", "pack", description, "-o", tmp_path / "bundle")
    manifest = tmp_path / "bundle/bundle.yaml"
    steps = yaml.safe_load(manifest.read_text())["solver"]["draw_steps"]
    threshold = (1 - np.exp(-3)) / 3 + np.exp(-3)
    card = f"""format: 1
objects: {{jets: {{cluster: {{algorithm: antikt, radius: 0.4}}, where: abs(eta) < 2}}}}
surrogates: {{tagger: {{bundle: bundle, objects: jets}}}}
cutflows: {{a: ["jets[0].first > {threshold}"]}}"""
    inputs = [write(tmp_path / "card.yaml", card), write(tmp_path / "jets.csv", jet_table([[(100, 0)]]))]
    found = run(*inputs, "--draws=1000", out=tmp_path / "out")["cutflows"]["a"][1]["efficiency"]
    assert stats.norm.isf(found) == approx(1, abs=0.02)

    write(manifest, manifest.read_text().replace(f"draw_steps: {steps}", "draw_steps: 2"))
    refused("run", *inputs, "-o", tmp_path / "out", says=["2 `draw_steps` miss the full solve", "bundle.yaml"])


def test_the_shipped_quick_steps_are_those_that_pack_would_choose(tmp_path):
    folder = shutil.copytree(ROOT / "surrogates/particlenet-multi", tmp_path / "multi")
    shipped = yaml.safe_load((folder / "bundle.yaml").read_text())
    kept = ["format", "name", "version", "licence", "jets", "inputs", "outputs", "time", "members"]
    description = write(folder / "description.yaml", yaml.safe_dump({key: shipped[key] for key in kept}))
    tagcast("surrogate", "pack", description, "--table", SAMPLES / "wprime_wz_2000.parquet", "-o", tmp_path / "bundle")
    chosen = yaml.safe_load((tmp_path / "bundle/bundle.yaml").read_text())["solver"]["draw_steps"]
    assert chosen == shipped["solver"]["draw_steps"]


@pytest.mark.skipif(not shutil.which("nm"), reason="second tier: nm is not on PATH")
def test_no_vector_instruction_is_left_as_a_call():
    """One such call in the clustering's inner loop doubles the time of a run."""
    symbols = subprocess.check_output(["nm", "--demangle", BINARY], text=True).splitlines()
    assert any("tagcast::" in symbol for symbol in symbols)
    assert [symbol for symbol in symbols if "pulp::Simd::" in symbol or "avx512f::_mm512" in symbol] == []
