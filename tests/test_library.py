"""The library's examples give what the program gives on the same jets and events."""

import math
import re
import subprocess

from harness import BINARY, ROOT, assert_same_numbers, environment, read_csv, read_json, run, tagcast, write
from pytest import approx
from synthetic import record


def example(name, *arguments):
    text = subprocess.check_output([BINARY.parent / "examples" / name, *arguments], env=environment(), text=True)
    return dict(line.split(": ", 1) for line in text.splitlines())


def test_a_jet_s_probability_and_draws(tmp_path):
    jet = dict(re.findall(r'\("(\w+)", ([\d.]+)\)', (ROOT / "examples/tag_jets.rs").read_text()))
    table = write(tmp_path / "jet.csv", f"{','.join(jet)}\n{','.join(jet.values())}\n")
    tagcast("surrogate", "eval", "particlenet-top", table, "--above=top_score=0.99", "-o", tmp_path / "out.csv")
    members = [values[0] for name, values in read_csv(tmp_path / "out.csv").items() if name != "in_domain"]
    printed = example("tag_jets")
    assert printed["in domain"] == "true" and 0.1 < float(printed["probability"]) < 0.99
    assert float(printed["probability"]) == approx(sum(members) / len(members), rel=1e-6)
    assert float(printed["share of draws"]) == approx(float(printed["probability"]), abs=0.005)


def test_events_in_memory_equal_those_in_a_file(tmp_path):
    def generated(pt):
        pions = [(211, (pt, py, 0, math.hypot(pt, py), 0), None, 1) for py in (pt, -pt)]
        return [*pions, (1000022, (-2 * pt, 0, 0, math.hypot(2 * pt, 100), 100), None, 1)]

    events = write(tmp_path / "events", record(*(generated(100.0 + 2 * number) for number in range(200))))
    from_file = run("atlas_1605_03814", events, "--cross-section", "0.02pb", out=tmp_path / "file")
    printed = example("run_in_memory", tmp_path / "memory")
    in_memory = read_json(tmp_path / "memory/result.json")
    for key in ["regions", "cutflows", "limits"]:
        assert_same_numbers(in_memory[key], from_file[key], rel=1e-9)
    assert 0 < float(printed["2jt"].split()[0]) == approx(from_file["regions"]["2jt"]["yield"][0])
    assert float(printed["CLs"]) == approx(from_file["limits"]["cls_obs"])
    tagcast("report", tmp_path / "memory")
