"""Trains `particlenet-top-particles`, and holds the shipped bundles against processes that they never saw.

Usage: unseen.py [train] [bands] [inputs] [shipped] [samples] [kaons]

`train` and `bands` make the bundles, and the others the tables of docs/unseen.md. The exit status is 1 if a target is
missed. Tables of particles and trained bundles are kept in $TAGCAST_UNSEEN_CACHE, and made only if they are not there.
It needs the reference data, micromamba, g++ and ONNX Runtime.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import yaml
from common import BINARY, REFERENCE_DATA, ROOT, TRAINING_TABLE, model_card, run, show, tagcast
from slim import LONG_LIVED

from surrogates import IN_DOMAIN

CACHE = Path(os.environ.get("TAGCAST_UNSEEN_CACHE", Path.home() / ".cache/tagcast-unseen"))
CHAIN = REFERENCE_DATA / "fullchain"
SHIPPED = ROOT / "surrogates"
PARTICLES = "particlenet-top-particles"

# The real tagger's outputs, by Pythia card. They are dealt to three folds in this order, so that each fold's training
# keeps some tops, some bosons and some QCD.
SCORES = {
    "ttbar": ["train_scores/ttbar_102"],
    "ttbar_inclusive": ["wide/ttbar_inclusive"],
    "qcd": ["train_scores/qcd_101", "train_scores/qcd_105", "train_scores/qcd_107"],
    "bb": ["wide/bb"],
    "v_jets": ["wide/v_jets"],
    "ss_1800_220": ["wide/ss_1800_220"],
    "zh": ["train_scores/zh_104", "train_scores/zh_110"],
    "hh_1600": ["wide/hh_1600"],
    "wz": ["train_scores/wz_103", "train_scores/wz_109"],
}
# Processes without a detector, which only teach the encoder: their events and seeds.
TEACHING = {
    "two_bodies": (5000, 601),
    "three_bodies": (13000, 602),
    "cascades": (13000, 603),
    "heavy_quarks": (3000, 604),
}
JET_KINDS = ["top=label_is_6 == 1", "boson=label_is_0 == 0", "with b=has_b == 1"]
# A heavier particle that has a boson's label gets V and H scores that are far off. It must not widen a real one's band.
HEAVY_BOSON = "heavy boson=label_is_0 == 0 and label_is_6 == 0 and exp(log_mass) - 10 > if(label_is_25 == 1, 170, 140)"

# Each check yields the targets that it misses.
Misses = Iterator[str]


def generate(card: Path, events: int, seed: int, target: object) -> list[str]:
    return [str(word) for word in (CHAIN / "generate", card, events, seed, target)]


def extracted(name: str, recipe: Path, card: Path, events: int, seed: int, *options: object) -> Path:
    """The events go through a pipe, since they are a hundred times the size of the table."""
    table = CACHE / f"{name}.parquet"
    if not table.exists():
        with subprocess.Popen(generate(card, events, seed, "/dev/stdout"), stdout=subprocess.PIPE) as pythia:
            command = [BINARY, "surrogate", "extract", recipe, "-", *options, "-o", table]
            subprocess.run([str(word) for word in command], stdin=pythia.stdout, check=True)
    return table


def with_scores(name: str, recipe: Path, process: str, scores: Path) -> Path:
    stated = pq.read_metadata(scores).metadata
    events, seed = int(stated[b"events"]), int(stated[b"seed"])
    return extracted(name, recipe, CHAIN / f"cards/{process}.cmnd", events, seed, "--scores", scores)


def tagger_recipe() -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(CHAIN / "particlenet.onnx", CACHE / "particlenet.onnx")
    return Path(shutil.copy(ROOT / "examples/particlenet_encoder.yaml", CACHE))


def labelled_tables() -> list[str]:
    """As PROCESS=FILE."""
    return [
        f"{process}={with_scores(Path(scores).name, tagger_recipe(), process, CHAIN / f'{scores}.parquet')}"
        for process, tables in SCORES.items()
        for scores in tables
    ]


def trained(name: str, recipe: Path, tables: list[str]) -> Path:
    if not (CACHE / name).exists():
        print(tagcast("surrogate", "train", recipe, *tables, "-o", CACHE / name))
    return CACHE / name


def train() -> None:
    tables = labelled_tables()
    for name, (events, seed) in TEACHING.items():
        card = ROOT / f"validation/pythia/teaching/{name}.cmnd"
        tables.append(str(extracted(name, tagger_recipe(), card, events, seed, "--min-pt=400", "--max-abs-eta=2.2")))
    print(trained(PARTICLES, SHIPPED / PARTICLES / "recipe.yaml", tables))


def bands() -> None:
    """The networks of the two bundles for jet tables saw none of the five wider processes."""
    options = [f"--unseen={table}" for table in sorted(CHAIN.glob("wide/*.parquet"))]
    for name, kinds, tested in [
        ("particlenet-top", JET_KINDS, IN_DOMAIN),
        ("particlenet-multi", [HEAVY_BOSON, *JET_KINDS], []),
    ]:
        tables = [TRAINING_TABLE, *(CHAIN / f"samples/{sample}.parquet" for sample in tested)]
        flags = [f"--jet-kind={kind}" for kind in kinds]
        print(tagcast("surrogate", "calibrate", SHIPPED / name, *tables, *options, *flags))


def unseen_counts(bundle: Path) -> list[Any]:
    return [count for count in model_card(bundle)["unseen"]["counts"] if count["output"].endswith("score")]


def is_close(count: Any) -> bool:
    return bool(abs(count["predicted"] - count["observed"]) <= 0.1 * count["observed"] + 2 * count["binomial"])


def band(count: Any) -> float:
    return float(np.hypot(count["epistemic"], count["non_closure"]))


def pull(count: Any) -> float:
    return float((count["predicted"] - count["observed"]) / np.hypot(band(count), count["binomial"]))


def rival(name: str, recipe: Path) -> Path:
    """Only its folds are compared, so two members and the new bundle's length of fit are enough."""
    fit = yaml.safe_load((SHIPPED / PARTICLES / "recipe.yaml").read_text())["fit"]
    changes = {"fit": fit, "posterior": {"method": "bootstrap", "members": 2}, "alternatives": []}
    # The tables count constituents with the long-lived hadrons whole.
    changes["stable"] = sorted(LONG_LIVED)
    path = CACHE / f"{name}.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(recipe.read_text()) | changes, sort_keys=False))
    return trained(name, path, labelled_tables())


