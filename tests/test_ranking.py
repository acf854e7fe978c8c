"""Many searches on one signal: their ranking and combination, and signals of several processes."""

import json
import math
import re
import shlex

import pytest
from harness import ROOT, assert_same_numbers, read_csv, read_json, refused, run, tagcast, write
from likelihoods import counting, modifier, pyhf_cls, workspace
from pytest import approx
from synthetic import COUNTING_CARD, event, hepmc3

COUNTS = "    background: {sm: {yield: [50, 30], error: [5, 4]}}\n    observed: [53, 27]\n"


def signal(folder, name="signal", pts=(60, 150), pb=20, **options):
    return write(folder / name, hepmc3([event(pts[n % len(pts)] + n / 1e3) for n in range(400)], pb=pb, **options))


def card(folder, name, extra="", counts=COUNTS, text=COUNTING_CARD):
    return write(folder / f"{name}.yaml", text + counts + extra)


def run_all(*arguments, out, **options):
    shown = tagcast("run", "all", *arguments, "-o", out, **options).stdout
    summary = read_json(out / "summary.json")
    return summary | {"shown": shown, "by_name": {search["card"]: search for search in summary["searches"]}}


def combine(folder, *cards):
    for path in cards:
        run(path, signal(folder), out=folder / path.stem)
    tagcast("combine", *(folder / path.stem for path in cards), "-o", folder / "both")
    return read_json(folder / "both/summary.json")["combination"]


def test_the_readme_s_gluinos_are_ranked_and_get_the_limit_of_atlas(tmp_path):
    [arguments] = re.findall(r"-- run all (.*) -o ", (ROOT / "README.md").read_text())
    summary = run_all(*shlex.split(arguments), out=tmp_path, cwd=ROOT)
    best, ranked = summary["searches"][0], [search for search in summary["searches"] if search["status"] == "ok"]
    assert (len(summary["searches"]), len(ranked), summary["most_sensitive"]) == (20, 18, "atlas_2010_14293")
    assert [search["r_exp"] for search in ranked] == sorted((search["r_exp"] for search in ranked), reverse=True)
    # ATLAS's observed limit at these masses is 0.38 fb.
    assert 1 / 1.3 < 0.356 / best["r_obs"] / 0.38 < 1.3 and best["best_region"] == "MB_GGd"
    assert summary["shown"].splitlines()[-1].startswith("atlas_2010_14293: NOT EXCLUDED")
    assert "hepdata.157024" in summary["by_name"]["atlas_2411_02040"]["status"]
    assert [summary["by_name"]["atlas_1911_06660"][key] for key in ["r_obs", "r_exp", "best_region"]] == [0, 0, None]
    links = re.findall(r'href="(.*?)"', (tmp_path / "report.html").read_text())
    assert len(links) == 18 and all((tmp_path / link).is_file() for link in links)

    alone = run(best["card"], *shlex.split(arguments), out=tmp_path / "alone", cwd=ROOT)
    assert alone == read_json(tmp_path / best["card"] / "result.json")
    assert best["r_exp"] == 1 / alone["limits"]["mu_up_exp"][2]
    assert summary["combination"]["cards"] == ["atlas_2010_14293", "cms_1908_04722"]


@pytest.mark.parametrize("options", [["--threads=1"], ["--threads=3", "--batch=50"]])
def test_a_card_that_cannot_run_does_not_stop_the_others(options, tmp_path):
    good = card(tmp_path, "good")
    fails_late = COUNTING_CARD.replace("count(jets) >= 1", "weight(60.3 - jets[0].pt / 1 GeV)")
    others = {
        card(tmp_path, "fails_late", text=fails_late): "keep it finite",
        card(tmp_path, "other_energy", text=COUNTING_CARD.replace("13 TeV", "8 TeV")): "is for 8",
        card(tmp_path, "misspelt", text=COUNTING_CARD.replace("count(jets)", "count(jest)")): "did you mean",
    }
    events = signal(tmp_path, pts=[60])
    cards = [f"--card={path}" for path in [*others, good]]
    found = run_all("-", *cards, *options, out=tmp_path / "all", stdin=events.read_bytes())["by_name"]
    for path, reason in others.items():
        assert reason in found[path.stem]["status"] and found[path.stem]["r_exp"] is None
    assert found["good"]["limits"] == run(good, events, out=tmp_path / "alone")["limits"]


