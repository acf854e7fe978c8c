"""Takes NumPy, pandas, Awkward and Arrow data as a table with a row for each jet."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core import Error

if TYPE_CHECKING:
    import pyarrow

# Such a column has a list of the jet's particles in each row.
PARTICLE_PREFIX = "particle_"


def column_names(data: Any) -> list[str]:
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    # Arrow, Awkward and pandas, in this order.
    for attribute in ["column_names", "fields", "columns"]:
        if hasattr(type(data), attribute):
            return [str(name) for name in getattr(data, attribute)]
    raise Error(
        f"this {type(data).__name__} has no named columns\n  help: give a dictionary of arrays, or a data frame"
    )


def as_arrow(values: Any) -> "pyarrow.Array":
    import pyarrow

    if type(values).__module__.startswith("awkward"):
        import awkward

        return awkward.to_arrow(values, extensionarray=False, list_to32=True)
    if isinstance(values, pyarrow.ChunkedArray):
        return values.combine_chunks()
    if isinstance(values, np.ndarray) and values.ndim > 1:
        return pyarrow.array(values.tolist())
    return pyarrow.array(values)


def depth(column: "pyarrow.Array") -> int:
    """How many lists lie within each other."""
    kind, lists = column.type, 0
    while hasattr(kind, "value_field"):
        kind, lists = kind.value_type, lists + 1
    return lists


def listed_columns(columns: Mapping[str, "pyarrow.Array"]) -> list[str]:
    """The names of those that have a list of objects in each row. One jet's list of particles does not count."""
    return [name for name, column in columns.items() if depth(column) > name.startswith(PARTICLE_PREFIX)]


def jet_rows(data: Any, names: list[str] | None = None) -> tuple["pyarrow.Table", "np.ndarray[Any, Any] | None"]:
    """The columns `names`, or all. If `data` has a list of jets for each event, it also gives their numbers.

    An event's own columns are then repeated for each of its jets.
    """
    import pyarrow

    present = column_names(data)
    if missing := [name for name in names or [] if name not in present]:
        raise Error(f"the jets have no `{missing[0]}`\n  help: give the columns {', '.join(names or [])}")
    columns = {}
    for name in names or present:
        try:
            columns[name] = as_arrow(data[name])
        except pyarrow.ArrowException as cause:
            raise Error(f"the column `{name}` cannot be read: {cause}\n  help: give it one type, or drop it") from None
    if len({len(column) for column in columns.values()}) > 1:
        raise Error("the columns differ in their lengths\n  help: give each an entry for every jet, or for every event")
    listed = listed_columns(columns)
    if not listed:
        return pyarrow.table(columns), None

    counts = columns[listed[0]].value_lengths().fill_null(0).to_numpy()
    for name in listed:
        if not np.array_equal(columns[name].value_lengths().fill_null(0).to_numpy(), counts):
            raise Error(f"`{name}` and `{listed[0]}` are lists of different objects\n  help: keep those of one kind")
    events = np.repeat(np.arange(len(counts)), counts)
    flat = {name: column.flatten() if name in listed else column.take(events) for name, column in columns.items()}
    return pyarrow.table(flat), counts


def write(data: Any, path: Path) -> "np.ndarray[Any, Any] | None":
    """Writes Parquet, and gives the numbers of jets as `jet_rows` does. An Arrow table keeps its metadata."""
    import pyarrow.parquet

    table, counts = jet_rows(data)
    if isinstance(data, pyarrow.Table):
        table = table.replace_schema_metadata(data.schema.metadata)
    pyarrow.parquet.write_table(table, path)
    return counts
