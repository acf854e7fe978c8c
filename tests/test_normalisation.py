"""From weights to yields, against sums done by hand. The counting card's yields are in pb."""

import numpy as np
import pyhf
import pytest
from harness import CARD, read_json, refused, run, write
from pytest import approx
from synthetic import COUNTING_CARD, event, hepmc2, hepmc3, lhe


def yields(result):
    return result["regions"]["hard"]["yield"]


def warned(result, text):
    return any(text in warning for warning in result["warnings"])


def test_signed_and_zero_weights(count):
    result = count(hepmc3([event(60, [3]), event(70, [-1]), event(150, [0]), event(30, [2])]))
    assert yields(result) == approx([1, 0]) and result["regions"]["hard"]["mc_stat"] == approx([0.5 * 10**0.5, 0])
    refused("events", "-", stdin=hepmc3([event(60, [1]), event(70, [-1])]).encode(), says="add up to 0")


def test_the_last_cross_section_counts_unless_one_is_given(count, counting, tmp_path):
    text = hepmc3([event(60, pb=9), event(150, pb=4)])
    assert yields(count(text)) == [2, 2]
    assert yields(count(text, options=["--cross-section", "500 fb", "--k-factor", 1.2])) == approx([0.3, 0.3])
    refused("run", counting, "-", "--cross-section", "1.2", "-o", tmp_path, says="unit")


def test_without_a_cross_section_there_are_efficiencies(count):
    result = count(hepmc3([event(60, []), event(30, [])], names=(), pb=None))
    assert yields(result) is None and result["regions"]["hard"]["efficiency"] == [0.5, 0]
    assert warned(result, "--cross-section")


def test_the_nominal_weight_is_found_by_name(count):
    two = [event(60, [1, 3]), event(150, [1, 1])]
    for name in ["Weight", " default ", "NOMINAL", "0", ""]:
        assert yields(count(hepmc2(two, names=["MEWeight", name]))) == [1.5, 0.5]
    unnamed = count(hepmc3(two, names=["a", "b"]))
    assert yields(unnamed) == [1, 1] and warned(unnamed, "nominal")
    assert yields(count(hepmc3(two, names=["a", "b"]), options=["--nominal-weight", "b"])) == [1.5, 0.5]


@pytest.mark.parametrize(
    "strategy, processes, extra, expected",
    [
        (1, [(9, 0)], [{}, {}], [1.5, 0.5]),
        (1, [(0, 0), (0, 0)], [{}, {"process": 2}], [3, 1]),
        (2, [(5, 0), (7, 0)], [{}, {"process": 2}], [5, 7]),
        (3, [(3, 0), (1, 0)], [{}, {"process": 2}], [3, 1]),
        (-4, [(-1, -1)], [{}, {}], [1.5, 0.5]),
        (3, [(1, 1)], [{"trials": 7}, {"trials": 3}], [0.3, 0.1]),
        (3, [(1, 1)], [{}, {}], None),
    ],
)
def test_les_houches_strategies(strategy, processes, extra, expected, count):
    text = lhe([event(60, [3.0], **extra[0]), event(150, [1.0], **extra[1])], processes=processes, strategy=strategy)
    assert yields(count(text)) == approx(expected)


def test_suspicious_files_give_warnings(count, tmp_path):
    two = [event(60, [2.0]), event(150, [2.0])]
    assert count(lhe(two))["warnings"] == []
    assert warned(count(lhe(two, processes=[(50, 1)])), "neither the sum")
    assert warned(count(lhe(two, header="  1 = ickkw ! matching")), "jet merging")
    assert warned(count(hepmc3(two, beam=6800)), "13.60 TeV")
    assert warned(count(hepmc3(two).replace(" 211 ", " 1000022 ")), "1000022")
    assert warned(count(hepmc3(two), hepmc3(two[:1], pb=20)), "--process")
    assert warned(run(CARD, "-", stdin=lhe(two).encode(), out=tmp_path), "parton-level")


def test_merged_samples_use_the_central_weight_of_the_whole_run(count):
    names = ["Weight_MERGING=20.0", "MUR=2_MERGING=30.0", "Weight_MERGING=30.0"]
    text = hepmc2([event(60, [5, 2, 1]), event(150, [5, 0, 0]), event(150, [5, 4, 3])], names, pb=9)
    assert yields(count(text)) == approx([1, 3])
    assert count(text, options=["--max-events", 1])["cross_section_pb"] == 4
    assert count(text, options=["--shard", "1/3"])["cross_section_pb"] == 4
    assert yields(count(text[:-60], options=["--allow-truncated"])) is None
    refused("events", "-", stdin=text.replace("MUR=2_MERGING=30.0", "x").encode(), says="--nominal-weight")


@pytest.mark.parametrize("write_text", [hepmc3, hepmc2, lhe])
def test_counter_events_are_added_before_squaring(write_text, count):
    grouped = [
        event(60, [10.0], number=1),
        event(70, [-9.0], number=1),
        event(150, [2.0], number=1),
        event(60, [1.0], number=2),
    ]
    region = count(write_text(grouped))["regions"]["hard"]
    assert region["yield"] == approx([1, 1]) and region["mc_stat"] == approx([0.5 * 2**0.5, 1])
    assert region["total"]["mc_stat"] == approx(0.5 * 10**0.5)


