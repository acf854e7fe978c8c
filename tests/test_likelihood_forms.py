"""Every valid likelihood gets pyhf's answer, however it is written, and other programs can use what a run writes."""

import json
import math
import subprocess
import sys

import jsonpatch
import numpy as np
import pyhf
import pytest
from harness import peak_memory_mb, read_json, refused, run, tagcast, warned, write
from likelihoods import assert_pyhf_agrees, counting, limit, modifier, workspace
from pytest import approx
from synthetic import COUNTING_CARD, event, hepmc3

SIGNAL = hepmc3([event(60 + 90 * (n % 2) + n / 1e3) for n in range(400)], pb=20)
COUNTS = "    background: {sm: {yield: [50, 30]ERRORS}}\n    observed: [52, 29]\n"


def counts(errors=""):
    return COUNTS.replace("ERRORS", errors and f", {errors}")


@pytest.fixture
def fit(tmp_path):
    def run_on(addition, *options, name="card", signal=SIGNAL):
        files = write(tmp_path / f"{name}.yaml", COUNTING_CARD + addition), write(tmp_path / "signal", signal)
        return run(*files, *options, out=tmp_path / name), read_json(tmp_path / name / "workspace.json")

    return run_on


def test_a_deficit_has_a_limit(tmp_path):
    specification = counting([-30, -15], [400, 200], [400, 200], [], [modifier("e", "shapesys", [6, 4])])
    specification["measurements"][0]["config"]["parameters"] = [{"name": "mu", "bounds": [[0, 6]]}]
    usual = limit(specification, tmp_path)
    assert_pyhf_agrees(usual, specification, curves=[0, 3])
    # At μ = 1 this signal would take both bins far below zero.
    specification["channels"][0]["samples"][0]["data"] = [-30_000, -15_000]
    huge = limit(specification, tmp_path)
    assert huge["excluded"] and 1000 * huge["mu_up_obs"] == approx(usual["mu_up_obs"], rel=1e-3)


def test_destructive_interference_reaches_the_model(fit):
    events = [event(60 + n / 100, [2]) for n in range(200)] + [event(150 + n, [-1]) for n in range(100)]
    result, specification = fit(counts(), signal=hepmc3(events, pb=15))
    assert specification["channels"][0]["samples"][0]["data"] == approx([20, -5])
    specification["measurements"][0]["config"]["parameters"][0]["bounds"] = [[0, 3]]
    assert_pyhf_agrees(result["limits"], specification, curves=[0])


def test_a_repeated_modifier_counts_once(tmp_path):
    error = modifier("e", "staterror", [12])
    twice = limit(counting([30], [100], [100], [], [error, error]), tmp_path)
    assert_pyhf_agrees(twice, counting([30], [100], [100], [], [error]), curves=[0])


def test_the_order_of_channels_does_not_matter(tmp_path):
    def samples(signal):
        return counting([signal], [100], [100], [], [modifier("e", "staterror", [10])])["channels"][0]["samples"]

    channels, settings = {"z": samples(30), "a": samples(1)}, [{"name": "e", "auxdata": [0.9, 1.1]}]
    specification = workspace(channels, {"z": [100], "a": [100]}, settings)
    assert_pyhf_agrees(limit(specification, tmp_path), specification, curves=[0])


def with_settings(*settings):
    specification = counting([10], [50], [52], [], [modifier("lumi", "lumi")])
    specification["measurements"][0]["config"]["parameters"] = [{"name": "lumi", **own} for own in settings]
    return specification


def observed_twice():
    specification = counting([1], [5], [4])
    specification["observations"].append({"name": "c", "data": [9]})
    return specification


@pytest.mark.parametrize(
    "specification, says",
    [
        (counting([4, 1], [10, -0.2], [10, 0]), "background in bin 1 of `c` is negative"),
        (counting([4, 1], [10, -0.2], [10, 3]), "background in bin 1 of `c` is negative"),
        (with_settings({"sigmas": [0.15]}, {"sigmas": [0.02]}), "sets `lumi` twice"),
        (observed_twice(), "two different lists"),
    ],
)
def test_a_model_without_meaning_is_refused_by_name(specification, says):
    refused("limit", "-", stdin=json.dumps(specification).encode(), says=says)


