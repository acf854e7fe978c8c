"""Times programs, and makes long event files from short ones."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("TAGCAST", str(ROOT / "target/release/tagcast"))


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cost(command: Sequence[object], repeats: int = 3, environment: Mapping[str, str] | None = None) -> Cost:
    """The best times of a few runs in seconds, start-up included, and their largest memory."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as log:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            costs.append(Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 2**10))
            if status:
                log.seek(0)
                raise RuntimeError(f"{command} failed:\n{log.read().decode()}")
    cpu, wall, megabytes = zip(*costs)
    return Cost(min(cpu), min(wall), max(megabytes))


def tagcast_seconds(arguments: Sequence[object], repeats: int = 3) -> float:
    return cost([BINARY, *arguments], repeats).cpu


def listing(hepmc: bytes) -> tuple[bytes, bytes, bytes]:
    """The header, events and footer of a HepMC file. The events may be written several times over."""
    start, end = hepmc.index(b"\nE ") + 1, hepmc.rindex(b"HepMC::")
    return hepmc[:start], hepmc[start:end], hepmc[end:]
