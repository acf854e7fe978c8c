"""Holds the shipped bundles against the real tagger. It exits with 1 if they miss a target.

Usage: surrogates.py [coverage] [closure] [diboson] [guard]

docs/validation/surrogates.md has the targets and the results.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import yaml
from common import (
    REFERENCE_DATA,
    TRAINING_TABLE,
    Array,
    Columns,
    is_held_out,
    model_card,
    read,
    run,
    save,
    select,
    show,
    tagcast,
)

SAMPLES = REFERENCE_DATA / "fullchain/samples"
SIGNALS = [f"zprime_tt_{mass}" for mass in (1500, 1750, 2000, 2250, 2500)] + ["ttbar"]
IN_DOMAIN = [*SIGNALS, "qcd", "wz", "zh", "wprime_wz_2000"]
MASS_EDGES = [1000, 1400, 1700, 2000, 2300, np.inf]
SCORES = [0.1, 0.5, 0.9, 0.99, 0.999]
TABLE_PT_EDGES = [500, 600, 700, 800, 900, 1000, 1100, 1200]

# Each check yields the targets that it misses.
Misses = Iterator[str]


def training_rows(held_out: bool) -> Columns:
    jets = read(TRAINING_TABLE)
    return select(jets, is_held_out(len(jets["pt"]), share=0.1, seed=0) == held_out)


def evaluate(bundle: str, table: Path, threshold: float, work: Path) -> tuple[Array, Array]:
    """Each member's probability for each jet, and whether each jet is in the domain."""
    tagcast("surrogate", "eval", bundle, table, f"--above=top_score={threshold}", "-o", work / "eval.csv")
    columns = np.loadtxt(work / "eval.csv", delimiter=",", skiprows=1)
    return columns[:, :-1].T, columns[:, -1] == 1


def agrees(counts: Array) -> bool:
    predicted, variance, real = counts
    return bool(abs(predicted - real) <= 0.03 * real + 2 * variance**0.5)


def side_by_side(counts: Array) -> str:
    predicted, variance, real = counts
    return f"{predicted:.1f} ± {variance**0.5:.1f} / {real:.0f}"


def coverage(work: Path) -> Misses:
    tables = [TRAINING_TABLE, *(SAMPLES / f"{name}.parquet" for name in IN_DOMAIN)]
    tagcast("surrogate", "calibrate", "particlenet-top", *tables, "-o", work / "top")
    rows, strays = [], []
    kinds: dict[str, dict[float, Array]] = {}
    for table in model_card(work / "top")["tables"]:
        difference = table["outputs"]["top_score"]["coverage"]["mean_absolute_difference"]
        if difference > (0.005 if table["held_out"] else 0.015):
            yield f"the coverage on {table['name']} is off by {difference:.4f}"
        rows.append([table["name"], table["jets"], f"{table['flagged']:.2%}", f"{difference:.4f}"])
        for count in (count for count in table["counts"] if count["pt_bin"] is None):
            own = np.array([count["predicted"], count["binomial"] ** 2, count["observed"]])
            if not table["held_out"]:
                sums = kinds.setdefault(count["class"], {})
                sums[count["above"]] = sums.get(count["above"], 0) + own
            if not agrees(own):
                strays.append([table["name"], count["class"], count["above"], side_by_side(own)])
                yield from [f"held-out rows have {strays[-1][1:]}"] if table["held_out"] else []
    show("Per-jet coverage", ["table", "jets", "flagged", "coverage"], rows)
    for kind, points in kinds.items():
        yield from (f"{kind} jets have {side_by_side(own)} tags" for own in points.values() if not agrees(own))
    cells = [[kind, *map(side_by_side, own.values())] for kind, own in kinds.items()]
    show("Tag counts in all samples, predicted / real", ["jets", "above 0.5", "above 0.9", "above 0.99"], cells)
    show("Counts in single samples that are outside the tolerance", ["sample", "jets", "above", "tags"], strays)


