"""Runs that succeed with numbers that must not be trusted say so, whichever command shows them."""

import gzip

from harness import CARD, EXAMPLE, ROOT, SAMPLES, read_json, refused, run, tagcast, write
from synthetic import COUNTING_CARD, event, hepmc3, lhe, record

TUTORIAL_CARD = ROOT / "examples/tutorial/top_pairs.yaml"
COUNTS = "    background: {sm: {yield: [50, 30]}}\n    observed: [50, 30]\n"


def test_events_without_their_decays(example, tmp_path):
    lines = gzip.decompress(EXAMPLE.read_bytes()).decode().split("\nE ")[1].splitlines()
    final = [line.split() for line in lines if line.startswith("P ") and line.endswith(" 1")]
    events = write(tmp_path / "events", record([(own[3], own[4:9], None, 1) for own in final]))
    [warning] = run(CARD, events, "--yields-only", out=tmp_path)["warnings"]
    assert "only final particles" in warning
    assert example[1]["warnings"] == []


def test_unshowered_events_against_data(tmp_path):
    events = write(tmp_path / "events", lhe([event(60, [2.0])]))
    for counts in ["", COUNTS]:
        warnings = run(write(tmp_path / "card.yaml", COUNTING_CARD + counts), events, out=tmp_path)["warnings"]
        assert any("not showered" in warning for warning in warnings) == bool(counts)


def test_the_verdict_and_an_interpolation_say_what_is_out_of_domain(tmp_path):
    points = "".join(f"{mass},{SAMPLES}/zprime_tt_{mass}.parquet\n" for mass in [2500, 5000])
    tagcast("scan", TUTORIAL_CARD, write(tmp_path / "points.csv", "mass,events\n" + points), "-o", tmp_path)
    done = tagcast("interpolate", tmp_path, "--at", "mass=5000", "-o", tmp_path / "at")
    assert "% of the signal is out of the surrogate's domain" in done.stdout.splitlines()[-1]
    [warning] = read_json(tmp_path / "at/interpolation.json")["warnings"]
    assert warning.startswith("mass_5000: signal out of") and warning in done.stderr


def test_a_scan_does_not_pretend_to_vary_a_card_s_parameter(tmp_path):
    points = write(tmp_path / "points.csv", f"min_score,events\n0.5,{EXAMPLE}\n0.9,{EXAMPLE}\n")
    refused("scan", TUTORIAL_CARD, points, "-o", tmp_path, says="--set min_score=")


def test_a_check_warns_of_other_beams_and_notices_changed_conditions(tmp_path):
    write(tmp_path / "events", hepmc3([event(60)], beam=7000.0))
    text = COUNTING_CARD + COUNTS + "snapshots: {small: events}\n"
    card = write(tmp_path / "card.yaml", text)
    for options in [["--update"], []]:
        assert "beams collide at 14" in tagcast("check", card, *options).stderr
    for old, new, named in [("1 /pb", "2 /pb", "luminosity"), ("observed: [50", "observed: [5", "hard: counts")]:
        assert named in tagcast("check", write(card, text.replace(old, new)), status=1).stdout


def test_a_reference_with_only_its_normalisation_is_refused(tmp_path):
    write(tmp_path / "events", hepmc3([event(60)]))
    reference = "source: s, events: events, tolerance: {relative: 1%}, normalise_to: all, out_of_domain: {}"
    text = f"{COUNTING_CARD}references: {{r: {{{reference}, cutflows: {{hard: {{all: 7}}}}}}}}"
    refused("check", write(tmp_path / "card.yaml", text), says="no numbers to compare")


def test_a_surrogate_that_does_not_cover(tmp_path):
    recipe = (ROOT / "examples/tutorial/train.yaml").read_text()
    for steps, is_poor in [(1500, False), (10, True)]:
        config = write(tmp_path / "train.yaml", recipe.replace("steps: 1500", f"steps: {steps}"))
        done = tagcast("surrogate", "train", config, SAMPLES / "zprime_tt_2000.parquet", "-o", tmp_path / str(steps))
        assert ("the coverage of `top_score`" in done.stderr) == is_poor
