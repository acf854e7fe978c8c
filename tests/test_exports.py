"""Exports, each opened with the tool that it is for."""

import csv
import json
import math
import os
import subprocess
import zipfile

import pytest
import yaml
from harness import read_json, refused, run, tagcast, write
from hepdata_validator.full_submission_validator import FullSubmissionValidator
from pytest import approx
from synthetic import COUNTING_CARD, HOSTILE, event, hepmc3, hostile_run

READ_YODA = """
import json, sys, yoda
def described(own):
    has_edges = own.type() == "Estimate1D"
    bins = list(own.bins(True))
    return {
        "label": own.annotation("XLabel"),
        "edges": [[one.xMin(), one.xMax()] for one in bins] if has_edges else list(own.xEdges()),
        "values": [one.val() for one in bins],
        "errors": [{source: list(one.errDownUp(source)) for source in one.sources()} for one in bins],
    }
print(json.dumps({path: described(own) for path, own in yoda.read(sys.argv[1]).items()}))
"""


def in_yoda(out, folder):
    if not (python := os.environ.get("TAGCAST_YODA_PYTHON")):
        pytest.skip("second tier: TAGCAST_YODA_PYTHON names no Python with conda-forge's yoda")
    tagcast("export", out, "-o", folder / "signal.yoda")
    return json.loads(subprocess.check_output([python, "-c", READ_YODA, folder / "signal.yoda"]))


def in_hepdata(out, folder):
    """The tables by name, once HEPData's validator has passed them."""
    tagcast("export", out, "-o", folder / "submission.zip")
    validator = FullSubmissionValidator()
    is_valid = validator.validate(archive=str(folder / "submission.zip"))
    assert is_valid, [own.message for messages in validator.get_messages().values() for own in messages]
    with zipfile.ZipFile(folder / "submission.zip") as archive:
        _, *tables = yaml.safe_load_all(archive.read("submission.yaml"))
        return {table["name"]: yaml.safe_load(archive.read(table["data_file"])) for table in tables}


def in_csv(out, folder):
    tagcast("export", out, "-o", folder / "signal.csv")
    with open(folder / "signal.csv", newline="") as file:
        return list(csv.DictReader(file))


def counted(folder, edges, pb=2.0):
    card = write(folder / "card.yaml", COUNTING_CARD.replace("[50, 100, .inf]", edges))
    events = hepmc3([event(60, [1, 1.5, 0.75]), event(150, [3, 3, 3])], ["Weight", "MUR_low", "MUR_high"], pb=pb)
    run(card, write(folder / "events", events), "--variation", "scale=envelope:MUR*", out=folder / "out")
    return folder / "out"


def test_yoda_reads_every_yield_and_error(example, tmp_path):
    out, result = example
    objects, region = in_yoda(out, tmp_path), result["regions"]["two_tags"]
    signal = objects["/boosted_ttbar/region_two_tags"]
    assert signal["label"] == "Dijet mass [GeV]"
    assert signal["edges"][1] == [1000, 1400] and signal["edges"][-1] == [2300, math.inf]
    assert math.isnan(signal["values"][0]) and signal["values"][1:] == approx(region["yield"], rel=1e-12)
    for source in ["mc_stat", "epistemic", "non_closure"]:
        assert [own[source] for own in signal["errors"][1:]] == [approx([-error, error]) for error in region[source]]
    assert objects["/REF/boosted_ttbar/region_two_tags"]["values"][1:] == region["observed"]
    background = [sum(bin) for bin in zip(*region["backgrounds"].values())]
    assert objects["/boosted_ttbar/background/region_two_tags"]["values"][1:] == approx(background)
    cuts = objects["/boosted_ttbar/cutflow_dijet"]
    assert cuts["edges"] == [f"{step}: {row['cut']}" for step, row in enumerate(result["cutflows"]["dijet"])]
    assert cuts["values"][1:] == approx([row["yield"] for row in result["cutflows"]["dijet"]])


@pytest.mark.parametrize(
    "edges, expected",
    [
        ("[50, 100, 200]", {(50, 100): 0.5, (100, 200): 1.5}),
        ("[-.inf, 100, .inf]", {(-math.inf, 100): 0.5, (100, math.inf): 1.5}),
        ("[100, .inf]", {(100, math.inf): 1.5}),
    ],
)
def test_open_bins_keep_their_places(edges, expected, tmp_path):
    out = counted(tmp_path, edges)
    table = in_hepdata(out, tmp_path)["region_hard"]
    bins = zip(table["independent_variables"][0]["values"], table["dependent_variables"][0]["values"])
    assert {(at["low"], at["high"]): own["value"] for at, own in bins} == approx(expected)
    signal = in_yoda(out, tmp_path)["/card/region_hard"]
    assert {tuple(ends): value for ends, value in zip(signal["edges"], signal["values"]) if value > 0} == approx(
        expected
    )


def test_a_bin_that_is_open_at_both_ends_gets_a_label(tmp_path):
    out = counted(tmp_path, "[-.inf, .inf]")
    assert in_hepdata(out, tmp_path)["region_hard"]["independent_variables"][0]["values"] == [{"value": "all"}]
    signal = in_yoda(out, tmp_path)["/card/region_hard"]
    assert signal["edges"] == ["all"] and signal["values"][1] == approx(2)