def inputs() -> Misses:
    found = {
        "summary": unseen_counts(rival("summary", SHIPPED / "particlenet-top/recipe.yaml")),
        "trained encoder": unseen_counts(SHIPPED / PARTICLES),
        "tagger as encoder": unseen_counts(rival("tagger", tagger_recipe())),
    }
    rows = []
    for counts in zip(*found.values()):
        ratios = [f"{count['predicted'] / count['observed']:.2f}" + "*" * (not is_close(count)) for count in counts]
        rows.append([counts[0]["process"], counts[0]["above"], f"{counts[0]['observed']:.0f}", *ratios])
    rows.append(["close", "", "", *(f"{sum(map(is_close, counts))} of {len(counts)}" for counts in found.values())])
    show("Predicted over real tags, with the process left out", ["process", "above", "real", *found], rows)
    if (share := np.mean([is_close(count) for count in found["trained encoder"]])) < 0.9:
        yield f"only {share:.0%} of the trained encoder's counts are close"


def shipped() -> Misses:
    rows = []
    for name in [PARTICLES, "particlenet-top", "particlenet-multi"]:
        counts = unseen_counts(SHIPPED / name)
        for count in counts:
            if abs(pull(count)) > 3 and not 0 < count["predicted"] - count["observed"] <= count["flagged"]:
                yield f"{name} has a pull of {pull(count):.1f} in {count['process']} at {count['above']}"
        width = np.median([band(count) / count["predicted"] for count in counts])
        flagged = np.median([count["flagged"] / count["predicted"] for count in counts])
        if name == PARTICLES and max(width, flagged) >= 0.1:
            yield f"{name} has a median band of {width:.1%}, and flags {flagged:.1%}"
        largest = max(abs(pull(count)) for count in counts)
        rows.append([name, len(counts), f"{largest:.1f}", f"{width:.1%}", f"{flagged:.1%}"])
    show("Bands fixed without the process", ["bundle", "counts", "largest pull", "median band", "median flagged"], rows)


def zprime_events() -> Path:
    path = CACHE / "zprime_tt_2000.hepmc"
    if not path.exists():
        subprocess.run(generate(CHAIN / "cards/zprime_tt_2000.cmnd", 8000, 201, CACHE / "partial"), check=True)
        (CACHE / "partial").rename(path)
    return path


