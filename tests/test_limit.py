"""`tagcast limit` against pyhf and closed forms."""

import functools
import gzip
import json

import jsonpatch
import numpy as np
import pyhf
import pytest
from harness import REFERENCE_DATA, needs_reference_data, read_json, refused, tagcast, write
from likelihoods import assert_pyhf_agrees, counting, limit, modifier, random_workspace
from pytest import approx
from scipy import optimize, stats

CASES = REFERENCE_DATA / "searches/likelihoods"
PUBLISHED = read_json(CASES / "expected.json")["cases"] if CASES.is_dir() else {}


@needs_reference_data
@pytest.mark.parametrize("case", PUBLISHED)
def test_published_likelihoods(case):
    expected = PUBLISHED[case]
    base, *patches = (CASES / name for name in expected["files"])
    found = json.loads(tagcast("limit", base, *(f"--patch={patch}" for patch in patches), "--json").stdout)
    assert [found["cls_obs"], *found["cls_exp"]] == approx([expected["cls_obs"], *expected["cls_exp"]], rel=1e-3)
    assert found["mu_hat"] == approx(expected["mu_hat"], abs=2e-3)
    assert (found["mu_up_obs"] < 1) == (expected["cls_obs"] < 0.05)
    # pyhf takes minutes for each evaluation of the largest model.
    if expected["parameters"] < 100:
        specification, *operations = (json.loads(gzip.decompress(path.read_bytes())) for path in [base, *patches])
        patched = functools.reduce(jsonpatch.apply_patch, operations, specification)
        assert_pyhf_agrees(found, patched, curves=[0] if patches else range(6))


@pytest.mark.parametrize("seed", range(12))
def test_random_workspaces(seed, tmp_path):
    specification = random_workspace(seed)
    found = limit(specification, tmp_path)
    assert_pyhf_agrees(found, specification, curves=[0, 1 + seed % 5])
    parsed = pyhf.Workspace(specification)
    p_value = pyhf.infer.hypotest(0.0, parsed.data(parsed.model()), parsed.model(), test_stat="q0")
    assert found["significance"] == approx(max(0, stats.norm.isf(p_value)), abs=2e-3)


def test_no_signal(tmp_path):
    found = limit(counting([0, 0], [10, 0], [12, 0]), tmp_path)
    assert (found["status"], found["cls_obs"], found["mu_up_obs"], found["excluded"]) == ("no_signal", 1, None, False)


@pytest.mark.parametrize("size", [1e-15, 1e-6, 1e7])
def test_limits_scale_with_the_signal(size, tmp_path):
    errors = [modifier("e", "shapesys", [3, 7])]
    usual, scaled = (limit(counting([12 * k, 11 * k], [50, 52], [51, 48], [], errors), tmp_path) for k in (1, size))
    assert scaled["status"] == "ok" and scaled["cls_obs"] == approx(float(size < 1), abs=1e-4)
    for key in ["mu_up_obs", "mu_up_exp"]:
        assert size * np.array(scaled[key]) == approx(usual[key], rel=1e-3)


def test_empty_bins_change_nothing(tmp_path):
    plain = limit(counting([5], [20], [22], [modifier("e", "staterror", [1])]), tmp_path)
    padded = limit(counting([5, 0], [20, 0], [22, 0], [modifier("e", "staterror", [1, 0])]), tmp_path)
    assert padded["mu_up_obs"] == approx(plain["mu_up_obs"], rel=1e-6)


def test_a_large_background_is_gaussian(tmp_path):
    error = modifier("e", "histosys", {"hi_data": [41_000], "lo_data": [39_000]})
    found = limit(counting([100], [40_000], [40_000], [], [error]), tmp_path)
    assert 100 * found["mu_up_obs"] == approx(stats.norm.isf(0.025) * np.hypot(1000, 200), rel=1e-3)
    specification = counting([1000], [40_000], [40_700], [], [modifier("e", "shapesys", [1000])])
    assert_pyhf_agrees(limit(specification, tmp_path), specification, curves=[0, 3])


def test_a_rate_is_never_pulled_below_zero(tmp_path):
    error = modifier("e", "histosys", {"hi_data": [2.5], "lo_data": [-1.5]})
    found = limit(counting([3], [0.5], [0], [], [error]), tmp_path)
    # Any signal s is cancelled by a background of −s, at a pull of (s + 0.5) / 2 in place of 0.5 / 2.
    assert found["status"] == "few_events" and found["mu_hat"] == 0
    q = (3.5 / 2) ** 2 - (0.5 / 2) ** 2
    assert found["cls_obs"] == approx(stats.norm.sf((q + 2.25) / 3) / stats.norm.sf((q - 2.25) / 3), rel=1e-3)


@pytest.mark.parametrize("background, observed", [(0, 0), (0, 2), (1.5, 1)])
def test_toys_give_the_poisson_limit(background, observed, tmp_path):
    specification = counting([2], [background], [observed])
    asymptotic = limit(specification, tmp_path)
    assert asymptotic["status"] == "few_events"
    assert (asymptotic["significance"] is None) == (background == 0 < observed)

    def exact(mu):
        return stats.poisson.cdf(observed, 2 * mu + background) / stats.poisson.cdf(observed, background)

    found = limit(specification, tmp_path, "--toys", 20_000)
    assert found["status"] == "ok"
    assert found["mu_up_obs"] == approx(optimize.brentq(lambda mu: exact(mu) - 0.05, 0, 20), rel=0.03)


