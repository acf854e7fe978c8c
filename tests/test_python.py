"""The Python package gives what the command line gives."""

import gzip
import os
import signal
import subprocess
import sys
import threading
import time

import awkward as ak
import harness
import matplotlib.figure
import mplhep
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyhepmc
import pyhf
import pytest
import yaml
from harness import EXAMPLE, ROOT, SAMPLES, assert_same_numbers, read_csv, read_json, write
from pytest import approx

import tagcast

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
JETS = SAMPLES / "zprime_tt_2000.parquet"
GLUINOS = ROOT / "examples/events/gluino_2200_600.hepmc.gz"


@pytest.fixture(scope="module")
def result():
    return tagcast.run("boosted_ttbar", EXAMPLE)


def test_a_run_gives_the_result_of_the_command_line(result, tmp_path):
    stored = harness.run("boosted_ttbar", EXAMPLE, out=tmp_path)
    assert result.to_dict() == stored == tagcast.load(tmp_path).to_dict()
    region = result.regions["two_tags"]
    assert region.yields.tolist() == stored["regions"]["two_tags"]["yield"] and region.edges[-1] == np.inf
    assert result.excluded is stored["limits"]["excluded"] and (result.folder / "report.html").exists()


def test_options_are_keywords_and_a_temporary_folder_goes_with_its_result(tmp_path):
    options = {"cross_section": "1 fb", "max_events": 40, "yields_only": True, "set": {"jet_pt": 80}, "seed": None}
    found = tagcast.run("atlas_2010_14293", [GLUINOS], **options)
    flags = ["--cross-section=1fb", "--max-events=40", "--yields-only", "--set=jet_pt=80"]
    assert found.to_dict() == harness.run("atlas_2010_14293", GLUINOS, *flags, out=tmp_path)
    with pytest.raises(tagcast.Error, match="has no verdict"):
        assert found.excluded
    assert found.regions["MB_GGd"].bin_names[0] == "4-1000-10"
    folder = found.folder
    del found
    assert not folder.exists()


def test_all_searches_are_ranked(tmp_path):
    ranking = tagcast.run("all", GLUINOS, cross_section="5 fb", max_events=60, output=tmp_path)
    assert ranking.to_dict() == read_json(tmp_path / "summary.json")
    best = ranking.searches[0]
    assert best.card == ranking.most_sensitive == "atlas_2010_14293" and best.card in repr(ranking) and ranking.excluded
    assert best.r_obs == approx(1 / ranking[best.card].limits["mu_up_obs"])
    with pytest.raises(tagcast.Error, match="mcbot.onnx"):
        ranking["atlas_2210_15413"]


def test_errors_and_warnings_are_the_program_s(tmp_path):
    card = write(tmp_path / "card.yaml", "format: 1\nregions: {a: {cuts: [jets > 1]}}")
    with pytest.raises(tagcast.Error) as raised:
        tagcast.run(card, EXAMPLE)
    assert f"error: {raised.value}\n" == harness.refused("run", card, EXAMPLE, "-o", tmp_path, says="line 2")
    with pytest.raises(tagcast.Error, match="--cross-section"):
        tagcast.run("boosted_ttbar", EXAMPLE, cross_secton="1 fb")
    with pytest.raises(tagcast.Error, match="no events"):
        tagcast.run("boosted_ttbar", iter([]))
    with pytest.raises(tagcast.Error, match="write it as Parquet"):
        tagcast.run("boosted_ttbar", pd.DataFrame({"pt": [1.0]}))
    with pytest.raises(tagcast.Error, match="the column `note`"):
        tagcast.evaluate("particlenet-top", pd.DataFrame({"note": ["a", 1]}), "top_score", 0.9)
    with pytest.warns(UserWarning, match="simulated signal events"):
        tagcast.run("boosted_ttbar", EXAMPLE, max_events=10)


def test_pyhepmc_s_events_equal_their_file(result):
    with pyhepmc.open(EXAMPLE) as events:
        found = tagcast.run("boosted_ttbar", events)
    assert_same_numbers(found.to_dict()["regions"], result.to_dict()["regions"], rel=1e-9)
    assert found.limits["cls_obs"] == approx(result.limits["cls_obs"])


