"""Where particles start and decay, and how they are related."""

import math

import pytest
from harness import read_json, refused, warned, write
from pytest import approx
from synthetic import numbers, particle, values

DEFINITIONS = "objects: {new: {particles: resonances}, muons: {particles: muons}}"


def decay(unit="MM", scale=1, collision=(0, 0, 0)):
    """A neutralino flies to (30, 40, 120) mm. It gives a muon along x, and a K0S that gives two pions further out."""

    def vertex(number, mothers, point):
        position = [(start + step) / scale for start, step in zip(collision, point, strict=True)]
        return f"V {number} 0 {mothers} @ {numbers(position)} 0"

    def line(number, start, *what, status=1):
        pid, momentum, _, _ = particle(*what)
        return f"P {number} {start} {pid} {numbers(momentum)} {status}"

    lines = ["HepMC::Version 3.02.06", "HepMC::Asciiv3-START_EVENT_LISTING", "E 0 4 8", f"U GEV {unit}"]
    lines += ["A 0 GenCrossSection 1 0.1 -1 -1", "P 1 0 2212 0 0 6500 6500 0 4", "P 2 0 2212 0 0 -6500 6500 0 4"]
    lines += [vertex(-1, "[1,2]", (0, 0, 0)), line(3, -1, 1000022, 100, 0, 1, 200, status=22)]
    lines += [vertex(-2, "[3]", (0, 0, 0)), line(4, -2, 1000022, 100, 0, 1, 200, status=62)]
    lines += [vertex(-3, "[4]", (30, 40, 120)), line(5, -3, 13, 50, math.asinh(2)), line(6, -3, 310, 30, status=2)]
    lines += [vertex(-4, "[6]", (90, 40, 120)), line(7, -4, 211, 20, 0, 0.1), line(8, -4, -211, 0.5)]
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING", ""])


@pytest.mark.parametrize("written", [{}, {"unit": "CM", "scale": 10}, {"collision": (0.1, -0.2, 35)}])
def test_positions_impact_parameters_and_relatives(written, tmp_path):
    expected = {
        "new[0].decay_radius / 1 mm": 50,
        "new[0].decay_z / 1 cm": 12,
        "new[0].decay_length / 1 m": 0.13,
        "new[0].decay_phi": math.atan2(40, 30),
        "new[0].production_radius / 1 um": 0,
        "muons[0].production_radius / 1 mm": 50,
        "muons[0].production_z / 1 mm": 120,
        "muons[0].d0 / 1 mm": 40,
        "muons[0].z0 / 1 mm": 120 - 2 * 30,
        "muons[0].mother.id / 1e6": 1.000022,
        "muons[0].mother.mother.id / 1e6": 0.002212,
        "count(new[0].daughters)": 2,
        "sum(new[0].descendants, pt)": 70.5,
        "new[0].decay_tracks": 2,
    }
    assert values(tmp_path, DEFINITIONS, expected, decay(**written)) == approx(list(expected.values()), abs=1e-9)


def test_only_a_prompt_search_warns_of_displaced_decays(tmp_path):
    for key, warns in [("", True), ("long_lived: true", False)]:
        values(tmp_path, f"{DEFINITIONS}\n{key}", ["count(muons)"], decay())
        assert warned(read_json(tmp_path / "out/result.json"), "decay far from the collision") == warns


def test_a_length_is_no_energy(tmp_path):
    text = f"format: 1\n{DEFINITIONS}\ncutflows: {{a: ['any(muons, d0 > 2 GeV)']}}"
    refused("validate", write(tmp_path / "a.yaml", text), says="mixes a length with an energy", status=1)
