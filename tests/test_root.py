"""ROOT files give what their HepMC events or their Parquet table give."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pyhepmc
import pytest
import uproot
from harness import ROOT, SAMPLES, environment, events, read_csv, refused, run, tagcast, write
from pytest import approx

VERTICES = ROOT / "examples/zprime_tt_2000_vertices.hepmc.gz"
DELPHES = os.environ.get("TAGCAST_DELPHES_PREFIX")


def write_trees(path, **trees):
    with uproot.recreate(path) as file:
        for name, branches in trees.items():
            branches = {branch: ak.Array(values) for branch, values in branches.items()}
            file.mktree(name, {branch: values.type.content for branch, values in branches.items()}).extend(branches)
    return path


def as_delphes(event):
    """The branches of one event, as DelphesHepMC3 fills them."""
    rows = []
    for particle in event.particles:
        first, *others = [mother.id - 1 for mother in particle.parents] or [-1]
        start = particle.production_vertex.position if particle.parents else pyhepmc.FourVector()
        mothers, momentum = [first, (others or [-1])[-1]], [*particle.momentum, particle.generated_mass]
        rows.append([particle.pid, particle.status, *mothers, *momentum, start.x, start.y, start.z])
    leaves = "PID Status M1 M2 Px Py Pz E Mass X Y Z".split()
    branches = {f"Particle.{leaf}": column for leaf, column in zip(leaves, np.float32(rows).T)}
    of_event = {"Number": event.event_number, "Weight": event.weights[0], "CrossSection": event.cross_section.xsec()}
    return branches | {f"Event.{leaf}": np.array([value]) for leaf, value in of_event.items()}


@pytest.fixture(scope="module")
def delphes(tmp_path_factory):
    with pyhepmc.open(VERTICES) as file:
        entries = [as_delphes(event) for event, _ in zip(file, range(120))]
    branches = {
        name: ak.unflatten(np.concatenate([entry[name] for entry in entries]), [len(entry[name]) for entry in entries])
        for name in entries[0]
    }
    return write_trees(tmp_path_factory.mktemp("delphes") / "run: 1.root", Delphes=branches)


def assert_same_yields(found, expected):
    for name, region in expected["regions"].items():
        assert found["regions"][name]["total"]["yield"] == approx(region["total"]["yield"], rel=1e-4), name


@pytest.mark.parametrize("card", ["boosted_ttbar", "boosted_ttbar_particles"])
def test_generated_particles_give_the_yields_of_their_events(card, delphes, tmp_path):
    expected = run(card, VERTICES, "--max-events=120", "--yields-only", out=tmp_path)
    assert_same_yields(run(card, delphes, "--yields-only", out=tmp_path), expected)


@pytest.mark.skipif(not DELPHES, reason="second tier: set TAGCAST_DELPHES_PREFIX to conda-forge's delphes")
def test_the_real_delphes(tmp_path):
    hepmc, root = tmp_path / "events.hepmc", tmp_path / "delphes.root"
    subprocess.run([ROOT / "validation/pythia/generate", "zprime_tt_2000", "250", "201", hepmc], check=True)
    command = ["micromamba", "run", "-p", DELPHES, "DelphesHepMC3", Path(DELPHES, "cards/delphes_card_CMS.tcl")]
    subprocess.run([*command, root, hepmc], check=True, capture_output=True)
    for card in ["boosted_ttbar", "boosted_ttbar_particles"]:
        assert_same_yields(run(card, root, out=tmp_path / "root"), run(card, hepmc, out=tmp_path / "hepmc"))


def test_a_folder_s_root_file_is_not_added_to_its_events(delphes, tmp_path):
    write(tmp_path / "run/events.hepmc", gzip.decompress(VERTICES.read_bytes()))
    write(tmp_path / "run/delphes.root", delphes.read_bytes())
    result = run("boosted_ttbar", tmp_path / "run", "--yields-only", out=tmp_path / "out")
    assert result["processes"][0]["events"] == 250


def test_what_cannot_be_read_says_why(delphes, tmp_path):
    for python in ["/nonexistent/python", "false"]:
        says = ["run: 1.root", "a ROOT file", "pip install 'tagcast[root]'"]
        refused("events", delphes, env={"TAGCAST_PYTHON": python}, says=says)
    write(tmp_path / "hidden/uproot.py", "raise ImportError")
    refused("events", delphes, env={"PYTHONPATH": str(tmp_path / "hidden")}, says="pip install 'tagcast[root]'")
    refused("events", "-", stdin=delphes.read_bytes(), says="cannot be read from a pipe")
    refused("events", write(tmp_path / "cut.root", delphes.read_bytes()[:9000]), says="uproot cannot read it")
    slimmed = write_trees(tmp_path / "slimmed.root", Delphes={"Jet.PT": [[50.0]]})
    refused("events", slimmed, says=["no `Particle.PID`", "allParticles"])
    assert events(delphes, "--max-events=3")["events"] == 3


def test_a_converter_that_dies_halfway_fails_the_run(tmp_path):
    script = f"#!/bin/sh\nzcat {VERTICES}\necho 'error: the disk has gone' >&2\nexit 2"
    write(tmp_path / "python", script).chmod(0o755)
    file = write(tmp_path / "events.root", b"root\0")
    refused("events", file, env={"TAGCAST_PYTHON": str(tmp_path / "python")}, says="the disk has gone")


def probabilities(table, folder):
    tagcast("surrogate", "eval", "particlenet-top", table, "--above=top_score=0.9", "-o", folder / "out.csv")
    return read_csv(folder / "out.csv")["member_0"].tolist()


def test_flat_and_jagged_ntuples_are_tables_of_jets(tmp_path):
    jets = pq.read_table(SAMPLES / "zprime_tt_2000.parquet")[:200]
    pq.write_table(jets, tmp_path / "jets.parquet")
    expected = probabilities(tmp_path / "jets.parquet", tmp_path)
    flat = {name: jets[name].to_numpy() for name in jets.column_names}
    assert probabilities(write_trees(tmp_path / "flat.root", jets=flat), tmp_path) == expected

    counts = [3, 0, 190, 7]
    jagged = {f"Jet_{name}": ak.unflatten(values, counts) for name, values in flat.items()} | {"pt": np.ones(4)}
    assert probabilities(write_trees(tmp_path / "jagged.root", events=jagged), tmp_path) == expected

    mixed = write_trees(tmp_path / "mixed.root", events=jagged | {"muon_pt": [[1.0]] * 4}, meta={"sum": np.ones(1)})
    command = ["surrogate", "eval", "particlenet-top", mixed, "--above=top_score=0.9", "-o", tmp_path / "out.csv"]
    refused(*command, says=["events, meta", "--tree NAME"])
    convert = [sys.executable, "-m", "tagcast.root", mixed, "--tree", "events"]
    assert b"--collection PREFIX" in subprocess.run(convert, capture_output=True).stderr
    chosen = subprocess.check_output([*convert, "--collection", "jet"], env=environment())
    assert probabilities(write(tmp_path / "chosen.parquet", chosen), tmp_path) == expected