def test_a_generator_that_fails_leaves_no_result(tmp_path):
    def events():
        yield gzip.decompress(EXAMPLE.read_bytes()).split(b"\nE 100 ")[0] + b"\n"
        raise ValueError("the generator has crashed")

    with pytest.raises(ValueError, match="crashed"):
        tagcast.run("boosted_ttbar", events(), output=tmp_path)
    assert not (tmp_path / "result.json").exists()


def test_histograms_are_plotted_by_mplhep_and_hist(result):
    region = result.regions["two_tags"]
    [drawn] = mplhep.histplot(region, ax=matplotlib.figure.Figure().subplots())
    values, edges, _ = drawn.stairs.get_data()
    assert values == approx(region.yields) and edges == approx([1000, 1400, 1700, 2000, 2300, 2600])
    assert region.to_hist().variances() == approx(region.mc_stat**2)
    assert region.to_hist().sum().value == approx(result.to_dict()["regions"]["two_tags"]["total"]["yield"])


def test_pyhf_and_spey_give_the_run_s_cls():
    found = tagcast.run("atlas_1605_03814", GLUINOS, cross_section="8 fb")
    workspace = found.to_pyhf()
    model = workspace.model()
    assert float(pyhf.infer.hypotest(1, workspace.data(model), model)) == approx(found.limits["cls_obs"], abs=1e-3)
    [confidence] = found.to_spey().exclusion_confidence_level(allow_negative_signal=False)
    assert 1 - confidence == approx(found.limits["cls_obs"], abs=1e-3) and 0.01 < 1 - confidence < 0.9


@pytest.fixture(scope="module")
def jets():
    return pq.read_table(JETS)[:300]


def test_every_kind_of_table_gives_the_probabilities_of_the_command_line(jets, tmp_path):
    pq.write_table(jets, tmp_path / "jets.parquet")
    command = ["surrogate", "eval", "particlenet-top", tmp_path / "jets.parquet", "--above=top_score=0.9"]
    harness.tagcast(*command, "-o", tmp_path / "out.csv")
    *members, in_domain = read_csv(tmp_path / "out.csv").values()
    surrogate, frame = tagcast.Surrogate("particlenet-top"), pd.DataFrame(jets.to_pydict())
    columns = {name: column.to_numpy() for name, column in frame.items()}
    for table in [jets, frame, columns, frame.to_records(), ak.Array(columns)]:
        found = surrogate.probabilities(table, "top_score", above=0.9)
        assert found.members == approx(np.transpose(members), rel=1e-5) and found.in_domain.tolist() == list(in_domain)

    counts = [2, 0, 297, 1]
    events = ak.unflatten(ak.Array(columns), counts)
    for listed in [
        surrogate.probabilities(events, "top_score", 0.9),
        tagcast.evaluate("particlenet-top", events, "top_score", 0.9, threads=1),
    ]:
        assert ak.num(listed.mean).tolist() == counts and ak.flatten(listed.mean).tolist() == approx(
            found.mean, rel=1e-5
        )
    assert surrogate.probabilities(jets[:0], "top_score", 0.9).members.shape == (0, 11)
    with pytest.raises(tagcast.Error, match="have no `tau2`"):
        surrogate.probabilities(frame.drop(columns="tau2"), "top_score", 0.9)
    with pytest.raises(tagcast.Error, match="finite value"):
        surrogate.probabilities(frame.assign(pt=np.nan), "top_score", 0.9)


def test_draws_pass_as_often_as_the_probability_says(jets):
    surrogate = tagcast.Surrogate("particlenet-top")
    scores = surrogate.draws(jets[:5], 1000, seed=3).outputs["top_score"]
    assert (scores > 0.9).mean(-1) == approx(surrogate.probabilities(jets[:5], "top_score", 0.9).members, abs=0.005)


def test_training_on_a_data_frame_equals_that_on_its_file(tmp_path):
    config = yaml.safe_load((ROOT / "examples/tutorial/train.yaml").read_text())
    config |= {"fit": {"steps": 100, "batch": 64}, "posterior": {"method": "bootstrap", "members": 2}}
    table = pq.read_table(JETS)[:3000]
    pq.write_table(table, tmp_path / "table_1.parquet")
    bundle = tagcast.train(config, [table.to_pandas()], output=tmp_path / "frame")
    recipe = write(tmp_path / "train.yaml", yaml.safe_dump(config))
    harness.tagcast("surrogate", "train", recipe, tmp_path / "table_1.parquet", "-o", tmp_path / "file")
    assert (bundle / "member_1.onnx").read_bytes() == (tmp_path / "file/member_1.onnx").read_bytes()


