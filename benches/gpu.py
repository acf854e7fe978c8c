"""A GPU against the CPU of the same machine, in wall time with start-up taken out.

Usage: gpu.py [DEVICE], where the default is cuda.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
from timing import BINARY, ROOT, cost, listing

TABLE_COPIES = 30
EVENT_COPIES = 240


def main(device: str, work: Path) -> None:
    engines = {
        "native, 1 thread": ["--threads", "1"],
        "native, all threads": [],
        f"{device}, 1 thread": ["--engine", "ort", "--device", device, "--threads", "1"],
        f"{device}, all threads": ["--engine", "ort", "--device", device],
    }
    jets = pyarrow.parquet.read_table(ROOT / "examples/samples/zprime_tt_2000.parquet")
    pyarrow.parquet.write_table(pyarrow.concat_tables([jets] * TABLE_COPIES), work / "many.parquet")
    pyarrow.parquet.write_table(jets, work / "some.parquet")
    pyarrow.parquet.write_table(jets[:10], work / "few.parquet")
    for bundle in ["particlenet-top", "particlenet-top-pytorch"]:
        found = []
        for name, options in engines.items():
            command = [BINARY, "surrogate", "eval", bundle, "--above=top_score=0.99", "-o", work / "out.csv", *options]
            table, rows = ("some", len(jets)) if name == "native, 1 thread" else ("many", TABLE_COPIES * len(jets))
            start_up, whole = (cost([*command, work / f"{own}.parquet"], 1).wall for own in ("few", table))
            found.append(np.loadtxt(work / "out.csv", delimiter=",", skiprows=1, max_rows=len(jets))[:, :-1])
            print(
                f"{bundle}, {name}: {(whole - start_up) / rows * 1e6:.1f} µs a jet after {start_up:.1f} s; "
                f"probabilities differ by {abs(found[-1] - found[0]).max():.1e}",
                flush=True,
            )

    header, events, footer = listing(gzip.decompress((ROOT / "examples/zprime_tt_2000.hepmc.gz").read_bytes()))
    with open(work / "events.hepmc", "wb") as file:
        file.writelines([header, *[events] * EVENT_COPIES, footer])
    count, yields = EVENT_COPIES * (1 + events.count(b"\nE ")), []
    for name, options in engines.items():
        command = [BINARY, "run", "boosted_ttbar", work / "events.hepmc", "-o", work / "out", *options]
        start_up, whole = (cost([*command, *own], 1).wall for own in (["--max-events", "10"], []))
        yields.append(json.loads((work / "out/result.json").read_text())["regions"]["two_tags"]["total"]["yield"])
        print(
            f"boosted_ttbar, {name}: {(whole - start_up) / count * 1e6:.0f} µs an event after {start_up:.1f} s; "
            f"the yield differs by {abs(yields[-1] / yields[0] - 1):.1e}",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else "cuda", Path(folder))
