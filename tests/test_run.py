"""The main job on the example events: results, the workspace, checks against references."""

import gzip

import jsonschema
import numpy as np
import pyarrow.parquet as pq
import pyhf
import pytest
import yaml
from harness import (
    BUNDLE,
    CARD,
    EXAMPLE,
    REFERENCE_DATA,
    ROOT,
    SAMPLES,
    needs_reference_data,
    peak_memory_mb,
    pinned_card,
    read_json,
    refused,
    run,
    tagcast,
    write,
)
from synthetic import COUNTING_CARD, event, hepmc3


def test_pyhf_validates_and_fits_the_workspace(example):
    workspace = pyhf.Workspace(read_json(example[0] / "workspace.json"))
    model = workspace.model()
    truth = model.config.suggested_init()
    truth[model.config.poi_index] = 0.5
    fitted = pyhf.infer.mle.fit(model.expected_data(truth), model)
    assert fitted[model.config.poi_index] == pytest.approx(0.5, abs=0.01)
    assert pyhf.infer.mle.fit(workspace.data(model), model)[model.config.poi_index] < 0.01


def test_nuisances_have_the_members_covariance(tmp_path):
    # The later versions' wide band is clipped in more bins, and those cannot be compared.
    out = tmp_path / "out"
    result = run(pinned_card(tmp_path, "version: 1.0.0"), EXAMPLE, out=out)
    model = pyhf.Workspace(read_json(out / "workspace.json")).model()
    start = np.array(model.config.suggested_init())
    shifts = []
    for name in [name for name in model.config.par_order if name.startswith("surrogate_")]:
        step = np.zeros_like(start)
        step[model.config.par_slice(name)] = 1
        shifts.append((model.expected_actualdata(start + step) - model.expected_actualdata(start - step)) / 2)
    members = np.hstack(
        [next(iter(result["regions"][name]["members_in_domain"].values())) for name in model.config.channels]
    )
    bins = [[name, index] for name in model.config.channels for index in range(5)]
    whole = [position for position, own in enumerate(bins) if own not in result["limits"]["clipped_bins"]]
    assert len(shifts) == 11 and len(whole) >= 9
    shifts = np.array(shifts)[:, whole]
    np.testing.assert_allclose(shifts.T @ shifts, np.cov(members[:, whole].T), rtol=1e-7, atol=1e-10)


def test_threads_and_standard_input_change_nothing(example, tmp_path):
    for threads in [1, 5]:
        run(CARD, EXAMPLE, "--threads", threads, out=tmp_path)
        for name in ["result.json", "workspace.json"]:
            assert (tmp_path / name).read_bytes() == (example[0] / name).read_bytes()
    piped = run("boosted_ttbar", "-", stdin=gzip.decompress(EXAMPLE.read_bytes()), out=tmp_path, cwd=tmp_path)
    assert piped["regions"] == example[1]["regions"]


def test_both_engines_give_the_same_yields(example, tmp_path):
    result = run(CARD, EXAMPLE, "--engine", "ort", out=tmp_path)
    assert result["tally"]["engines"][0].startswith("ort")
    for name, region in result["regions"].items():
        np.testing.assert_allclose(region["yield"], example[1]["regions"][name]["yield"], rtol=1e-4)


def test_memory_does_not_grow_with_events(counting, tmp_path):
    head, _, rest = hepmc3([event(pt) for pt in range(30, 1030)]).partition("E 0 ")
    body = ("E 0 " + rest).removesuffix("HepMC::Asciiv3-END_EVENT_LISTING\n").encode()
    peaks = [
        peak_memory_mb("run", counting, "-", "-o", tmp_path, feed=[head.encode(), *[body] * n])[0] for n in (10, 500)
    ]
    assert read_json(tmp_path / "result.json")["processes"][0]["events"] == 500_000
    assert peaks[1] < peaks[0] + 5


