"""What a run has found, as arrays, histograms and statistical models."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._core import Error
from ._program import FilePath, Folder

Array = NDArray[np.float64]
FORMAT = 1


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as cause:
        raise Error(f"cannot read {path}: {cause}\n  help: name a folder that `tagcast run` has written") from None
    if content.get("format", FORMAT) != FORMAT:
        raise Error(f"{path} is of format {content['format']}\n  help: upgrade tagcast")
    return content


class Traits(NamedTuple):
    circular: bool = False
    discrete: bool = False


class Axis(list[tuple[float, float]]):
    """Each bin's two edges."""

    traits = Traits()


@dataclass(frozen=True, eq=False)
class Histogram:
    """A region or histogram, with a number for each bin. mplhep plots it, with `mc_stat` as its errors.

    The signal's numbers are expected events. They are NaN if the run had no cross-section or no luminosity.
    """

    name: str
    edges: Array
    """The last may be infinite. Bins in several variables, and a region without bins, are numbered from 0."""
    yields: Array
    poisson: Array
    mc_stat: Array
    epistemic: Array
    non_closure: Array
    out_of_domain: Array
    efficiency: Array
    backgrounds: dict[str, Array]
    observed: Array | None
    bin_names: list[str]
    """Empty unless the bins have names, as those in several variables do."""

    @classmethod
    def _of(cls, name: str, stored: dict[str, Any]) -> "Histogram":
        bins = len(stored["efficiency"])
        keys = ["yield", "poisson", "mc_stat", "epistemic", "non_closure", "out_of_domain", "efficiency"]
        yields, poisson, mc_stat, epistemic, non_closure, out_of_domain, efficiency = (
            np.array(stored[key] or [np.nan] * bins, dtype=float) for key in keys
        )
        return cls(
            name,
            np.array(stored["edges"] or range(bins + 1), dtype=float),
            yields,
            poisson,
            mc_stat,
            epistemic,
            non_closure,
            out_of_domain,
            efficiency,
            {sample: np.array(counts, dtype=float) for sample, counts in (stored.get("backgrounds") or {}).items()},
            np.array(stored["observed"], dtype=float) if stored.get("observed") else None,
            stored.get("bin_names", []),
        )

    @property
    def drawn_edges(self) -> Array:
        """The edges, with an open bin as wide as its neighbour."""
        finite = self.edges[np.isfinite(self.edges)]
        finite = finite if finite.size else np.array([0.0])
        widths = np.diff(finite) if finite.size > 1 else np.array([1.0])
        edges = np.clip(self.edges, finite[0] - widths[0], finite[-1] + widths[-1])
        return np.asarray(edges)

    # These five are the protocol of the Unified Histogram Interface.
    kind = "COUNT"

    @property
    def axes(self) -> tuple[Axis]:
        edges = self.drawn_edges.tolist()
        return (Axis(zip(edges[:-1], edges[1:])),)

    def values(self) -> Array:
        return self.yields

    def variances(self) -> Array:
        return self.mc_stat**2

    def counts(self) -> Array:
        """The number of unweighted events that would give the same `mc_stat`."""
        return np.asarray(
            np.divide(self.yields**2, self.variances(), np.zeros_like(self.yields), where=self.mc_stat > 0)
        )

    def to_hist(self) -> Any:
        """The signal as a `hist.Hist`."""
        import hist

        made = hist.Hist(hist.axis.Variable(self.drawn_edges, flow=False), storage=hist.storage.Weight())
        made[...] = np.stack([self.values(), self.variances()], axis=-1)
        return made


