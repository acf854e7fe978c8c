"""Every figure of docs/performance.md but the GPU's, each with its peer in the same run and on the same input.

Usage: speed.py [rivet] [cards] [network] [scaling]

It needs micromamba and g++. The first run installs Pythia and Rivet from conda-forge, and generates the events,
under $TAGCAST_BENCH_CACHE. The exit status is 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import scaling
from timing import BINARY, ROOT, Figure, cost, warm

import network

CACHE = Path(os.environ.get("TAGCAST_BENCH_CACHE", Path.home() / ".cache/tagcast-benches"))
RIVET = Path(os.environ.get("RIVET_PREFIX", CACHE / "rivet"))
SEARCHES = Path(os.environ.get("TAGCAST_REFERENCE_DATA", ROOT.parent / "shared")) / "searches"
EVENTS, FEW = 2000, 10
ROUNDS = 5


def sample(point: str) -> Path:
    path = CACHE / f"{point}.hepmc"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        subprocess.run([ROOT / "validation/pythia/generate", point, str(EVENTS), "7", partial], check=True)
        partial.rename(path)
    return path


def in_rivet(*command: object) -> list[object]:
    if not RIVET.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", RIVET, "-c", "conda-forge", "rivet=4.1.4"], check=True)
    return ["micromamba", "run", "-p", RIVET, *command]


def ours(*arguments: object) -> list[object]:
    return [BINARY, *arguments, "--threads", 1, "--max-events"]


def per_event(commands: dict[str, list[object]]) -> dict[str, float]:
    """CPU times in ms, with a run of a few events subtracted. Each command ends in the flag for their number.

    A shared machine's speed drifts, so the commands take turns, and each gives its median.
    """
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            warm(own for own in command if isinstance(own, Path) and own.suffix == ".hepmc")
            whole, start_up = (cost([*command, events], repeats=1).cpu for events in (EVENTS, FEW))
            times[name].append(1e3 * (whole - start_up) / (EVENTS - FEW))
    return {name: statistics.median(own) for name, own in times.items()}


def rivet(work: Path) -> Iterator[Figure]:
    plugin, tops, gluinos = CACHE / "RivetFATJETS.so", sample("zprime_tt_2000"), sample("gluino_1400_0")
    if not plugin.exists():
        libraries = ["-lfastjetcontribfragile", "-lfastjettools"]
        cost(in_rivet("rivet-build", plugin, ROOT / "benches/FATJETS.cc", *libraries), repeats=1)
    options = ["--analysis-path-append", CACHE, "-o", work / "out.yoda", "--nevts"]
    times = per_event(
        {
            "objects": ours("objects", "boosted_ttbar", tops, "-o", work / "jets.csv"),
            "FATJETS": in_rivet("rivet", "-a", "FATJETS", tops, *options),
            "boosted_ttbar": ours("run", "boosted_ttbar", tops, "-o", work),
            "boosted_ttbar_particles": ours("run", "boosted_ttbar_particles", tops, "-o", work),
            "ATLAS_2016_I1458270": in_rivet("rivet", "-a", "ATLAS_2016_I1458270", gluinos, *options),
            "atlas_1605_03814": ours("run", "atlas_1605_03814", gluinos, "-o", work),
        }
    )
    for own, peer, target in [
        ("objects", "FATJETS", 10),
        ("boosted_ttbar", "FATJETS", 5),
        ("boosted_ttbar_particles", "FATJETS", 3),
        ("atlas_1605_03814", "ATLAS_2016_I1458270", 6),
    ]:
        name = f"{own}: {times[own]:.2f} ms an event, and Rivet's {peer} {times[peer]:.2f}"
        yield Figure(name, times[peer] / times[own], least=target)


def cards(work: Path) -> Iterator[Figure]:
    names = sorted(path.stem for path in (ROOT / "analyses").glob("*.yaml"))
    if not SEARCHES.exists():
        print("atlas_2411_02040 is left out, since ATLAS's networks are not among the reference data")
        names.remove("atlas_2411_02040")
    groups = {"all cards": names, "all but boosted_diboson": [name for name in names if name != "boosted_diboson"]}
    options = [sample("gluino_1400_0"), "--yields-only", "--data", SEARCHES, "-o", work]
    runs = {name: [name] for name in names} | groups
    times = per_event(
        {name: ours("run", own[0], *(f"--card={card}" for card in own[1:]), *options) for name, own in runs.items()}
    )
    print(", ".join(f"{name} {times[name]:.2f} ms" for name in names))
    for label, own in groups.items():
        apart = sum(times[name] for name in own)
        yield Figure(
            f"{label}: {times[label]:.2f} ms an event in one pass, and {apart:.2f} apart",
            times[label] / apart,
            most=0.5,
        )


def main() -> int:
    parts: dict[str, Callable[[Path], Iterator[Figure]]] = {
        "rivet": rivet,
        "cards": cards,
        "network": network.figures,
        "scaling": lambda work: scaling.figures(sample("zprime_tt_2000"), work),
    }
    is_missed = False
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as work:
            for figure in parts[name](Path(work)):
                print(figure, flush=True)
                is_missed |= figure.is_missed()
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