def test_schemas_are_printed_and_describe_the_files(example):
    documents = {
        "card": [yaml.safe_load(path.read_text()) for path in (ROOT / "analyses").rglob("*.yaml")],
        "bundle": [yaml.safe_load((BUNDLE / "bundle.yaml").read_text())],
        "result": [example[1]],
        "training": [yaml.safe_load((ROOT / "examples/train_top.yaml").read_text())],
    }
    for kind, files in documents.items():
        path = ROOT / f"schemas/{kind}.schema.json"
        assert path.read_text() == tagcast("schema", kind).stdout
        for document in files:
            jsonschema.validate(document, read_json(path))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"format": 1, "regoins": {}}, read_json(ROOT / "schemas/card.schema.json"))


def test_a_table_column_never_replaces_the_surrogate(tmp_path):
    table = pq.read_table(SAMPLES / "zprime_tt_2000.parquet")
    pq.write_table(table.slice(0, 200), tmp_path / "with.parquet")
    pq.write_table(table.slice(0, 200).drop_columns("top_score"), tmp_path / "without.parquet")
    results = [run(CARD, tmp_path / f"{name}.parquet", out=tmp_path)["regions"] for name in ("with", "without")]
    assert results[0] == results[1] != run(CARD, tmp_path / "with.parquet", "--true-outputs", out=tmp_path)["regions"]
    refused("run", CARD, tmp_path / "without.parquet", "--true-outputs", "-o", tmp_path, says="`top_score` is missing")
    refused("run", CARD, EXAMPLE, "--true-outputs", "-o", tmp_path, says="needs a jet table")


@needs_reference_data
def test_true_outputs_give_the_reference_yields(tmp_path):
    for sample, expected in read_json(REFERENCE_DATA / "fullchain/reference_yields.json").items():
        result = run(CARD, REFERENCE_DATA / f"fullchain/samples/{sample}.parquet", "--true-outputs", out=tmp_path)
        assert {row["cut"]: row["yield"] for row in result["cutflows"]["dijet"]} == pytest.approx(expected["cutflow"])
        for kind in ["regions", "histograms"]:
            for name, columns in expected[kind].items():
                for column, values in columns.items():
                    assert result[kind][name][column] == pytest.approx(values, rel=1e-6, abs=6e-5), (sample, name)


def test_check_tells_a_pass_from_a_miss_and_from_no_run(tmp_path):
    write(tmp_path / "events.hepmc", hepmc3([event(30), event(60), event(70), event(150)]))

    def check(numbers, status, events="events.hepmc"):
        tolerance = "{relative: 1%, sigmas: 2}"
        reference = f"references:\n  r: {{source: arithmetic, events: {events}, tolerance: {tolerance}, {numbers}}}"
        done = tagcast("check", write(tmp_path / "card.yaml", COUNTING_CARD + reference), status=status)
        return done.stdout + done.stderr

    assert "1 passed" in check("regions: {hard: [1, 0.5]}, cutflows: {hard: {a jet: 2}}", 0)
    assert "1 passed" in check("regions: {hard: {yield: 1.7, error: 0.1}}", 0)
    assert "FAILED" in check("regions: {hard: {yield: 1.7, error: 0.09}}", 1)
    assert "hard[1]" in check("regions: {hard: [1, 0.51]}", 1)
    assert "FAILED" in check("out_of_domain: {above: 50%}", 1)
    assert "NOT RUN" in check("regions: {hard: 1.5}", 2, events="absent.hepmc")
    assert "did you mean `hard`" in check("regions: {hrad: 1.5}", 2)
    assert "no numbers" in check("regions: {}", 2)
    refused("check", write(tmp_path / "bare.yaml", COUNTING_CARD), says="no references")


def test_a_failed_run_leaves_earlier_results_whole(tmp_path):
    out = tmp_path / "out"
    run(CARD, EXAMPLE, "--max-events", 5, out=out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    cut = write(tmp_path / "cut.hepmc.gz", EXAMPLE.read_bytes()[:300_000])
    refused("run", CARD, cut, "-o", out, says=["cut.hepmc.gz, line ", "truncated inside event"])
    refused("objects", CARD, cut, "-o", out / "result.json", says="truncated")
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before
    run(CARD, write(tmp_path / "bare", hepmc3([event(600)], pb=None)), out=out)
    assert not (out / "workspace.json").exists()
