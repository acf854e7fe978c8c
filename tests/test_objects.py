"""Leptons, missing momentum, lists, groups and event variables, against closed forms, FastJet and Lester's mT2."""

import itertools
import math

import fastjet
import mt2
import numpy as np
import pyhepmc
import pytest
from harness import ROOT, read_csv, refused, tagcast, write
from pytest import approx
from synthetic import jet_table, particle, probing, record, values

PARTICLES = "objects:\n  all: {particles: visible}\n"
SAMPLE = ROOT / "examples/events/wino_wz_900_100.hepmc.gz"


def scattered(seed, count, max_mass=20):
    random = np.random.default_rng(seed)
    rows = random.uniform([30, -2, -3, 0], [300, 2, 3, max_mass], (count, 4))
    particles = [particle(211, *row) for row in sorted(map(tuple, rows), reverse=True)]
    return particles, np.array([own[1] for own in particles])


def mass(vectors):
    *momentum, energy = np.sum(vectors, axis=0)[:4]
    return math.sqrt(energy**2 - np.dot(momentum, momentum))


def test_leptons_know_their_origin_and_collect_photons(tmp_path):
    event = [
        particle(11, 50),
        particle(22, 7, eta=0.05),
        particle(111, 4, eta=-0.05, status=2),
        particle(22, 4, eta=-0.05, mother=2),
        particle(511, 60, phi=2, mass=5, status=2),
        particle(-13, 30, phi=2, mother=4),
        particle(15, 40, phi=-2, status=2),
        particle(13, 20, phi=-2, mother=6),
        particle(16, 20, phi=-2, mother=6),
        particle(-15, 90, phi=1, status=2),
        particle(211, 45, phi=1, mother=9),
        particle(22, 25, phi=1, mother=9),
        particle(-16, 20, phi=1, mother=9),
        particle(1000022, 300, phi=math.pi, mass=100),
    ]
    definitions = """objects:
      bare: {particles: electrons}
      dressed: {particles: electrons, dress: 0.1}
      muons: {particles: muons}
      taus: {particles: taus}
      tracks: {particles: tracks}
      visible: {particles: visible}
      invisible: {particles: invisible}
      jets: {cluster: {algorithm: antikt, radius: 0.4, without: prompt_leptons}, where: pt > 15}"""
    hidden = sum(np.array(event[index][1]) for index in (8, 12, 13))
    seen = sum(np.array(own[1]) for own in event if own[3] == 1) - hidden
    expected = {
        "bare[0].pt": 50,
        "dressed[0].pt": 57,
        "dressed[0].charge": -1,
        "muons[0].id": -13,
        "sum(filter(muons, prompt), pt)": 20,
        "sum(filter(muons, from_tau), pt)": 20,
        "sum(taus, pt)": 70,
        "taus[0].charge + taus[0].n_charged": 2,
        "count(tracks)": 4,
        "cone_pt(bare[0], visible, 0.2)": 11,
        "cone_pt(dressed[0], visible, 0.2)": 4,
        "sum(invisible).pt": math.hypot(*hidden[:2]),
        "missing(visible).px": -seen[0],
        "missing(visible).pz + missing(visible).mass": 0,
        "jets[0].flavour": 15,
        "jets[1].flavour": 5,
        "count(jets)": 2,
        "sum(jets[0].parts, charge)": 1,
    }
    assert values(tmp_path, definitions, expected, record(event)) == approx(list(expected.values()), abs=1e-5)