def test_a_variation_keeps_its_signs(tmp_path):
    out = counted(tmp_path, "[50, 100]")
    row = in_csv(out, tmp_path)[-1]
    assert [float(row[f"variation_scale_{side}"]) for side in ["up", "down"]] == approx([0.25, -0.125])
    errors = in_hepdata(out, tmp_path)["region_hard"]["dependent_variables"][0]["values"][0]["errors"]
    assert errors[1] == {"asymerror": approx({"plus": 0.25, "minus": -0.125}), "label": "variation_scale"}
    assert in_yoda(out, tmp_path)["/card/region_hard"]["errors"][1]["variation_scale"] == approx([-0.125, 0.25])


def test_hepdata_takes_the_yields_the_limits_and_the_workspace(example, tmp_path):
    out, result = example
    tables, region = in_hepdata(out, tmp_path), result["regions"]["two_tags"]
    columns = {own["header"]["name"]: own["values"] for own in tables["region_two_tags"]["dependent_variables"]}
    assert [own["value"] for own in columns["Signal events"]] == approx(region["yield"], rel=1e-12)
    assert [own["errors"][1]["symerror"] for own in columns["Signal events"]] == approx(region["epistemic"])
    assert [own["value"] for own in columns["Observed events"]] == region["observed"]
    limits = [own["value"] for own in tables["limits"]["dependent_variables"][0]["values"]]
    assert limits == [result["limits"]["cross_section_up_obs_pb"], *result["limits"]["cross_section_up_exp_pb"]]
    with zipfile.ZipFile(tmp_path / "submission.zip") as archive:
        assert json.loads(archive.read("workspace.json")) == read_json(out / "workspace.json")


def test_csv_has_a_row_for_each_bin(example, tmp_path):
    out, result = example
    rows = [row for row in in_csv(out, tmp_path) if (row["kind"], row["name"]) == ("region", "two_tags")]
    for column in ["yield", "mc_stat", "epistemic", "non_closure", "out_of_domain", "observed"]:
        assert [float(row[column]) for row in rows] == approx(result["regions"]["two_tags"][column], rel=1e-12)
    assert (rows[-1]["unit"], float(rows[-1]["low"]), float(rows[-1]["high"])) == ("GeV", 2300, math.inf)


def test_without_a_cross_section_the_numbers_are_called_efficiencies(tmp_path):
    out = counted(tmp_path, "[50, 100]", pb=None)
    row = in_csv(out, tmp_path)[-1]
    assert "yield" not in row and float(row["efficiency"]) == 0.25
    assert float(row["variation_scale_up"]) == approx(0.125) and float(row["out_of_domain"]) == 0
    assert in_hepdata(out, tmp_path)["region_hard"]["dependent_variables"][0]["header"]["name"] == "Signal efficiency"


def test_text_from_cards_stays_text(tmp_path):
    out = hostile_run(tmp_path)
    assert in_csv(out, tmp_path)[-1]["label"] == "'" + HOSTILE
    assert HOSTILE in [own["independent_variables"][0]["header"]["name"] for own in in_hepdata(out, tmp_path).values()]
    assert f"{HOSTILE} [GeV]" in [own["label"] for own in in_yoda(out, tmp_path).values()]


def test_an_export_needs_a_format_and_spares_the_result(tmp_path):
    out = counted(tmp_path, "[50, 100]")
    refused("export", out, "-o", tmp_path / "signal.txt", says="--format")
    refused("export", out, "-o", out / "result.json", "--format", "csv", says="replace the result")
    assert read_json(out / "result.json")["format"] == 1


def test_simulated_backgrounds_add_their_errors_to_the_stated_ones(tmp_path):
    write(tmp_path / "sm.hepmc", hepmc3([event(60), event(70), event(80), event(150)], pb=8))
    text = COUNTING_CARD + "    background: {given: {yield: [50, 30], error: [5, 3]}}\n    observed: [55, 33]\n"
    text += "likelihood: {simulated: {sm: {events: sm.hepmc, normalisation_error: 50%}}}\n"
    text += 'histograms: {hard: {of: "jets[0].pt", edges: [0, 65, 75, 100]}}\n'
    run(write(tmp_path / "card.yaml", text), write(tmp_path / "signal", hepmc3([event(61)])), out=tmp_path)
    rows = [row for row in in_csv(tmp_path, tmp_path) if row["kind"] != "cutflow"]
    assert [float(row["background"]) for row in rows] == approx([56, 32, 2, 2, 2])
    assert [float(row["background_up"]) ** 2 for row in rows] == approx([25 + 12 + 9, 9 + 4 + 1, 5, 5, 5])
    clash = write(tmp_path / "card.yaml", text.replace("given", "sm"))
    refused("run", clash, tmp_path / "signal", "-o", tmp_path, says="both given here and simulated")


def test_a_name_that_reads_as_a_range_passes_hepdata(tmp_path):
    card = COUNTING_CARD.split("regions:")[0] + "regions: {'1-2': {cuts: ['0 - 1e3': count(jets) > 0]}}"
    run(write(tmp_path / "card.yaml", card), write(tmp_path / "events", hepmc3([event(60)])), out=tmp_path / "out")
    tables = in_hepdata(tmp_path / "out", tmp_path).values()
    assert '"1-2"' in [row["value"] for table in tables for row in table["independent_variables"][0]["values"]]