def test_toys_are_seeded_and_approach_the_asymptotic_values(tmp_path):
    errors = [modifier("e", "shapesys", [10, 8]), modifier("n", "normsys", {"hi": 1.05, "lo": 0.95})]
    specification = counting([25, 20], [200, 100], [205, 98], [], errors)
    runs = [["--seed", 1, "--threads", 1], ["--seed", 1, "--threads", 3], ["--seed", 2]]
    found = [limit(specification, tmp_path, "--cls-only", "--toys", 20_000, *options) for options in runs]
    assert found[0] == found[1] != found[2]
    asymptotic = limit(specification, tmp_path, "--cls-only")
    assert found[0]["cls_obs"] == approx(asymptotic["cls_obs"], rel=0.1) and asymptotic["mu_up_obs"] is None
    # At +2σ the toys have q = 0, where CLs is one; the formulae ignore that floor.
    assert found[0]["cls_exp"][2:4] == approx(asymptotic["cls_exp"][2:4], rel=0.1)


def test_a_signal_too_uncertain_has_no_limit(tmp_path):
    found = limit(counting([5], [20], [20], [modifier("e", "staterror", [5])]), tmp_path)
    assert (found["status"], found["mu_up_obs"]) == ("no_finite_limit", None)
    assert "too uncertain" in tagcast("limit", tmp_path / "tested.json").stdout


def doubly_uncertain(signal, mc_error, shape_errors):
    """A signal over 400 expected and observed events, with these relative errors."""
    shapes = [{"hi_data": [signal * (1 + error)], "lo_data": [signal * (1 - error)]} for error in shape_errors]
    errors = [modifier(f"shape_{number}", "histosys", shape) for number, shape in enumerate(shapes)]
    return counting([signal], [400], [400], [modifier("mc", "staterror", [signal * mc_error]), *errors])


@pytest.mark.parametrize("seed", range(20))
def test_a_signal_that_either_error_can_cancel_has_the_lowest_minimum(seed, tmp_path):
    random = np.random.default_rng(seed)
    signal, mc_error = 10 ** random.uniform(2, 6), random.uniform(0.3, 1)
    shape_errors = random.normal(0, random.uniform(0.08, 0.3), 12)
    # By brute force, over the signal that is left and the Monte Carlo factor.
    left, factor = np.linspace(0, 60, 601)[:, None], np.geomspace(1e-8, 1, 20_001)
    pulls = ((1 - factor) / mc_error) ** 2 + (1 - left / signal / factor) ** 2 / np.sum(shape_errors**2)
    q = np.min(2 * (left - 400 * np.log1p(left / 400)) + pulls)
    found = limit(doubly_uncertain(signal, mc_error, shape_errors), tmp_path, "--cls-only")
    assert found["cls_obs"] == approx(2 * stats.norm.sf(np.sqrt(q)), rel=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_one_simulated_event_gives_no_limit_whatever_its_other_errors(seed, tmp_path):
    found = limit(doubly_uncertain(3, 1, np.random.default_rng(seed).normal(0, 0.2, 12)), tmp_path)
    assert (found["status"], found["mu_up_obs"], found["mu_up_exp"]) == ("no_finite_limit", None, [None] * 5)


def test_patches_and_patch_sets(tmp_path):
    whole = random_workspace(1)
    base = json.loads(json.dumps(whole))
    patch = [{"op": "add", "path": "/channels/0/samples/0", "value": base["channels"][0]["samples"].pop(0)}]
    digest = {"sha256": pyhf.utils.digest(base)}
    patches = [{"metadata": {"name": name, "values": [1]}, "patch": own} for name, own in [("a", []), ("b", patch)]]
    write(tmp_path / "base.gz", gzip.compress(json.dumps(base).encode()))
    write(tmp_path / "patch.json", json.dumps(patch))
    write(tmp_path / "set.json", json.dumps({"metadata": {"digests": digest}, "patches": patches}))
    expected = limit(whole, tmp_path)
    for options in [["patch.json"], ["set.json", "--patch-name", "b"]]:
        assert json.loads(tagcast("limit", "base.gz", "--json", "--patch", *options, cwd=tmp_path).stdout) == expected
    refused("limit", "base.gz", cwd=tmp_path, says="--patch")
    refused("limit", "base.gz", "--patch", "set.json", cwd=tmp_path, says="--patch-name")
    refused("limit", "tested.json", "--patch", "set.json", "--patch-name", "b", cwd=tmp_path, says="another workspace")
    refused("limit", "tested.json", "--patch", "patch.json", cwd=tmp_path, says="twice")


@pytest.mark.parametrize(
    "specification, says",
    [
        (counting([1, 2], [1], [1, 1]), "1 numbers for 2 bins"),
        (counting([1], [1], [-1]), "negative"),
        (counting([1], [-3], [5]), "did not converge"),
        (counting([1], [1], [1], [modifier("n", "normsys", {"hi": 1.1, "lo": 0})]), "positive factors"),
        (counting([1], [1], [1], [modifier("lumi", "lumi")]), "`sigmas`"),
        (counting([1], [1], [1], [modifier("n", "normal")]), "unknown variant"),
    ],
)
def test_faulty_workspaces_are_refused(specification, says, tmp_path):
    refused("limit", write(tmp_path / "w.json", json.dumps(specification)), says=["w.json", says])
