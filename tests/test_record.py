"""Particles and resonances follow the physics, however a generator writes them, or the run says what is lacking."""

import math

import pytest
from harness import read_json, refused, run, warned, write
from pytest import approx
from scipy import stats
from synthetic import COUNTING_CARD, event, hepmc3, jet_table, particle, record, values

LISTS = """objects:
  heavy: {particles: resonances}
  taus: {particles: taus}
  muons: {particles: muons}
  jets: {cluster: {algorithm: antikt, radius: 0.8}}"""


def decay(mother, *products, mass=500.0):
    daughters = [particle(pid, 100 + 10 * n, phi=n, mother=0) for n, pid in enumerate(products)]
    return [particle(mother, 50, mass=mass, status=2), *daughters]


def warnings(folder, expression, events):
    values(folder, LISTS, [expression], events)
    return " ".join(read_json(folder / "out/result.json")["warnings"])


@pytest.mark.parametrize(
    "mother, products, charge",
    [
        (9900024, [2, -1], 1),
        (-9900041, [13, 13], -2),
        (4000011, [11, 22], -1),
        (42, [2, 11], -1 / 3),
        (1023, [13, -13], 0),
        (999999, [-11, 12], 1),
    ],
)
def test_a_new_particle_is_a_resonance_with_its_products_charge(mother, products, charge, tmp_path):
    found = values(tmp_path, LISTS, ["count(heavy)", "heavy[0].charge"], record(decay(mother, *products)))
    assert found == approx([1, charge], abs=1e-9)


def test_propagators_and_virtual_bosons_are_no_resonances(tmp_path):
    higgs = [particle(25, 50, mass=125, status=2), particle(15, 60, mass=1.777, mother=0, status=2)]
    tau = [particle(-24, 40, mass=0.8, mother=1, status=2), particle(16, 20, mother=1), particle(-211, 30, mother=2)]
    spacelike = [(24, (30.0, 0.0, 50.0, 40.0, -42.4), None, 11), particle(1, 9, mother=7), particle(-2, 9, mother=7)]
    others = [particle(111, 10, mother=2), particle(-15, 60, phi=2, mass=1.777, mother=0)]
    assert values(tmp_path, LISTS, ["count(heavy)", "heavy[0].id"], record(higgs + tau + others + spacelike)) == [1, 25]


def test_a_dalitz_decay_adds_no_prongs(tmp_path):
    tau = [particle(15, 90, mass=1.777, status=2), particle(-211, 40, mother=0), particle(16, 20, mother=0)]
    pion = [particle(111, 30, mass=0.135, mother=0, status=2), *(particle(pid, 10, mother=3) for pid in (22, 11, -11))]
    assert values(tmp_path, LISTS, ["taus[0].n_charged"], record(tau + pion)) == [1]


@pytest.mark.parametrize("millimetres, is_told", [(0.2, False), (100_000, True)])
def test_distant_decays_are_told(millimetres, is_told, tmp_path):
    text = record(decay(6000113, 13, -13)).replace("P 4 3 ", f"V -2 0 [3] @ {millimetres} 0 0 0\nP 4 -2 ")
    assert ("decay far from" in warnings(tmp_path, "count(muons)", text.replace("P 5 3 ", "P 5 -2 "))) == is_told


def test_a_record_without_a_final_state_is_told(count):
    assert warned(count(hepmc3([event(60)]).replace(" 0 1\n", " 0 23\n")), "no final state")


def test_bosons_that_decayed_in_the_matrix_element_are_missed_aloud(tmp_path):
    opening = 2 * math.asin(80.4 / 600)
    quarks = [particle(2, 300, status=3), particle(-1, 300, phi=opening, status=3)]
    hadrons = [particle(211, 300, mother=0), particle(111, 300, phi=opening, mother=1)]
    assert "not in the record" in warnings(tmp_path, "jets[0].label", record(quarks + hadrons))


@pytest.mark.parametrize("pid, is_told", [(1000022, False), (1000039, False), (5000001, True), (1000024, True)])
def test_only_unexpected_stable_particles_are_told(pid, is_told, tmp_path):
    assert (
        str(pid) in warnings(tmp_path, "count(jets)", record([particle(pid, 99, mass=200), particle(211, 99)]))
    ) == is_told


@pytest.mark.parametrize(
    "text, says",
    [
        ("# typ eta phi pt jmas ntrk btag had/em dum1 dum2\n0 1 0\n1 4 0.1 0.2 99 5 3 0 1 0 0\n", "LHCO"),
        ("BLOCK MASS # spectrum\n 1000021 1.4E+03\nDECAY 1000021 1.0\n", "SLHA"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
    ],
)
def test_other_files_are_called_by_their_names(text, says, counting, tmp_path):
    refused("run", counting, write(tmp_path / "file", text), "-o", tmp_path / "out", says=says)


def test_a_table_must_keep_to_the_cards_max_eta(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace("radius: 0.4", "radius: 0.4, max_eta: 1"))
    table = write(tmp_path / "t.csv", jet_table([[(60, 0)]]).replace("0.25", "2"))
    refused("run", card, table, "-o", tmp_path / "out", says="max_eta 1")


def test_a_table_may_declare_every_eta(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace(" and abs(eta) < 2.5", ""))
    result = run(
        card, write(tmp_path / "t.csv", jet_table([[(60, 0)], []])), "--max-abs-eta", "inf", out=tmp_path / "o"
    )
    assert result["regions"]["hard"]["yield"] == [1, 0]


@pytest.mark.parametrize(
    "events", [jet_table([[(60, 0)]], total=4000), hepmc3([event(60)] * 4000)], ids=["rowless", "equal"]
)
def test_events_of_equal_content_have_their_own_draws(events, tmp_path):
    definitions = (
        COUNTING_CARD.split("1 /pb\n")[1].split("regions:")[0] + "smearings: {noise: {mean: 0, width: 1, per: event}}"
    )
    assert values(tmp_path, definitions, ["if(noise > 1, 1, 0)"], events) == approx([stats.norm.sf(1)], abs=0.005)
