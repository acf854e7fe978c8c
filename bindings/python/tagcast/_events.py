"""Turns events in memory into HepMC 3 text, so that they are read as a file of them would be."""

import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._core import Error, particle_lines

HEADER = b"HepMC::Version 3.02.06\nHepMC::Asciiv3-START_EVENT_LISTING\n"
FOOTER = b"HepMC::Asciiv3-END_EVENT_LISTING\n"
PB_PER_MB = 1e9
MAX_FAILURES_IN_A_ROW = 100
MERGING_SWITCHES = ["JetMatching:merge"] + [
    f"Merging:do{scheme}"
    for scheme in "Merging KTMerging MGMerging PTLundMerging CutBasedMerging UserMerging UMEPSTree UMEPSSubt "
    "NL3Tree NL3Loop NL3Subt UNLOPSTree UNLOPSLoop UNLOPSSubt UNLOPSSubtNLO".split()
]


def event_text(number: int, weights: Sequence[float], cross_section_pb: float, particles: ArrayLike) -> bytes:
    """A particle is its PDG id, HepMC's status, two mothers' positions or −1, px, py, pz, E, m, and x, y, z in mm."""
    rows = np.ascontiguousarray(particles, dtype=float)
    vertices, lines = particle_lines(rows)
    head = f"E {number} {vertices} {len(rows)}\nU GEV MM\nW {' '.join(repr(float(weight)) for weight in weights)}\n"
    if cross_section_pb > 0:
        head += f"A 0 GenCrossSection {float(cross_section_pb)!r} 0 -1 -1\n"
    return (head + lines).encode()


def pythia_rows(record: Any) -> list[tuple[float, ...]]:
    rows: list[tuple[float, ...]] = []
    # The first entry stands for the whole event, and as a mother for none.
    for position in range(1, record.size()):
        particle = record[position]
        mothers = (particle.mother1() - 1, particle.mother2() - 1)
        momentum = (particle.px(), particle.py(), particle.pz(), particle.e(), particle.m())
        start = (particle.xProd(), particle.yProd(), particle.zProd())
        rows.append((particle.id(), particle.statusHepMC(), *mothers, *momentum, *start))
    return rows


def from_pythia(pythia: Any, events: int) -> Iterator[bytes]:
    """Generates `events` events with a `Pythia` object whose `init` has been called, or until its LHE file ends.

    It gives them as pieces of HepMC 3 text, for `run` or for a file. They have Pythia's weights and cross-section.
    """
    if any(pythia.settings.flag(switch) for switch in MERGING_SWITCHES):
        raise Error("a merged sample is normalised in its own way\n  help: write it with Pythia's HepMC interface")
    yield HEADER
    for number in range(events):
        for failures in itertools.count(1):
            if pythia.next():
                break
            if pythia.infoPython().atEndOfFile():
                yield FOOTER
                return
            if failures == MAX_FAILURES_IN_A_ROW:
                raise Error("Pythia makes no events\n  help: check that its `init()` gives True, and what it prints")
        info = pythia.infoPython()
        positions = range(info.numberOfWeights())
        if number == 0:
            names = (info.weightNameByIndex(position) for position in positions)
            yield ("W " + "\\|".join(names) + "\n").encode()
        weights = [info.weightValueByIndex(position) for position in positions]
        yield event_text(number, weights, PB_PER_MB * info.sigmaGen(), pythia_rows(pythia.event))
    yield FOOTER


def from_pyhepmc(events: Iterable[Any]) -> Iterator[bytes]:
    from pyhepmc.io import WriterAscii, pyiostream

    text = io.BytesIO()

    def take() -> bytes:
        written = text.getvalue()
        text.seek(0)
        text.truncate()
        return written

    stream = pyiostream(text)
    with WriterAscii(stream) as writer:
        for event in events:
            writer.write(event)
            yield take()
    stream.flush()
    yield take()


def as_hepmc(events: Iterator[Any]) -> Iterator[bytes]:
    """`events` are pieces of text already, or pyhepmc's events. There is at least one."""
    first = next(events)
    if isinstance(first, bytes):
        return itertools.chain([first], events)
    if type(first).__name__ == "GenEvent" and type(first).__module__.startswith("pyhepmc"):
        return from_pyhepmc(itertools.chain([first], events))
    raise Error(
        f"an event is of the type {type(first).__name__}\n  help: give paths, events of pyhepmc, or from_pythia(…)"
    )
