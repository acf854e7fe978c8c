"""One CLs evaluation by tagcast and by pyhf with its default back end, on the same files.

Usage: cls.py WORKSPACE [PATCH]. tagcast's time includes starting it and reading the files; pyhf's does not.
"""

import gzip
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pyhf
from timing import BINARY, tagcast_seconds


def load(name: str) -> Any:
    content = Path(name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)


def main(base: str, *patches: str) -> None:
    arguments = ["limit", base, *(f"--patch={patch}" for patch in patches), "--cls-only", "--json"]
    ours = json.loads(subprocess.run([BINARY, *arguments], check=True, capture_output=True).stdout)["cls_obs"]
    our_seconds = tagcast_seconds(arguments, repeats=5)

    workspace, operations = pyhf.Workspace(load(base)), [load(patch) for patch in patches]
    began = time.process_time()
    model = workspace.model(patches=operations)
    theirs, _ = pyhf.infer.hypotest(1.0, workspace.data(model), model, return_expected_set=True)
    their_seconds = time.process_time() - began
    print(f"tagcast: CLs {ours:.6f} in {our_seconds:.4f} s; pyhf: CLs {float(theirs):.6f} in {their_seconds:.1f} s")
    print(f"{their_seconds / our_seconds:.0f} times faster")


if __name__ == "__main__":
    main(*sys.argv[1:])