def test_events_that_no_search_can_take_are_refused_with_the_reason(tmp_path):
    refused("run", "all", signal(tmp_path, beam=7000.0), "-o", tmp_path / "out", says="the events are at 14")
    broken = write(tmp_path / "broken", signal(tmp_path).read_text().replace("P 3 -1 211", "P 3 -1 pion", 1))
    refused("run", "all", broken, "-o", tmp_path / "out", says="broken, line")
    summary = run_all(signal(tmp_path, pb=None), out=tmp_path / "out", status=2)
    assert "--cross-section" in summary["by_name"]["atlas_2010_14293"]["status"]


def test_a_verdict_from_few_events_says_how_many_would_do(tmp_path):
    events = write(tmp_path / "events", hepmc3([event(60 + n) for n in range(5)] + [event(5 + n) for n in range(5)]))
    summary = run_all(events, "--card", card(tmp_path, "mine"), "--cross-section=50pb", out=tmp_path / "out")
    # Five of ten pass, and an error of 10% takes a hundred that do.
    assert summary["by_name"]["mine"]["events_needed"] == 200 and "generate 200" in summary["shown"]


def test_shards_of_all_merge_and_a_ranking_is_rescaled(tmp_path):
    gluinos = ROOT / "examples/events/gluino_2200_600.hepmc.gz"
    whole = run_all(gluinos, "--max-events=60", "--cross-section=1fb", out=tmp_path / "whole")
    for index in "12":
        run_all(gluinos, "--max-events=60", f"--shard={index}/2", out=tmp_path / index)
    tagcast("merge", tmp_path / "1", tmp_path / "2", "-o", tmp_path / "merged")
    tagcast("rescale", tmp_path / "merged", "--cross-section=1fb", "-o", tmp_path / "scaled")
    found = read_json(tmp_path / "scaled/summary.json")["searches"]
    assert [search["card"] for search in found] == [search["card"] for search in whole["searches"]]
    assert found[0]["r_obs"] == approx(whole["searches"][0]["r_obs"], rel=1e-3) and found[0]["r_obs"] > 0


def test_a_combination_is_pyhf_s_and_shares_its_systematics(tmp_path):
    shared = "systematics: {luminosity: 20%}\n"
    other = COUNTS.replace("[53, 27]", "[44, 36]")
    found = combine(tmp_path, card(tmp_path, "a", shared + "disjoint_from: [b]"), card(tmp_path, "b", shared, other))
    written = read_json(tmp_path / "both/combination.json")
    on_signal = [modifier("luminosity", "normsys", {"hi": 1.2, "lo": 0.8}), modifier("mc", "staterror", [0.5**0.5] * 4)]
    errors = [modifier("errors", "shapesys", [5, 4, 5, 4])]
    by_hand = counting([10] * 4, [50, 30, 50, 30], [53, 27, 44, 36], on_signal, errors)
    for specification in [written, by_hand]:
        assert [found["cls_obs"], *found["cls_exp"]] == approx(pyhf_cls(specification), rel=1e-3)


def test_published_likelihoods_keep_their_parameters_apart(tmp_path):
    cards, parts = [], []
    for name, centre in [("a", 1.0), ("b", 1.0), ("c", 139.0)]:
        modifiers = [modifier("lumi", "lumi"), modifier("JES", "normsys", {"hi": 1.1, "lo": 0.9})]
        channels = {"SR": [{"name": "sm", "data": [50 / centre, 30 / centre], "modifiers": modifiers}]}
        lumi = {"name": "lumi", "auxdata": [centre], "inits": [centre], "sigmas": [0.02 * centre]}
        lumi["bounds"] = [[0.5 * centre, 1.5 * centre]]
        write(tmp_path / f"{name}.json", json.dumps(workspace(channels, {"SR": [58, 33]}, [lumi])))
        extra = f"likelihood: {{workspaces: [{{file: {name}.json, channels: {{hard: SR}}}}]}}\ndisjoint_from: ['*']"
        cards.append(card(tmp_path, name, extra, "    observed: [58, 33]\n"))
        own = [modifier(f"{name}_lumi", "normsys", {"hi": 1.02, "lo": 0.98})]
        on_signal = [modifier("mu", "normfactor"), modifier(f"{name}_mc", "staterror", [0.5**0.5] * 2), *own]
        own.append(modifier(f"{name}_JES", "normsys", {"hi": 1.1, "lo": 0.9}))
        samples = [("s", [10, 10], on_signal), ("b", [50, 30], own)]
        parts.append([dict(zip(["name", "data", "modifiers"], sample, strict=True)) for sample in samples])
    found = combine(tmp_path, *cards)
    assert found["cls_obs"] == approx(pyhf_cls(read_json(tmp_path / "both/combination.json"))[0], rel=1e-3)
    by_hand = workspace(dict(zip("abc", parts, strict=True)), dict.fromkeys("abc", [58, 33]))
    # Only the first `lumi` stays one, which is linear where a `normsys` is not quite.
    assert found["cls_obs"] == approx(pyhf_cls(by_hand)[0], rel=5e-3)


