"""Compares atlas_1903_06248 and atlas_2210_15413 with their Rivet routines, on the events of their references.

Usage: rivet_searches.py. The first run installs Rivet 4.1.4 and ONNX Runtime from conda-forge, with micromamba.

Rivet throws each efficiency and smearing once, so its statistical error is that of counting. The script exits with 1 if
a number is further from Rivet's than three such errors and 5%. For that, each card is given Rivet's detector, so that
the selections are compared. The last column is for the card as it ships.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from common import REFERENCE_DATA, ROOT, run, show
from searches import CACHE, cached_file, commands, generate

PREFIX = CACHE.with_name("tagcast-rivet")
WITH_NETWORK = "ATLAS_2022_I2172216"
CATEGORIES = {"none": "No tag", "V": "V tag", "H": "H tag", "top": "top tag", "OF": "OF"}
CATEGORIES |= {"double1": "Double tag 1", "double2": "Double tag 2"}
# Of the resonance's mass.
WINDOWS = [0, 0.8, 0.95, 1.05, np.inf]

# By what is compared, its share of all events.
Shares = dict[str, float]


def in_rivet(*command: str | Path, work: Path) -> None:
    subprocess.run(["micromamba", "run", "-p", PREFIX, *command], cwd=work, check=True, stdout=subprocess.DEVNULL)


def install() -> None:
    """conda-forge's Rivet has the source of the routine with a network, but has not built it."""
    if not PREFIX.exists():
        packages = ["rivet=4.1.4", "onnxruntime-cpp", "zstd"]
        subprocess.run(["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", *packages], check=True)
    if not (PREFIX / "RivetNetwork.so").exists():
        with tempfile.TemporaryDirectory() as work:
            (Path(work) / "onnxruntime").symlink_to(PREFIX / "include/onnxruntime/core/session")
            source = PREFIX / f"share/Rivet/{WITH_NETWORK}.cc"
            in_rivet("rivet-build", "RivetNetwork.so", source, f"-I{work}", "-lonnxruntime", work=PREFIX)


def rivet(routine: str, sample: Path, work: Path) -> str:
    in_rivet("zstd", "-dqf", sample, "-o", "events.hepmc", work=work)
    in_rivet(
        "rivet", "-q", "--analysis-path-append", PREFIX, "-a", routine, "events.hepmc", "-o", "out.yoda", work=work
    )
    return (work / "out.yoda").read_text()


def raw_counts(yoda: str, path: str) -> tuple[str, list[float]]:
    """A histogram's edges as they are written, and its entries with those of the overflows."""
    block = re.search(rf"^BEGIN \S+ /RAW/{path}$(.*?)^END", yoda, re.M | re.S)
    edges = block and re.search(r"^Edges\(A1\): (.*)$", block[1], re.M)
    assert block and edges, f"Rivet has no {path}"
    return edges[1], [float(line.split()[0]) for line in block[1].splitlines() if re.match(r"\d", line)]


def dileptons(sample: Path, work: Path) -> tuple[Shares, Shares, Shares]:
    """Rivet's shares, the card's with Rivet's detector, and the card's as it ships."""
    yoda, mass = rivet("ATLAS_2019_I1725190", sample, work), int(re.findall(r"\d+", sample.name)[0])
    like_rivet = run("atlas_1903_06248", sample, "--set=as_in_rivet=true", "--yields-only", out=work)
    shipped = run("atlas_1903_06248", sample, "--yields-only", out=work)
    found: tuple[Shares, Shares, Shares] = ({}, {}, {})
    for name, table in [("ee", "d01"), ("mumu", "d02")]:
        counts = np.array(raw_counts(yoda, f"ATLAS_2019_I1725190/{table}-x01-y01")[1][1:-1])
        middles = np.convolve(shipped["regions"][name]["edges"], [0.5, 0.5], "valid") / mass
        ours = [result["regions"][name]["efficiency"] for result in (like_rivet, shipped)]
        for shares, bins in zip(found, [counts / shipped["processes"][0]["events"], *ours], strict=True):
            sums = np.histogram(middles, WINDOWS, weights=bins)[0]
            for low, high, share in zip(WINDOWS, WINDOWS[1:], sums, strict=False):
                shares[f"{name}, {low} to {high} of the mass"] = share
    return found


def by_category(result: Any) -> Shares:
    shares: Shares = defaultdict(float)
    for name, region in result["regions"].items():
        for bin_name, share in zip(region["bin_names"], region["efficiency"], strict=True):
            shares[f"{name.replace('_', ' ')} SR {CATEGORIES[bin_name.split()[0]]}"] += share
    return shares


def with_totals(shares: Shares) -> Shares:
    totals: Shares = defaultdict(float)
    for label, share in shares.items():
        totals[label.split(" SR ")[0] + ", all categories"] += share
    return {**shares, **totals}


def vector_like(sample: Path, work: Path) -> tuple[Shares, Shares, Shares]:
    edges, counts = raw_counts(rivet(WITH_NETWORK, sample, work), f"{WITH_NETWORK}/d19-x01-y01")
    counted = dict(zip(re.findall(r'"(.*?)"', edges), counts[1:], strict=True))
    options = ["--data", REFERENCE_DATA / "searches", "--yields-only"]
    like_rivet = run(ROOT / "validation/vector_like_as_in_rivet.yaml", sample, *options, out=work)
    shipped = by_category(run("atlas_2210_15413", sample, *options, out=work))
    theirs = {label: counted[label] / like_rivet["processes"][0]["events"] for label in shipped}
    return with_totals(theirs), with_totals(by_category(like_rivet)), with_totals(shipped)


def main() -> int:
    install()
    agrees = True
    for card, compare in [("atlas_1903_06248", dileptons), ("atlas_2210_15413", vector_like)]:
        for command in commands(ROOT / f"analyses/{card}.yaml"):
            generate(command)
            events, table = int(command.split()[2]), []
            with tempfile.TemporaryDirectory() as work:
                theirs, like_rivet, shipped = compare(cached_file(command), Path(work))
            for label, ours in like_rivet.items():
                error = (ours * (1 - ours) / events) ** 0.5
                agrees &= abs(ours - theirs[label]) <= max(3 * error, 0.05 * theirs[label])
                percents = [f"{100 * shares[label]:.2f}" for shares in (theirs, like_rivet, shipped)]
                table.append([label, *percents[:2], f"{(ours - theirs[label]) / error:+.1f}", percents[2]])
            show(f"{card} on {command.split()[1]}", ["share in %", "Rivet", "tagcast", "pull", "as it ships"], table)
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