def test_a_workspace_may_come_from_a_pipe_and_have_open_bounds(tmp_path):
    specification = with_settings({"sigmas": [0.1], "bounds": [[0.5, 1.5]]}, {"sigmas": [0.1]})
    expected = limit(specification, tmp_path)
    specification["measurements"][0]["config"]["parameters"][0]["bounds"] = [[-math.inf, math.inf]]
    found = json.loads(tagcast("limit", "-", "--json", stdin=json.dumps(specification).encode()).stdout)
    assert found["mu_up_obs"] == approx(expected["mu_up_obs"], rel=1e-4)


def test_a_huge_workspace_is_refused_before_it_is_built(tmp_path):
    text = json.dumps(counting([1], ["BINS"], [1])).replace('"BINS"', "0," * 20_000_000 + "1")
    peak, message = peak_memory_mb("limit", write(tmp_path / "w.json", text), status=2)
    assert peak < 400 and "past the limit" in message


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_each_digest_of_a_patch_set_is_checked(algorithm, tmp_path):
    base = counting([5], [20], [22])
    base["measurements"][0]["config"]["parameters"] = [{"name": "mu", "bounds": [[0, math.inf]]}]
    patch = [{"op": "add", "path": "/channels/0/samples/0", "value": base["channels"][0]["samples"].pop(0)}]
    metadata = {"digests": {algorithm: pyhf.utils.digest(base, algorithm)}}
    patches = {"metadata": metadata, "patches": [{"metadata": {"name": "a", "values": [1]}, "patch": patch}]}
    command = ["limit", "-", "--patch", write(tmp_path / "set.json", json.dumps(patches))]
    tagcast(*command, stdin=json.dumps(base).encode())
    refused(*command, stdin=json.dumps(base).replace("20", "35").encode(), says="digest differs")


def test_the_names_of_regions_and_samples_do_not_matter(fit):
    addition = counts("error_up: [9, 6], error_down: [4, 3]").replace("{sm:", "{SAMPLE: {yield: [1, 1]}, sm:")
    addition += "  REGION: {cuts: ['jets[0].pt < 50'], background: {sm: {yield: 9, error: 2}}, observed: 8}\n"
    addition += "likelihood: {exclusive: [[hard, REGION]]}"
    plain, _ = fit(addition)
    clashing, specification = fit(addition.replace("REGION", "hard_1").replace("SAMPLE", "sm_bin_0"))
    assert clashing["limits"]["cls_obs"] == approx(plain["limits"]["cls_obs"], rel=1e-6)
    assert_pyhf_agrees(clashing["limits"], specification, curves=[0])


def published(folder, luminosity):
    """A background-only workspace whose samples are per unit of `lumi`, and a card's text that uses it."""
    lumi = [modifier("lumi", "lumi")]
    channels = {name: [{"name": "b", "data": [50 / luminosity, 30 / luminosity], "modifiers": lumi}] for name in "vc"}
    settings = {"auxdata": [luminosity], "inits": [luminosity], "sigmas": [0.02 * luminosity]}
    settings |= {"name": "lumi", "bounds": [[0.8 * luminosity, 1.2 * luminosity]]}
    write(folder / "bkg.json", json.dumps(workspace(channels, {"c": [52, 29], "v": [1, 1]}, [settings])))
    return "    observed: [52, 29]\nlikelihood: {workspaces: [{file: bkg.json, channels: {hard: c}, drop: [v]}]}"


def test_a_published_luminosity_need_not_be_one(fit, tmp_path):
    usual, specification = fit(published(tmp_path, 1))
    assert_pyhf_agrees(usual["limits"], specification, curves=[0])
    absolute, _ = fit(published(tmp_path, 125))
    assert absolute["limits"]["mu_up_obs"] == approx(usual["limits"]["mu_up_obs"], rel=1e-3)