def test_the_best_set_without_overlap_is_chosen_and_unknown_overlap_counts(tmp_path):
    best = card(tmp_path, "best", counts=COUNTS.replace("[5, 4]", "[1, 1]"))
    assert combine(tmp_path, best, card(tmp_path, "a"), card(tmp_path, "b")) is None
    pair = card(tmp_path, "a", "disjoint_from: [b]"), card(tmp_path, "b")
    assert combine(tmp_path, best, *pair)["cards"] == ["a", "b"]
    assert combine(tmp_path, pair[0], card(tmp_path, "b", "overlaps_with: [a]")) is None
    run(best, signal(tmp_path, pb=30), out=tmp_path / "best")
    refused("combine", tmp_path / "a", tmp_path / "best", "-o", tmp_path / "both", says="results of one model")


def test_each_region_has_the_limit_that_it_would_have_alone(tmp_path):
    text = COUNTING_CARD.split("regions:")[0] + "regions:\n"
    for name, cut, counts in [("low", "< 100", (50, 53)), ("high", "> 100", (30, 27))]:
        text += f"  {name}: {{cuts: ['jets[0].pt {cut}'], "
        text += f"background: {{sm: {{yield: {counts[0]}}}}}, observed: {counts[1]}}}\n"
    together = card(tmp_path, "together", "likelihood: {exclusive: [[low, high]]}", "", text)
    alone = run(together, signal(tmp_path), out=tmp_path / "out")["limits"]["regions_alone"]
    for found, background, observed in zip(alone, [50, 30], [53, 27], strict=True):
        by_hand = counting([10], [background], [observed], [modifier("mc", "staterror", [0.5**0.5])])
        assert pyhf_cls(by_hand, found["mu_up_obs"])[0] == approx(0.05, rel=2e-3)
        assert pyhf_cls(by_hand, found["mu_up_exp_median"])[3] == approx(0.05, rel=2e-3)


@pytest.mark.parametrize(
    ("given", "fb", "error"),
    [("gluino_pair@500", 33800, 0.0786), ("gluino_pair@0.5125 TeV", math.sqrt(33800 * 25300), 0.07945)],
)
def test_a_cross_section_comes_from_a_table_with_its_uncertainty(given, fb, error, tmp_path):
    result = run(card(tmp_path, "a"), signal(tmp_path), "--cross-section", given, out=tmp_path / "out")
    assert result["cross_section_pb"] == approx(fb / 1000) and result["processes"][0]["theory_error"] == approx(
        [error] * 2
    )
    limits = result["limits"]
    assert list(limits["theory"].values()) == approx([limits["mu_up_obs"] / (1 + sign * error) for sign in [-1, 1]])


def test_a_table_is_never_extrapolated_or_silently_used_at_another_energy(tmp_path):
    command = ["run", card(tmp_path, "a"), signal(tmp_path, beam=7000.0), "-o", tmp_path / "out", "--cross-section"]
    refused(*command, "gluino_pair@3001", says="runs from 500 to 3000")
    refused(*command, "gluino_pairs@1000", says="did you mean `gluino_pair`")
    assert "built-in cross-sections are for" in tagcast(*command, "gluino_pair@1000").stderr


