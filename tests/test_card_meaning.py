"""A card means what a physicist reads in it, or its user is told otherwise."""

import math

import numpy as np
import pytest
from harness import ROOT, refused, run, tagcast, write
from pytest import approx
from synthetic import COUNTING_CARD, chance_above, event, hepmc3, jet_table, particle, record, shift_bundle, values
from test_detector import network, pack

EVENTS = hepmc3([event(60), event(150), event(250), event(10)])
JETS = "objects: {jets: {cluster: {algorithm: antikt, radius: 0.4}, where: abs(eta) < 2}}"


def with_cut(cut, extra=""):
    return COUNTING_CARD.replace("count(jets) >= 1", cut) + extra


@pytest.mark.parametrize(
    "text",
    [
        with_cut("! any(jets, pt > 100)"),
        with_cut("!any(jets, pt > 100)"),
        with_cut("!(count(jets) > 0)"),
        with_cut('! "count(jets) > 0"'),
        with_cut("!hard and count(jets) > 0"),
        COUNTING_CARD.replace("a jet: count", "! count"),
        COUNTING_CARD.replace("where: pt", "where: ! pt"),
        with_cut("soft", "variables: {soft: ! count(jets) > 0}"),
    ],
)
@pytest.mark.parametrize("is_imported", [False, True])
def test_an_exclamation_mark_is_never_dropped(text, is_imported, tmp_path):
    card = write(tmp_path / "cuts.yaml", text)
    if is_imported:
        card = write(tmp_path / "card.yaml", "format: 1\nimport: [cuts.yaml]")
    line = next(number for number, content in enumerate(text.splitlines(), 1) if "!" in content)
    refused("run", card, "-", "-o", tmp_path / "out", says=[f"cuts.yaml, line {line}", "`!", "`not`"])


def test_yamls_own_tags_and_quoted_exclamation_marks_stay(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD + "title: '! look'\nname: !!str 2016")
    result = run(card, "-", stdin=EVENTS.encode(), out=tmp_path)
    assert (result["name"], result["card"]["title"]) == ("2016", "! look")


def test_a_power_belongs_to_the_unit(tmp_path):
    expected = {
        "15 GeV^0.5": 15,
        "15 GeV**(1/2)": 15,
        "2.25 TeV^2 / 1e6": 2.25,
        "(1.5 TeV)^2 / 1e6": 2.25,
        "4 TeV^-1": 0.004,
        "2 * 10^3 MeV": 2,
        "10^-2 TeV": 10,
        "3 * 10^-6 TeV^2": 3,
        "2^3^2": 512,
    }
    assert values(tmp_path, "", expected, record([particle(211, 50)])) == approx(list(expected.values()), rel=1e-9)
    card = write(tmp_path / "card.yaml", with_cut("jets[0].mass > 2.25 TeV^2"))
    assert "GeV^2" in tagcast("validate", card, status=1).stderr


DOUBTS = [
    (with_cut("jets[0].pt > 1/2 TeV"), "divides by the unit"),
    (with_cut("105 < jets[0].mass < 65"), "never holds"),
    (with_cut("abs(jets[0].eta) < 1.37 and jets[0].pt > 20 and abs(jets[0].eta) > 1.52"), "never holds"),
    (with_cut("delta_phi(jets[0], jets[1]) > 120"), "between 0 and 3.14"),
    (with_cut("gap < 90", "variables: {gap: 'delta_phi(jets[0], jets[1])'}"), "between 0 and 3.14"),
    (with_cut("abs(jets[0].eta) < -2.5"), "never negative"),
    (with_cut("any(jets, any(jets, pt > pt))"), "with itself"),
    (with_cut("any(jets, any(jets, delta_r(it, it) < 1))"), "from itself"),
    (with_cut("count(jets[2:1]) > 0"), "empty part"),
    (with_cut("jets[0].noise == 1", "smearings: {noise: {mean: 1, width: 0.1}}"), "exactly equal"),
    (with_cut("any(jets, px > 5)", "variables: {px: 'sum(jets, pt)'}"), "it.px"),
    (with_cut("any(jets, pt > mass / 2) and mass > 0", "parameters: {mass: 500}"), "not the parameter"),
    (COUNTING_CARD + "parameters: {min_pt: 50}", "nothing uses the parameter `min_pt`"),
    (COUNTING_CARD.replace("a jet: count(jets) >= 1", "count(jets) >= 1\n        - jets[0].eta > 0"), "two cuts"),
    (
        COUNTING_CARD + "cutflows: {hard: []}\nhistograms: {n: {after: hard, of: count(jets), edges: [0, 9]}}",
        "both a cut flow and a region",
    ),
]


