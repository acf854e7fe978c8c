"""Makes a small sample from full HepMC3 events, for snapshots.

Usage: slim.py IN.hepmc EVENTS OUT.hepmc.gz

It keeps stable particles within |η| < 5, and the heavy hadrons, taus and resonances that cards look for, with
five digits. Each hangs on its nearest ancestor that is kept.
"""

import gzip
import itertools
import sys
from collections.abc import Iterator
from typing import Any

import pyhepmc

# Stands in for the light hadrons that decayed to a lepton or photon, so that those are still not prompt.
LIGHT_HADRON = "111 0 0 1 1.01 0.135 2"


def is_hadron(pid: int) -> bool:
    return 100 < abs(pid) < 1_000_000 or abs(pid) // 100_000 == 90


def is_kept(particle: Any) -> bool:
    code = abs(particle.pid)
    if particle.status == 1:
        return bool(abs(particle.momentum.eta()) < 5)
    if particle.status == 4 or any(child.pid == particle.pid for child in particle.children):
        return False
    if is_hadron(code):
        return bool(max(code // 100 % 10, code // 1000 % 10) >= 4)
    return code in (6, 15, 23, 24, 25, 35, 36) or 1_000_000 < code < 3_000_000


def is_decay_product(particle: Any) -> bool:
    """A boson's quarks radiate, so they are not last copies."""
    return abs(particle.pid) <= 5 and any(23 <= abs(parent.pid) <= 25 for parent in particle.parents)


def lines(event: Any) -> Iterator[str]:
    kept = [own for own in event.particles if is_kept(own) or is_decay_product(own)]
    numbers = {own.id: number for number, own in enumerate(kept, 4)}
    rows = [
        "P 1 0 2212 0 0 6500 6500 0.938 4",
        "P 2 0 2212 0 0 -6500 6500 0.938 4",
        "V -1 0 [1,2]",
        f"P 3 -1 {LIGHT_HADRON}",
    ]
    mothers = set()
    for own in kept:
        ancestor, mother = own, -1
        while ancestor.parents and ancestor.parents[0].status != 4 and ancestor.pid != 21:
            ancestor = ancestor.parents[0]
            if ancestor.id in numbers and abs(ancestor.pid) > 5:
                mother = numbers[ancestor.id]
                break
            if abs(ancestor.pid) <= 5:
                break
            if is_hadron(ancestor.pid) and abs(own.pid) in (11, 13, 22):
                mother = 3
        mothers.add(mother)
        p = own.momentum
        momentum = [float(f"{value:.5g}") for value in (p.px, p.py, p.pz)]
        mass = max(own.generated_mass, 0)
        energy = (sum(value**2 for value in momentum) + mass**2) ** 0.5
        written = " ".join(f"{value:g}" for value in (*momentum, energy))
        rows.append(f"P {numbers[own.id]} {mother} {own.pid} {written} {mass:.4g} {own.status}")
    yield f"E {event.event_number} {len(mothers | {-1})} {len(kept) + 3}\nU GEV MM\nW 1"
    yield f"A 0 GenCrossSection {event.cross_section.xsec():.5g} {event.cross_section.xsec_err():.5g} -1 -1"
    yield from rows


def main(source: str, count: str, target: str) -> None:
    with pyhepmc.open(source) as events:
        body = [line for event in itertools.islice(events, int(count)) for line in lines(event)]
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
