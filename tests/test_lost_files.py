"""No command destroys what it reads or cannot make again, and no earlier output passes for its own."""

import json
import shutil
import tarfile

import pytest
from harness import ROOT, read_json, refused, tagcast, write
from likelihoods import counting as counting_workspace
from synthetic import COUNTING_CARD, event, hepmc3, jet_table, shift_bundle

COUNTS = "    background: {sm: {yield: [50, 30]}}\n    observed: [52, 29]\n"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    """With a card, a card that reads workspace.json, events, a table, a list of points and a bundle."""
    published = counting_workspace([0, 0], [50, 30], [52, 29])
    del published["channels"][0]["samples"][0]
    write(tmp_path / "workspace.json", json.dumps(published))
    likelihood = "likelihood: {workspaces: [{file: workspace.json, channels: {hard: c}}]}"
    write(tmp_path / "published.yaml", f"{COUNTING_CARD}    observed: [52, 29]\n{likelihood}")
    write(tmp_path / "card.yaml", COUNTING_CARD + COUNTS)
    write(tmp_path / "events.hepmc", hepmc3([event(60 + n) for n in range(80)]))
    write(tmp_path / "jets.csv", jet_table([[(60, 0)], [(150, 1)]]))
    write(tmp_path / "limits.csv", "mass,events\n1,events.hepmc\n")
    (tmp_path / "soft.csv").symlink_to("jets.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "jets.csv")
    shift_bundle(tmp_path, [1.0, 1.1])
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "run published.yaml events.hepmc -o .",
        "scan card.yaml limits.csv -o .",
        "objects card.yaml jets.csv -o jets.csv",
        "objects card.yaml soft.csv -o shift/../jets.csv",
        "objects card.yaml jets.csv -o hard.csv",
        "objects card.yaml events.hepmc -o card.yaml",
        "surrogate eval shift jets.csv --above score=0 -o jets.csv",
        "surrogate eval shift jets.csv --above score=0 -o shift/bundle.yaml",
    ],
)
def test_an_output_never_replaces_an_input(command, folder):
    before = contents(folder)
    refused(*command.split(), cwd=folder, says="would replace the input")
    assert contents(folder) == before


def test_a_users_file_with_a_results_name_stays(folder):
    before = contents(folder)
    refused("run", "card.yaml", "events.hepmc", "-o", ".", cwd=folder, says="tagcast did not write this file")
    assert contents(folder) == before


def test_a_failed_run_leaves_the_earlier_results_whole(folder):
    command = ["run", "card.yaml", "events.hepmc", "-o", "out"]
    tagcast(*command, cwd=folder)
    (folder / "out/report.html").unlink()
    (folder / "out/report.html").mkdir()
    before = contents(folder / "out")
    refused(*command, "--k-factor", 2, cwd=folder, says="report.html")
    assert contents(folder / "out") == before


def test_earlier_results_are_removed_or_named(folder):
    tagcast("run", "published.yaml", "events.hepmc", "-o", "out", cwd=folder)
    tagcast("run", "card.yaml", "events.hepmc", "-o", "out", cwd=folder)
    assert list((folder / "out").glob("*patch.json")) == []
    done = tagcast("run", "card.yaml", "events.hepmc", "--card", "published.yaml", "-o", "out", cwd=folder)
    assert "workspace.json" in done.stderr.split("also holds")[1]


@pytest.fixture
def trained(tmp_path):
    return shutil.copytree(ROOT / "surrogates/particlenet-top", tmp_path / "tagger")


def test_packing_a_bundle_onto_itself_loses_nothing(trained):
    before = set(contents(trained))
    manifest = trained / "bundle.yaml"
    manifest.write_text(manifest.read_text().replace("\nversion: ", "\nversion: edited #"))
    tagcast("surrogate", "pack", manifest, "-o", trained)
    assert set(contents(trained)) == before and "guard" in tagcast("surrogate", "verify", trained).stdout


def test_an_archive_has_the_notices_and_names_what_it_lacks(trained, tmp_path):
    for name in ["LICENSE", "CITATION.cff", "notes.txt"]:
        write(trained / name, "text")
    done = tagcast("surrogate", "archive", trained, "-o", tmp_path / "tagger.tar.gz")
    with tarfile.open(tmp_path / "tagger.tar.gz") as archive:
        assert {"LICENSE", "CITATION.cff"} <= {name.split("/")[-1] for name in archive.getnames()}
    assert "left out: notes.txt" in done.stderr


def test_another_bundles_model_card_is_named(trained):
    assert "model card" not in tagcast("surrogate", "verify", trained).stderr
    numbers = trained / "calibration/calibration.json"
    numbers.write_text(json.dumps(read_json(numbers) | {"digest": "0" * 64}))
    assert "the model card" in tagcast("surrogate", "verify", trained).stderr
