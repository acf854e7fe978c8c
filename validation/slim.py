"""Makes a small sample from full HepMC3 events, for snapshots.

Usage: slim.py IN.hepmc[,IN.hepmc...] EVENTS OUT.hepmc.gz [vertices]

It keeps stable particles within |η| < 5, and the heavy hadrons, taus and resonances that cards look for, with
five digits. Each hangs on its nearest ancestor that is kept. With `vertices`, it also keeps the long-lived strange
hadrons, and the position of each decay. From several files it takes that many events each, as if of one run.
"""

import gzip
import itertools
import sys
from collections.abc import Iterator
from typing import Any

import pyhepmc

# Stands in for the light hadrons that decayed to a lepton or photon, so that those are still not prompt.
LIGHT_HADRON = "111 0 0 1 1.01 0.135 2"
LONG_LIVED = (310, 3122, 3112, 3222, 3312, 3322, 3334)
# In mm. No tracker resolves less.
LEAST_FLIGHT = 0.002


def is_hadron(pid: int) -> bool:
    return 100 < abs(pid) < 1_000_000 or abs(pid) // 100_000 == 90


def is_kept(particle: Any, with_vertices: bool) -> bool:
    code = abs(particle.pid)
    if particle.status == 1:
        return bool(abs(particle.momentum.eta()) < 5)
    if particle.status == 4 or any(child.pid == particle.pid for child in particle.children):
        return False
    if is_hadron(code):
        return bool(max(code // 100 % 10, code // 1000 % 10) >= 4 or with_vertices and code in LONG_LIVED)
    return code in (6, 7, 8, 15, 23, 24, 25, 32, 35, 36) or 1_000_000 < code < 3_000_000


def is_decay_product(particle: Any) -> bool:
    """The quarks of a top or a boson radiate, so they are not last copies."""
    return abs(particle.pid) <= 5 and any(abs(parent.pid) in (6, 23, 24, 25) for parent in particle.parents)


def kept_mother(particle: Any, numbers: dict[int, int], has_flown: bool) -> int:
    """A b hadron may decay to partons first, so what has flown is followed through those."""
    ancestor, mother = particle, -1
    while ancestor.parents and ancestor.parents[0].status != 4:
        ancestor = ancestor.parents[0]
        if ancestor.id in numbers and abs(ancestor.pid) > 5:
            return numbers[ancestor.id]
        if (abs(ancestor.pid) <= 5 or ancestor.pid == 21) and not has_flown:
            break
        if is_hadron(ancestor.pid) and abs(particle.pid) in (11, 13, 22):
            mother = 3
            has_flown = has_flown and ancestor.production_vertex.position.length() > LEAST_FLIGHT
    return mother


def lines(event: Any, number: int, cross_section: Any, with_vertices: bool) -> Iterator[str]:
    kept = [own for own in event.particles if is_kept(own, with_vertices) or is_decay_product(own)]
    numbers = {own.id: number for number, own in enumerate(kept, 4)}
    rows = [
        "P 1 0 2212 0 0 6500 6500 0.938 4",
        "P 2 0 2212 0 0 -6500 6500 0.938 4",
        "V -1 0 [1,2]",
        f"P 3 -1 {LIGHT_HADRON}",
    ]
    # By mother, what her daughters name as their origin: herself, or a vertex with a position.
    origins = {-1: -1}
    for own in kept:
        has_flown = with_vertices and own.production_vertex.position.length() > LEAST_FLIGHT
        mother = kept_mother(own, numbers, has_flown)
        if mother not in origins:
            origins[mother] = mother
            end = kept[mother - 4].end_vertex.position if mother > 3 and with_vertices else None
            if end is not None and end.length() > LEAST_FLIGHT:
                origins[mother] = -len(origins)
                rows.append(f"V {origins[mother]} 0 [{mother}] @ {end.x:.6g} {end.y:.6g} {end.z:.6g} 0")
        p = own.momentum
        momentum = [float(f"{value:.5g}") for value in (p.px, p.py, p.pz)]
        mass = max(own.generated_mass, 0)
        energy = (sum(value**2 for value in momentum) + mass**2) ** 0.5
        written = " ".join(f"{value:g}" for value in (*momentum, energy))
        rows.append(f"P {numbers[own.id]} {origins[mother]} {own.pid} {written} {mass:.4g} {own.status}")
    yield f"E {number} {len(origins)} {len(kept) + 3}\nU GEV MM\nW 1"
    yield f"A 0 GenCrossSection {cross_section.xsec():.5g} {cross_section.xsec_err():.5g} -1 -1"
    yield from rows


def main(sources: str, count: str, target: str, *options: str) -> None:
    events = []
    for source in sources.split(","):
        with pyhepmc.open(source) as file:
            events += list(itertools.islice(file, int(count)))
    body: list[str] = []
    for number, event in enumerate(events):
        stated = events[0] if "," in sources else event
        body += lines(event, number, stated.cross_section, "vertices" in options)
    text = [
        "HepMC::Version 3.02.06",
        "HepMC::Asciiv3-START_EVENT_LISTING",
        "W Weight",
        *body,
        "HepMC::Asciiv3-END_EVENT_LISTING",
        "",
    ]
    with open(target, "wb") as file:
        file.write(gzip.compress("\n".join(text).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
