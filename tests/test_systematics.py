"""A card's systematic uncertainties on the signal, against closed forms and pyhf."""

import json

import numpy as np
import pyhf
import pytest
import yaml
from harness import assert_same_numbers, read_json, refused, run, tagcast, warned, write
from likelihoods import assert_pyhf_agrees, careful_pyhf, modifier, workspace
from pytest import approx
from scipy import stats
from synthetic import particle, record

CARD = """format: 1
luminosity: 40 /pb
parameters: {least: 50 GeV}
maps:
  identification: {edges: [0, 100, .inf], values: [0.8, 0.98]}
  identification_low: {edges: [0, 100, .inf], values: [0.7, 0.97]}
efficiencies: {identified: identification(pt)}
smearings: {response: {mean: 1, width: 0.1}}
variables: {trigger: 0.9}
objects:
  photons: {particles: photons, where: identified and pt > least}
  muons: {particles: muons, scale: response, where: pt > 100}
regions:
  photon:
    cuts: [weight(trigger), count(photons) == 1]
    bins: {of: "photons[0].pt", edges: [50, 100, .inf]}
    background: {b: {yield: [60, 30], error: [6, 4]}}
    observed: [58, 33]
  muon:
    cuts: [count(muons) == 1]
    background: {b: {yield: 40, error: 5}}
    observed: 38
likelihood: {exclusive: [[photon, muon]]}
"""
SYSTEMATICS = {
    "luminosity": "2%",
    "theory": {"size": "20%", "size_down": 0.1},
    "shape": {"regions": {"photon": ["-5%", "10%"]}},
    "identification": {"of": "identification", "size": "5%"},
    "other_map": {"up": {"identification": "identification_low"}},
    "trigger": {"of": ["trigger"], "size": "3%"},
    "resolution": {"of": "response", "size": "50%"},
    "scale": {"up": {"response.mean": 1.03}, "down": {"response.mean": 0.97}},
    "threshold": {"up": {"least": "65 GeV"}, "down": {"least": 40}},
}
# A quarter each are photons of 60 and 150 GeV, and the rest muons of 110 GeV.
EVENTS = record(
    *([particle(pid, pt, phi=n)] for n in range(50) for pid, pt in [(22, 60), (22, 150), (13, 110), (13, 110)])
)


def card(folder, systematics, **keys):
    return write(
        folder / "card.yaml",
        yaml.safe_dump(yaml.safe_load(CARD) | {"systematics": systematics} | keys, sort_keys=False),
    )


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    return folder, run(card(folder, SYSTEMATICS), write(folder / "events", EVENTS), "--draws=200", out=folder / "out")


def test_sizes_and_varied_maps_weights_and_parameters(varied):
    region, nominal = varied[1]["regions"]["photon"], 10 * 0.9 * np.array([0.8, 0.98])
    assert region["yield"] == approx(nominal)
    factors = {
        "luminosity": [1.02, 0.98],
        "theory": [1.2, 0.9],
        "shape": [[0.95, 1.1], [1.05, 0.9]],
        "identification": [[1.05, 1 / 0.98], 0.95],
        "other_map": [[7 / 8, 97 / 98], [9 / 8, 99 / 98]],
        "trigger": [1.03, 0.97],
        "resolution": [1, 1],
        "scale": [1, 1],
        "threshold": [[0, 1], 1],
    }
    for name, (up, down) in factors.items():
        assert region["systematics"][name] == {"up": approx(nominal * up), "down": approx(nominal * down)}, name


def test_a_varied_smearing(varied):
    bands = varied[1]["regions"]["muon"]["systematics"]
    for name, sides in {
        "resolution": [(1, 0.15), (1, 0.05)],
        "scale": [(1.03, 0.1), (0.97, 0.1)],
        "shape": [(1, 0.1)] * 2,
    }.items():
        expected = [20 * stats.norm.sf(100 / 110, *side) for side in sides]
        assert bands[name]["up"] + bands[name]["down"] == approx(expected, rel=1e-3), name


def test_the_nominal_yields_do_not_change(varied, tmp_path):
    plain = run(card(tmp_path, {}), varied[0] / "events", "--draws=200", out=tmp_path / "out")
    for name, region in plain["regions"].items():
        assert region == {key: value for key, value in varied[1]["regions"][name].items() if key != "systematics"}
    assert plain["limits"]["mu_up_exp"][2] < varied[1]["limits"]["mu_up_exp"][2]


