"""Checks that can fail: known misses, and the records that stand in for large samples."""

import json
import shutil

import pytest
from harness import ROOT, refused, tagcast, write
from synthetic import COUNTING_CARD, event, hepmc3

REFERENCE = """references:
  paper:
    source: a paper
    events: events.hepmc
    made_by: ./generate
    tolerance: {relative: 10%}
    regions:
      hard: {yield: [0.5, 0.5], known_miss: {ratio: [2, 1], reason: no mistags}}
snapshots: {small: small.hepmc}
"""


def edit(path, old, new):
    assert old in path.read_text()
    write(path, path.read_text().replace(old, new, 1))


@pytest.fixture
def card(tmp_path):
    """Its yields are 1 and 0.5."""
    write(tmp_path / "events.hepmc", hepmc3([event(60), event(70), event(120), event(10)]))
    write(tmp_path / "small.hepmc", hepmc3([event(60), event(120)]))
    card = write(tmp_path / "card.yaml", COUNTING_CARD + REFERENCE)
    tagcast("check", card, "--update")
    return card


@pytest.mark.parametrize(
    "yields, status",
    [("[0.5, 0.5]", 0), ("[0.52, 0.53]", 0), ("[0.25, 0.5]", 1), ("[1, 0.5]", 1), ("[0.5, 0.7]", 1)],
    ids=["steady", "within its drift", "doubled", "healed", "in the other bin"],
)
def test_a_known_miss_fails_when_it_moves(card, yields, status):
    edit(card, "[0.5, 0.5]", yields)
    assert ("FAILED" in tagcast("check", card, status=status).stdout) == bool(status)


def test_a_bare_reason_loads_and_says_what_to_write(card):
    edit(card, "{ratio: [2, 1], reason: no mistags}", "no mistags")
    done = tagcast("check", card)
    assert "known miss 1: no mistags" in done.stdout and "{ratio: 2.00, reason" in done.stderr
    edit(card, "no mistags", "{ratio: 2, reason: no mistags}")
    refused("check", card, says="for each of its 2 numbers")


def test_a_record_stands_in_for_its_sample(card):
    refused("check", card, "--recorded", says="no record for `paper`")
    with_sample = tagcast("check", card).stdout
    tagcast("check", card, "--record")
    (card.parent / "events.hepmc").unlink()
    assert "SKIPPED" in tagcast("check", card).stdout
    refused("check", card, "--record", says="./generate")
    edit(card, "sqrt_s", "title: Prose is free to change\nsqrt_s")
    assert tagcast("check", card, "--recorded", "--strict").stdout == with_sample
    edit(card, "[0.5, 0.5]", "[0.25, 0.5]")
    assert "the known ratio 2" in tagcast("check", card, "--recorded", status=1).stdout


@pytest.mark.parametrize(
    "file, old, new, part",
    [
        ("card.yaml", "pt > 20", "pt > 21", "the card"),
        ("card.yaml", "./generate", "./generate --tune 21", "the reference"),
        ("small.hepmc", "W 1.0", "W 3.0", "the snapshot"),
    ],
)
def test_a_change_outdates_the_record_even_with_a_new_snapshot(card, file, old, new, part):
    tagcast("check", card, "--record")
    edit(card.parent / file, old, new)
    tagcast("check", card, "--update")
    shown = tagcast("check", card, "--recorded", status=1).stdout
    assert any(line.strip().startswith(part) and "FAILED" in line for line in shown.splitlines())
    tagcast("check", card, "--record")
    tagcast("check", card, "--recorded")


def test_the_shipped_searches_are_as_recorded(tmp_path):
    analyses = shutil.copytree(ROOT / "analyses", tmp_path / "analyses")
    cards, options = [*analyses.glob("atlas_*.yaml"), *analyses.glob("cms_*.yaml")], ["--only", "references"]
    done = tagcast("check", *cards, "--recorded", "--strict", *options)
    assert (
        "references: 52 passed (11 with known misses), 0 failed" in done.stdout
        and "passes any value" not in done.stderr
    )

    edit(analyses / "atlas_1605_03814.yaml", "meff > 1200", "meff > 1250")
    tagcast("check", analyses / "atlas_1605_03814.yaml", "--recorded", *options, status=1)
    record = json.loads((analyses / "records/atlas_1908_03122.json").read_text())
    record["samples"]["sbottom_1100_330_200"]["found"]["numbers"][0]["value"] *= 2
    write(analyses / "records/atlas_1908_03122.json", json.dumps(record))
    shown = tagcast("check", analyses / "atlas_1908_03122.yaml", "--recorded", *options, status=1).stdout
    assert "the known ratio" in next(line for line in shown.splitlines() if "FAILED" in line)


@pytest.mark.parametrize("name", ["::warning::x", "  ::error::x", "a\n::warning::x", "a ##[error]x"])
def test_users_text_is_no_command_to_ci(card, name):
    edit(card, "sqrt_s", f"name: {json.dumps(name)}\nsqrt_s")
    edit(card, "a jet", json.dumps(name))
    tagcast("check", card, "--update")
    for command in [
        ["check", card, "--github"],
        ["show", card],
        ["run", card, card.parent / "events.hepmc", "-o", card.parent / "out"],
    ]:
        done = tagcast(*command)
        lines = (done.stdout + done.stderr).splitlines()
        assert lines and not any(line.strip().startswith("::") or "##[" in line for line in lines)


def test_a_change_at_the_end_of_a_long_cut_is_shown(card):
    long = " and ".join(["count(jets) >= 1"] * 6) + " and jets[0].pt > 30"
    edit(card, "count(jets) >= 1", long)
    tagcast("check", card, "--update")
    edit(card, "pt > 30", "pt > 31")
    shown = tagcast("check", card, "--only", "snapshots", status=1).stdout
    assert "pt > 30" in shown and "pt > 31" in shown
