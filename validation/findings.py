"""Reruns, at a small size, the findings of the papers that tagcast's methods come from.

Usage: findings.py [inputs] [ring]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import TRAINING_TABLE, Columns, model_card, save, show, tagcast

RING_TRAININGS = 3
RING_ROWS = 10_000
RING_TRUTH_ROWS = 200_000


def train(table: Path, work: Path, **keys: Any) -> Path:
    jets = {"algorithm": "antikt", "radius": 0.8, "max_eta": 5}
    recipe = {"format": 1, "name": "finding", "version": "1", "licence": "CC0-1.0", "jets": jets} | keys
    (work / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    bundle = Path(tempfile.mkdtemp(dir=work))
    tagcast("surrogate", "train", work / "recipe.yaml", table, "-o", bundle)
    return bundle


def inputs(work: Path) -> None:
    """The classifier-surrogate paper's ladder of inputs and its offsets, with one chain for each posterior."""
    five = ["pt", "eta", "phi", "energy", "n_const", {"name": "is_top", "expression": "label == 6"}]
    ladder = {
        "five": five,
        "+ soft-drop mass": [*five, "sd_mass"],
        "+ τ₁ to τ₄": [*five, "sd_mass", "tau1", "tau2", "tau3", "tau4"],
    }
    posteriors = {"VIB": {"method": "vib"}, "AdamMCMC": {"chains": 1}}
    keys = {
        "outputs": [{"name": "top_score", "transform": "logit"}],
        "network": {"preset": "small"},
        "fit": {"steps": 8000, "rate": 0.005, "validation": 0.02},
        "calibration": {"tune": False, "held_out": 0.05},
    }
    cards = {
        (step, method): model_card(train(TRAINING_TABLE, work, inputs=own, posterior=posterior, **keys))
        for step, own in ladder.items()
        for method, posterior in posteriors.items()
    }
    divergences = {
        key: card["tables"][0]["outputs"]["top_score"]["accuracy"]["divergence"] for key, card in cards.items()
    }
    rows = [[step, *(f"{divergences[step, method]:.3f}" for method in posteriors)] for step in ladder]
    show("Divergence of the predicted accuracy", ["inputs", *posteriors], rows)
    rows = []
    for attribute in ("pt", "n_const", "sd_mass"):
        for method in posteriors:
            steps = cards["+ τ₁ to τ₄", method]["offsets"][attribute]
            rows.append(
                [
                    attribute,
                    method,
                    *(f"{step['spread']['top_score']:.2f}, {step['accuracy']['top_score']:.2f}" for step in steps),
                ]
            )
    show(
        "Spread and accuracy under offsets",
        ["offset in", "posterior", *(f"{step['standard_deviations']:g}σ" for step in steps)],
        rows,
    )


def ring_points(rows: int, seed: int) -> Columns:
    random = np.random.default_rng(seed)
    radius, angle = 4 + random.gamma(2, 0.5, rows), random.uniform(-np.pi, np.pi, rows)
    # A bundle needs an input, so it gets one that says nothing.
    return {"x": radius * np.cos(angle), "y": radius * np.sin(angle), "coin": random.integers(0, 2, rows)}


def ring(work: Path) -> None:
    truth = save(work / "truth.parquet", ring_points(RING_TRUTH_ROWS, 0))
    chain = {"chains": 1, "rate": 1e-3, "inverse_temperature": 500, "directed_noise": 50, "batch": 500, "ode_steps": 3}
    posteriors: dict[str, Any] = {
        f"AdamMCMC, σ = {noise}": chain | {"noise": noise} for noise in (0.01, 0.05, 0.1, 0.5)
    }
    posteriors["VIB"] = {"method": "vib"}
    keys = {
        "inputs": ["coin"],
        "outputs": [{"name": "x"}, {"name": "y"}],
        "network": {"blocks": 1, "layers": 4, "width": 32},
        "fit": {"steps": 6000, "batch": 500, "rate": 0.01, "validation": 0.02},
        "calibration": {"tune": False, "held_out": 0, "false_alarm_rate": 0},
    }
    polar = ["--axis", "sqrt(x^2 + y^2)", "--axis", "atan2(y, x)", "--max-rows", RING_TRUTH_ROWS, "--draws", 2]
    coverages, amplifications = [], []
    for name, posterior in posteriors.items():
        trainings = []
        for seed in range(1, RING_TRAININGS + 1):
            table = save(work / "ring.parquet", ring_points(RING_ROWS, seed))
            try:
                bundle = train(table, work, posterior=posterior, seed=seed, **keys)
            except RuntimeError as failure:
                print(f"{name}, training {seed}: {failure}", file=sys.stderr)
                continue
            tagcast("surrogate", "calibrate", bundle, truth, *polar)
            trainings.append(model_card(bundle)["tables"][0]["binned"])
        if not trainings:
            continue
        # Each is one binning, in every training.
        binnings = list(zip(*trainings))
        joint = {own[0]["bins"]: own for own in binnings if len(own[0]["axes"]) == 2}
        offsets = [
            np.mean([one["covered"] for one in own], axis=0) - own[0]["levels"] for own in (joint[256], *binnings[-2:])
        ]
        coverages.append([name, len(trainings), *(f"{own.mean():+.2f}, {abs(own).mean():.2f}" for own in offsets)])
        means = {bins: np.mean([one["amplification"] for one in own]) for bins, own in joint.items()}
        direct = np.mean([one["direct"]["amplification"] for one in joint[1024]])
        amplifications.append(
            [
                name,
                *(f"{means[bins]:.3g}" for bins in (16, 64, 256, 1024)),
                f"{means[1024] / 1024:.4f}",
                f"{direct:.2g}",
            ]
        )
    show("Per-bin coverage: MD, MAD", ["posterior", "trainings", "256 bins", "along r", "along φ"], coverages)
    show("Amplification", ["posterior", "16 bins", "64", "256", "1024", "per bin", "direct, 1024 bins"], amplifications)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for finding in (inputs, ring):
            if finding.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                finding(Path(folder))