def test_processes_add_and_their_uncertainties_move_the_limit(tmp_path):
    mine, soft, hard = card(tmp_path, "a"), signal(tmp_path, "soft", [60], 8), signal(tmp_path, "hard", [150], 5)
    rows = "mass,process,events,k_factor,theory_error\n1,soft,soft,1.5,+30%-20%\n1,hard,hard,1,10%\n"
    tagcast("scan", mine, write(tmp_path / "points.csv", rows), "-o", tmp_path / "scan")
    point = read_json(tmp_path / "scan/points/mass_1/result.json")
    assert point["regions"]["hard"]["yield"] == approx([12, 5])

    def limit_with(*factors):
        options = [f"--process=soft={soft}", f"--process=hard={hard}"]
        options += [f"--k-factor={name}={k}" for name, k in zip(["soft", "hard"], factors, strict=True)]
        return run(mine, *options, out=tmp_path / "out")["limits"]["mu_up_obs"]

    assert point["limits"]["mu_up_obs"] == limit_with(1.5, 1)
    assert list(point["limits"]["theory"].values()) == approx([limit_with(1.2, 0.9), limit_with(1.95, 1.1)], rel=1e-3)

    command = ["scan", mine, tmp_path / "points.csv", "-o", tmp_path / "jobs"]
    for job in json.loads(tagcast(*command, "--list-jobs").stdout):
        tagcast(*command, "--job", job["name"])
    tagcast(*command, "--collect")
    assert_same_numbers(read_json(tmp_path / "jobs/scan.json"), read_json(tmp_path / "scan/scan.json"))


def test_a_stored_result_is_rescaled_without_its_events(tmp_path):
    options, events = ["--cross-section=3pb", "--k-factor=1.2", "--luminosity=5/pb"], signal(tmp_path)
    expected = run(card(tmp_path, "a"), events, *options, out=tmp_path / "direct")
    run(card(tmp_path, "a"), events, "--cross-section=gluino_pair@500", out=tmp_path / "stored")
    run(card(tmp_path, "b", counts=""), events, out=tmp_path / "plain")
    events.unlink()
    for name in ["stored", "plain"]:
        tagcast("rescale", tmp_path / name, *options, "-o", tmp_path / f"new_{name}")
    assert read_json(tmp_path / "new_stored/result.json") == expected
    assert read_json(tmp_path / "new_plain/result.json")["regions"]["hard"]["yield"] == approx([9, 9])


def test_the_event_table_has_each_variable_and_adds_up_to_the_yields(tmp_path):
    extra = """efficiencies: {tagged: 0.3}
variables:
  lead: jets[0].pt
  is_hard: lead > 100
  slope: -lead^2 / 2
  tags: count(jets, tagged)
  pair: jets[0] + jets[1]
"""
    mine = card(tmp_path, "a", extra, text=COUNTING_CARD.replace("count(jets) >= 1", "tags == 2"))
    files = [
        write(tmp_path / "a", hepmc3([event(60, [1]), event(150, [3])])),
        write(tmp_path / "b", hepmc3([event(40)])),
    ]
    tagcast("table", mine, *files, "--column", "twice=2 * lead", "-o", tmp_path / "events.csv")
    rows, pts = read_csv(tmp_path / "events.csv"), [60, 150, 40]
    expected = {"run": [0, 0, 1], "event": [0, 1, 0], "weight": [1 / 3, 1, 2 / 3], "lead": pts, "is_hard": [0, 1, 0]}
    expected |= {"slope": [-(pt**2) / 2 for pt in pts], "tags": [0.6] * 3, "weight_hard": [0.03, 0.09, 0]}
    expected |= dict.fromkeys(["pair_mass", "twice"], [2 * pt for pt in pts]) | {"pair_pt": [0] * 3}
    assert {name: list(column) for name, column in rows.items()} == {k: approx(v) for k, v in expected.items()}
    assert rows["weight_hard"].sum() == approx(
        run(mine, *files, out=tmp_path / "out")["regions"]["hard"]["total"]["yield"]
    )


def test_an_infinite_variable_leaves_its_cell_of_the_event_table_empty(tmp_path):
    events = write(tmp_path / "events", hepmc3([event(60), event(150)]))
    column = "ratio=1 / count(jets, pt > 100)"
    tagcast("table", card(tmp_path, "a"), events, "--column", column, "-o", tmp_path / "events.csv")
    header, *rows = (line.split(",") for line in (tmp_path / "events.csv").read_text().splitlines())
    assert [row[header.index("ratio")] for row in rows] == ["", "0.5"]
