"""Backgrounds in the forms that experiments publish, and the verdict of a run."""

import csv
import gzip
import json

import jsonpatch
import numpy as np
import pyhf
import pytest
from harness import REFERENCE_DATA, SAMPLES, needs_reference_data, read_json, refused, run, tagcast, write
from likelihoods import assert_pyhf_agrees, careful_pyhf, counting, modifier, random_workspace
from pytest import approx
from synthetic import COUNTING_CARD, event, hepmc3, jet_table, shift_bundle

# 20 pb, shared equally by the two bins of the counting card.
SIGNAL = hepmc3([event(60 + 90 * (n % 2) + n / 1e3, [1, 1.3, 0.7]) for n in range(400)], ["Weight", "a", "b"], pb=20)
OBSERVED = "    observed: [50, 30]\n"


def background(errors=""):
    return f"    background: {{sm: {{yield: [50, 30], {errors}}}}}\n{OBSERVED}"


@pytest.fixture
def verdict(tmp_path):
    def run_on(addition, *options, signal=SIGNAL, card=COUNTING_CARD):
        files = write(tmp_path / "card.yaml", card + addition), write(tmp_path / "signal", signal)
        return run(*files, *options, out=tmp_path / "out")["limits"]

    return run_on


def test_the_example_ends_with_the_verdict_of_pyhf(example):
    limits = example[1]["limits"]
    with careful_pyhf():
        assert_pyhf_agrees(limits, read_json(example[0] / "workspace.json"), curves=[0])
    assert limits["cross_section_up_obs_pb"] == approx(limits["mu_up_obs"] * example[1]["cross_section_pb"])
    assert limits["without_epistemic"]["mu_up_exp_median"] < limits["mu_up_exp"][2]
    assert "EXCLUDED at 95% CL" in (example[0] / "report.html").read_text()


def test_each_uncertainty_weakens_the_expected_limit(verdict):
    plain = verdict(background())["mu_up_exp"][2]
    weakened = [
        verdict(background("error: [8, 5]")),
        verdict(background("error_up: [2, 2], error_down: [9, 6]")),
        verdict(background("normalisation_error: 20%")),
        verdict(background() + "likelihood: {covariance: {regions: [hard], matrix: [[64, 20], [20, 25]]}}"),
        verdict(background(), "--variation", "scale=envelope:a,b"),
        verdict(background(), signal=hepmc3([event(60 + 90 * (n % 2)) for n in range(10)], pb=20)),
    ]
    assert all(own["mu_up_exp"][2] > 1.03 * plain for own in weakened), [
        own["mu_up_exp"][2] / plain for own in weakened
    ]


def test_errors_enter_the_workspace_as_given(verdict, tmp_path):
    verdict("    background: {sm: {yield: [50, 0], error_up: [10, 2], error_down: [4, 0]}}\n    observed: [50, 1]")
    model = pyhf.Workspace(read_json(tmp_path / "out/workspace.json")).model()

    def expected(**values):
        parameters = np.array(model.config.suggested_init())
        for name, value in {"mu": 0, **values}.items():
            parameters[model.config.par_slice(name)] = value
        return model.expected_actualdata(parameters)

    assert expected(sm_error_hard_0=1, sm_error_hard_1=1) == approx([60, 2])
    assert expected(sm_error_hard_0=-1) == approx([46, 0])


def test_negative_yields_are_clipped_and_listed(verdict):
    limits = verdict(background(), signal=hepmc3([event(60 + n / 100) for n in range(99)] + [event(150, [-1])], pb=20))
    assert limits["status"] == "ok" and limits["clipped_bins"] == [["hard", 1]]
    assert verdict(background(), signal=hepmc3([event(30)]))["status"] == "no_signal"


def test_overlapping_regions_are_never_multiplied(verdict):
    other = "  other:\n    cuts: [CUT]\n    background: {sm: {yield: 4}}\n    observed: 30\n"
    overlapping = verdict(background() + other.replace("CUT", "'jets[0].pt > 100'"))
    assert overlapping["regions"] == ["other"] and len(overlapping["fits"]) == 2
    assert overlapping["mu_up_obs"] > verdict(background())["mu_up_obs"]
    joined = verdict(
        background() + other.replace("CUT", "'jets[0].pt < 50'") + "likelihood: {exclusive: [[hard, other]]}"
    )
    assert joined["regions"] == ["hard", "other"] and len(joined["fits"]) == 1


def test_projection_is_the_card_at_that_luminosity(verdict):
    projected = verdict(background("error: [8, 5]"), "--luminosity", "4/pb")["projection"]["mu_up_exp"]
    direct = "    background: {sm: {yield: [200, 120], error: [32, 20]}}\n    observed: [200, 120]"
    assert projected == approx(verdict(direct, card=COUNTING_CARD.replace("1 /pb", "4 /pb"))["mu_up_exp"], rel=1e-3)


