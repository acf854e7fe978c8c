"""Times programs, and makes long event files from short ones."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("TAGCAST", str(ROOT / "target/release/tagcast"))


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


class Figure(NamedTuple):
    """A measured ratio, and its target if it has one."""

    name: str
    value: float
    least: float | None = None
    most: float | None = None

    def is_missed(self) -> bool:
        return self.value < (self.least or 0) or self.most is not None and self.value > self.most

    def __str__(self) -> str:
        target = (
            f" (target: {self.least or self.most:g}{', MISSED' * self.is_missed()})" if self.least or self.most else ""
        )
        return f"{self.name}: {self.value:.3g}{target}"


def cost(command: Sequence[object], repeats: int = 3) -> Cost:
    """The best times of a few runs in seconds, start-up included, and their largest memory."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as log:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            costs.append(Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 2**10))
            if status:
                log.seek(0)
                raise RuntimeError(f"{command} failed:\n{log.read().decode()}")
    cpu, wall, megabytes = zip(*costs)
    return Cost(min(cpu), min(wall), max(megabytes))


def warm(files: Iterable[Path]) -> None:
    """Reads them into the page cache."""
    for path in files:
        with open(path, "rb") as file:
            while file.read(1 << 20):
                pass


def tagcast_seconds(arguments: Sequence[object], repeats: int = 3) -> float:
    return cost([BINARY, *arguments], repeats).cpu


def listing(hepmc: bytes) -> tuple[bytes, bytes, bytes]:
    """The header, events and footer of a HepMC file. The events may be written several times over."""
    start, end = hepmc.index(b"\nE ") + 1, hepmc.rindex(b"HepMC::")
    return hepmc[:start], hepmc[start:end], hepmc[end:]
