"""Evaluates and trains surrogates."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _tables
from ._core import Ensemble
from ._program import FilePath, Folder, Option, execute

# Python notices Ctrl-C between calls, which take a fraction of a second with this many solves of each member.
SOLVES_IN_A_CALL = 4096
# A probability of a flow with several outputs is counted from this many.
DRAWS_FOR_A_PROBABILITY = 240


class Probabilities(NamedTuple):
    """By jet. For lists of jets in events, these are Awkward arrays by event and jet."""

    members: Any
    """Each member's probability, along the last axis."""
    in_domain: Any
    """False where the jet is unlike those in training, so that its numbers cannot be trusted."""

    @property
    def mean(self) -> Any:
        return np.mean(self.members, axis=-1)


class Draws(NamedTuple):
    """By jet, as in `Probabilities`."""

    outputs: dict[str, Any]
    """For each output, its values by member and draw along the last two axes."""
    in_domain: Any


def by_event(values: NDArray[Any], counts: NDArray[Any] | None) -> Any:
    if counts is None:
        return values
    import awkward

    return awkward.unflatten(values, counts)


class Surrogate:
    """A bundle that reads the attributes of jets, opened once and run on one core. Threads may share it.

    Jets are a dictionary of arrays, a NumPy record array, a pandas data frame, an Arrow table or an Awkward array, with
    a column for each of `attributes` and energies in GeV. They must have been clustered as `jet_definition` says.
    """

    def __init__(self, bundle: FilePath) -> None:
        self._ensemble = Ensemble(bundle)
        self.attributes = self._ensemble.attributes()
        self.outputs = self._ensemble.outputs()
        self.members = self._ensemble.members()
        self.jet_definition = self._ensemble.jet_definition()

    def _slices(self, jets: Any, solves: int) -> tuple[list[NDArray[np.float64]], NDArray[Any] | None]:
        table, counts = _tables.jet_rows(jets, self.attributes)
        rows = np.column_stack([np.asarray(column, dtype=float) for column in table.columns])
        size = max(1, SOLVES_IN_A_CALL // max(solves, 1))
        return [rows[start : start + size] for start in range(0, max(len(rows), 1), size)], counts

    def probabilities(self, jets: Any, output: str, above: float) -> Probabilities:
        """The chance that `output` is above a threshold."""
        slices, counts = self._slices(jets, 1 if len(self.outputs) == 1 else DRAWS_FOR_A_PROBABILITY)
        found = [jet for rows in slices for jet in self._ensemble.probabilities(rows, output, above)]
        members = np.array([chances for chances, _ in found], dtype=float).reshape(len(found), self.members)
        in_domain = np.array([flag for _, flag in found], dtype=bool)
        return Probabilities(by_event(members, counts), by_event(in_domain, counts))

    def draws(self, jets: Any, count: int, seed: int = 0) -> Draws:
        """`count` draws of all outputs together. The same jet and seed give the same draws."""
        slices, counts = self._slices(jets, count)
        found = [jet for rows in slices for jet in self._ensemble.draws(rows, count, seed)]
        values = np.array([drawn for drawn, _ in found], dtype=float)
        values = values.reshape(len(found), self.members, count, len(self.outputs))
        outputs = {name: by_event(values[..., index].copy(), counts) for index, name in enumerate(self.outputs)}
        return Draws(outputs, by_event(np.array([flag for _, flag in found], dtype=bool), counts))


def as_file(table: Any, path: Path) -> tuple[FilePath, NDArray[Any] | None]:
    if isinstance(table, str | os.PathLike):
        return table, None
    return path, _tables.write(table, path)


def evaluate(bundle: FilePath, jets: Any, output: str, above: float, **options: Option) -> Probabilities:
    """As `Surrogate.probabilities`, but by `tagcast surrogate eval`, whose options are keywords.

    So it uses all cores or a GPU, takes a file too, and runs bundles that read lists of particles.
    """
    scratch = Folder()
    table, counts = as_file(jets, scratch.path / "jets.parquet")
    written = scratch.path / "probabilities.csv"
    execute(["surrogate", "eval"], {"above": {output: above}, "output": written, **options}, [bundle, table])
    found = np.atleast_1d(np.genfromtxt(written, delimiter=",", names=True))
    members = np.column_stack([found[name] for name in found.dtype.names or [] if name.startswith("member_")])
    return Probabilities(by_event(members, counts), by_event(found["in_domain"] == 1, counts))


def train(config: FilePath | Mapping[str, Any], *tables: Any, output: FilePath, **options: Option) -> Path:
    """Does what `tagcast surrogate train` does, and gives the bundle's path.

    `config` is a YAML file, or its content as a dictionary. Each table is a file, or jets as `Surrogate` takes them.
    """
    scratch = Folder()
    if isinstance(config, Mapping):
        written = scratch.path / "config.yaml"
        written.write_text(json.dumps({"format": 1, **config}, indent=2, default=os.fspath), encoding="utf-8")
        config = written
    if len(tables) == 1 and isinstance(tables[0], list | tuple):
        tables = tuple(tables[0])
    files = [as_file(table, scratch.path / f"table_{number}.parquet")[0] for number, table in enumerate(tables, 1)]
    execute(["surrogate", "train"], {"output": output, **options}, [config, *files])
    return Path(output)