@pytest.mark.parametrize(
    "text", ["64,20\n20,25", "bin;a;b\na;64,0;20,0\nb;20,0;25,0", "Covariance\n1 2\n64.0  20\n20  25"]
)
def test_a_covariance_is_reproduced(text, verdict, tmp_path):
    write(tmp_path / "matrix.csv", text)
    verdict(background() + "likelihood: {covariance: {regions: [hard], file: matrix.csv}}")
    modifiers = read_json(tmp_path / "out/workspace.json")["channels"][0]["samples"][1]["modifiers"]
    shifts = np.array([own["data"]["hi_data"] for own in modifiers]) - [50, 30]
    np.testing.assert_allclose(shifts.T @ shifts, [[64, 20], [20, 25]])


@pytest.mark.parametrize(
    "errors, matrix, says",
    [
        ("", "[[64, 50], [50, 25]]", "beyond one"),
        ("", "[[64, 0], [20, 25]]", "not symmetric"),
        ("", "[[1, 0.5], [0.5, 1]]", "correlations"),
        ("", "[[64]]", "2 by 2"),
        ("error: [8, 5]", "[[64, 20], [20, 25]]", "holds all uncertainty"),
    ],
)
def test_faulty_covariances_are_refused(errors, matrix, says, tmp_path):
    text = COUNTING_CARD + background(errors) + f"likelihood: {{covariance: {{regions: [hard], matrix: {matrix}}}}}"
    refused("run", write(tmp_path / "card.yaml", text), "-", "-o", tmp_path, says=["line 15", says])


def test_a_published_workspace_gets_a_patch(verdict, tmp_path):
    published = counting([0] * 3, [30, 70, 50], [31, 75, 48], [], [modifier("e", "shapesys", [3, 5, 5])])
    published["channels"][0]["samples"].pop(0)
    published["channels"].insert(0, random_workspace(0)["channels"][1])
    published["observations"].append(random_workspace(0)["observations"][1])
    write(tmp_path / "data/bkg.json.gz", gzip.compress(json.dumps(published).encode()))
    entry = "{file: bkg.json.gz, source: HEPData, channels: {hard: {channel: c, bins: [2, 0]}}, drop: [control]}"
    addition = f"    observed: [48, 31]\nlikelihood: {{workspaces: [{entry}]}}"
    limits = verdict(addition, "--data", tmp_path / "data")

    patched = jsonpatch.apply_patch(published, read_json(tmp_path / "out/patch.json"))
    assert patched == read_json(tmp_path / "out/workspace.json")
    assert [channel["samples"][0]["data"] for channel in patched["channels"]] == [approx([10, 0, 10])]
    assert_pyhf_agrees(limits, patched, curves=[0])
    tagcast("merge", tmp_path / "out", "-o", tmp_path / "merged")
    assert read_json(tmp_path / "merged/result.json")["limits"] == limits

    refused("run", tmp_path / "card.yaml", "-", "-o", tmp_path, says="get it from HEPData")
    swapped = write(tmp_path / "data/card.yaml", COUNTING_CARD + addition.replace("[2, 0]", "[0, 2]"))
    refused("run", swapped, "-", "-o", tmp_path, says="observes [48.0, 31.0], and channel `c` [31.0, 48.0]")


TAGGED = """    observed: [50, 30]
surrogates: {tagger: {bundle: shift, objects: jets}}
likelihood:
  simulated:
    sm: {events: sm.csv, cross_section: 160 pb, normalisation_error: 10%}
"""


@pytest.fixture
def tagged(tmp_path):
    """A card whose second bin is half out of domain."""
    shift_bundle(tmp_path, [0.7, 1.0, 1.3], max_pt=200)
    write(tmp_path / "sm.csv", jet_table([[([60, 70, 150, 250][n % 4], n / 100)] for n in range(200)]))
    return COUNTING_CARD.replace("count(jets) >= 1", "jets[0].score > 1") + TAGGED


def test_simulated_backgrounds_share_the_surrogate_nuisances(tagged, verdict, tmp_path):
    signal = jet_table([[([80, 160, 260][n % 3], n / 100)] for n in range(300)])
    limits = verdict("", "--cross-section", "30pb", card=tagged, signal=signal)
    specification, region = (
        read_json(tmp_path / "out/workspace.json"),
        read_json(tmp_path / "out/result.json")["regions"]["hard"],
    )
    ours, theirs = specification["channels"][0]["samples"]
    names = [{own["name"] for own in sample["modifiers"]} for sample in (ours, theirs)]
    assert len(names[0] & names[1]) == 3 and "out_of_domain" in names[1] - names[0]
    assert (
        ours["data"] == approx(np.subtract(region["yield"], region["out_of_domain"])) and region["out_of_domain"][1] > 5
    )
    assert theirs["data"] == approx(region["backgrounds"]["sm"])
    assert_pyhf_agrees(limits, specification, curves=[0])
    assert limits["mu_up_exp"][2] > 1.01 * limits["without_epistemic"]["mu_up_exp_median"]
    assert (
        verdict("", "--cross-section", "30pb", "--extrapolate", card=tagged, signal=signal)["mu_up_obs"]
        < limits["mu_up_obs"]
    )


