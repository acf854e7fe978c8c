"""The native engine on the published network, against ONNX Runtime and against drawing."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import BINARY, ROOT, Figure, tagcast_seconds

BUNDLE = ROOT / "surrogates/particlenet-top-pytorch"
TABLE = ROOT / "examples/samples/zprime_tt_2000.parquet"
THRESHOLD = 0.99
JETS = 2048
# After adjacent linear layers are folded, five products of this size are nearly all of the work.
FOLDED_FLOPS = 5 * 2 * 64 * 64
CARD = f"""format: 1
luminosity: 1 /fb
objects:
  jets: {{cluster: {{algorithm: antikt, radius: 0.8, max_eta: 5}}, where: pt > 500 and abs(eta) < 2}}
surrogates:
  tagger: {{bundle: {BUNDLE.name}, objects: jets}}
cutflows:
  tagged: [tag: "jets[0].top_score > {THRESHOLD}"]
"""


def against_runtime(work: Path) -> Iterator[Figure]:
    import numpy as np
    import onnxruntime
    import pyarrow.parquet
    import yaml
    from scipy.special import logit, ndtr

    manifest, table = yaml.safe_load((BUNDLE / "bundle.yaml").read_text()), pyarrow.parquet.read_table(TABLE)[:JETS]
    jets = {name: table[name].to_numpy() for name in table.column_names}
    names = jets | {"ln": np.log, "min": np.minimum}
    inputs = [
        (eval(own.get("expression", own["name"]), names) - own["mean"]) / own["scale"] for own in manifest["inputs"]
    ]
    [output], steps = manifest["outputs"], manifest["solver"]["steps"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    members = [onnxruntime.InferenceSession(BUNDLE / f"member_{member}.onnx", options) for member in range(11)]

    def solve(member: Any, conditions: Any) -> Any:
        def field(t: float, x: Any) -> Any:
            return member.run(None, {"t": np.full_like(x, t), "x": x, "c": conditions})[0]

        x, h = np.full((len(conditions), 1), (logit(THRESHOLD) - output["mean"]) / output["scale"], "f4"), 1 / steps
        for t in (step * h for step in range(steps)):
            k1 = field(t, x)
            k2 = field(t + h / 2, x + h / 2 * k1)
            k3 = field(t + h / 2, x + h / 2 * k2)
            x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + field(t + h, x + h * k3))
        return ndtr(-x[:, 0].astype("f8"))

    # ONNX Runtime gets the batch size that suits it best.
    conditions, times = np.stack(inputs, 1).astype("f4"), []
    for batches in (1, 2, 4, 8):
        began = time.process_time()
        theirs = [np.concatenate([solve(own, part) for part in np.split(conditions, batches)]) for own in members]
        times.append(time.process_time() - began)

    def native(rows: int) -> float:
        pyarrow.parquet.write_table(table[:rows], work / "jets.parquet")
        options = [f"--above=top_score={THRESHOLD}", "-o", work / "out.csv", "--threads", 1]
        return tagcast_seconds(["surrogate", "eval", BUNDLE, work / "jets.parquet", *options])

    evaluations = len(members) * 4 * steps
    start_up = native(32)
    peer, own = min(times) / JETS / evaluations, (native(JETS) - start_up) / (JETS - 32) / evaluations
    yield Figure(f"native: {1e6 * own:.2f} µs an evaluation, and ONNX Runtime {1e6 * peer:.2f}", peer / own, least=2)
    ours = np.loadtxt(work / "out.csv", delimiter=",", skiprows=1)[:, :-1]
    yield Figure("the largest difference of their probabilities", abs(ours.T - theirs).max(), most=1e-5)

    matrix, times = np.ones((2048, 2048), "f4"), []
    for _ in range(5):
        began = time.process_time()
        matrix @ matrix
        times.append(time.process_time() - began)
    peak, speed = 2 * 2048**3 / min(times) / 1e9, FOLDED_FLOPS / own / 1e9
    yield Figure(f"native: {speed:.0f} GFLOP/s, and OpenBLAS on a large product {peak:.0f}", speed / peak)


def against_draws(work: Path) -> Figure:
    (work / "card.yaml").write_text(CARD)

    def seconds_and_jets(shards: int, *options: object) -> tuple[float, float]:
        command = ["run", work / "card.yaml", TABLE, "-o", work / "out", "--threads", 1, "--shard", f"1/{shards}"]
        seconds = tagcast_seconds([*command, *options])
        [inputs] = json.loads((work / "out/result.json").read_text())["surrogate_inputs"].values()
        return seconds, sum(inputs["log_pt"])

    def per_jet(shards: int, *options: object) -> float:
        (whole, many), (start_up, few) = (seconds_and_jets(own, *options) for own in (shards, 100_000))
        return 1e3 * (whole - start_up) / (many - few)

    drawn, solved = per_jet(1000, "--sample", "--draws", 1000), per_jet(2)
    return Figure(
        f"a pass probability: {solved:.2f} ms, and {drawn:.0f} with 1000 draws a member", drawn / solved, least=500
    )


def figures(work: Path) -> Iterator[Figure]:
    # In a process of its own, so that BLAS has one thread, and its memory does not count in later figures.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TAGCAST": BINARY}
    shown = subprocess.run([sys.executable, __file__, work], env=environment, check=True, stdout=subprocess.PIPE).stdout
    yield from (Figure(*own) for own in json.loads(shown))
    yield against_draws(work)


if __name__ == "__main__":
    print(json.dumps(list(against_runtime(Path(sys.argv[1])))))
