"""Every figure of docs/performance.md but the GPU's, each with its peer in the same run and on the same input.

Usage: speed.py [rivet] [draws] [tags] [everything] [network] [scaling]

It needs micromamba and g++. The first run installs Pythia and Rivet from conda-forge, and generates the events,
under $TAGCAST_BENCH_CACHE. With $TAGCAST_EARLIER, the program of an earlier commit is a peer too.
The exit status is 1 if a target is missed.
"""

import json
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
    # Limits cost the same for any number of events, but not for ten, which would spoil the subtraction.
    yields = ["--yields-only", "-o", work / "one"]
    if not SEARCHES.exists():
        print("two searches are left out, since their networks are not among the reference data")
    times = per_event(
        {
            "objects": ours("objects", "boosted_ttbar", tops, "-o", work / "jets.csv"),
            "FATJETS": in_rivet("rivet", "-a", "FATJETS", tops, *options),
            "boosted_ttbar": ours("run", "boosted_ttbar", tops, *yields),
            "boosted_ttbar_particles": ours("run", "boosted_ttbar_particles", tops, *yields),
            "ATLAS_2016_I1458270": in_rivet("rivet", "-a", "ATLAS_2016_I1458270", gluinos, *options),
            "atlas_1605_03814": ours("run", "atlas_1605_03814", gluinos, *yields),
            "all searches": ours("run", "all", gluinos, "--yields-only", "--data", SEARCHES, "-o", work / "all"),
        }
    )
    for own, peer, target in [
        ("objects", "FATJETS", 15),
        ("boosted_ttbar", "FATJETS", 10),
        ("boosted_ttbar_particles", "FATJETS", 3),
        ("atlas_1605_03814", "ATLAS_2016_I1458270", 12),
        ("all searches", "ATLAS_2016_I1458270", 1),
    ]:
        name = f"{own}: {times[own]:.2f} ms an event, and Rivet's {peer} {times[peer]:.2f}"
        yield Figure(name, times[peer] / times[own], least=target)


def draws(work: Path) -> Iterator[Figure]:
    """boosted_diboson against the same card with the full solve for each draw."""
    text, pinned = (ROOT / "analyses/boosted_diboson.yaml").read_text(), work / "pinned.yaml"
    pinned.write_text(text.replace("particlenet-multi,", "particlenet-multi, version: 1.1.0,"))
    events = sample("zprime_tt_2000")
    commands = {
        "quick": ours("run", "boosted_diboson", events, "-o", work / "quick"),
        "the full solve": ours("run", pinned, events, "-o", work / "full"),
    }
    if earlier := os.environ.get("TAGCAST_EARLIER"):
        commands["the earlier program"] = [earlier, *ours("run", "boosted_diboson", events, "-o", work / "old")[1:]]
    times = per_event(commands)
    quick = times.pop("quick")
    for peer, time in times.items():
        name = f"boosted_diboson: {quick:.2f} ms an event, and {time:.2f} with {peer}"
        yield Figure(name, time / quick, least=4 if peer == "the earlier program" else None)

    regions = []
    for card in ["boosted_diboson", pinned]:
        cost([BINARY, "run", card, ROOT / "examples/samples/wprime_wz_2000.parquet", "-o", work / "bosons"], repeats=1)
        regions.append(json.loads((work / "bosons/result.json").read_text())["regions"]["vv"])
    bins = zip(regions[0]["yield"], regions[1]["yield"], regions[1]["mc_stat"], strict=True)
    largest = max(abs(found - full) / error for found, full, error in bins)
    yield Figure("its largest change in a bin on W′ → WZ, over the Monte Carlo error", largest, most=1 / 3)


def tags(work: Path) -> Iterator[Figure]:
    """Fifty regions on the number of b-tags, summed against sampled."""
    regions = {
        f"b{count}_met{met}": {"cuts": [f"count(tagged) == {count}", f"true_met.pt > {met}"]}
        for count in range(5)
        for met in range(0, 500, 50)
    }
    for jets, point in [("atlas_true_jets", "gluino_1400_0"), ("atlas_jets", "zprime_tt_2000")]:
        tagged = {"from": jets, "where": "pt > 30 and abs(eta) < 2.5 and mv2c10_77"}
        card = {"format": 1, "import": ["shared/atlas_run2.yaml"], "objects": {"tagged": tagged}, "regions": regions}
        (work / "tags.yaml").write_text(json.dumps(card))
        command = ["run", work / "tags.yaml", sample(point), "-o", work / "tags"]
        times = per_event({"summed": ours(*command), "sampled": ours(*command, "--sample")})
        name = f"50 regions on {jets} of {point}: {times['summed']:.2f} ms an event, and {times['sampled']:.2f} sampled"
        yield Figure(name, times["summed"] / times["sampled"], most=2)


def everything(work: Path) -> Iterator[Figure]:
    """`tagcast run all` with limits and reports, on all cores and with nothing downloaded."""
    command = [BINARY, "run", "all", "-o", work / "all", "--cross-section"]
    example = cost([*command, "gluino_pair@2200", ROOT / "examples/events/gluino_2200_600.hepmc.gz"])
    yield Figure("all searches on the example, in seconds of wall time", example.wall, most=2)
    long = cost([*command, "gluino_pair@1400", scaling.long_pipe(sample("gluino_1400_0"), work)], repeats=1)
    yield Figure(
        f"their peak memory in MB on {scaling.LONG_RUN} events, in {long.wall:.0f} s", long.megabytes, most=400
    )


def main() -> int:
    parts: dict[str, Callable[[Path], Iterator[Figure]]] = {
        "rivet": rivet,
        "draws": draws,
        "tags": tags,
        "everything": everything,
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
