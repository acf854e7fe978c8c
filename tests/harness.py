"""Runs the tagcast binary, and finds the data that tests use."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("TAGCAST", ROOT / "target/release/tagcast")).resolve()
CARD = ROOT / "analyses/boosted_ttbar.yaml"
BUNDLE = ROOT / "surrogates/particlenet-top-pytorch"
EXAMPLE = ROOT / "examples/zprime_tt_2000.hepmc.gz"
SAMPLES = ROOT / "examples/samples"
REFERENCE_DATA = Path(os.environ.get("TAGCAST_REFERENCE_DATA", ROOT.parent / "shared"))

needs_reference_data = pytest.mark.skipif(
    not (REFERENCE_DATA / "fullchain").is_dir(), reason="second tier: the reference data folder is absent"
)


def environment(extra=None):
    own = {"VIRTUAL_ENV": sys.prefix, "TAGCAST_PYTHON": sys.executable, "TAGCAST_PATH": "", "ORT_DYLIB_PATH": ""}
    return {**os.environ, **own, **(extra or {})}


def tagcast(*arguments, status=0, stdin=b"", env=None, cwd=None):
    command = [BINARY, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment(env), cwd=cwd, timeout=900)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "panicked" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def refused(*arguments, says, status=2, **options):
    """Asserts the exit status, and a message that holds each text of `says`."""
    message = tagcast(*arguments, status=status, **options).stderr
    for text in [says] if isinstance(says, str) else says:
        assert text in message, message
    return message


def run(card, *arguments, out, **options):
    tagcast("run", card, *arguments, "-o", out, **options)
    return read_json(out / "result.json")


def events(*arguments, **options):
    return json.loads(tagcast("events", *arguments, "--json", **options).stdout)


def read_json(path):
    def reject(constant):
        raise ValueError(constant)

    return json.loads(Path(path).read_text(), parse_constant=reject)


def read_csv(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def peak_memory_mb(*arguments, feed=(), status=0):
    """Runs tagcast from a small parent, since a child's peak starts from its parent's size."""
    probe = (
        "import resource, subprocess, sys;"
        "code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode;"
        "print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", probe, BINARY, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, env=environment(), bufsize=0, **pipes)
    try:
        for block in feed:
            process.stdin.write(block)
    except BrokenPipeError:
        pass
    out, message = process.communicate()
    code, peak = map(int, out.split())
    assert code == status, message
    return peak / (2**20 if sys.platform == "darwin" else 2**10), message.decode()


def assert_same_numbers(a, b, rel=1e-12, path=""):
    """Compares two JSON values, with numbers to a relative tolerance."""
    if isinstance(a, dict):
        assert a.keys() == b.keys(), path
        for key in a:
            assert_same_numbers(a[key], b[key], rel, f"{path}.{key}")
    elif isinstance(a, list):
        assert len(a) == len(b), path
        for index, (x, y) in enumerate(zip(a, b)):
            assert_same_numbers(x, y, rel, f"{path}[{index}]")
    elif isinstance(a, float):
        assert a == pytest.approx(b, rel=rel, abs=0), path
    else:
        assert a == b, path


def warned(result, text):
    return any(text in warning for warning in result["warnings"])


def pinned_card(folder, pins):
    """`boosted_ttbar`, with keys that pin its bundle."""
    text = CARD.read_text().replace("shared/", f"{ROOT}/analyses/shared/")
    return write(folder / "card.yaml", text.replace("objects: fatjets}", f"objects: fatjets, {pins}}}"))
