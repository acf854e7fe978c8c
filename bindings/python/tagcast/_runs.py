"""Runs cards on events."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

from ._core import Error
from ._events import as_hepmc
from ._program import FilePath, Folder, Option, execute
from ._results import Ranking, Result


@overload
def run(  # type: ignore[overload-overlap]
    card: Literal["all"], events: FilePath | Iterable[Any] = (), *, output: FilePath | None = None, **options: Option
) -> Ranking: ...
@overload
def run(
    card: FilePath, events: FilePath | Iterable[Any] = (), *, output: FilePath | None = None, **options: Option
) -> Result: ...
def run(
    card: FilePath, events: FilePath | Iterable[Any] = (), *, output: FilePath | None = None, **options: Option
) -> Result | Ranking:
    """Does what `tagcast run` does. The card "all" ranks every published search.

    `events` are a path, several paths, events of pyhepmc, or what `from_pythia` gives. `output` is a folder for the
    result's files, which are otherwise temporary. Every option of the command is a keyword, as in
    `cross_section="2 fb"`, `yields_only=True` or `set={"min_met": 300}`.
    """
    if isinstance(events, Mapping) or any(hasattr(type(events), name) for name in ["columns", "fields"]):
        raise Error("a card cannot run on a table in memory\n  help: write it as Parquet, and give that file's path")
    items = iter([events] if isinstance(events, str | os.PathLike) else events)
    first = list(itertools.islice(items, 1))
    if not first and not options.get("process"):
        raise Error("there are no events\n  help: give files, or an iterator that has not been used up")
    if all(isinstance(item, str | os.PathLike) for item in first):
        files, feed = [*first, *items], iter(list[bytes]())
    else:
        files, feed = ["-"], as_hepmc(itertools.chain(first, items))

    folder = Folder(output)
    execute(["run"], {"output": folder.path, **options}, [card, *files], feed)
    return Ranking(folder) if card == "all" else Result(folder)
