"""Cards with libraries, bins in several variables, tables beside them, and counts that stand in for a likelihood."""

import itertools
import json

import numpy as np
import pytest
from harness import read_json, refused, run, tagcast, warned, write
from likelihoods import assert_pyhf_agrees, counting, modifier, pyhf_cls, workspace
from pytest import approx
from synthetic import particle, record, values

# Each is a tenth of the signal.
PTS = [[60], [70], [80], [150], [60, 55], [150, 20], [160, 20], [170, 20], [170, 30, 20], [10]]
EVENTS = record(*[[particle(211, pt, phi=phi) for phi, pt in enumerate(pts)] for pts in PTS])
CARD = """format: 1
luminosity: 40 /pb
objects: {all: {particles: visible}}
regions:
  grid:
    bins: {variables: {n: count(all), lead: "all[0].pt"}}
counts: counts.csv
"""
COUNTS = """region,bin,n,n_low,lead_low,lead_high,observed,background,error,shift_scale
grid,soft,1,,50,100,52,50,4,5
grid,hard,1,,100,,27,30,3,-2
grid,busy,,2,50,,41,40,5,6
"""
SIGNAL = [12, 4, 20]


def run_card(folder, card=CARD, counts=COUNTS, options=()):
    write(folder / "counts.csv", counts)
    files = write(folder / "card.yaml", card), write(folder / "events", EVENTS)
    return run(*files, *options, out=folder / "out")


def test_cells_from_a_table_give_the_yields_and_the_model_that_it_describes(tmp_path):
    result = run_card(tmp_path)
    assert result["regions"]["grid"]["bin_names"] == ["soft", "hard", "busy"]
    assert result["regions"]["grid"]["yield"] == approx(SIGNAL)
    shift = modifier("scale", "histosys", {"hi_data": [55, 28, 46], "lo_data": [45, 32, 34]})
    monte_carlo = modifier("mc", "staterror", list(2 * np.sqrt(SIGNAL)))
    by_hand = counting(SIGNAL, [50, 30, 40], [52, 27, 41], [monte_carlo], [modifier("e", "shapesys", [4, 3, 5]), shift])
    assert result["limits"]["cls_obs"] == approx(pyhf_cls(by_hand)[0], rel=1e-3)
    assert result["limits"]["likelihood"] == "counts"

    # A result holds the table's numbers, and so opens without it.
    (tmp_path / "counts.csv").unlink()
    tagcast("merge", tmp_path / "out", "-o", tmp_path / "again")
    assert read_json(tmp_path / "again/result.json")["limits"] == result["limits"]


def test_a_grid_runs_fastest_in_its_last_variable(tmp_path):
    grid = '"all[0].pt"}, grid: {n: [1, 2, .inf], lead: [50, 100, .inf]}'
    result = run_card(tmp_path, CARD.replace('"all[0].pt"}', grid).replace("counts: counts.csv", ""))
    assert result["regions"]["grid"]["yield"] == approx([12, 4, 4, 16])


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("hard,1,,100", "hard,1,,90", ["counts.csv, line 3", "`soft` and `hard` overlap"]),
        ("lead_high", "lead_hihg", ["counts.csv, line 2", "no use for a value in the column `lead_hihg`"]),
        ("grid,busy", "gird,busy", ["counts.csv, line 4", "did you mean `grid`"]),
        ("27,30,3", "27,,3", ["counts.csv, line 3", "`background` is empty here"]),
        ("27,30,3", "27,thirty,3", ["counts.csv, line 3", "thirty"]),
        ("busy", "soft", ["counts.csv, line 4", "two bins called `soft`"]),
    ],
)
def test_a_slip_in_a_table_is_named_with_its_line(old, new, says, tmp_path):
    write(tmp_path / "counts.csv", COUNTS.replace(old, new))
    refused("validate", write(tmp_path / "card.yaml", CARD), says=says, status=1)


def test_a_published_likelihood_is_used_where_it_is_found_and_the_counts_otherwise(tmp_path):
    card = CARD + "likelihood: {workspaces: [{file: full.json, source: the archive, channels: {grid: 'SR_{bin}'}}]}"
    without = run_card(tmp_path, card)
    assert (without["limits"]["likelihood"], without["limits"]["absent_files"]) == ("counts", ["full.json"])
    assert warned(without, "get it from the archive")
    assert without["limits"]["cls_obs"] == approx(run_card(tmp_path)["limits"]["cls_obs"])

    observed = {"SR_busy": [41], "SR_soft": [52], "SR_hard": [27]}
    shared = [modifier("norm", "normsys", {"hi": 1.1, "lo": 0.9})]
    channels = {name: [{"name": "b", "data": counts, "modifiers": shared}] for name, counts in observed.items()}
    write(tmp_path / "data/full.json", json.dumps(workspace(channels, observed)))
    found = run_card(tmp_path, card, options=["--data", tmp_path / "data"])
    assert (found["limits"]["likelihood"], found["limits"]["absent_files"]) == ("workspace", [])
    patched = read_json(tmp_path / "out/workspace.json")
    signal = {channel["name"]: channel["samples"][0]["data"][0] for channel in patched["channels"]}
    assert signal == approx(dict(zip(["SR_soft", "SR_hard", "SR_busy"], SIGNAL, strict=True)))
    assert_pyhf_agrees(found["limits"], patched, curves=[0])


