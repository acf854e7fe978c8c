"""The shipped cards, and the commands that list, show, start, validate and check cards."""

import gzip
import json
import shutil
import subprocess
import sys
import xml.etree.ElementTree

import jsonpatch
import pyhf
import pytest
import yaml
from harness import (
    BINARY,
    REFERENCE_DATA,
    ROOT,
    environment,
    needs_reference_data,
    read_json,
    refused,
    run,
    tagcast,
    warned,
    write,
)
from pytest import approx
from synthetic import COUNTING_CARD, event, hepmc3, particle, record, values

SEARCHES = REFERENCE_DATA / "searches"
EVENTS = ROOT / "examples/events"
CARDS = sorted(path.stem for path in (ROOT / "analyses").glob("*.yaml"))
PUBLISHED = [card for card in CARDS if not card.startswith("boosted")]


@pytest.fixture
def analyses(tmp_path):
    """A copy of the shipped cards that may be edited."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return shutil.copytree(ROOT / "analyses", tmp_path / "analyses")


def edit(path, old, new):
    assert old in path.read_text()
    return write(path, path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("card", "file", "old", "new", "step"),
    [
        ("atlas_1605_03814", None, "jets[3].pt > 100", "jets[3].pt > 120", "4jt: pT(j4)"),
        ("atlas_1908_03122", None, "higgs.mass > 80", "higgs.mass > 80.0001", "SRA: m(h)"),
        ("atlas_2108_07586", None, "mass > 40", "mass > 60", "4Q_VV: two large jets"),
        ("cms_2205_09597", "shared/cms_run2", "0.68", "0.69", "bveto: no b-jets"),
        ("boosted_ttbar", None, "bundle: particlenet-top,", "bundle: particlenet-top-pytorch,", "one_tag: one tag"),
    ],
)
def test_a_change_fails_the_check_and_is_named(card, file, old, new, step, analyses):
    path, options = analyses / f"{card}.yaml", ["--only", "snapshots"]
    assert "unchanged" in tagcast("check", path, *options).stdout
    edit(analyses / f"{file or card}.yaml", old, new)
    failed = [line for line in tagcast("check", path, *options, status=1).stdout.splitlines() if "FAILED" in line]
    assert failed[0].strip().startswith(step)
    before = path.read_text()
    tagcast("check", path, "--update")
    tagcast("check", path, *options)
    assert path.read_text() == before


def test_absent_files_are_skipped_and_say_where_to_get_them(tmp_path):
    shown = tagcast("check", "atlas_1605_03814", cwd=ROOT).stdout
    assert "SKIPPED" in shown and "validation/pythia/generate gluino_1400_0" in shown
    assert "NOT RUN" in tagcast("check", "atlas_1605_03814", "--strict", cwd=ROOT, status=2).stdout
    refused("check", "atlas_2411_02040", cwd=ROOT, says="nothing was checked")
    refused("check", "atlas_1605_03814", "--update", cwd=ROOT, says="give the path")
    events = EVENTS / "hhh_900_325.hepmc.gz"
    refused("run", "atlas_2411_02040", events, "-o", tmp_path, says=["get it from", "hepdata.157024"])
    assert warned(run("atlas_1908_03122", events, out=tmp_path), "get it from https://doi.org/10.17182/hepdata.89408")
    for card, source in [("atlas_2411_02040", "hepdata.157024"), ("atlas_1908_03122", "hepdata.89408")]:
        assert source in tagcast("validate", card).stderr and source in tagcast("show", card).stdout
    assert run("atlas_1908_03122", EVENTS / "hhh_900_325.hepmc.gz", "--yields-only", out=tmp_path)["limits"] is None


def test_check_gives_pulls_junit_and_annotations(tmp_path):
    write(tmp_path / "events.hepmc", hepmc3([event(60), event(70), event(120), event(10)]))
    references = """references:
  '<odd>, name':
    source: a "test"
    events: events.hepmc
    tolerance: {pull: 1}
    cutflows: {hard: {all: 4, a jet: 3}}
    regions: {hard: {efficiency: [50%, 90%], efficiency_error: [0, 60%], tolerance: {relative: 1%}}}
