"""Writes a ROOT file to standard output: Delphes' generated particles as HepMC 3, and any other tree as Parquet.

The program calls this for each ROOT file that it is given. Call it yourself to choose a tree or a collection.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _tables
from ._core import Error
from ._events import FOOTER, HEADER, event_text

# In the order that `event_text` takes.
PARTICLE_LEAVES = ["PID", "Status", "M1", "M2", "Px", "Py", "Pz", "E", "Mass", "X", "Y", "Z"]
EVENTS_AT_ONCE = 100
CHOOSE = "convert it first, with `python -m tagcast.root FILE {} > jets.parquet`"


def only_tree(file: Any, wanted: str | None) -> Any:
    kinds = file.classnames(cycle=False)
    trees = [name for name, kind in kinds.items() if kind in ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")]
    if wanted is None and "Delphes" in trees:
        wanted = "Delphes"
    if wanted in trees or wanted is None and len(trees) == 1:
        return file[wanted or trees[0]]
    if not trees:
        raise Error("it has no tree\n  help: give the output of Delphes, or an ntuple")
    raise Error(f"it has the trees {', '.join(trees)}\n  help: " + CHOOSE.format("--tree NAME"))


def delphes_events(tree: Any) -> Iterator[bytes]:
    import awkward

    leaves = set(tree.keys(full_paths=False))
    particle = [f"Particle.{leaf}" for leaf in PARTICLE_LEAVES]
    if missing := [name for name in [*particle, "Event.Number", "Event.Weight"] if name not in leaves]:
        raise Error(
            f"this output of Delphes has no `{missing[0]}`\n"
            "  help: cards start from generated particles, so keep `Delphes/allParticles` as the branch Particle"
        )
    of_event = [name for name in ["Event.Number", "Event.Weight", "Event.CrossSection"] if name in leaves]
    yield HEADER
    for part in tree.iterate(filter_name=particle + of_event, step_size=EVENTS_AT_ONCE, how=dict):
        rows = np.column_stack([awkward.to_numpy(awkward.flatten(part[name])).astype(float) for name in particle])
        ends = np.cumsum(awkward.to_numpy(awkward.num(part[particle[0]])))
        heads = zip(*(awkward.to_list(part[name][:, 0]) for name in of_event))
        for (number, weight, *cross_section), particles in zip(heads, np.split(rows, ends[:-1])):
            yield event_text(number, [weight], cross_section[0] if cross_section else 0, particles)
    yield FOOTER


def without_prefix(name: str, collection: str) -> str | None:
    """`jet_pt` and `Jet.PT` are of the collection `jet`. None if `name` is not."""
    found = re.fullmatch(re.escape(collection) + r"[_.](.+)", name, flags=re.IGNORECASE)
    return found[1] if found else None


def ntuple_rows(tree: Any, collection: str | None) -> Any:
    """A row for each entry, or if the branches are lists, for each object in them."""
    import pyarrow

    columns = {name: _tables.as_arrow(values) for name, values in tree.arrays(how=dict).items()}
    listed = _tables.listed_columns(columns)
    prefixes = sorted({re.split(r"[_.]", name)[0] for name in listed if not name.startswith(_tables.PARTICLE_PREFIX)})
    if collection is None and len(prefixes) == 1 and all(re.search(r"[_.]", name) for name in listed):
        collection = prefixes[0]
    if collection is not None:
        renamed = {short: column for name, column in columns.items() if (short := without_prefix(name, collection))}
        if not renamed:
            raise Error(f"no branch starts with `{collection}_`\n  help: choose from {', '.join(prefixes)}")
        # Other collections go, and the event's own branches give way to the objects' of the same name.
        kept = [name for name in columns if name not in listed or name.startswith(_tables.PARTICLE_PREFIX)]
        columns = {name: columns[name] for name in kept} | renamed
    if listed and "event" not in columns:
        columns["event"] = pyarrow.array(np.arange(tree.num_entries))
    try:
        return _tables.jet_rows(columns)[0]
    except Error as error:
        raise Error(f"{str(error).splitlines()[0]}\n  help: " + CHOOSE.format("--collection PREFIX")) from None


def convert(path: str, tree_name: str | None, collection: str | None) -> None:
    try:
        import uproot
    except ImportError:
        raise Error("uproot is not installed\n  help: run `pip install 'tagcast[root]'`") from None

    # From an open file, since uproot would take a name with a colon for an address.
    with open(path, "rb") as raw, uproot.open(raw) as file:
        tree = only_tree(file, tree_name)
        if tree.name == "Delphes" and collection is None:
            sys.stdout.buffer.writelines(delphes_events(tree))
        else:
            import pyarrow.parquet

            pyarrow.parquet.write_table(ntuple_rows(tree, collection), sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tagcast.root", description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--tree", help="the tree, if the file has several")
    parser.add_argument("--collection", help="the start of the branches that give the rows, such as `jet` for jet_pt")
    arguments = parser.parse_args()
    try:
        convert(arguments.file, arguments.tree, arguments.collection)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    # uproot has no common type for what a damaged file raises.
    except Exception as cause:
        reason = (str(cause).strip() or type(cause).__name__).splitlines()[0]
        print(f"error: uproot cannot read it: {reason}\n  help: copy the file again", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
