"""Fits the background of atlas_1903_06248 to its observed counts, and writes it into the card's table.

Usage: dilepton_background.py

ATLAS fits f(m) = A BW(m) (1 - x^c)^b x^(p0 + p1 ln x + p2 ln² x + p3 ln³ x), where x is m over 13 TeV, BW is the Z
boson's line shape, and c is 1 for electrons and 1/3 for muons. It does not publish the result.
"""

import csv

import numpy as np
from common import ROOT, Array

TABLE = ROOT / "analyses/tables/atlas_1903_06248.csv"
POWERS = {"ee": 1.0, "mumu": 1 / 3}
# Within each bin, at which the function is added up.
POINTS = 20


def fit(low: Array, high: Array, observed: Array, power: float) -> tuple[Array, Array]:
    """The background by bin, and its independent shifts at 1σ."""
    mass = low[:, None] + np.outer(high - low, (np.arange(POINTS) + 0.5) / POINTS)
    x = mass / 13000
    line_shape = (high - low)[:, None] / POINTS / ((mass**2 - 91.19**2) ** 2 + (91.19 * 2.495) ** 2)
    # The logarithm of f is linear in all six parameters.
    terms = np.stack([np.log(1 - x**power), *(np.log(x) ** n for n in range(5))], axis=-1)
    logs = np.log((observed + 0.5) / line_shape.sum(1))
    weights = np.sqrt(observed + 0.01)
    parameters = np.linalg.lstsq(terms.mean(1) * weights[:, None], logs * weights, rcond=None)[0]
    for _ in range(500):
        parts = line_shape * np.exp(terms @ parameters)
        background, slopes = parts.sum(1), np.einsum("bp,bpt->bt", parts, terms)
        errors = np.sqrt(background + 1e-12)
        step = np.linalg.lstsq(slopes / errors[:, None], (observed - background) / errors, rcond=None)[0]
        parameters += step / 5
    assert np.abs(slopes @ step / errors).max() < 1e-6, "the fit has not converged"
    directions = np.linalg.svd(slopes / errors[:, None], full_matrices=False)[0]
    return background, (directions * errors[:, None]).T


def main() -> None:
    lines = TABLE.read_text().splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    for region, power in POWERS.items():
        own = [row for row in rows if row["region"] == region]
        low, high, observed = (np.array([float(row[name]) for row in own]) for name in ("low", "high", "observed"))
        background, shifts = fit(low, high, observed, power)
        for position, row in enumerate(own):
            row["background"] = f"{background[position]:.5g}"
            row |= {f"shift_{region}_{n}": f"{shift[position]:.3g}" for n, shift in enumerate(shifts, 1)}
        filled = background > 5
        chi2 = ((observed - background)[filled] ** 2 / background[filled]).sum()
        print(f"{region}: χ² is {chi2:.0f} for the {filled.sum()} bins that expect over five events")
    with open(TABLE, "w", newline="") as file:
        file.writelines(line + "\n" for line in lines if line.startswith("#"))
        writer = csv.DictWriter(file, list(rows[0] | rows[-1]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
