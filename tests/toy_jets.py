"""Toy events with one jet each, whose tagger looks at what only the particles show, and ways to write them."""

from dataclasses import dataclass, field

import numpy as np
from synthetic import numbers, particle

LONG_LIVED = [310, 3122, 3112, 3222, 3312, 3322, 3334]


@dataclass
class Toy:
    id: int
    pt: float
    eta: float
    phi: float
    # Where it decays, in mm, and into what.
    end: np.ndarray | None = None
    daughters: list = field(default_factory=list)

    @property
    def momentum(self):
        if self.daughters:
            return np.sum([daughter.momentum for daughter in self.daughters], axis=0)
        return np.array(particle(self.id, self.pt, self.eta, self.phi)[1][:4])


def jet(random, displaced):
    """Pions and photons around an axis, a K0S, and a b hadron with `displaced` tracks and a π0."""
    eta, phi = random.uniform(-1, 1), random.uniform(-np.pi, np.pi)

    def near(pid, pt, spread=0.07):
        return Toy(pid, pt, eta + random.normal(0, spread), phi + random.normal(0, spread))

    def decaying(pid, flight, daughters):
        mother = Toy(pid, 0, 0, 0, None, daughters)
        mother.end = None if flight is None else flight * mother.momentum[:3] / mother.momentum[3]
        return mother

    tracks = [near(211, random.uniform(5, 20)) for _ in range(displaced)]
    neutral_pion = decaying(111, None, [near(22, 3), near(22, 2)])
    prompt = [near(random.choice([211, -211, 22]), random.uniform(5, 20)) for _ in range(12 - displaced)]
    kaon = decaying(310, 200, [near(211, 4, 0.03), near(-211, 3, 0.03)])
    return [*prompt, near(22, 0.2), decaying(511, 10, [*tracks, neutral_pion]), kaon]


def listed(toys, start=(0, 0, 0)):
    """The id, four-momentum and production point of each particle, with the K0S whole."""
    for toy in toys:
        if toy.daughters and toy.id != 310:
            yield from listed(toy.daughters, start if toy.end is None else toy.end)
        else:
            yield toy.id, toy.momentum, np.array(start)


def hepmc(events, whole=(), unit="MM", collision=(0, 0, 0), moves_beams=True, positions=True):
    """HepMC3 in which the hadrons with the ids `whole` are not decayed."""

    def at(point):
        return " @ " + numbers([*(np.add(point, collision) / {"MM": 1, "CM": 10}[unit]), 0]) if positions else ""

    lines = ["HepMC::Version 3.02.06", "HepMC::Asciiv3-START_EVENT_LISTING"]
    for number, toys in enumerate(events):
        rows = ["P 1 0 2212 0 0 6500 6500 0 4", "P 2 0 2212 0 0 -6500 6500 0 4"]
        rows += ["V -1 0 [1,2]" + at([0, 0, 0]) * moves_beams, "P 3 -1 21 0 0 1 1 0 71", "V -2 0 [3]" + at([0, 0, 0])]
        rows.append("P 4 -1 2212 0.1 0 3000 3000 0 1")  # a beam's remnant
        waiting, count, vertices = [(toy, -2) for toy in toys], 4, 2
        for toy, origin in waiting:
            count, decays = count + 1, bool(toy.daughters) and toy.id not in whole
            rows.append(f"P {count} {origin} {toy.id} {numbers(toy.momentum)} 0 {2 if decays else 1}")
            if decays:
                vertices += 1
                rows.append(f"V {-vertices} 0 [{count}]" + ("" if toy.end is None else at(toy.end)))
                waiting += [(daughter, -vertices) for daughter in toy.daughters]
        lines += [f"E {number} {vertices} {count}", f"U GEV {unit}", "A 0 GenCrossSection 1 0.1 -1 -1", *rows]
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING", ""])
