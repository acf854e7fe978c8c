"""CPU time of the tagcast binary."""

import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("TAGCAST", str(ROOT / "target/release/tagcast"))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tagcast_seconds(arguments: list[str], repeats: int = 3) -> float:
    """The best of a few runs, start-up included."""
    times = []
    for _ in range(repeats):
        before = children_seconds()
        subprocess.run([BINARY, *arguments], check=True, capture_output=True)
        times.append(children_seconds() - before)
    return min(times)