def test_simulated_backgrounds_count_once_in_a_merge(tagged, tmp_path):
    card = write(tmp_path / "card.yaml", tagged)
    files = [write(tmp_path / f"{pt}.hepmc", hepmc3([event(pt + n) for n in range(30)], pb=30)) for pt in (60, 140)]
    whole = run(card, *files, out=tmp_path / "whole")["limits"]
    for parts in [[[file] for file in files], [[*files, "--shard", shard] for shard in ("1/2", "2/2")]]:
        for name, arguments in zip("ab", parts):
            run(card, *arguments, out=tmp_path / name)
        tagcast("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "merged")
        assert read_json(tmp_path / "merged/result.json")["limits"]["mu_up_exp"] == approx(whole["mu_up_exp"], rel=1e-6)


def test_the_report_shows_text_as_text(verdict, tmp_path):
    verdict(background() + "title: <script>alert(1)</script> & co")
    assert "<script" not in (tmp_path / "out/report.html").read_text()


@needs_reference_data
def test_a_patch_for_an_atlas_likelihood(tmp_path):
    path = REFERENCE_DATA / "searches/atlas_1908_03122/likelihood/RegionA_BkgOnly.json.gz"
    published = json.loads(gzip.decompress(path.read_bytes()))
    observed = next(own["data"] for own in published["observations"] if own["name"] == "SR_meff")
    card = f"""format: 1
luminosity: 0.005 /fb
import: shared/boosted_dijet.yaml
regions:
  r: {{after: dijet, bins: {{of: 'sum(fatjets, pt)', edges: [1000, 1200, 1400, .inf]}}, observed: {observed}}}
likelihood: {{workspaces: [{{file: {path}, channels: {{r: SR_meff}}, drop: [VRtt_meff]}}]}}"""
    result = run(
        write(tmp_path / "card.yaml", card), SAMPLES / "ttbar.parquet", "--cross-section", "10pb", out=tmp_path
    )
    patched = jsonpatch.apply_patch(published, read_json(tmp_path / "patch.json"))
    assert_pyhf_agrees(result["limits"], patched, curves=[0])


@needs_reference_data
@pytest.mark.parametrize("model", ["TChiWW", "TChiWZ", "TChiWH"])
@pytest.mark.parametrize("mass", [600, 800, 1000])
def test_cms_limits_from_its_efficiencies_and_covariance(model, mass, tmp_path):
    folder = REFERENCE_DATA / "searches/cms_2205_09597"
    bins, grid, limits = (
        list(csv.DictReader((folder / f"{name}.csv").read_text().splitlines()))
        for name in ["bins", "acc_times_eff", "xsec_limits"]
    )
    point = next(row for row in grid if (row["model"], float(row["m_nlsp"]), float(row["m_lsp"])) == (model, mass, 100))
    # A thousand events for each bin, weighted by its efficiency, stand in for the signal.
    rows = [f"{n},{float(point[bins[n % 35]['bin']]) / 1000},{100.5 + n % 35},0,0,0" for n in range(35_000)]
    table = jet_table([], total=10**6).replace("event,", "# sum_weights: 1\nevent,weight,") + "\n".join(rows)
    card = COUNTING_CARD.replace("1 /pb", "137 /fb").replace("[50, 100, .inf]", str(list(range(100, 136))))
    card += f"    background: {{sm: {{yield: {[float(row['background']) for row in bins]}}}}}\n"
    card += f"    observed: {[float(row['observed']) for row in bins]}\n"
    card += f"likelihood: {{covariance: {{regions: [hard], file: {folder / 'covariance.csv'}}}}}"
    files = write(tmp_path / "card.yaml", card), write(tmp_path / "signal.csv", table)
    found = run(*files, "--cross-section", "1fb", out=tmp_path)["limits"]

    for kind, ours in [("observed", found["mu_up_obs"]), ("expected", found["mu_up_exp"][2])]:
        own = [row for row in limits if (row["model"], row["kind"]) == (model, kind)]
        nearest = min(own, key=lambda row: np.hypot(float(row["m_nlsp"]) - mass, float(row["m_lsp"]) - 100))
        print(f"{model} {mass} {kind}: {ours:.3g} fb, CMS {float(nearest['limit_fb']):.3g} fb")
        assert ours == approx(float(nearest["limit_fb"]), rel=0.15)


def test_projecting_to_the_same_luminosity_changes_nothing(verdict):
    limits = verdict(background("error: [8, 5]").replace(OBSERVED, "    observed: [70, 22]"), "--luminosity", "1/pb")
    assert limits["projection"]["mu_up_exp"] == approx(limits["mu_up_exp"], rel=1e-4)


def test_an_empty_bin_of_a_simulated_background_gives_a_warning(verdict, tmp_path):
    write(tmp_path / "sm.hepmc", hepmc3([event(60)]))
    verdict(background() + "likelihood: {simulated: {other: {events: sm.hepmc}}}")
    assert any("exactly zero" in warning for warning in read_json(tmp_path / "out/result.json")["warnings"])