def test_overlap_removal_goes_in_order(tmp_path):
    event = [particle(211, 100), particle(11, 50, eta=0.1), particle(11, 40, eta=0.3), particle(211, 90, phi=2)]
    event += [particle(11, 30, phi=2.3), *(particle(11, 29 - step, phi=-2 + 0.04 * step) for step in range(3))]
    definitions = """objects:
      jets: {particles: tracks, where: id == 211}
      electrons: {particles: electrons}
      leading: {from: "jets[:1]"}
overlap_removal:
      - {drop: jets, near: electrons, within: 0.2}
      - {drop: electrons, near: jets, within: "min(0.4, 0.04 + 10 / pt)", if: other.pt > 2 * pt}
      - {drop: electrons, near: electrons, within: 0.05}"""
    # The first jet is gone before it can drop an electron, and the 28 GeV electron before it can drop the next.
    found = values(tmp_path, definitions, ["sum(leading, pt)", "sum(electrons, pt)"], record(event))
    assert found == approx([90, 50 + 40 + 29 + 27])


@pytest.mark.parametrize("seed", range(3))
def test_lists_groups_and_their_best_choice(seed, tmp_path):
    particles, p = scattered(seed, 6)
    pts, masses = (
        np.hypot(p[:, 0], p[:, 1]),
        {pair: mass(p[list(pair)]) for pair in itertools.combinations(range(6), 2)},
    )
    closest = min(masses, key=lambda pair: abs(masses[pair] - 91))
    splits = [split for split in itertools.combinations(masses, 3) if len(set(sum(split, ()))) == 6]
    listed = np.array(list(masses.values()))
    expected = {
        "(all[3:] + all[:4])[0].pt": pts[0],
        "count(all[3:] + all[:4])": 6,
        "concat(all[3:], all[:4])[3].pt": pts[0],
        "(all - all[1] - all[2:4])[1].pt": pts[4],
        "count(pairs(all[:3], all[1:]))": 12,
        "max(combinations(all, 3), mass) / 10": max(mass(p[list(own)]) for own in itertools.combinations(range(6), 3))
        / 10,
        "sum(all - argmin(pairs(all), abs(mass - 91)), pt)": pts.sum() - pts[list(closest)].sum(),
        "argmax(pairs(all), mass).parts[1].pt": pts[max(masses, key=masses.get)[1]],
        "count(partitions(all, 2)) + 100 * count(partitions(all, 3)) + count(partitions(all, 4))": 1015,
        "min(partitions(all, 2), sum(parts, mass))": min(sum(masses[pair] for pair in split) for split in splits),
        "mean(pairs(all), mass)": listed.mean(),
        "std(pairs(all), mass)": listed.std(),
        "skewness(pairs(all), mass)": np.mean((listed - listed.mean()) ** 3) / listed.std() ** 3,
        "cone_pt(pairs(all)[0], all, 10)": pts.sum(),
        "sum(all, 2 * it).mass": 2 * mass(p),
        "default(argmin(all[6:], pt).pt, -1)": -1,
    }
    assert values(tmp_path, PARTICLES, expected, record(particles)) == approx(list(expected.values()), rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_boosts_and_event_shapes(seed, tmp_path):
    particles, p = scattered(seed, 5)

    def eigenvalues(vectors, order):
        tensor = np.einsum("i,ia,ib->ab", np.linalg.norm(vectors, axis=1) ** (order - 2), vectors, vectors)
        return np.linalg.eigvalsh(tensor / np.trace(tensor))

    pair, (a, b) = mass(p[:2]), p[:2]
    energies = [math.hypot(own[0], own[1], own[4]) for own in (a, b)]
    expected = {
        "sphericity(all)": 1.5 * eigenvalues(p[:, :3], 2)[:2].sum(),
        "aplanarity(all, 1)": 1.5 * eigenvalues(p[:, :3], 1)[0],
        "transverse_sphericity(all)": 2 * eigenvalues(p[:, :2], 2)[0],
        "tensor_eigenvalue(all, 0)": eigenvalues(p[:, :3], 2)[2],
        "boost(all[0], all[0] + all[1]).energy": (pair**2 + a[4] ** 2 - b[4] ** 2) / (2 * pair),
        "sum(boost(all, sum(all))).pt": 0,
        "sum(boost(all, all[0] + all[1])).mass": mass(p),
        "sum(boost(pairs(all)[0], all[0] + all[1]).parts).energy": pair,
        "mt(all[0], all[1])": math.sqrt(2 * (math.hypot(*a[:2]) * math.hypot(*b[:2]) - a[:2] @ b[:2])),
        "mct(all[0], all[1])": math.sqrt(sum(energies) ** 2 - np.sum((a[:2] - b[:2]) ** 2)),
    }
    assert values(tmp_path, PARTICLES, expected, record(particles)) == approx(list(expected.values()), abs=1e-7)


@pytest.mark.parametrize("max_mass", [0, 80])
def test_mt2_agrees_with_lester_and_nachman(max_mass, tmp_path):
    particles, p = scattered(4, 12, max_mass)
    cases = [(i, (i + 1) % 12, (i + 5) % 12, masses) for i in range(12) for masses in [(0, 0), (100, 100), (0, 80)]]
    found = values(
        tmp_path,
        PARTICLES,
        [f"mt2(all[{a}], all[{b}], all[{c}], {m}, {n})" for a, b, c, (m, n) in cases],
        record(particles),
    )
    exact = [mt2.mt2(*p[a, [4, 0, 1]], *p[b, [4, 0, 1]], *p[c, :2], *masses) for a, b, c, masses in cases]
    # As squares, since the root magnifies rounding where mT2 is zero.
    assert np.square(found) == approx(np.square(exact), rel=1e-6, abs=1e-4)


def test_trimming_reclustering_and_d2_agree_with_fastjet(tmp_path):
    def cluster(inputs, algorithm, radius):
        sequence = fastjet.ClusterSequence(inputs, fastjet.JetDefinition(algorithm, radius))
        jets = fastjet.sorted_by_pt(sequence.inclusive_jets())
        return [(bare(jet), [bare(own) for own in jet.constituents()]) for jet in jets]

    def bare(jet):
        return fastjet.PseudoJet(jet.px(), jet.py(), jet.pz(), jet.E())

    def d2(parts):
        z = np.array([own.pt() for own in parts]) / sum(own.pt() for own in parts)
        r = np.array([[a.delta_R(b) for b in parts] for a in parts])
        return np.einsum("i,j,k,ij,ik,jk", z, z, z, r, r, r, optimize=True) / 6 / (z @ r @ z / 2) ** 3

    sums = np.zeros(4)
    with pyhepmc.open(SAMPLE) as events:
        for event in itertools.islice(events, 20):
            stable = [own for own in event.particles if own.status == 1 and abs(own.pid) not in (12, 14, 16, 1000022)]
            inputs = [fastjet.PseudoJet(*own.momentum) for own in stable]
            trimmed = []
            for jet, parts in cluster(inputs, fastjet.antikt_algorithm, 1.0):
                kept = [own for own in cluster(parts, fastjet.kt_algorithm, 0.2) if own[0].pt() >= 0.05 * jet.pt()]
                trimmed += (
                    [(sum((own[0] for own in kept[1:]), kept[0][0]), sum((own[1] for own in kept), []))] if kept else []
                )
            hard = [(jet, parts) for jet, parts in trimmed if jet.pt() > 200 and len(parts) > 5]
            small = [jet for jet, _ in cluster(inputs, fastjet.antikt_algorithm, 0.4) if jet.pt() > 20]
            large = cluster(small, fastjet.antikt_algorithm, 1.2)
            sums += [
                sum(jet.m() for jet, _ in hard),
                sum(d2(parts) for _, parts in hard),
                large[0][0].pt(),
                len(large[0][1]),
            ]
    definitions = """objects:
      trimmed:
        cluster: {algorithm: antikt, radius: 1.0, trim: {radius: 0.2, fraction: 5%}}
        where: pt > 200 and n_const > 5
      small: {cluster: {algorithm: antikt, radius: 0.4}, where: pt > 20}
      large: {from: small, cluster: {algorithm: antikt, radius: 1.2}}"""
    expressions = ["sum(trimmed, mass)", "sum(trimmed, d2)", "large[0].pt", "count(large[0].parts)"]
    assert values(tmp_path, definitions, expressions, SAMPLE.read_bytes(), "--max-events", 20) == approx(
        sums / 20, rel=1e-6
    )


def test_particles_can_be_written_as_a_table(tmp_path):
    card = write(tmp_path / "card.yaml", "format: 1\nobjects: {muons: {particles: muons}}")
    tagcast("objects", card, write(tmp_path / "events", record([particle(-13, 30)])), "-o", tmp_path / "muons.csv")
    table = read_csv(tmp_path / "muons.csv")
    assert [table[name][0] for name in ("pt", "id", "charge", "prompt")] == [30, -13, 1, 1]


def test_a_card_keeps_its_own_names(tmp_path):
    definitions = PARTICLES + "variables: {charge: 7, parts: 2}\nmaps: {mean: {edges: [0, 9], values: [3]}}"
    found = values(
        tmp_path, definitions, ["sum(all, charge * parts + mean(1) + it.charge)"], record([particle(211, 50)])
    )
    assert found == approx([18])


@pytest.mark.parametrize(
    ("definitions", "expression", "says"),
    [
        (PARTICLES, "all[0].tau1", "only jets"),
        (PARTICLES, "pairs(all)[0].charge", "its `parts`"),
        (PARTICLES, "count(all + pairs(all))", "mixes"),
        (PARTICLES, "count(partitions(all, 1))", "from 2 to 32"),
        (PARTICLES, "count(partitions(all, 2))", "past the limit of 100000"),
        (PARTICLES, "weight(1)", "a step of its own"),
        (PARTICLES, "-2000", "not negative"),
        (PARTICLES + "attributes: {a: b, b: a}", "1", "a → b → a"),
        (PARTICLES + "attributes: {unused: ptt}", "1", "did you mean `pt`"),
        (PARTICLES + "attributes: {hard: pt > 1}", "hard", "there is no object here"),
        (PARTICLES + "  b: {from: all}\noverlap_removal: [{drop: all, near: b, within: 1}]", "1", "through itself"),
        ("objects: {a: {particles: photons, dress: 0.1}}", "1", "cannot be dressed"),
    ],
)
def test_faults_are_named(definitions, expression, says, tmp_path):
    card = write(tmp_path / "card.yaml", probing(definitions, [expression]))
    refused("run", card, write(tmp_path / "events", record(scattered(0, 20)[0])), "-o", tmp_path / "out", says=says)


def test_a_jet_table_refuses_what_it_cannot_give(tmp_path):
    table = write(tmp_path / "jets.csv", jet_table([[(150, 0)]]).replace("min_pt: 0", "min_pt: 100"))
    jets = "objects:\n  jets: {cluster: {algorithm: antikt, radius: 0.4}, where: pt > 100 and abs(eta) < 2%s}\n"
    for definitions, expression, says in [
        (jets % "" + "  muons: {particles: muons}", "1", "needs particles"),
        (jets % "", "count(jets[0].parts)", "needs particles"),
        (jets % ", scale: 1.5", "1", "looser than the table's preselection"),
    ]:
        refused(
            "run", write(tmp_path / "card.yaml", probing(definitions, [expression])), table, "-o", tmp_path, says=says
        )


def test_a_jet_gives_way_to_the_tau_that_it_is(tmp_path):
    definitions = PARTICLES + "  jets: {from: all}\n  taus: {from: all, where: pt > 70}\n"
    definitions += "overlap_removal: [{drop: jets, near: taus, within: 0.2}]"
    events = record([particle(211, 100), particle(211, 50, phi=2)])
    assert values(tmp_path, definitions, ["sum(jets, pt)"], events) == approx([50])
