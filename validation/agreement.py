"""Writes the table of docs/searches.md from the cards' records. A test fails when it is out of date.

Usage: agreement.py [--print]
"""

import re
import sys

import yaml
from common import ROOT, tagcast

PAGE = ROOT / "docs/searches.md"
HEADER = "| card | point | cut flows and yields | limit | from the counts alone |\n|---|---|---|---|---|\n"


def span(ratios: list[tuple[float, bool]]) -> str:
    """The least and the largest ratio, in bold if it misses its tolerance."""
    ends = dict.fromkeys([min(ratios), max(ratios)] if ratios else [])
    return " to ".join(dict.fromkeys(f"**{ratio:.2f}**" if misses else f"{ratio:.2f}" for ratio, misses in ends))


def row(block: str) -> list[str]:
    """From what `tagcast check` prints for one reference. Its columns are two or more spaces apart."""
    title, heading, *lines = block.splitlines()
    end_of_ratio = heading.index("ratio") + len("ratio")
    columns: dict[str, list[tuple[float, bool]]] = {"yields": [], "limit": [], "counts": []}
    for line in lines:
        ratio = re.search(r"  (\d+\.\d+)$", line[:end_of_ratio])
        if ratio and "scaled by" not in line:
            kind = "counts" if "from the counts" in line else "limit" if " limit  " in line else "yields"
            columns[kind].append((float(ratio[1]), not line.endswith(" ok")))
    card, _, point, *_ = title.split()
    return [card, point, *map(span, columns.values())]


def table() -> str:
    paths = sorted(ROOT.glob("analyses/*.yaml"))
    searches = [path for path in paths if yaml.safe_load(path.read_text())["status"] != "demonstration"]
    blocks = tagcast("check", *searches, "--recorded", "--only", "references").split("\n\n")[:-1]
    lines, last = [], ""
    for card, *cells in map(row, blocks):
        lines.append("| " + " | ".join([f"`{card}`" if card != last else "", *cells]) + " |\n")
        last = card
    return HEADER + "".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] == ["--print"]:
        print(table(), end="")
    else:
        PAGE.write_text(re.sub(re.escape(HEADER) + r"(\|.*\n)*", table(), PAGE.read_text()))
