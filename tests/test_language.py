"""Membership, negative positions, four-vectors, subsets, periods and smearing of any shape, against closed forms."""

import math

import numpy as np
import pytest
import scipy.stats
import vector
from harness import refused, run, write
from pytest import approx
from synthetic import particle, record, values

FOUR = record(
    [particle(pid, pt, 0.5, phi, 10) for pid, pt, phi in [(211, 80, 0), (321, 60, 2), (13, 40, -2), (11, 20, 1)]]
)
ALL = "objects: {all: {particles: visible}, muons: {particles: muons}}"
# Events differ, so that each has random numbers of its own.
MANY = record(*[[particle(211, 100, number / 1000)] for number in range(200)])


def assert_values(folder, expected, definitions=ALL, events=FOUR, options=(), tolerance=1e-9):
    found = dict(zip(expected, values(folder, definitions, expected, events, *options), strict=True))
    assert found == approx(expected, abs=tolerance)


def test_lists_are_searched_and_counted_from_their_end(tmp_path):
    expected = {
        "count(all, id in [11, 13, 15])": 2,
        "count(all, id not in [211])": 3,
        "sum(filter(all, it in muons), pt)": 40,
        "all[-1].pt": 20,
        "all[-4].pt": 80,
        "default(all[-5].pt, 7)": 7,
        "sum(all[-2:], pt)": 60,
        "sum(all[:-1], pt)": 180,
        "count(all[1:-5])": 0,
        "count(subsets(all))": 15,
        "count(subsets(all, 2))": 10,
        # The most even split of 80, 60, 40 and 20.
        "min(subsets(all), half => abs(sum(half.parts, pt) - sum(all - half, pt)))": 0,
    }
    assert_values(tmp_path, expected)


def test_four_vectors_and_angles_agree_with_the_vector_package(tmp_path):
    first = vector.obj(pt=80, eta=0.5, phi=0, mass=10)
    made = vector.obj(pt=30, eta=-1, phi=2, mass=5)
    expected = {
        "all[0].et": first.Et,
        "mass(all[0] + pt_eta_phi_mass(30, -1, 2, 5))": (first + made).mass,
        "four_vector(3, 4, 0, 13).mass": 12,
        "four_vector(3 GeV, 0.004 TeV, 0, 13).pt": 5,
        "acos(0.5)": math.pi / 3,
        "asin(0.5)": math.pi / 6,
        "atan(1)": math.pi / 4,
        "default(acos(2), 7)": 7,
    }
    assert_values(tmp_path, expected)


def test_densities_agree_with_scipy(tmp_path):
    ball = scipy.stats.crystalball(1.2, 3, loc=0.1, scale=0.5)
    expected = {f"crystal_ball({x}, 0.1, 0.5, 1.2, 3)": ball.pdf(x) for x in [-3, -0.4, 0.7]}
    expected["crystal_ball(3.2, 0.1, 0.5, -1.2, 3)"] = ball.pdf(-3)
    expected["normal(1, 0.2, 0.5)"] = scipy.stats.norm.pdf(1, 0.2, 0.5)
    assert_values(tmp_path, expected)


def test_a_smearing_follows_its_density(tmp_path):
    definitions = f"""{ALL}
smearings:
  loss: {{density: exp(-x * pt / 50 GeV), range: [0, 10]}}
  peak: {{per: event, mean: 1, width: 2, density: "crystal_ball(x, 0, 1, 1, 6)", range: [-60, 6]}}"""
    ball = scipy.stats.crystalball(1, 6, loc=1, scale=2)
    expected = {f"if(all[0].loss > {x}, 1, 0)": math.exp(-2 * x) for x in [0.1, 0.5, 2]}
    expected |= {f"if(peak < {x}, 1, 0)": ball.cdf(x) for x in [-6, 0, 3]}
    assert_values(tmp_path, expected, definitions, MANY, ["--draws=100"], tolerance=2e-3)


@pytest.mark.parametrize(
    ("smearing", "says"),
    [
        ("{density: x, range: [-1, 1]}", "negative"),
        ("{density: 'normal(x, 0, 1e-3)', range: [-10, 10]}", "narrow its `range`"),
        ("{density: exp(-x)}", "both a `density` and a finite `range`"),
    ],
)
def test_a_density_that_cannot_be_drawn_from_is_refused(smearing, says, tmp_path):
    text = f"format: 1\n{ALL}\nsmearings: {{noise: {smearing}}}\ncutflows: {{a: ['all[0].noise > 0']}}"
    refused("run", write(tmp_path / "a.yaml", text), write(tmp_path / "events", FOUR), "-o", tmp_path, says=says)


def test_each_period_has_its_share_of_the_luminosity(tmp_path):
    text = """format: 1
periods: {2016: 35.9 /fb, 2017: 41.5 /fb, 2018: 59.7 /fb}
cutflows:
  late: [period > 2016]
  last: {after: late, cuts: [period == 2018]}
regions: {years: {bins: {of: period, edges: [2016, 2017, 2018, 2019]}}}
"""
    result = run(write(tmp_path / "a.yaml", text), write(tmp_path / "events", FOUR), out=tmp_path / "out")
    assert result["luminosity_per_fb"] == 137.1
    assert result["regions"]["years"]["yield"] == approx([35900, 41500, 59700])
    assert [row["yield"] for row in result["cutflows"]["last"]] == approx([137100, 101200, 59700])
    refused("validate", write(tmp_path / "a.yaml", text + "luminosity: 100 /fb"), says="add up to 137.1", status=1)
    many = f"format: 1\nperiods: { {str(number): '1 /fb' for number in range(101)} }"
    refused("validate", write(tmp_path / "a.yaml", many), says="limit of 100", status=1)


def test_a_variable_radius_shrinks_with_the_pt(tmp_path):
    definitions = """objects:
  jets: {cluster: {algorithm: antikt, radius: 0.4, variable_radius: {rho: 30 GeV, min_radius: 0.02}}}"""
    for pt, distance in np.random.default_rng(0).uniform([20, 0.01], [3000, 0.45], (12, 2)):
        radius = np.clip(30 / pt, 0.02, 0.4)
        events = record([particle(211, pt), particle(211, 0.01, distance), particle(211, 0.01, -0.98 * radius)])
        assert values(tmp_path, definitions, ["count(jets)"], events) == approx([1 if distance < radius else 2])
