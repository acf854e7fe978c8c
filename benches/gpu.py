"""A GPU against the CPU of the same machine, in wall time with start-up taken out.

Usage: gpu.py [DEVICE], where the default is cuda. With cpu, it runs the GPU's graphs on ONNX Runtime's CPU provider.

Each job is made as long as it takes to last a few seconds, so that the whole takes under five minutes on any machine.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
from timing import BINARY, ROOT, Figure, cost, listing

SECONDS = 3
MAX_COPIES = 256

# For a number of copies of its input: the command's arguments, and the number of jets or events.
Job = Callable[[int], tuple[list[object], int]]


def thresholds(bundle: str, work: Path) -> Job:
    jets = pyarrow.parquet.read_table(ROOT / "examples/samples/zprime_tt_2000.parquet")[:4000]

    def job(copies: int) -> tuple[list[object], int]:
        table = work / "jets.parquet"
        pyarrow.parquet.write_table(pyarrow.concat_tables([jets] * copies) if copies else jets[:10], table)
        arguments = ["surrogate", "eval", bundle, table, "--above=top_score=0.99", "-o", work / "out.csv"]
        return arguments, copies * len(jets)

    return job


def events(card: str, example: str, work: Path) -> Job:
    header, text, footer = listing(gzip.decompress((ROOT / "examples" / example).read_bytes()))

    def job(copies: int) -> tuple[list[object], int]:
        with open(work / "events.hepmc", "wb") as file:
            file.writelines([header, *[text] * max(copies, 1), footer])
        arguments = ["run", card, work / "events.hepmc", "--yields-only", "-o", work / "out"]
        return arguments + ([] if copies else ["--max-events=10"]), copies * (1 + text.count(b"\nE "))

    return job


def numbers(arguments: list[object], work: Path) -> np.ndarray:
    """The probabilities, or the efficiencies of the regions' cuts, that this command has written."""
    if arguments[0] == "surrogate":
        return np.loadtxt(work / "out.csv", delimiter=",", skiprows=1)[:, :-1]
    regions = json.loads((work / "out/result.json").read_text())["regions"].values()
    return np.array([row["efficiency"] for region in regions for row in region["cutflow"]])


def measure(job: Job, options: list[str], work: Path) -> tuple[float, np.ndarray]:
    """The time for each jet or event in µs, and the numbers for one copy of the input."""
    start_up, copies = cost([BINARY, *job(0)[0], *options], repeats=1).wall, 1
    while True:
        arguments, count = job(copies)
        seconds = cost([BINARY, *arguments, *options], repeats=1).wall - start_up
        if copies == 1:
            found = numbers(arguments, work)
        if seconds > SECONDS / 2 or copies == MAX_COPIES:
            return 1e6 * seconds / count, found
        copies = min(MAX_COPIES, copies * int(np.clip(SECONDS / max(seconds, 1e-3), 2, 16)))


def watch_memory(device: str, samples: list[float]) -> None:
    """Adds the device's memory in use to `samples`, in GiB, for as long as this program runs."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    while True:
        samples.append(float(subprocess.check_output([*query, "--id=" + (device.partition(":")[2] or "0")])) / 1024)
        threading.Event().wait(0.2)


def main(device: str, work: Path) -> None:
    memory: list[float] = []
    if device != "cpu" and shutil.which("nvidia-smi"):
        threading.Thread(target=watch_memory, args=(device, memory), daemon=True).start()
    jobs = {
        "thresholds, the published network": thresholds("particlenet-top-pytorch", work),
        "thresholds, particlenet-top": thresholds("particlenet-top", work),
        "HepMC events": events("boosted_ttbar", "zprime_tt_2000.hepmc.gz", work),
        "draws": events("boosted_diboson", "zprime_tt_2000.hepmc.gz", work),
        "particle lists": events("boosted_ttbar_particles", "zprime_tt_2000_vertices.hepmc.gz", work),
    }
    for name, job in jobs.items():
        native, expected = measure(job, [], work)
        stacked, found = measure(job, ["--engine=ort-stacked", "--device", device], work)
        difference = abs(found - expected).max()
        words = (
            f"{name}: {stacked:.1f} µs on {device}, {native:.1f} native, and numbers that differ by {difference:.0e}"
        )
        print(Figure(words, native / stacked, least=5 if "published" in name and device != "cpu" else None), flush=True)
    if memory:
        print(Figure("the most memory taken on the device, in GiB", max(memory) - memory[0], most=1))


if __name__ == "__main__":
    # So that the program finds this environment's ONNX Runtime, activated or not.
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else "cuda", Path(folder))