def test_the_plain_patch_has_the_form_that_experiments_publish(fit, tmp_path):
    result, _ = fit(published(tmp_path, 1))
    patch = read_json(tmp_path / "card/plain_patch.json")
    assert [(own["op"], own["path"]) for own in patch] == [("add", "/channels/1/samples/0"), ("remove", "/channels/0")]
    assert_pyhf_agrees(result["limits"], jsonpatch.apply_patch(read_json(tmp_path / "bkg.json"), patch), curves=[0])


@pytest.mark.parametrize(
    "addition",
    [
        counts("normalisation_error: 20%"),
        counts() + "likelihood: {covariance: {regions: [hard], matrix: [[64, 20], [20, 25]]}}",
    ],
)
def test_two_searches_share_no_background_parameter(addition, fit):
    first, second = (pyhf.Workspace(fit(addition, name=name)[1]) for name in ["first", "second"])
    shared = {name for name, _ in first.modifiers} & {name for name, _ in second.modifiers}
    assert shared == {"mu", "signal_mc_stat_hard"}


@pytest.mark.parametrize("pb", [0.05, 20, 3000])
def test_pyhf_as_it_comes_gives_the_runs_cls(pb, fit, tmp_path):
    result, _ = fit(counts("error: [5, 3]"), "--cross-section", f"{pb}pb")
    command = [sys.executable, "-c", "from pyhf.cli import cli; cli()", "cls", tmp_path / "card/workspace.json"]
    assert json.loads(subprocess.check_output(command))["CLs_obs"] == approx(result["limits"]["cls_obs"], abs=0.01)


COVARIANCE = np.array([[64.0, 20, 3], [20, 25, 2], [3, 2, 4]])
SOFT = "  soft: {cuts: ['jets[0].pt < 50'], background: {sm: {yield: 9}}, observed: 8}\n"
FROM_FILE = counts() + SOFT + "likelihood: {covariance: {regions: [hard, soft], file: matrix.csv}}"


def square(labels, rows, columns):
    lines = [["bin", *(labels[column] for column in columns)]]
    lines += [[labels[row], *(COVARIANCE[row, column] for column in columns)] for row in rows]
    return "\n".join(",".join(map(str, line)) for line in lines)


def pairs(labels, keep=lambda a, b: True):
    lines = [f"{labels[a]},{labels[b]},{COVARIANCE[a, b]}" for a in (2, 0, 1) for b in range(3) if keep(a, b)]
    return "\n".join(["#: name: Covariance", "#: SQRT(S) [GeV],13000", "x,y,Covariance", *lines, ""])


@pytest.mark.parametrize(
    "text",
    [
        square(["hard_50", "hard_100", "SOFT"], [2, 1, 0], [2, 1, 0]),
        square(["hard 0", "hard 1", "soft"], [1, 2, 0], [0, 2, 1]),
        square(["1", "2", "3"], [2, 0, 1], [2, 0, 1]),
        pairs(["1", "2", "3"]),
        pairs(["Bin 1", "Bin 2", "Bin 3"], lambda a, b: a <= b),
        pairs(["0.5,0,1", "1.5,1,2", "2.5,2,3"]),
    ],
)
def test_labels_decide_the_order_of_a_covariance(text, fit, tmp_path):
    write(tmp_path / "matrix.csv", text)
    result, specification = fit(FROM_FILE)
    backgrounds = [channel["samples"][1] for channel in specification["channels"]]
    shifts = np.hstack(
        [np.subtract([one["data"]["hi_data"] for one in own["modifiers"]], own["data"]) for own in backgrounds]
    )
    np.testing.assert_allclose(shifts.T @ shifts, COVARIANCE, atol=1e-9)
    assert not warned(result, "labels")


def test_labels_that_cannot_be_used_are_answered(fit, tmp_path):
    write(tmp_path / "matrix.csv", square("abc", range(3), range(3)))
    assert warned(fit(FROM_FILE)[0], "labels (a, b, …) name none")
    write(tmp_path / "matrix.csv", square(["a", "b", "soft"], [2, 0, 1], [2, 0, 1]))
    refused("run", tmp_path / "card.yaml", "-", "-o", tmp_path / "out", says="the label `soft`")
