"""A reader of flow bundles with one continuous output, written from docs/format.md to test that it is complete."""

import hashlib
import json
import math
import re
from pathlib import Path

import numpy as np
import onnxruntime
import yaml

KEYS = """format name version upgrade kind description licence citation provenance posterior jets stable inputs outputs
tensors time solver members domain non_closure jet_kinds training sha256""".split()
TRANSFORMS = {"identity": lambda y: y, "log": np.log, "logit": lambda y: np.log(y) - np.log1p(-y)}
NAMES = {name: getattr(np, name) for name in "pi abs sqrt log log10 exp sin cos tan sinh cosh tanh floor".split()}
NAMES |= {"ln": np.log, "clamp": np.clip, "min": lambda *x: np.min(x), "max": lambda *x: np.max(x), "true": True}
NAMES["if_"] = np.where  # Evaluating both sides is harmless, as NumPy gives NaN and does not raise.


def require(condition, message):
    if not condition:
        raise ValueError(f"cannot read the bundle: {message}")


class Bundle:
    def __init__(self, folder):
        folder = Path(folder)
        self.manifest = m = yaml.safe_load((folder / "bundle.yaml").read_bytes())
        require(m.get("format") == 1, f"unknown format {m.get('format')}")
        require(m.get("kind", "flow") == "flow", f"kind {m.get('kind')} is not a flow")
        require(not (extra := set(m) - set(KEYS)), f"unknown or unsupported keys {sorted(extra)}")
        require(len(m["outputs"]) == 1 and "values" not in m["outputs"][0], "it must have one continuous output")
        require(m.get("time") in ("normal_to_data", "data_to_normal"), f"unknown time {m.get('time')}")
        require(m["solver"].get("method", "rk4") == "rk4", f"unknown solver {m['solver']}")
        self.output, self.domain = m["outputs"][0], m.get("domain") or {}
        self.t_latent = 0 if m["time"] == "normal_to_data" else 1
        guard_files = ["density.json"] if self.domain.get("guard") else []
        for name in [*m["members"], "test_vectors.json", *guard_files]:
            digest = hashlib.sha256((folder / name).read_bytes()).hexdigest()
            require(digest == m.get("sha256", {}).get(name), f"wrong or missing SHA-256 for {name}")
        self.density = json.loads((folder / "density.json").read_bytes()) if guard_files else {"format": 1}
        require(self.density.get("format") == 1, "unknown format of density.json")
        self.members = [onnxruntime.InferenceSession(folder / name) for name in m["members"]]

    def inputs(self, jets):
        """The values u and the standardised values c, each [rows, inputs]."""
        rows = [dict(zip(jets, row, strict=True)) for row in np.column_stack(list(jets.values())).astype(float)]
        u, c = np.empty((2, len(rows), len(self.manifest["inputs"])))
        for i, entry in enumerate(self.manifest["inputs"]):
            text = str(entry["nuisance"]["nominal"] if entry.get("nuisance") else entry.get("expression") or "")
            code = compile(re.sub(r"\bif\s*\(", "if_(", text or entry["name"]).replace("^", "**"), text, "eval")
            u[:, i] = [eval(code, NAMES | row) for row in rows]  # The bundle is trusted here: eval runs any code.
            c[:, i] = (u[:, i] - entry.get("mean", 0)) / entry.get("scale", 1)
        return u, c

    def solve(self, member, x, c, start, steps):
        """Carries x from t = start to the other end, by the classical Runge-Kutta method."""
        names = {"time": "t", "state": "x", "conditions": "c", "velocity": "v"} | self.manifest.get("tensors", {})

        def v(t, x):
            feed = {"time": np.full_like(x, t), "state": x, "conditions": c}
            return member.run([names["velocity"]], {names[k]: a.astype(np.float32) for k, a in feed.items()})[0]

        x, h = np.full((len(c), 1), x, dtype=float), (1 - 2 * start) / steps
        for t in start + h * np.arange(steps):
            k1 = v(t, x)
            k2 = v(t + h / 2, x + h / 2 * k1)
            k3 = v(t + h / 2, x + h / 2 * k2)
            x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + v(t + h, x + h * k3))
        return x[:, 0]

    def probabilities(self, jets, threshold):
        """P(output > threshold), as [members, rows]."""
        transform, c = self.output.get("transform", "identity"), self.inputs(jets)[1]
        if (transform != "identity" and threshold <= 0) or (transform == "logit" and threshold >= 1):
            return np.full((len(self.members), len(c)), float(threshold <= 0))  # The output cannot get beyond these.
        x = (TRANSFORMS[transform](threshold) - self.output.get("mean", 0)) / self.output.get("scale", 1)
        z = [self.solve(member, x, c, 1 - self.t_latent, self.manifest["solver"]["steps"]) for member in self.members]
        return np.vectorize(math.erfc, otypes=[float])(np.array(z) / math.sqrt(2)) / 2

    def in_domain(self, jets):
        """Whether each row passes the tests of the ranges, the density and the members' spread."""
        (u, c), guard = self.inputs(jets), self.domain.get("guard") or {}
        inside, names = np.ones(len(u), dtype=bool), [entry["name"] for entry in self.manifest["inputs"]]
        for name, (low, high) in self.domain.get("ranges", {}).items():
            value, margin = u[:, names.index(name)], 1e-6 * (high - low)
            inside &= (low - margin <= value) & (value <= high + margin)
        if guard:
            w, logs = np.zeros((len(names), len(names))), []
            for component in self.density["components"]:
                w[np.tril_indices(len(names))] = component["whitening"]
                logs.append(component["log_peak"] - (((c - component["mean"]) @ w.T) ** 2).sum(axis=1) / 2)
            inside &= np.logaddexp.reduce(logs) >= guard["min_log_density"]
        if guard.get("max_spread") is not None:
            typical = [self.solve(member, 0, c, self.t_latent, steps=1) for member in self.members]
            inside &= np.std(typical, axis=0) <= guard["max_spread"]
        return inside