def test_pyhf_gives_the_same_cls(varied):
    specification = read_json(varied[0] / "out/workspace.json")
    signals = [channel["samples"][0] for channel in specification["channels"]]
    kinds = [{own["name"]: own["type"] for own in signal["modifiers"]} for signal in signals]
    assert [own["theory"] for own in kinds] == ["normsys"] * 2 and kinds[1]["scale"] == "histosys"
    assert set(SYSTEMATICS) <= set(pyhf.Workspace(specification).model().config.parameters)
    with careful_pyhf():
        assert_pyhf_agrees(varied[1]["limits"], specification, curves=[0, 3])


def test_shards_merge_and_exports_have_them(varied, tmp_path):
    folder, whole = varied
    for shard in [1, 2]:
        run(folder / "card.yaml", folder / "events", "--draws=200", f"--shard={shard}/2", out=tmp_path / str(shard))
    tagcast("merge", tmp_path / "1", tmp_path / "2", "-o", tmp_path / "merged")
    assert_same_numbers(read_json(tmp_path / "merged/result.json")["regions"], whole["regions"], rel=1e-9)
    tagcast("export", folder / "out", "--format=csv", "-o", tmp_path / "csv")
    assert "systematic_scale_up" in (tmp_path / "csv").read_text()


def test_cards_that_import_a_systematic_share_its_parameter(tmp_path):
    write(tmp_path / "common.yaml", "format: 1\nsystematics: {theory: 20%}")
    parts, regions = [], yaml.safe_load(CARD)["regions"]
    for name in regions:
        keys = {"import": "common.yaml", "name": name, "regions": {name: regions[name]}, "likelihood": {}}
        run(card(tmp_path, {}, **keys), write(tmp_path / "events", EVENTS), out=tmp_path / name)
        parts.append(pyhf.Workspace(read_json(tmp_path / name / "workspace.json")))
    joined = pyhf.Workspace.combine(*parts, join="left outer")
    assert joined.model().config.parameters.count("theory") == 1
    assert all(
        {"name": "theory", "type": "normsys", "data": {"hi": 1.2, "lo": 0.8}} in c["samples"][0]["modifiers"]
        for c in joined["channels"]
    )


def test_a_published_parameter_is_shared_only_if_it_can_be(tmp_path):
    modifiers = [modifier("jes", "normsys", {"hi": 1.1, "lo": 0.9}), modifier("stat", "staterror", [2.0])]
    published = workspace({"SR": [{"name": "b", "data": [40.0], "modifiers": modifiers}]}, {"SR": [38]})
    write(tmp_path / "published.json", json.dumps(published))
    keys = {
        "regions": {"muon": {"cuts": ["count(muons) == 1"], "observed": 38}},
        "likelihood": {"workspaces": [{"file": "published.json", "channels": {"muon": "SR"}}]},
    }
    events = write(tmp_path / "events", EVENTS)
    run(card(tmp_path, {"jes": "5%"}, **keys), events, out=tmp_path / "out")
    samples = read_json(tmp_path / "out/workspace.json")["channels"][0]["samples"]
    assert all("jes" in [own["name"] for own in sample["modifiers"]] for sample in samples)
    refused(
        "run", card(tmp_path, {"stat": "5%"}, **keys), events, "-o", tmp_path / "out", says="parameter `stat` already"
    )


def test_a_variation_that_changes_nothing_gives_a_warning(tmp_path):
    path = card(tmp_path, {"idle": {"of": "identification_low", "size": "5%"}})
    assert warned(run(path, write(tmp_path / "events", EVENTS), out=tmp_path / "out"), "`idle` changes no yield")


@pytest.mark.parametrize(
    "systematic, says",
    [
        (5, "at most 100%"),
        ({"of": "respons", "size": "5%"}, "`response`"),
        ({"of": "response"}, "do not go together"),
        ({"size": "5%", "up": {"least": 3}}, "do not go together"),
        ({"regions": {"photon": ["1%"] * 3}}, "3 sizes for `photon`, which has 2 bins"),
        ({"regions": {"electron": "1%"}}, "unknown region"),
        ({"up": {"identification": 0.5}}, "unknown map"),
        ({"up": {"least": "true"}}, "with `wrong` up"),
    ],
    ids=str,
)
def test_a_faulty_systematic_is_refused(systematic, says, tmp_path):
    refused("validate", card(tmp_path, {"wrong": systematic}), status=1, says=["card.yaml, line", says])