class Result:
    """One card's result. `folder` has its files, such as report.html."""

    def __init__(self, folder: Folder, within: str = "") -> None:
        self._kept, self.folder = folder, folder.path / within
        stored = self._stored = read_json(self.folder / "result.json")
        self.name: str = stored["name"]
        self.warnings: list[str] = stored["warnings"]
        self.regions = {name: Histogram._of(name, region) for name, region in stored["regions"].items()}
        self.histograms = {name: Histogram._of(name, histogram) for name, histogram in stored["histograms"].items()}
        self.limits: dict[str, Any] | None = stored["limits"]
        """With `cls_obs`, `mu_up_obs` and the other keys of result.json. None if there are no backgrounds to fit."""

    def __repr__(self) -> str:
        return f"<Result of {self.name}: {', '.join([*self.regions, *self.histograms])}>"

    @property
    def excluded(self) -> bool:
        """At 95% CL. Without a verdict it raises an error, so that this is never mistaken for "not excluded"."""
        if not self.limits or self.limits["excluded"] is None:
            raise Error(
                f"{self.name} has no verdict\n  help: that needs a cross-section, backgrounds and observed counts, "
                "and a run without `yields_only`"
            )
        return bool(self.limits["excluded"])

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return copy.deepcopy(self._stored)

    def _model(self) -> dict[str, Any]:
        if not (self.folder / "workspace.json").exists():
            raise Error(f"{self.name} has no statistical model\n  help: it needs a cross-section and backgrounds")
        return read_json(self.folder / "workspace.json")

    def to_pyhf(self) -> Any:
        """The fit that gives the verdict, as a `pyhf.Workspace`."""
        import pyhf

        return pyhf.Workspace(self._model())

    def to_spey(self) -> Any:
        """The same fit as a `spey.StatisticalModel`. It needs the package spey-pyhf."""
        import spey

        background, patch = self._model(), []
        strength = background["measurements"][0]["config"]["poi"]
        for position, channel in enumerate(background["channels"]):
            signal = [
                sample for sample in channel["samples"] if any(m["name"] == strength for m in sample["modifiers"])
            ]
            channel["samples"] = [sample for sample in channel["samples"] if sample not in signal]
            patch += [{"op": "add", "path": f"/channels/{position}/samples/0", "value": sample} for sample in signal]
        return spey.get_backend("pyhf")(analysis=self.name, background_only_model=background, signal_patch=patch)


class Search(NamedTuple):
    """A row of a ranking. r is the signal over its upper limit, so above 1 the signal is excluded."""

    card: str
    status: str
    r_obs: float | None
    r_exp: float | None
    best_region: str | None


class Ranking:
    """All published searches on one signal. `ranking["atlas_2010_14293"]` is that search's result."""

    def __init__(self, folder: Folder) -> None:
        self._kept, self.folder = folder, folder.path
        stored = self._stored = read_json(self.folder / "summary.json")
        self.searches = [Search(*(row[key] for key in Search._fields)) for row in stored["searches"]]
        """With the most sensitive first."""
        self.most_sensitive: str | None = stored["most_sensitive"]
        """None if the signal reaches no search."""
        self.warnings: list[str] = stored["warnings"]

    @property
    def excluded(self) -> bool:
        """The verdict of the most sensitive search, at 95% CL."""
        if self._stored["excluded"] is None:
            raise Error(f"no search has a verdict: {self.searches[0].status}")
        return bool(self._stored["excluded"])

    def __getitem__(self, card: str) -> Result:
        rows = {row["card"]: row for row in self._stored["searches"]}
        if rows[card]["folder"] is None:
            raise Error(f"{card} has not run: {rows[card]['status']}")
        return Result(self._kept, rows[card]["folder"])

    def __repr__(self) -> str:
        width = max(len(search.card) for search in self.searches)
        lines = [f"{'search':{width}}  r expected  r observed  best region"]
        for card, status, r_obs, r_exp, region in self.searches:
            if r_exp is None or r_obs is None:
                lines.append(f"{card:{width}}  {status}")
            else:
                lines.append(f"{card:{width}}  {r_exp:10.3g}  {r_obs:10.3g}  {region or ''}".rstrip())
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The content of summary.json."""
        return read_json(self.folder / "summary.json")


def load(folder: FilePath) -> Result | Ranking:
    """Opens a folder that `tagcast run` has written."""
    return Ranking(Folder(folder)) if Path(folder, "summary.json").exists() else Result(Folder(folder))
