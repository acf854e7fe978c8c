"""Points from the named weights of one sample, and yields as polynomials in the couplings."""

import numpy as np
import pytest
import yaml
from harness import read_json, refused, run, tagcast, warned, write
from pytest import approx
from scipy import optimize, stats
from synthetic import COUNTING_CARD, event, hepmc3

CARD = (
    COUNTING_CARD.replace("count(jets) >= 1", "any(jets, tagged)")
    + """\
    background: {sm: {yield: [50, 30]}}
    observed: [53, 27]
efficiencies: {tagged: rate}
parameters: {rate: 0.6}
systematics: {tagging: {of: rate, size: 5%}}
"""
)
RANDOM = np.random.default_rng(3)
PTS, AMPLITUDES = RANDOM.uniform(30, 200, 300), RANDOM.normal([1, -0.4, 0.2], 0.3, (300, 3))
SAMPLED = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (2, -1)]


def weights(*couplings):
    return (AMPLITUDES @ [1, *couplings]) ** 2


def sample(folder, columns, pts=PTS, pb=10):
    """The nominal weights are the first of `columns`."""
    events = [event(pt, row) for pt, row in zip(pts, np.transpose(columns), strict=True)]
    return write(folder / "sample", hepmc3(events, ["Weight", *(f"rw_{n}" for n in range(len(columns) - 1))], pb))


def scan(folder, card=CARD, status=0, **keys):
    text = yaml.safe_dump({"format": 1, "defaults": {"events": "sample"}} | keys, sort_keys=False)
    files = write(folder / "card.yaml", card), write(folder / "points.yaml", text)
    return tagcast("scan", *files, "-o", folder / "scan", status=status)


def point(folder, name):
    return read_json(folder / "scan/points" / name / "result.json")


def assert_is_direct(result, direct_weights, folder):
    """As a run on events that have those weights, and the cross-section that goes with them."""
    pb = 10 * direct_weights.sum() / weights(0, 0).sum()
    direct = run(folder / "card.yaml", sample(folder / "direct", [direct_weights], pb=pb), out=folder / "direct/out")
    assert result["cross_section_pb"] == approx(pb, rel=1e-9)
    found, expected = (own["regions"]["hard"] for own in (result, direct))
    for key in ["yield", "mc_stat", "efficiency"]:
        assert found[key] == approx(expected[key], rel=1e-9)
    assert found["systematics"]["tagging"]["up"] == approx(expected["systematics"]["tagging"]["up"], rel=1e-9)
    assert result["limits"]["cls_obs"] == approx(direct["limits"]["cls_obs"], rel=1e-6)


@pytest.fixture
def named(tmp_path):
    sample(tmp_path, [weights(0, 0), *(weights(*couplings) for couplings in SAMPLED)])
    return [{"a": a, "b": b, "weight_name": f"rw_{n}"} for n, (a, b) in enumerate(SAMPLED)]


def test_a_named_weight_is_a_point_with_its_own_rate(named, tmp_path):
    scan(tmp_path, points=named)
    assert_is_direct(point(tmp_path, "a_2_b_m1"), weights(2, -1), tmp_path)
    assert "done" not in scan(tmp_path, points=named).stderr
    named[1]["cross_section"] = "3 pb"
    assert "differ in their cross-section" in scan(tmp_path, points=named, status=2).stderr


@pytest.mark.parametrize("minus", [{}, {"a": 0, "b": 0}])
def test_morphed_yields_are_those_of_a_direct_reweighting(minus, named, tmp_path):
    scan(tmp_path, points=[*named, {"a": 0.37, "b": -0.6}], morph={"degree": 2, "minus": minus})
    result = point(tmp_path, "a_0p37_b_m0p6")
    assert_is_direct(result, weights(0.37, -0.6) - (weights(0, 0) if minus else 0), tmp_path)
    assert (max(result["regions"]["hard"]["yield"]) < 0) == bool(minus) != warned(result, "add `minus")
    assert (point(tmp_path, "a_0_b_0")["limits"]["status"] == "no_signal") == bool(minus)


def test_a_polynomial_that_the_weights_do_not_fix_or_follow_is_refused(named, tmp_path):
    assert "fix only 5" in scan(tmp_path, points=named[:5], morph={"degree": 2}, status=2).stderr
    assert "misses the yields" in scan(tmp_path, points=named, morph={"degree": 1}, status=2).stderr
    assert "no weight is left over" in scan(tmp_path, points=named[:6], morph={"degree": 2}).stderr
    refused("scan", tmp_path / "card.yaml", tmp_path / "points.yaml", "-o", tmp_path, "--list-jobs", says="no jobs")
    named[0]["weight_name"] = "rw_00"
    assert "did you mean `rw_0`" in scan(tmp_path, points=named, status=2).stderr


def test_the_interval_in_a_coupling_is_the_closed_form(tmp_path):
    # The signal is 10 (c² − c) events on a background of 100, and 100 are seen.
    count, couplings = 40000, [-1, 0, 1, 2]
    sample(tmp_path, [np.full(count, 1 + c * c - c) for c in [0, *couplings]], 60 + np.arange(count) / count)
    card = (
        COUNTING_CARD.replace("[50, 100, .inf]", "[50, .inf]") + "    background: {sm: {yield: 100}}\n    observed: 100"
    )
    named = [{"c": c, "weight_name": f"rw_{n}"} for n, c in enumerate(couplings)]
    keys = {"grid": {"c": {"from": -3, "to": 3, "count": 13}}, "morph": {"degree": 2, "minus": {"c": 0}}}
    shown = scan(tmp_path, card, points=named, **keys).stdout

    def cls(events):
        return 2 * stats.norm.sf(np.sqrt(2 * (events - 100 * np.log1p(events / 100))))

    ends = np.sort(np.roots([10, -10, -optimize.brentq(lambda events: cls(events) - 0.05, 1, 100)]))
    [found] = read_json(tmp_path / "scan/scan.json")["intervals"]["obs"]
    assert found == approx(ends, abs=1e-4) and f"from {ends[0]:.3f} to {ends[1]:.3f}" in shown