"""
    card = write(tmp_path / "card.yaml", COUNTING_CARD + references)
    shown = tagcast("check", "card.yaml", "--junit", "out.xml", "--github", cwd=tmp_path, status=1).stdout
    [row] = [line.split() for line in shown.splitlines() if line.startswith("  hard[1]")]
    assert (row[-5], row[-4], row[-1]) == ("0.278", "-1.0", "FAILED")
    assert "::error file=card.yaml,line=19,title=card on <odd>%2C name" in shown and "is 25.000%25" in shown
    [suite] = xml.etree.ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == ("card.references.<odd>, name", "4", "3")
    assert [case.get("name") for case in suite if not len(case)] == ["hard[0]"]

    edit(card, "    regions: {hard: {eff", "    normalise_to: all\n#")
    assert "scaled by 2.00" in tagcast("check", card).stdout
    edit(card, "a jet: 3}", "a jet: {yield: 9, known_miss: no mistags}}")
    assert "known miss 1: no mistags" in tagcast("check", card).stdout
    assert "FAILED" in tagcast("check", card, "--normalise-to", "a jet", status=1).stdout
    refused(
        "check", write(tmp_path / "one.yaml", card.read_text().replace("all: 4, a jet", "all")), says="beside the row"
    )
    twice = card.read_text().replace("- a jet: count(jets) >= 1", "- a jet: 'true'\n      - a jet: 'true'")
    refused("check", write(tmp_path / "twice.yaml", twice), says="two cuts called")
    refused("check", card, "--normalise-to", "a jot", says="did you mean `a jet`")


def test_a_new_card_runs_and_is_never_overwritten(tmp_path):
    tagcast("new", "mine", cwd=tmp_path)
    assert "is valid" in tagcast("validate", "mine.yaml", cwd=tmp_path).stdout
    result = run(tmp_path / "mine.yaml", EVENTS / "sbottom_1100_330_200.hepmc.gz", out=tmp_path / "out")
    assert result["regions"]["b_tagged"]["total"]["yield"] > 0 and result["limits"]
    edit(tmp_path / "mine.yaml", "count(bjets)", "count(b_jets)")
    refused("new", "mine", cwd=tmp_path, says="exists")
    assert "did you mean `bjets`" in tagcast("validate", "mine.yaml", cwd=tmp_path, status=1).stderr
    listed = tagcast("list", env={"TAGCAST_PATH": str(tmp_path)}).stdout
    assert all(f"\n{name} " in listed for name in ["mine", *CARDS])


@pytest.mark.parametrize("card", CARDS)
def test_a_shipped_card_says_what_it_is_and_can_be_written_out(card, tmp_path):
    written = yaml.safe_load((ROOT / f"analyses/{card}.yaml").read_text())
    assert written["references"] and written["snapshots"]
    assert written["status"] == "demonstration" or written["validated"] and written["not_verified"]
    whole = write(tmp_path / "whole.yaml", tagcast("show", card, "--yaml").stdout)
    assert tagcast("show", card).stdout.startswith(tagcast("show", whole).stdout)


def test_cards_give_the_same_in_one_pass_as_alone(tmp_path):
    cards, events = ["atlas_1605_03814", "atlas_2108_07586", "cms_2205_09597"], EVENTS / "wino_wz_900_100.hepmc.gz"
    tagcast("run", cards[0], events, *(f"--card={card}" for card in cards[1:]), "-o", tmp_path)
    for card in cards:
        assert run(card, events, out=tmp_path / "alone") == read_json(tmp_path / card / "result.json")


@needs_reference_data
def test_the_sbottom_patch_applies_to_the_published_likelihood(tmp_path):
    options = ["--data", SEARCHES, "--cross-section", "3.35fb"]
    result = run("atlas_1908_03122", EVENTS / "sbottom_1100_330_200.hepmc.gz", *options, out=tmp_path)
    published = json.load(gzip.open(SEARCHES / "atlas_1908_03122/likelihood/RegionA_BkgOnly.json.gz"))
    workspace = pyhf.Workspace(jsonpatch.apply_patch(published, read_json(tmp_path / "patch.json")))
    [signal] = [own for channel in workspace["channels"] for own in channel["samples"] if own["name"] == "signal"]
    assert signal["data"] == approx(result["regions"]["SRA"]["yield"])
    model = workspace.model()
    cls = pyhf.infer.hypotest(1, workspace.data(model), model)
    assert json.loads(tagcast("limit", tmp_path / "workspace.json", "--json").stdout)["cls_obs"] == approx(
        cls, rel=0.02
    )


@needs_reference_data
@pytest.mark.parametrize("engine", ["native", "ort"])
def test_the_hhh_card_reproduces_the_worked_examples(engine, tmp_path):
    for example in read_json(SEARCHES / "atlas_2411_02040/worked_examples.json")["events"]:
        six, others = example["candidate_jets_pt_eta_phi_m"], example["other_jets_pt_eta_phi_m"]
        jets = [particle(511, *own) for own in six] + [particle(211, *own) for own in others]
        definitions = "import: [shared/atlas_hhh_networks.yaml]\n"
        definitions += "objects: {jets: {particles: visible}, candidates: {from: jets, where: id == 511}}"
        for number, fold in enumerate(["even", "odd"]):
            expected = dict(example["features"])
            expected |= {f"{net}_score": example["scores"][f"{net}_{fold}"] for net in ("nonres", "res", "heavyres")}
            for pair, members in enumerate(example["pairs_H1_H2_H3"]):
                expected |= {f"higgses[{pair}].parts[{rank}].pt": six[own][0] for rank, own in enumerate(members)}
            options = ["--data", SEARCHES, "--engine", engine]
            found = values(tmp_path, definitions, expected, record(jets, first_number=number), *options)
            assert found == approx(list(expected.values()), abs=2e-6)
            assert engine in read_json(tmp_path / "out/result.json")["tally"]["engines"][0]


def test_an_imported_covariance_survives_a_likelihood_of_ones_own(tmp_path):
    text = "format: 1\nimport: [cms_2205_09597]\nlikelihood: {exclusive: [[bveto, WH, W, H]]}"
    events = [EVENTS / "wino_wz_900_100.hepmc.gz", "--cross-section", "2.5fb"]
    own, shipped = (run(card, *events, out=tmp_path) for card in (write(tmp_path / "a.yaml", text), "cms_2205_09597"))
    assert own["limits"] == shipped["limits"]


@pytest.mark.parametrize("card", sorted(set(PUBLISHED) - {"atlas_2210_15413", "atlas_2411_02040"}))
def test_a_search_without_a_network_gives_a_verdict_with_nothing_downloaded(card, tmp_path):
    result = run(card, EVENTS / "assorted.hepmc.gz", "--cross-section=10fb", out=tmp_path)
    assert result["limits"]["likelihood"] != "workspace" and 0 <= result["limits"]["cls_obs"] <= 1
    status = yaml.safe_load((ROOT / f"analyses/{card}.yaml").read_text())["status"]
    assert status != "validated" or not warned(result, "misses some of its references")


def test_the_list_is_searched_by_words():
    [_, row] = tagcast("list", "Displaced", "jets").stdout.splitlines()
    assert row.split()[:5] == ["atlas_2301_13866", "139", "/fb", "validated", "0.80"]
    assert "no card" in tagcast("list", "displaced", "photons").stdout


def test_the_manual_s_table_of_agreement_is_that_of_the_records():
    command = [sys.executable, ROOT / "validation/agreement.py", "--print"]
    table = subprocess.check_output(command, text=True, env=environment({"TAGCAST": str(BINARY)}))
    assert table.count("| `") == len(PUBLISHED)
    assert table in (ROOT / "docs/searches.md").read_text(), "run validation/agreement.py"


@needs_reference_data
def test_the_vector_like_quark_tagger_reproduces_the_worked_examples(tmp_path):
    definitions = """attributes: {b_tagged: id == 511}
objects: {jets: {particles: visible}, large: {from: jets, cluster: {algorithm: antikt, radius: 1.0}}}
surrogates: {mcbot: {bundle: atlas-mcbot, objects: large}}"""
    for example in read_json(SEARCHES / "atlas_2210_15413/worked_examples.json"):
        jets = [
            particle(511 if jet["b_tagged"] else 211, jet["pt"], jet["eta"], jet["phi"], jet["mass"])
            for jet in example["small_jets"]
        ]
        expected = {f"large[0].{name.lower()}_score": score for name, score in example["outputs"].items()}
        found = values(tmp_path, definitions, expected, record(jets), "--data", SEARCHES)
        # The examples have the large jet's η and φ to four decimals, and the network reads those.
        assert found == approx(list(expected.values()), abs=1e-5)
