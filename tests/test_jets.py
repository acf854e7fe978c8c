"""Jets against tables made with FastJet and its contribs."""

import os
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from harness import EXAMPLE, REFERENCE_DATA, SAMPLES, needs_reference_data, read_csv, tagcast, write

CARD = """format: 1
objects:
  jets:
    cluster: {algorithm: antikt, radius: 0.8, of: visible, max_eta: 5}
    where: pt > 400 and abs(eta) < 2.2
"""
COUNTS = ["n_const", "n_charged", "n_b", "n_c", "label"]
FLOATS = ["pt", "eta", "phi", "energy", "mass", "sd_mass", "tau1", "tau2", "tau3", "tau4"]
ROUNDING = 2e-5


def compare(events, count, table, folder, digits_lost=0.0):
    tagcast("objects", write(folder / "card.yaml", CARD), events, "--collection", "jets", "-o", folder / "jets.csv")
    ours = read_csv(folder / "jets.csv")
    theirs = {name: np.array(column) for name, column in pq.read_table(table).to_pydict().items()}
    position = {key: row for row, key in enumerate(zip(ours["event"], ours["jet"]))}
    wanted = theirs["event"] < count
    rows = [position[key] for key in zip(theirs["event"][wanted], theirs["jet"][wanted])]
    # A few jets have no row, for lack of a detector jet.
    assert len(rows) > count / 2 and len(rows) > 0.995 * len(position)
    for name in COUNTS:
        np.testing.assert_array_equal(ours[name][rows], theirs[name][wanted], err_msg=name)
    for name in FLOATS:
        error = np.abs(ours[name][rows] - theirs[name][wanted]) - ROUNDING * np.abs(theirs[name][wanted])
        if name.endswith("mass"):
            # A squared mass is a difference of squared energies, and inherits their rounding.
            floor = (digits_lost + 1e-14) * ours["energy"][rows] ** 2 / (ours[name][rows] + theirs[name][wanted] + 1e-9)
        else:
            floor = digits_lost
        assert np.all(error <= floor), name


def test_example_events(tmp_path):
    # The example's momenta are written with seven digits.
    compare(EXAMPLE, 250, SAMPLES / "zprime_tt_2000.parquet", tmp_path, digits_lost=3e-7)


@needs_reference_data
@pytest.mark.skipif(not os.environ.get("TAGCAST_TEST_PYTHIA"), reason="second tier: set TAGCAST_TEST_PYTHIA=1")
@pytest.mark.parametrize("sample", ["zprime_tt_2000", "qcd", "ttbar", "wz", "zh"])
def test_full_pythia_events(sample, tmp_path):
    chain = REFERENCE_DATA / "fullchain"
    table = chain / f"samples/{sample}.parquet"
    seed = pq.read_metadata(table).metadata[b"seed"].decode()
    subprocess.run([chain / "generate", chain / f"cards/{sample}.cmnd", "500", seed, tmp_path / "events"], check=True)
    compare(tmp_path / "events", 500, table, tmp_path)
    (tmp_path / "events").unlink()
