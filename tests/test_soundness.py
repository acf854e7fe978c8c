"""A verdict is no surer than the simulated events, toys, bounds and data behind it."""

import json
import math

import numpy as np
import pyhf
import pytest
from harness import (
    EXAMPLE,
    REFERENCE_DATA,
    needs_reference_data,
    pinned_card,
    read_json,
    refused,
    run,
    tagcast,
    warned,
    write,
)
from likelihoods import assert_pyhf_agrees, counting, limit, modifier, workspace
from pytest import approx
from scipy import stats
from synthetic import COUNTING_CARD, event, hepmc3, jet_table, shift_bundle

OBJECTS = COUNTING_CARD.split("regions:")[0]


def scored(folder, bins, events, as_regions=False):
    """Runs 14 signal events, from this many simulated ones, over 80 of background. A score spreads both evenly."""
    shift_bundle(folder, [0.0, 0.0])
    edges = stats.norm.ppf(np.linspace(0, 1, bins + 1)).clip(-50, 50).tolist()
    counts = {"background": {"sm": {"yield": 80 / bins}}, "observed": 80 / bins}
    if as_regions:
        regions = {f"r{n}": {"cuts": [f"{edges[n]} < jets[0].score <= {edges[n + 1]}"], **counts} for n in range(bins)}
    else:
        counts = {"background": {"sm": {"yield": [80 / bins] * bins}}, "observed": [80 / bins] * bins}
        regions = {"r": {"cuts": ["count(jets) > 0"], "bins": {"of": "jets[0].score", "edges": edges}, **counts}}
    card = f"{OBJECTS}surrogates: {{tagger: {{bundle: shift, objects: jets}}}}\nregions: {json.dumps(regions)}\n"
    card += f"likelihood: {{exclusive: [{list(regions)}]}}"
    files = (
        write(folder / "card.yaml", card),
        write(folder / "t.csv", jet_table([[(60 + n, 0)] for n in range(events)])),
    )
    return run(*files, "--cross-section", "14pb", out=folder / "out")


@pytest.mark.parametrize("as_regions", [False, True])
def test_bins_that_the_same_events_fill_are_worth_one_bin(as_regions, tmp_path):
    result = scored(tmp_path, 8, 7, as_regions)
    one_bin = counting([14], [80], [80], [modifier("mc", "staterror", [14 / 7**0.5])])
    assert_pyhf_agrees(result["limits"], one_bin, curves=[0, 3])
    assert_pyhf_agrees(result["limits"], read_json(tmp_path / "out/workspace.json"), curves=[0])
    assert warned(result, "7.0 simulated signal events")


def test_one_simulated_event_excludes_nothing(tmp_path):
    result = scored(tmp_path, 20, 1)
    assert (result["limits"]["excluded"], result["limits"]["mu_up_obs"]) == (False, None)
    assert warned(result, "simulated signal events") and result["limits"]["clipped_bins"] == []
    assert "simulated signal events" in tagcast("limit", tmp_path / "out").stderr


def test_enough_simulated_events_need_no_warning(tmp_path):
    result = scored(tmp_path, 2, 50)
    assert result["limits"]["status"] == "ok" and not warned(result, "simulated")


def test_a_result_stored_without_shared_errors_says_so(tmp_path):
    stored = scored(tmp_path, 8, 20)
    del stored["tally"]["processes"][0][0]["blocks"]["0"]["lacks_products"]
    tagcast("merge", write(tmp_path / "old.json", json.dumps(stored)), "-o", tmp_path / "merged")
    assert warned(read_json(tmp_path / "merged/result.json"), "taken as independent")


def test_counter_events_share_their_error_between_bins(tmp_path):
    card = COUNTING_CARD + "    background: {sm: {yield: [50, 30]}}\n    observed: [52, 29]\n"
    groups = [[event(60 + n / 10, [3], number=n), event(150 + n, [2 - 3 * (n % 4 == 0)], number=n)] for n in range(80)]
    files = write(tmp_path / "card.yaml", card), write(tmp_path / "nlo", hepmc3(sum(groups, []), pb=20))
    run(*files, out=tmp_path / "out")
    signal = read_json(tmp_path / "out/workspace.json")["channels"][0]["samples"][0]
    own = next(one["data"] for one in signal["modifiers"] if one["type"] == "staterror")
    shifts = np.array([one["data"]["hi_data"] for one in signal["modifiers"] if one["type"] == "histosys"])
    shifts -= signal["data"]
    weights = np.array([[one["weights"][0] for one in group] for group in groups], float)
    weights *= 20 / weights.sum()
    np.testing.assert_allclose(np.diag(own) ** 2 + shifts.T @ shifts, weights.T @ weights, rtol=1e-9)


