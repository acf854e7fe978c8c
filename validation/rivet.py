"""Compares every step of atlas_1605_03814 with Rivet's ATLAS_2016_I1458270 on the same events.

Usage: rivet.py EVENTS.hepmc RIVET.yoda, after `rivet -a ATLAS_2016_I1458270 EVENTS.hepmc -o RIVET.yoda`.
Rivet builds HT and aplanarity from jets above 20 GeV, and the card from those above 50, so it is run both ways.
It exits with 1 if, with Rivet's threshold, a step is further than three standard deviations from Rivet's.
"""

import re
import sys
import tempfile
from pathlib import Path

from common import run, show

# Rivet joins the common cuts and pT(j1) into one step, and has a step for two jets that they already imply.
TWO_JETS = ["pT(j1)", "pT(j1)", "dphi", "pT(j2)", "MET/sqrt(HT)", "meff"]
MORE_JETS = ["pT(j1)", "jets", "dphi", "pT(j2)", "pT(j4)", "aplanarity", "MET/meff", "meff"]


def cut_flow(yoda: str, region: str) -> list[float]:
    """The efficiency after each step."""
    block = re.search(rf"^BEGIN \S+ /RAW/ATLAS_2016_I1458270/CF-{region}$(.*?)^END", yoda, re.M | re.S)
    assert block, f"Rivet has no cut flow for {region}"
    _, total, *steps = (float(line.split()[0]) for line in block[1].splitlines() if re.match(r"\d", line))
    return [step / total for step in steps]


def compare(events: str, yoda: str, title: str, *options: str) -> float:
    """Prints the table, and gives the largest pull."""
    with tempfile.TemporaryDirectory() as work:
        result = run("atlas_1605_03814", events, *options, out=Path(work))
    rows: list[list[str]] = []
    pulls: list[float] = []
    for name, region in result["regions"].items():
        ours, cells = {row["cut"]: row for row in region["cutflow"]}, {}
        labels, total = TWO_JETS if name.startswith("2") else MORE_JETS, ours["all"]["events"]
        for label, theirs in zip(labels, cut_flow(Path(yoda).read_text(), name), strict=True):
            # The events are the same, so only the smearing differs. Rivet throws it once, which gives each event
            # the variance p(1 − p) for its probability p; tagcast's draws add at most a sixteenth of that.
            mean, squares = ours[label]["efficiency"], ours[label]["efficiency_mc_stat"] ** 2
            error = ((mean / total - squares) * (16 + 1) / (16 - 1)) ** 0.5
            pulls.append((mean - theirs) / error)
            cells[label] = f"{100 * mean:.2f} / {100 * theirs:.2f} ({pulls[-1]:+.1f})"
        rows.append([name, *(cells.get(label, "") for label in MORE_JETS[:-2]), *list(cells.values())[-2:]])
    show(f"{title}: efficiency in %, tagcast / Rivet (pull)", ["region", *MORE_JETS[:-2], "MET ratio", "meff"], rows)
    worst = max(map(abs, pulls))
    print(f"\nThe largest of {len(pulls)} pulls is {worst:.1f}.")
    return worst


def main(events: str, yoda: str) -> int:
    compare(events, yoda, "As the card ships")
    return int(compare(events, yoda, "With ht_jet_pt=20, as in Rivet", "--set", "ht_jet_pt=20") > 3)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