def dijets(jets: Columns, min_pt: float) -> tuple[Array, Array]:
    """The rows of the two leading jets of each event that passes the dijet cuts, and their mass."""
    rows = np.flatnonzero((jets["pt"] > min_pt) & (abs(jets["eta"]) < 2))
    _, first, counts = np.unique(jets["event"][rows], return_index=True, return_counts=True)
    pairs = rows[first[counts >= 2, None] + np.arange(2)]
    pairs = pairs[abs(np.diff(jets["eta"][pairs])[:, 0]) < 1.5]
    pt, eta, phi, mass = (jets[name][pairs].astype(float) for name in ("pt", "eta", "phi", "mass"))
    vectors = [np.hypot(pt * np.cosh(eta), mass), pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)]
    energy, *momentum = (component.sum(axis=1) for component in vectors)
    return pairs, np.sqrt(energy**2 - sum(component**2 for component in momentum))


def bin_chances(above: Array, pairs: Array, mass: Array) -> dict[str, Array]:
    """From each jet's chance to pass each of SCORES: for each bin of boosted_ttbar, every event's chance."""
    a, b = above[SCORES.index(0.99)][pairs].T
    in_bin = np.digitize(mass, MASS_EDGES) - 1 == np.arange(len(MASS_EDGES) - 1)[:, None]
    leading = -np.diff(above[:, pairs[:, 0]], axis=0, prepend=1, append=0)
    return {"one_tag": in_bin * (a + b - 2 * a * b), "two_tags": in_bin * a * b, "leading_score": leading}


def efficiency_table(training: Columns) -> Callable[[Columns], Array]:
    def cells(jets: Columns) -> Array:
        return np.asarray(26 * np.digitize(jets["pt"], TABLE_PT_EDGES) + jets["label"].astype(int))

    totals = np.maximum(np.bincount(cells(training)), 1)
    table = np.array([np.bincount(cells(training), training["top_score"] > score) / totals for score in SCORES])
    return lambda jets: table[:, cells(jets)]


def closure(work: Path) -> Misses:
    references = json.loads((REFERENCE_DATA / "fullchain/reference_yields.json").read_text())
    # These are the training's processes, so the pulls test the band of version 1.0.0, which is from its mix.
    card = work / "card.yaml"
    written = yaml.safe_load(tagcast("show", "boosted_ttbar", "--yaml"))
    written["surrogates"]["tagger"]["version"] = "1.0.0"
    card.write_text(yaml.safe_dump(written, sort_keys=False))
    look_up = efficiency_table(training_rows(held_out=False))
    rows = []
    pulls: dict[str, list[float]] = {"surrogate": [], "table": []}
    for name in IN_DOMAIN:
        path, reference = SAMPLES / f"{name}.parquet", references[name]
        result, jets = run(card, path, "--yields-only", out=work / "out"), read(path)
        pairs, mass = dijets(jets, 500)
        weights = jets["weight"][pairs[:, 0]] * reference["cutflow"]["all"] / reference["sum_weights"]
        above = np.array([evaluate("particlenet-top", path, score, work)[0] for score in SCORES])
        members = [bin_chances(own, pairs, mass) for own in above.swapaxes(0, 1)]
        chances = {region: np.mean([own[region] for own in members], axis=0) for region in members[0]}
        tabled = bin_chances(look_up(jets), pairs, mass)
        row = [name]
        for region, chance in chances.items():
            own = (result["regions"] | result["histograms"])[region]
            real = (reference["regions"] | reference["histograms"])[region]
            np.testing.assert_allclose(chance @ weights, own["yield"], rtol=1e-3)
            model_errors = np.hypot(own["epistemic"], own["non_closure"])
            for method, p, error in [("surrogate", chance, model_errors), ("table", tabled[region], 0)]:
                kept = p.sum(axis=1) >= 10
                errors = np.sqrt((p * (1 - p)) @ weights**2 + error**2)
                pulls[method] += list((p @ weights - real["yield"])[kept] / errors[kept])
            total, error = sum(real["yield"]), np.linalg.norm(real["mc_stat"])
            if region in result["regions"]:
                ratios = (
                    [f"{found / total:.3f}" for found in (sum(own["yield"]), sum(tabled[region] @ weights))]
                    if total
                    else []
                )
                row += [f"{ratios[0]} ± {error / total:.3f}", ratios[1]] if total else ["no events", ""]
                if name in SIGNALS and abs(sum(own["yield"]) - total) > 0.03 * total + 2 * error:
                    yield f"{region} of {name} is {ratios[0]} times the reference"
        rows.append(row)
    show("boosted_ttbar over the real tagger", ["sample", "one tag", "by table", "two tags", "by table"], rows)
    widths = {method: np.sqrt(np.mean(np.square(own))) for method, own in pulls.items()}
    rows = [[method, f"{len(own)}", f"{np.mean(own):.2f}", f"{widths[method]:.2f}"] for method, own in pulls.items()]
    show("Pulls", ["method", "bins", "mean", "root mean square"], rows)
    if not 0.7 < widths["surrogate"] < 1.3:
        yield f"the pulls have a width of {widths['surrogate']:.2f}"


