"""Compares the contour of examples/gluino_scan with ATLAS's, which it derives from ATLAS's limits on the cross-section.

Usage: gluino_contour.py [SCAN_FOLDER]. It writes examples/gluino_scan/atlas_observed.csv, and with the folder of a
scan gives the distance between the two observed contours.
"""

import csv
import itertools
import json
import sys
from pathlib import Path

import numpy as np
from common import REFERENCE_DATA, ROOT, Array, show
from scipy.interpolate import LinearNDInterpolator
from scipy.optimize import brentq

HEADER = """# Where ATLAS's observed limit on gluino pairs (arXiv:2010.14293) meets the table gluino_pair.
# validation/gluino_contour.py derives it from the published limits on the cross-section.
m_gluino,m_neutralino"""
# An excluded point, from which each ray meets the contour once.
CENTRE = np.array([1200.0, 0.0])


def rows(name: str) -> list[dict[str, str]]:
    with open(REFERENCE_DATA / "searches" / name, newline="") as file:
        return list(csv.DictReader(file))


def atlas_contour() -> Array:
    table = np.array([[float(row["mass"]), float(row["sigma_fb"])] for row in rows("cross_sections/gluino_pair.csv")])
    direct = [row for row in rows("atlas_2010_14293/xsec_limits.csv") if row["model"] == "gluino_direct"]
    points = np.array([[float(row[key]) for key in ["m_parent", "m_lsp", "observed_limit_fb"]] for row in direct])
    heights = np.log(points[:, 2]) - np.interp(points[:, 0], table[:, 0], np.log(table[:, 1]))
    height, contour = LinearNDInterpolator(points[:, :2], heights), []
    for angle in np.radians(np.arange(0, 90.1, 2)):
        direction = np.array([np.cos(angle), np.sin(angle)])

        def along(distance: float, direction: Array = direction) -> float:
            return float(height(*(CENTRE + distance * direction)))

        low, high = next(pair for pair in itertools.pairwise(range(0, 1500, 10)) if along(pair[1]) > 0)
        contour.append(CENTRE + brentq(along, low, high) * direction)
    return np.array(contour)


def distances(points: Array, line: Array) -> Array:
    """From each point to the nearest place on the line."""
    dense = np.concatenate([np.linspace(a, b, 200) for a, b in itertools.pairwise(line)])
    return np.asarray(np.linalg.norm(points[:, None] - dense, axis=2).min(axis=1))


if __name__ == "__main__":
    atlas = atlas_contour()
    np.savetxt(ROOT / "examples/gluino_scan/atlas_observed.csv", atlas, "%.0f", ",", header=HEADER, comments="")
    for folder in sys.argv[1:]:
        ours = np.array(max(json.loads(Path(folder, "scan.json").read_text())["lines"]["obs"], key=len))
        found = distances(atlas, ours)
        summary = [f"{value:.0f}" for value in [np.median(found), found.mean(), found.max()]]
        reach = [f"{line[:, axis].max():.0f}" for axis in [0, 1] for line in [ours, atlas]]
        header = ["median", "mean", "largest", "gluino up to", "ATLAS", "neutralino up to", "ATLAS"]
        show("From ATLAS's contour to this one, in GeV", header, [summary + reach])