def test_other_threads_go_on_during_an_evaluation(jets):
    surrogate, ticks, is_done = tagcast.Surrogate("particlenet-top-pytorch"), [], threading.Event()

    def tick():
        while not is_done.wait(0.001):
            ticks.append(1)

    # Without being released, the lock would then stay with one thread.
    interval = sys.getswitchinterval()
    rows = np.column_stack([jets[name] for name in surrogate.attributes]).astype(float).repeat(10, 0)
    sys.setswitchinterval(60)
    threading.Thread(target=tick).start()
    try:
        before = len(ticks)
        surrogate._ensemble.probabilities(rows, "top_score", 0.9)
        during = len(ticks) - before
    finally:
        is_done.set()
        sys.setswitchinterval(interval)
    assert during > 0


@pytest.mark.parametrize(
    "endless",
    [
        "tagcast.run('boosted_ttbar', sys.argv[1])",
        "surrogate.draws(dict.fromkeys(surrogate.attributes, numpy.ones(100_000)), 4000)",
    ],
)
def test_ctrl_c_stops_it(endless, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = f"""import signal, sys, numpy, pyarrow, tagcast
signal.signal(signal.SIGINT, signal.default_int_handler)
surrogate = tagcast.Surrogate('particlenet-top')
print(flush=True)
{endless}"""
    command = [sys.executable, "-c", script, tmp_path / "pipe"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as python:
        python.stdout.readline()
        time.sleep(1)
        python.send_signal(signal.SIGINT)
        try:
            assert "KeyboardInterrupt" in python.communicate(timeout=60)[1]
        finally:
            python.kill()
    # Nothing is left that reads the pipe.
    with pytest.raises(OSError):
        os.open(tmp_path / "pipe", os.O_WRONLY | os.O_NONBLOCK)


def test_the_gpu_extra_s_libraries_are_loaded_before_the_program(tmp_path):
    write(tmp_path / "onnxruntime/__init__.py", "def preload_dlls():\n    print('preloaded')\n")
    command = [sys.executable, "-m", "tagcast", "surrogate", "verify", "particlenet-top"]
    environment = harness.environment({"PYTHONPATH": str(tmp_path)})
    on_gpu, on_cpu = (
        subprocess.run([*command, *device], env=environment, capture_output=True, text=True)
        for device in [["--device", "cuda:63"], []]
    )
    assert on_gpu.stderr.startswith("preloaded") and str(tmp_path / "onnxruntime/capi") in on_gpu.stderr
    assert on_cpu.returncode == 0 and "preloaded" not in on_cpu.stderr


@pytest.mark.skipif(not os.environ.get("TAGCAST_TEST_PYTHIA"), reason="second tier: set TAGCAST_TEST_PYTHIA=1")
def test_pythia_s_bindings_give_the_events_of_its_hepmc_interface(tmp_path):
    subprocess.run([ROOT / "validation/pythia/generate", "zprime_tt_2000", "60", "7", tmp_path / "file"], check=True)
    prefix = os.environ.get("PYTHIA_PREFIX", os.path.expanduser("~/.cache/tagcast-pythia"))
    subprocess.run([f"{prefix}/bin/python", "-m", "pip", "install", "-q", "--target", tmp_path, "numpy"], check=True)
    script = f"""import pythia8, tagcast
pythia = pythia8.Pythia("{prefix}/share/Pythia8/xmldoc", False)
pythia.readFile("{ROOT}/validation/pythia/zprime_tt_2000.cmnd")
for line in ["Print:quiet = on", "Random:setSeed = on", "Random:seed = 7"]:
    pythia.readString(line)
pythia.init()
tagcast.run("boosted_ttbar_particles", tagcast.from_pythia(pythia, 60), output="{tmp_path}/memory")"""
    paths = {"PYTHONPATH": f"{ROOT}/bindings/python:{tmp_path}"}
    subprocess.run([f"{prefix}/bin/python", "-c", script], env=harness.environment(paths), check=True)
    expected = harness.run("boosted_ttbar_particles", tmp_path / "file", out=tmp_path / "out")
    found = read_json(tmp_path / "memory/result.json")
    for name, region in expected["regions"].items():
        assert found["regions"][name]["yield"] == approx(region["yield"], rel=1e-4)
    assert found["warnings"] == expected["warnings"]