def diboson(work: Path) -> Misses:
    path = SAMPLES / "wprime_wz_2000.parquet"
    found, real = (run("boosted_diboson", path, *options, out=work / "out") for options in ([], ["--true-outputs"]))
    rows = []
    for name, region in found["regions"].items():
        for own, true in list(zip(region["cutflow"], real["regions"][name]["cutflow"]))[3:]:
            errors = [f"{own[key] / true['yield']:.3f}" for key in ("yield", "epistemic", "non_closure")]
            rows.append([name, own["cut"], f"{true['events']:.0f}", *errors])
        ratio = region["total"]["yield"] / real["regions"][name]["total"]["yield"]
        if abs(ratio - 1) > 0.07:
            yield f"{name} of boosted_diboson is {ratio:.3f} times the reference"
    header = ["region", "cut", "real events", "ratio", "± epistemic", "± non-closure"]
    show("boosted_diboson over the real tagger on W′ → WZ", header, rows)


def guard(work: Path) -> Misses:
    jets = training_rows(held_out=True)
    tops = select(jets, jets["label"] == 6)
    changes = {
        "unchanged": jets,
        "pT + 2 TeV": jets | {"pt": jets["pt"] + 2000},
        "pT / 4": jets | {"pt": jets["pt"] / 4},
        "mass + 700 GeV": jets | {"mass": jets["mass"] + 700},
        "constituents + 250": jets | {"n_const": jets["n_const"] + 250},
        "top jets with a mass of 400 GeV": tops | {"mass": 0 * tops["mass"] + 400},
        "the same, and so after soft drop": tops | {name: 0 * tops["mass"] + 400 for name in ("mass", "sd_mass")},
        "top jets with 20 constituents, 10 charged": tops
        | {"n_const": 0 * tops["pt"] + 20, "n_charged": 0 * tops["pt"] + 10},
    }
    rows = []
    for index, (name, changed) in enumerate(changes.items()):
        path = save(work / "changed.parquet", changed)
        # No solve is needed above a score of 1.
        shares = [
            1 - evaluate(bundle, path, 1, work)[1].mean()
            for bundle in ("particlenet-top", "particlenet-multi", "particlenet-top-pytorch")
        ]
        rows.append([name, *(f"{share:.2%}" for share in shares)])
        if max(shares[:2]) >= 0.01 if index == 0 else index < 6 and min(shares[:2]) <= 0.95:
            yield f"the guards flag {shares[0]:.2%} and {shares[1]:.2%} of jets: {name}"
    show("Held-out jets flagged", ["jets", "particlenet-top", "particlenet-multi", "ranges only"], rows)


def main() -> int:
    checks = {check.__name__: check for check in (coverage, closure, diboson, guard)}
    with tempfile.TemporaryDirectory() as work:
        misses = [miss for name in sys.argv[1:] or checks for miss in checks[name](Path(work))]
    print(*(f"\nmissed: {miss}" for miss in misses), sep="")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
