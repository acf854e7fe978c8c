"""What the validation scripts share: running tagcast, reading tables, and printing Markdown."""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("TAGCAST", ROOT / "target/release/tagcast")).resolve()
REFERENCE_DATA = Path(os.environ.get("TAGCAST_REFERENCE_DATA", ROOT.parent / "shared"))
TRAINING_TABLE = REFERENCE_DATA / "fullchain/train.parquet"

Array = NDArray[Any]
Columns = dict[str, Array]


def tagcast(*arguments: object) -> str:
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def run(card: object, *arguments: object, out: Path) -> Any:
    tagcast("run", card, *arguments, "-o", out)
    return json.loads((out / "result.json").read_text())


def model_card(bundle: Path) -> Any:
    return json.loads((bundle / "calibration/calibration.json").read_text())


def read(path: Path) -> Columns:
    table = pq.read_table(path)
    return {name: table[name].to_numpy() for name in table.column_names}


def save(path: Path, columns: Columns) -> Path:
    pq.write_table(pa.table(columns), path)
    return path


def select(columns: Columns, rows: Array) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def is_held_out(rows: int, share: float, seed: int) -> Array:
    """The split of docs/calibration.md."""
    z = np.uint64(seed) + np.arange(1, rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray((z ^ (z >> np.uint64(31))).astype(float) < share * 2.0**64)


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n{title}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n", flush=True)