def test_an_aggregate_region_stands_in_for_a_covariance(tmp_path):
    card = CARD.replace("counts:", "  total: {fallback: true, cuts: ['all[0].pt > 50']}\ncounts:")
    card += "likelihood: {covariance: {regions: [grid], file: matrix.csv, source: the archive}}"
    counts = "".join(line.rsplit(",", 2)[0] + ",,\n" for line in COUNTS.splitlines()[1:])
    counts = f"{COUNTS.splitlines()[0]}\n{counts}total,,,,,,120,120,9,\n"
    assert run_card(tmp_path, card, counts)["limits"]["regions"] == ["total"]
    write(tmp_path / "matrix.csv", "16,2,0\n2,9,0\n0,0,25\n")
    limits = run_card(tmp_path, card, counts)["limits"]
    assert (limits["regions"], limits["likelihood"]) == (["grid"], "covariance")


def test_a_map_in_three_variables_is_read_from_rows_in_any_order(tmp_path):
    cells = list(itertools.product([0, 10, 20], [0, 1], [5, 6]))
    rows = [f"{a},{a + 10},{b},{b + 1},{c},{c + 1},{a + 100 * b + c}" for a, b, c in cells]
    np.random.default_rng(0).shuffle(rows)
    write(tmp_path / "map.csv", "\n".join(["a_low,a_high,b_low,b_high,c_low,c_high,rate", *rows]))
    definitions = "maps: {rate: {file: map.csv, of: [a, b, c], outside: zero}}"
    expected = {f"rate({a + 3}, {b}, {c + 0.5})": a + 100 * b + c for a, b, c in cells} | {"rate(1, 0, 7)": 0}
    assert values(tmp_path, definitions, expected, EVENTS) == approx(list(expected.values()))
    write(tmp_path / "map.csv", "\n".join(["a_low,a_high,b_low,b_high,c_low,c_high,rate", *rows[1:]]))
    refused("validate", tmp_path / "card.yaml", says="11 rows have a value", status=1)


def test_a_card_replaces_a_library_s_definitions_and_takes_only_what_it_uses(tmp_path):
    library = """format: 1
library: true
parameters: {least: 50 GeV}
objects:
  all: {particles: visible}
  hard: {from: all, where: pt > least}
variables: {ht: "sum(hard, pt)", broken: count(nothing)}
"""
    write(tmp_path / "library.yaml", library)
    for own, least in [("", 50), ("parameters: {least: 100}", 100), ("objects: {hard: {from: all}}", 0)]:
        expected = sum(pt for pts in PTS for pt in pts if pt > least) / len(PTS)
        assert values(tmp_path, f"import: [library.yaml]\n{own}", ["ht"], EVENTS) == approx([expected])


@pytest.mark.parametrize(
    ("library", "tags"), [("atlas", ["70", "77", "85"]), ("cms", ["tight", "medium", "loose"])], ids=str
)
def test_the_shipped_working_points_are_nested(library, tags, tmp_path):
    events = record([particle(511, 100, status=2), particle(211, 100, mother=0), particle(11, 50, phi=2)])
    nested = [[f"any(jets, b_tag_{tag})" for tag in tags]]
    nested.append([f"any(baseline_leptons, {point}_lepton)" for point in ["tight", "medium", "loose"]])
    for tight, medium, loose in nested:
        conditions = [tight, medium, loose, f"{tight} and not {medium} or {medium} and not {loose}"]
        shares = values(tmp_path, f"import: [shared/{library}.yaml]", [f"if({c}, 1, 0)" for c in conditions], events)
        assert 0.3 < shares[0] < shares[1] < shares[2] and shares[3] == approx(0, abs=1e-9)


def test_a_reference_s_limit_is_checked_and_a_known_miss_is_in_every_result(tmp_path):
    limit = 1000 * run_card(tmp_path)["limits"]["cross_section_up_obs_pb"]

    def check(observed, status):
        reference = (
            f"references: {{point: {{source: a, events: events, limits: {{observed: {observed}, factor: 1.4}}}}}}"
        )
        assert warned(run_card(tmp_path, CARD + reference), "misses some of its references") == ("miss" in observed)
        tagcast("check", tmp_path / "card.yaml", status=status)

    check(f"{limit * 1.39} fb", 0)
    check(f"{limit * 1.41} fb", 1)
    check(f"{limit / 1.41} fb", 1)
    check(f"{{limit: {limit * 2} fb, known_miss: {{ratio: 0.5, reason: unknown}}}}", 0)
    check(f"{{limit: {limit * 3} fb, known_miss: {{ratio: 0.5, reason: unknown}}}}", 1)
