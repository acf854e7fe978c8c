"""Scans, their exports, and the model between their points."""

import csv
import xml.etree.ElementTree as ElementTree

import numpy as np
import pyhf
import pytest
from harness import read_json, refused, run, tagcast, write
from likelihoods import assert_pyhf_agrees
from pytest import approx
from scipy import stats
from synthetic import COUNTING_CARD, event, hepmc3

CARD = COUNTING_CARD.replace("[50, 100, .inf]", "[100, 200, 300, 400, 500, 600]")
CARD += "    background: {sm: {yield: [90, 60, 40, 30, 20]}}\n    observed: [95, 55, 45, 28, 20]\n"
MASSES = [200, 250, 300, 350, 400, 450, 500]


def resonance(folder, mass):
    """A peak of width 60 whose cross-section falls exponentially."""
    pts = stats.norm.ppf((np.arange(2000) + 0.5) / 2000, mass, 60).clip(1)
    return write(folder / f"{mass}.hepmc", hepmc3([event(pt) for pt in pts], pb=200 * np.exp(-(mass - 200) / 80)))


def points(folder, masses):
    rows = "".join(f"  - {{mass: {mass}, events: {resonance(folder, mass).name}}}\n" for mass in masses)
    return write(folder / "points.yaml", f"format: 1\nlabels: {{mass: 'm <b> & [GeV]'}}\npoints:\n{rows}")


def table(folder):
    return list(csv.DictReader((folder / "scan/limits.csv").read_text().splitlines()))


@pytest.fixture
def scan(tmp_path):
    card = write(tmp_path / "card.yaml", CARD)
    return lambda listed, *options, status=0: tagcast(
        "scan", card, listed, *options, "-o", tmp_path / "scan", status=status
    )


def test_a_scan_is_its_runs_and_a_patch_set(scan, tmp_path):
    done = scan(points(tmp_path, MASSES))
    rows, single = table(tmp_path), run(tmp_path / "card.yaml", tmp_path / "350.hepmc", out=tmp_path / "single")
    assert [row["excluded"] for row in rows] == [str(int(float(row["mu_up_obs"]) < 1)) for row in rows]
    assert "between mass = 350 and 400" in done.stdout
    assert float(rows[3]["cross_section_up_obs_pb"]) == single["limits"]["cross_section_up_obs_pb"]

    patches = pyhf.PatchSet(read_json(tmp_path / "scan/patchset.json"))
    patched = patches.apply(read_json(tmp_path / "scan/background.json"), (350,))
    assert dict(patched) == read_json(tmp_path / "single/workspace.json")
    assert_pyhf_agrees(single["limits"], patched, curves=[0])
    texts = [(node.text or "").strip() for node in ElementTree.parse(tmp_path / "scan/limits.svg").iter()]
    assert {"m <b> & [GeV]", "Observed", "Expected ± 2σ"} <= set(texts) and "Failed" not in texts


def test_only_changed_points_are_redone(scan, tmp_path):
    listed = points(tmp_path, MASSES[:3])

    def redone(*options):
        return [line.split()[1] for line in scan(listed, *options).stderr.splitlines() if line.endswith("done")]

    assert len(redone()) == 3
    before = table(tmp_path)
    assert redone() == [] and table(tmp_path) == before
    write(tmp_path / "250.hepmc", (tmp_path / "250.hepmc").read_text().replace("W 1.0", "W 2.0", 1))
    assert redone() == ["mass_250:"]
    write(listed, listed.read_text().replace("{mass: 300,", "{mass: 300, cross_section: 1 pb,"))
    assert redone() == ["mass_300:"] and table(tmp_path)[2]["cross_section_pb"] == "1.0"
    write(tmp_path / "card.yaml", CARD + "# A comment changes nothing.")
    assert redone() == [] and len(redone("--extrapolate")) == 3
    write(tmp_path / "card.yaml", CARD.replace("95", "96"))
    assert len(redone("--extrapolate")) == 3


def test_a_failed_point_is_no_number(scan, tmp_path):
    listed = points(tmp_path, MASSES[:4])
    scan(listed)
    write(tmp_path / "250.hepmc", (tmp_path / "250.hepmc").read_text()[:-90])
    write(tmp_path / "300.hepmc", hepmc3([event(300)], pb=None))
    assert "2 of 4 points failed" in scan(listed, status=2).stderr
    rows = table(tmp_path)
    assert [row["status"] for row in rows] == ["ok", "failed", "failed", "ok"]
    assert rows[1]["mu_up_obs"] == "" and "truncated" in rows[1]["error"] and "cross-section" in rows[2]["error"]
    assert not list((tmp_path / "scan/points/mass_250").iterdir())
    assert len(read_json(tmp_path / "scan/patchset.json")["patches"]) == 2


def test_contours_in_two_dimensions(scan, tmp_path):
    # The same events everywhere, so that the limit lies on the line where the cross-section equals it.
    resonance(tmp_path, 300)
    grid = [(x, y) for x in range(0, 500, 100) for y in (0.0, 0.5, 1.0)]
    rows = [
        f"{x};{y};300.hepmc;{np.exp(x / 100 + 2 * y):.8f} pb".replace(".", ",").replace(",hepmc", ".hepmc")
        for x, y in grid
    ]
    scan(write(tmp_path / "points.csv", "X;Y;Events;Cross section\n" + "\n".join(rows)))
    result = read_json(tmp_path / "scan/scan.json")
    for curve, key in [("obs", "cross_section_up_obs_pb"), ("exp", "cross_section_up_exp_pb")]:
        ends = np.reshape(result["contours"][curve], (-1, 2))
        assert len(ends) >= 6 and np.exp(ends @ [0.01, 2]) == approx(float(table(tmp_path)[0][key]), rel=1e-3)
    assert "Excluded" in (tmp_path / "scan/limits.svg").read_text()
    tagcast("interpolate", tmp_path / "scan", "--at", "x=130,y=0.7", "-o", tmp_path / "between")
    assert read_json(tmp_path / "between/interpolation.json")["limits"]["cross_section_pb"] == approx(np.exp(2.7))