@pytest.mark.parametrize("text, says", DOUBTS, ids=[says for _, says in DOUBTS])
def test_what_cannot_act_as_written_gets_a_warning(text, says, tmp_path):
    card = write(tmp_path / "card.yaml", text)
    [warning] = [line for line in run(card, "-", stdin=EVENTS.encode(), out=tmp_path)["warnings"] if says in line]
    assert "card.yaml, line" in warning and warning in tagcast("validate", card).stderr


@pytest.mark.parametrize(
    "cut",
    [
        "count(jets) > -1 and delta_phi(jets[0], jets[1]) < 3.2",
        "jets[0].pt / 2 TeV < 1/(2 TeV) * 1e4",
        "0 < 1 - jets[0].eta <= 1 and 2 <= count(jets) <= 2",
        "any(jets, j => any(jets, pt >= j.pt))",
        "count(jets) > 0 and not jets[0].pt > 100",
    ],
)
def test_sound_cuts_get_none(cut, tmp_path):
    assert not run(write(tmp_path / "card.yaml", with_cut(cut)), "-", stdin=EVENTS.encode(), out=tmp_path)["warnings"]


def test_the_shipped_cards_raise_no_doubt():
    lines = tagcast("validate", *(ROOT / "analyses").glob("*.yaml")).stderr.splitlines()
    assert lines and all(" was not found" in line for line in lines)


@pytest.mark.parametrize(
    "cut, says",
    [("score == 5", "exactly equal"), ("abs(score) != 5", "exactly equal"), ("score > 90", "between 0 and 1.00")],
)
def test_cuts_that_a_surrogate_cannot_decide(cut, says, tmp_path):
    text = "format: 1\nimport: [boosted_ttbar]\n"
    text += f"cutflows: {{mine: ['any(fatjets, {cut.replace('score', 'top_score')})']}}"
    assert says in tagcast("validate", write(tmp_path / "card.yaml", text)).stderr


def test_imports_that_disagree(tmp_path):
    write(tmp_path / "a.yaml", COUNTING_CARD)
    write(tmp_path / "b.yaml", "format: 1\nluminosity: 2 /pb")
    for text, says in [
        ("import: [a, b]", "differ in `luminosity`"),
        ("import: [atlas_1605_03814]\nsqrt_s: 13.6 TeV", "another `sqrt_s`"),
    ]:
        assert says in tagcast("validate", write(tmp_path / "card.yaml", "format: 1\n" + text)).stderr


@pytest.mark.parametrize(
    "cut", ["jets[2].pt < 50", "not jets[2].pt > 50", "min(jets[2:], pt) > 0", "weight(jets[2].pt / jets[0].pt)"]
)
def test_a_veto_that_fails_for_lack_of_an_object(cut, tmp_path):
    result = run(write(tmp_path / "card.yaml", with_cut(cut)), "-", stdin=EVENTS.encode(), out=tmp_path)
    [warning] = result["warnings"]
    assert warning.startswith(f"in 4 events `{cut}` had no value")


def test_an_undefined_value_is_named(tmp_path):
    ratios = "variables:\n  sound: count(jets) / 2\n  hard_share: count(jets, pt > 200) / count(jets, pt > 100)"
    card = write(tmp_path / "card.yaml", with_cut("sound >= 0 and hard_share < 2", ratios))
    for shard in "12":
        run(card, write(tmp_path / "events", EVENTS), "--shard", f"{shard}/2", out=tmp_path / shard)
    merged = tagcast("merge", tmp_path / "1", tmp_path / "2", "-o", tmp_path / "out").stderr
    assert "in 2 events `hard_share` was undefined" in merged and "sound" not in merged