@pytest.mark.parametrize("size", [4, 1500])
def test_one_event_number_throughout_is_no_group(size, count):
    result = count(hepmc3([event(60, number=0)] * size))
    assert result["regions"]["hard"]["mc_stat"][0] == approx(2 / size**0.5) and warned(result, "one event number")


@pytest.mark.parametrize("write_text", [hepmc3, lhe])
def test_runs_are_normalised_alone_and_averaged_by_events(write_text, count):
    runs = write_text([event(60, [2.0])]), write_text([event(150 + n, [2 / 3]) for n in range(3)])
    for result in [count(*runs), count("".join(runs))]:
        assert yields(result) == approx([0.5, 1.5]) and result["regions"]["hard"]["mc_stat"] == approx([0.5, 0.75**0.5])


def test_declared_processes_add(counting, tmp_path):
    a, b = write(tmp_path / "a", hepmc3([event(60)])), write(tmp_path / "b", hepmc3([event(70), event(150)], pb=None))
    processes = ["--process", f"a={a}", "--process", f"b={b}"]
    region = run(counting, *processes, "--cross-section", "b=6pb", "--k-factor", "a=2", out=tmp_path)["regions"]["hard"]
    assert region["yield"] == approx([7, 3]) and region["mc_stat"] == approx([5, 3])
    refused("run", counting, *processes, "-o", tmp_path, says="--cross-section b=")
    refused("run", counting, *processes, "--cross-section", "6pb", "-o", tmp_path, says="names none")
    refused("run", counting, a, a, "-o", tmp_path, says="twice")


def band(result):
    variation = result["regions"]["hard"]["variations"]["v"]
    return variation["up"] + variation["down"]


VARIED = [event(60, [2.0, 2.0, 3.0, 1.0]), event(150, [2.0, 2.0, 2.2, 1.6])]


def test_variations_keep_their_change_of_rate(count):
    envelope = ["--variation", "v=envelope:*"]
    expected = approx([1.5, 1.1, 0.5, 0.8])
    assert (
        band(count(lhe(VARIED, names=["1", "2", "3"]), options=["--variation", "v=envelope:all of them"])) == expected
    )
    bookkeeping = [event(60, [2.0, 99, 3.0, 1.0]), event(150, [2.0, 99, 2.2, 1.6])]
    assert band(count(hepmc2(bookkeeping, ["Weight", "NTrials", "a", "b"]), options=envelope)) == expected
    paired = hepmc3(VARIED, ["Weight", "c", "a", "b"], pb=[2, 2, 5.2, 1.3])
    assert band(count(paired, options=envelope)) == approx([3, 2.2, 0.5, 0.8])


def test_variations_on_another_scale(count, counting, tmp_path):
    unit = [event(60, [1.0, 200.0, 300.0, 100.0]), event(150, [1.0, 200.0, 220.0, 160.0])]
    envelope, expected = ["--variation", "v=envelope:MUR2*,MUR0.5*"], approx([1.5, 1.1, 0.5, 0.8])
    assert band(count(lhe(unit, names=["MUR1_MUF1", "MUR2_MUF1", "MUR0.5_MUF1"]), options=envelope)) == expected
    nameless = lhe(unit, names=["c", "MUR2", "MUR0.5"])
    refused("run", counting, "-", *envelope, "-o", tmp_path, stdin=nameless.encode(), says="--central-weight")
    assert band(count(nameless, options=[*envelope, "--central-weight", "c"])) == expected
    refused(
        "run", counting, "-", "--variation", "v=envelope:PDF*", "-o", tmp_path, stdin=nameless.encode(), says="PDF*"
    )


def test_variations_enter_the_workspace(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD + "    background: {sm: {yield: [5, 5]}}\n    observed: [5, 5]")
    text = hepmc3(VARIED, ["Weight", "p1", "p2", "p3"])
    run(card, "-", "--variation", "pdf=replicas:p?", stdin=text.encode(), out=tmp_path)
    model = pyhf.Workspace(read_json(tmp_path / "workspace.json")).model()
    parameters = np.array(model.config.suggested_init())
    parameters[model.config.par_slice("signal_variation_pdf")] = 1
    spread = np.std([one["weights"][1:] for one in VARIED], axis=1, ddof=1) / 2
    assert model.expected_actualdata(parameters) == approx(6 + spread)


def test_one_cross_section_repeated_for_each_weight_keeps_the_rates(count):
    text = hepmc3(VARIED, ["Weight", "c", "a", "b"], pb=[2, 2, 2, 2])
    assert band(count(text, options=["--variation", "v=envelope:*"])) == approx([1.5, 1.1, 0.5, 0.8])


def test_another_pdf_is_not_the_central_weight(count):
    names = ["Weight", "MUR2_MUF2_PDF260000", "MUR1_MUF1_PDF13100", "MUR1_MUF1_PDF13101", "MUR1_MUF1_PDF13102"]
    text = hepmc3([event(60, [1, 0.9, 0.85, 0.88, 0.81])], names)
    assert band(count(text, options=["--variation", "v=envelope:MUR2*"])) == approx([2, 0, 1.8, 0])
    assert band(count(text, options=["--variation", "v=symmhessian:*PDF131*"])) == approx([2.1, 0, 1.9, 0])