def samples() -> Misses:
    reference, rows = json.loads((CHAIN / "reference_yields.json").read_text())["zprime_tt_2000"], []
    for card in ["boosted_ttbar_particles", "boosted_ttbar"]:
        result = run(card, zprime_events(), "--yields-only", out=CACHE / "out")
        for name, real in reference["regions"].items():
            total, expected, error = (
                result["regions"][name]["total"],
                sum(real["yield"]),
                np.linalg.norm(real["mc_stat"]),
            )
            width = band(total) / total["yield"]
            rows.append([card, name, f"{total['yield'] / expected:.3f} ± {error / expected:.3f}", f"{width:.1%}"])
            if abs(total["yield"] - expected) > 0.03 * expected + 2 * error or "particles" in card and width >= 0.05:
                yield f"Z′ → tt has {rows[-1]}"
    show("Z′ → tt at 2 TeV, over the real tagger", ["card", "region", "ratio", "band"], rows)

    rows, classes = [], {"qcd": "b", "wprime_wz_2000": "W/Z"}
    recipe = SHIPPED / PARTICLES / "recipe.yaml"
    lists = [with_scores(f"sample_{name}", recipe, name, CHAIN / f"samples/{name}.parquet") for name in classes]
    tagcast("surrogate", "calibrate", SHIPPED / PARTICLES, *lists, "-o", CACHE / "on_samples")
    for bundle in [CACHE / "on_samples", SHIPPED / "particlenet-top"]:
        card = model_card(bundle)
        for name, jets in classes.items():
            [table] = [table for table in card["tables"] if table["name"].endswith(f"{name}.parquet")]
            for count in table["counts"]:
                if count["class"] == jets and count["pt_bin"] is None:
                    found = f"{count['predicted']:.0f} ± {count['binomial']:.0f} ± {band(count):.0f}"
                    rows.append([card["bundle"], name, count["above"], count["observed"], found, f"{pull(count):+.1f}"])
                    if abs(pull(count)) > 2:
                        yield f"the band does not cover {rows[-1]}"
    show("Rare mistags", ["bundle", "sample", "above", "real", "predicted ± binomial ± band", "pull"], rows)


def undecayed(lines: Iterator[str]) -> Iterator[str]:
    """HepMC3 in which the long-lived hadrons are stable, and what they decayed to has the status of a comment."""
    ended: set[str] = set()
    for line in lines:
        kind, *fields = line.split() or [""]
        if kind == "E":
            ended.clear()
        elif kind == "V" and fields[2].strip("[]") in ended:
            ended.add(fields[0])
        elif kind == "P" and (fields[1] in ended or abs(int(fields[2])) in LONG_LIVED):
            ended.add(fields[0])
            line = " ".join(["P", *fields[:-1], "3" if fields[1] in ended else "1"]) + "\n"
        yield line


def kaons() -> Misses:
    """Both files have the same collisions, so no Monte Carlo error hides a difference."""
    with zprime_events().open() as decayed, (CACHE / "whole.hepmc").open("w") as whole:
        whole.writelines(undecayed(decayed))
    rows = []
    for card in ["boosted_ttbar_particles", "boosted_ttbar"]:
        results = [
            run(card, path, "--yields-only", out=CACHE / "out") for path in [zprime_events(), CACHE / "whole.hepmc"]
        ]
        # The leading jet's tags above 0.5, 0.9 and 0.99, and the events with two.
        tags = [np.cumsum(result["histograms"]["leading_score"]["yield"][::-1])[3:0:-1] for result in results]
        pairs = [result["regions"]["two_tags"]["total"]["yield"] for result in results]
        ratios = np.append(tags[1] / tags[0], pairs[1] / pairs[0])
        rows.append([card, *(f"{ratio:.4f}" for ratio in ratios)])
        if "particles" in card and abs(ratios - 1).max() > 0.02:
            yield f"whole kaons change the tags: {rows[-1]}"
    (CACHE / "whole.hepmc").unlink()
    show("Long-lived hadrons whole, over decayed", ["card", "above 0.5", "above 0.9", "above 0.99", "two tags"], rows)


def main() -> int:
    steps: dict[str, Callable[[], Misses | None]] = {
        step.__name__: step for step in (train, bands, inputs, shipped, samples, kaons)
    }
    misses = [miss for name in sys.argv[1:] or list(steps)[2:] for miss in steps[name]() or []]
    print(*(f"\nmissed: {miss}" for miss in misses), sep="")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