def test_a_missing_input_of_a_network_is_named(tmp_path):
    pack(tmp_path, [network(0)], "members: [net_0.onnx]")
    table = write(tmp_path / "jets.csv", jet_table([[(200, 0), (100, 3)], [(90, 0)], [(80, 1)]]))
    for second, expected in [("jets[1].pt", 1), ("default(jets[1].pt, 0)", 3)]:
        inputs = f"{{pt: '{second}', size: count(jets)}}"
        text = f"format: 1\nluminosity: 1 /pb\n{JETS}\nsurrogates: {{net: {{bundle: net, inputs: {inputs}}}}}\n"
        result = run(write(tmp_path / "card.yaml", text + "regions: {all: {cuts: [signal >= 0]}}"), table, out=tmp_path)
        assert result["regions"]["all"]["total"]["events"] == expected
        assert any("in 2 events the input `pt` of net" in line for line in result["warnings"]) == (expected == 1)


# The first jet is out of domain and the second is in it.
CHANCES = np.array([[chance_above(2, slope, pt) for pt in (400, 150)] for slope in (0.8, 1.2)])
EITHER, SECOND = (1 - np.prod(1 - CHANCES, axis=1)).mean(), CHANCES[:, 1].mean()


@pytest.mark.parametrize(
    "cut, passes, in_domain",
    [
        ("jets[0].score > 2 or jets[0].pt > 350", 1, 1),
        ("jets[0].pt > 350 or jets[0].score > 2", 1, 1),
        ("not (jets[0].score > 2 and jets[0].pt < 350)", 1, 1),
        ("jets[0].score > 2 or jets[1].score > 2", EITHER, SECOND),
        ("jets[1].score > 2 or jets[0].score > 2", EITHER, SECOND),
        ("any(jets, score > 2)", EITHER, SECOND),
        ("any(sort(jets, -pt), score > 2)", EITHER, SECOND),
        ("count(jets, score > 2 and pt < 300) == 1", SECOND, SECOND),
        ("count(jets, pt < 300 and score > 2) == 1", SECOND, SECOND),
    ],
)
def test_the_order_of_conditions_does_not_change_what_is_out_of_domain(cut, passes, in_domain, tmp_path):
    shift_bundle(tmp_path, [0.8, 1.2], max_pt=300)
    text = f"format: 1\nluminosity: 0.5 /pb\n{JETS}\nsurrogates: {{tagger: {{bundle: shift, objects: jets}}}}\n"
    card = write(tmp_path / "card.yaml", text + f"regions: {{sr: {{cuts: ['{cut}']}}}}")
    region = run(card, write(tmp_path / "jets.csv", jet_table([[(400, 0), (150, 3)]])), out=tmp_path)["regions"]["sr"]
    assert region["yield"] + region["out_of_domain"] == approx([passes, passes - in_domain], abs=1e-5)


@pytest.mark.parametrize(
    "cut",
    [
        "count(fours, a => count(fours, mass > a.mass) >= 0) > 0",
        "count(fours + fours) > 0",
        "count(fours - fours[1:]) > 0",
        "all(fours, count(pairs(twos)) > 0)",
        "all(fours, cone_pt(it, fours, 0.1) >= 0)",
    ],
)
def test_loops_without_end_are_refused(cut, tmp_path):
    lists = "objects: {twos: {from: pairs(tracks)}, fours: {from: pairs(twos)}, tracks: {particles: tracks}}"
    card = write(tmp_path / "card.yaml", f"format: 1\n{lists}\ncutflows: {{all: ['{cut}']}}")
    events = record([particle(211, 10 + number, math.sin(number), number / 5) for number in range(30)])
    refused("run", card, "-", "-o", tmp_path, stdin=events.encode(), says=["card.yaml, line 3", "limit of 50000000"])
