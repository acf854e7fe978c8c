"""A yield's scale and its variations are never a silent guess. The counting card's yields are in pb."""

import math

import pytest
from harness import refused, run, tagcast, warned, write
from pytest import approx
from synthetic import event, hepmc2, hepmc3, jet_table, lhe

PTS = [60, 61, 30, 31]


def total(result):
    return result["regions"]["hard"]["total"]["yield"]


def band(result):
    """The variation's shifts up and down, as shares of the yield."""
    region = result["regions"]["hard"]
    return [abs(region["variations"]["v"][side][0] / region["yield"][0] - 1) for side in ("up", "down")]


def varied(factors):
    return [event(pt, [2.0, *(2.0 * factor for factor in factors)]) for pt in PTS]


def test_biased_weights_are_in_pb(count):
    events = [event(60 + n, [0.5]) for n in range(8)] + [event(30 + n, [3.0]) for n in range(2)]
    assert total(count(lhe(events, processes=[(3.8, 0.01)], header="bias = event_norm"))) == approx(0.4)


def test_equal_weights_leave_no_room_to_disagree_with_xsecup(count):
    events = [event(60 + n, [1.4]) for n in range(20)]
    assert warned(count(lhe(events, processes=[(1.0, 0.001)])), "XSECUP")
    assert not warned(count(lhe(events, processes=[(1.4, 0.001)])), "XSECUP")


def test_runs_of_one_process_agree_within_their_errors(count):
    def runs(error):
        return [lhe([event(pt + pb, [pb]) for pt in PTS], processes=[(pb, error)]) for pb in (1.0, 0.9)]

    assert warned(count(*runs(0.001)), "--process") and not warned(count(*runs(0.05)), "--process")


def test_interference_adds_with_its_sign(counting, tmp_path):
    resonance = write(tmp_path / "a", lhe([event(pt, [2.0]) for pt in PTS]))
    events = [event(62, [-1.2]), event(63, [-1.2]), event(64, [1.2]), event(32, [-1.2])]
    interference = write(tmp_path / "b", lhe(events, processes=[(-0.6, 0.01)]))
    result = run(counting, "--process", f"a={resonance}", "--process", f"b={interference}", out=tmp_path / "out")
    assert total(result) == approx(2 * 0.5 - 0.6 * 0.5) and result["cross_section_pb"] == approx(1.4)


def test_a_total_for_several_tables_is_said_to_count_for_each(count):
    tables = [jet_table([[(pt, 0)]]).replace("# events: 1\n", "") for pt in (60, 70)]
    assert warned(count(*tables, options=["--total-events", 20]), "counts for each")


def test_joined_tables_do_not_merge_their_events(counting, count, tmp_path):
    head, rows = jet_table([[(60 + n, 0)] for n in range(8)], total=16).split("mass\n")
    harder = rows.replace(",6", ",16")
    assert warned(count(f"{head}mass\n{rows}{harder}"), "event numbers start again")
    ranked = write(tmp_path / "t.csv", f"{head}mass,jet\n" + (rows + harder).replace("\n", ",0\n"))
    refused("run", counting, ranked, "-o", tmp_path / "out", says="`jet` 0 twice")


def test_rounded_event_numbers_are_named(count):
    head = jet_table([], total=40)
    rounded = "".join(f"{40_000_000 + n // 4 * 4}.0,{60 + n},0,0,1\n" for n in range(40))
    assert warned(count(head + rounded), "look rounded") and not warned(
        count(head + rounded.replace(".0", "")), "round"
    )


def test_a_table_of_nlo_events_says_that_it_loses_the_groups(counting, tmp_path):
    events = [event(60 + n, [weight], number=n) for n in range(3) for weight in (10, -9)]
    done = tagcast("objects", counting, write(tmp_path / "nlo", hepmc3(events)), "-o", tmp_path / "jets.csv")
    assert "NLO groups" in done.stderr


def test_a_pattern_may_name_auxiliary_weights(count):
    events = hepmc3(varied([1.2, 0.9]), ["Weight", "AUX_MUR2", "AUX_MUR0.5"])
    assert band(count(events, options=["--variation", "v=envelope:AUX_MUR*"])) == approx([0.2, 0.1])


def test_hessian_errors_are_scaled_to_one_standard_deviation(count):
    names = ["Weight", *(f"PDF={14000 + member}" for member in range(59))]
    result = count(hepmc3(varied([1, *[1.01, 0.99] * 29]), names), options=["--variation", "v=hessian:PDF*"])
    assert band(result) == approx([0.01 * math.sqrt(29) / 1.644854] * 2)


def test_the_strong_coupling_counts_once(count):
    names = ["Weight", *(f"PDF={93300 + member}" for member in range(43))]
    events = hepmc3(varied([1, *[1.005] * 40, 0.96, 1.04]), names)
    result = count(events, options=["--variation", "v=symmhessian:PDF*"])
    assert band(result) == approx([math.sqrt(40 * 0.005**2 + 0.04**2)] * 2)


@pytest.mark.parametrize("filler", [0, 1, 2])
def test_one_value_for_weights_of_different_sums_is_no_cross_section(filler, count):
    events = hepmc3(varied([1.2, 0.9]), ["Weight", "MUR2", "MUR0.5"], pb=[2, filler, filler])
    assert band(count(events, options=["--variation", "v=envelope:MUR*"])) == approx([0.2, 0.1])


def test_a_choice_between_nominal_names_is_told(count):
    result = count(hepmc2([event(60, [4, 1]), event(30, [1, 1])], ["0", "Weight"]))
    assert total(result) == approx(1) and warned(result, "`0` has a nominal name too")


def test_a_weights_name_may_hold_a_line_break(count):
    assert total(count(hepmc2(varied([1.2]), ["Weight", "set a 1\nset b 2"]))) == approx(1)