@pytest.mark.parametrize(
    "rows, says",
    [
        ("{mass: 1, events: a}, {mass: 1, events: b}", "repeats"),
        ("{mass: 1, events: a}, {mas: 2, events: b}", "did you mean `mass`"),
        ("{mass: 1, events: a, cross_section: 2}", "unit"),
        ("{mass: 1, events: a, cross_secton: 2 pb}", "`cross_secton`"),
        ("{mass: 1}", "lacks `events`"),
        ("{mass: 1, events: a, k-factor: 1.5}", "taken as a parameter"),
        ("{mass: 1, events: a, xsec: 30}", "taken as a parameter"),
    ],
)
def test_faulty_lists_are_refused(rows, says, scan, tmp_path):
    message = scan(write(tmp_path / "points.yaml", f"format: 1\npoints: [{rows}]"), status=2).stderr
    assert "points.yaml, line 2" in message and says in message


def test_interpolation_covers_a_point_that_was_not_scanned(scan, tmp_path):
    scan(points(tmp_path, MASSES))
    truth = run(tmp_path / "card.yaml", resonance(tmp_path, 330), out=tmp_path / "truth")
    tagcast("interpolate", tmp_path / "scan", "--at", "mass=330", "-o", tmp_path / "between")
    found, specification = (read_json(tmp_path / f"between/{name}.json") for name in ["interpolation", "workspace"])
    assert found["weights"] == approx({"mass_300": 0.4, "mass_350": 0.6})
    assert found["limits"]["cross_section_pb"] == approx(truth["cross_section_pb"])
    assert_pyhf_agrees(found["limits"], specification, curves=[0])

    signal = specification["channels"][0]["samples"][0]
    errors = [own["data"]["hi_data"] for own in signal["modifiers"] if own["name"].startswith("interpolation_")]
    error = np.linalg.norm(np.subtract(errors, signal["data"]), axis=0)
    miss = np.abs(np.subtract(signal["data"], truth["regions"]["hard"]["yield"]))
    assert len(errors) == 2 and np.all(miss <= error) and miss.max() > 0.1 * error.max()
    assert found["limits"]["mu_up_exp"][2] == approx(truth["limits"]["mu_up_exp"][2], rel=0.1)

    tagcast("interpolate", tmp_path / "scan", "--at", "mass=350", "-o", tmp_path / "between")
    assert read_json(tmp_path / "between/interpolation.json")["limits"]["mu_up_obs"] == approx(
        float(table(tmp_path)[3]["mu_up_obs"])
    )


@pytest.mark.parametrize(
    "masses, at, says",
    [
        (MASSES, "mass=501", "does not extrapolate"),
        (MASSES, "mas=300", "did you mean `mass`"),
        ([200, 350, 500], "mass=300", "two peaks"),
        ([300, 350], "mass=330", "error of interpolating is unknown"),
    ],
)
def test_what_interpolation_refuses(masses, at, says, scan, tmp_path):
    scan(points(tmp_path, masses))
    refused("interpolate", tmp_path / "scan", "--at", at, "-o", tmp_path / "between", says=says)


def listed(folder, header, *rows):
    events = resonance(folder, 300).name
    return write(folder / "points.csv", "\n".join([f"{header},events", *(f"{row},{events}" for row in rows)]))


@pytest.mark.parametrize("key", ["xs_fb", "sigma", "Sigma [pb]", "σ_NLO", "K", "K_NNLO", "prod_xsec"])
def test_a_column_that_reads_as_a_scale_is_named(key, scan, tmp_path):
    done = scan(listed(tmp_path, f"mass,{key}", "1,1.5", "2,1.4"))
    assert f"`{key.lower().replace(' ', '_')}` is taken as a parameter" in done.stderr


def test_a_forgotten_cross_section_is_named(scan, tmp_path):
    assert "warning" not in scan(listed(tmp_path, "mass,kappa,cross_section_pb", "1,1,20", "2,1,10")).stderr
    scan(listed(tmp_path, "mass,cross_section_pb", "1,20", "2,"))
    warnings = [point["warnings"] for point in read_json(tmp_path / "scan/scan.json")["points"]]
    assert warnings[0] == [] and "no cross-section" in warnings[1][0]


def test_a_scan_in_decades_is_interpolated_in_the_logarithm(scan, tmp_path):
    rows = [f"{coupling},{1e6 * coupling**2}" for coupling in (1e-4, 1e-3, 1e-2, 0.1)]
    scan(listed(tmp_path, "g,cross_section_pb", *rows))
    found = read_json(tmp_path / "scan/scan.json")
    edge = 1e-3 * found["points"][1]["limits"]["mu_up_obs"] ** 0.5
    assert found["contours"]["obs"] == [[[approx(edge, rel=1e-3)]]] and found["logarithmic"] == [True]
    between = ["interpolate", tmp_path / "scan", "-o", tmp_path / "at", "--at"]
    tagcast(*between, "g=0.003")
    assert read_json(tmp_path / "at/interpolation.json")["limits"]["cross_section_pb"] == approx(9)
    refused(*between, "g=0", says="outside the scanned points")
    refused(*between, "g=0.003,g=0.004", says="`g` is given twice")
    assert "far apart" in scan(listed(tmp_path, "g,cross_section_pb", "0,1e-3", *rows)).stderr