def test_too_few_toys_ask_for_more(tmp_path):
    specification = counting([2], [4], [0])
    few = limit(specification, tmp_path, "--cls-only", "--toys", 5000)
    assert few["status"] == "doubtful" and warned(few, "use --toys 100000")
    enough = limit(specification, tmp_path, "--cls-only", "--toys", 100_000)
    assert enough["status"] == "ok" and enough["cls_obs"] == approx(math.exp(-2), rel=0.15)
    assert warned(limit(counting([3], [0], [0]), tmp_path, "--cls-only", "--toys", 2000), "cannot tell it from 5%")
    far = write(tmp_path / "far.json", json.dumps(counting([50], [1], [1])))
    assert "too small for 1000 toys" in tagcast("limit", far, "--cls-only", "--toys", 1000).stdout


def test_a_parameter_at_its_bound_is_named(tmp_path):
    free = [modifier("transfer", "normfactor")]
    search = counting([10], [1], [30], [], free)["channels"][0]["samples"]
    channels = {"search": search, "control": [{"name": "b", "data": [10], "modifiers": free}]}
    observed = {"search": [30], "control": [300]}
    held = limit(workspace(channels, observed), tmp_path)
    assert held["status"] == "doubtful" and warned(held, "bounds of `transfer`")
    room = limit(workspace(channels, observed, [{"name": "transfer", "bounds": [[0, 100]]}]), tmp_path)
    assert (room["status"], room["warnings"], room["significance"]) == ("ok", [], approx(0, abs=1e-3))


def test_a_card_without_data_gives_expected_limits_alone(tmp_path):
    blind = COUNTING_CARD + "    background: {sm: {yield: [50.5, 30], error: [5, 4]}}\n"
    events = write(tmp_path / "events", hepmc3([event(60 + n) for n in range(100)], pb=20))
    done = tagcast("run", write(tmp_path / "blind.yaml", blind), events, "-o", tmp_path / "blind")
    found = read_json(tmp_path / "blind/result.json")["limits"]
    assert "EXPECTED" in done.stdout and "EXCLUDED" not in done.stdout and "warning" not in done.stderr
    assert [found[key] for key in ["cls_obs", "excluded", "mu_up_obs", "mu_hat", "significance"]] == [None] * 5

    repeated = run(write(tmp_path / "card.yaml", blind + "    observed: [50.5, 30]"), events, out=tmp_path / "out")
    assert warned(repeated, "not real data") and repeated["limits"]["mu_up_exp"] == found["mu_up_exp"]
    assert_pyhf_agrees(repeated["limits"], read_json(tmp_path / "blind/workspace.json"), curves=[3])

    forgotten = blind + "  other: {cuts: ['count(jets) == 0'], background: {sm: {yield: 3}}, observed: 2}"
    refused("validate", write(tmp_path / "card.yaml", forgotten), status=1, says="`hard` has a background and no")


@pytest.mark.parametrize(
    "region, says",
    [
        ("observed: 4", "has observed counts and no background"),
        ("", "has no background and no observed counts"),
    ],
)
def test_a_region_that_drops_out_of_its_fit_is_named(region, says, tmp_path):
    card = COUNTING_CARD + "    background: {sm: {yield: [50, 30]}}\n    observed: [52, 29]\n"
    card += f"  soft: {{cuts: ['jets[0].pt < 50'], {region}}}\nlikelihood: {{exclusive: [[hard, soft]]}}"
    assert f"`soft` {says}" in tagcast("validate", write(tmp_path / "card.yaml", card)).stderr


def test_toys_reach_the_exact_cls_with_a_very_uncertain_signal(tmp_path):
    """Some toys measure the signal's factor below zero, and a free fit of μ would then run off to infinity."""
    specification = counting([2], [0.5], [0], [modifier("mc", "staterror", [0.6])])
    found = limit(specification, tmp_path, "--cls-only", "--toys", 40_000)
    model = pyhf.Workspace(specification).model()
    factor = pyhf.infer.mle.fixed_poi_fit(1, [0, 1], model)[model.config.par_slice("mc")][0]
    # With no event, q̃ rises with the measured factor, so the tails are those of its normal distribution.
    assert found["cls_obs"] == approx(math.exp(-2 * factor) * stats.norm.sf(1, factor, 0.3) / 0.5, rel=0.2)


@pytest.mark.parametrize(("events", "version"), [(1, "1.1.0"), (5, "1.1.0"), (12, "1.1.0"), (20, "1.0.0")])
def test_a_handful_of_events_still_gets_a_verdict(events, version, tmp_path):
    result = run(pinned_card(tmp_path, f"version: {version}"), EXAMPLE, "--max-events", events, out=tmp_path)
    assert result["limits"]["status"] == "no_finite_limit" and warned(result, "simulated signal events")


@needs_reference_data
def test_a_signal_that_is_uncertain_by_its_own_size_still_gets_a_verdict(tmp_path):
    result = run("boosted_ttbar", REFERENCE_DATA / "fullchain/samples/zh.parquet", out=tmp_path)
    total = result["regions"]["one_tag"]["total"]
    assert total["non_closure"] > total["yield"]
    assert result["limits"]["status"] in ("doubtful", "no_finite_limit") and not result["limits"]["excluded"]
