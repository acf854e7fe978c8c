"""Reading HepMC and LHE files, sound and damaged."""

import gzip
import lzma
import os
import threading

import numpy as np
import pyhepmc
import pytest
import zstandard
from harness import (
    EXAMPLE,
    REFERENCE_DATA,
    events,
    needs_reference_data,
    peak_memory_mb,
    read_csv,
    read_json,
    refused,
    tagcast,
    write,
)
from synthetic import event, hepmc2, hepmc3, lhe

WRITERS = {"hepmc3": hepmc3, "hepmc2": hepmc2, "lhe": lhe}
THREE = [event(60, [2.0]), event(70, [3.0]), event(150, [1.0])]
CORPUS = REFERENCE_DATA / "event_files"
COMPRESSORS = {"gzip": gzip.compress, "zstd": zstandard.compress, "xz": lzma.compress}


def corpus():
    folders = [folder for folder in (CORPUS, CORPUS / "quirks") if folder.is_dir()]
    return [(folder / name, facts) for folder in folders for name, facts in read_json(folder / "expected.json").items()]


@needs_reference_data
@pytest.mark.parametrize("path, facts", corpus(), ids=[path.name for path, _ in corpus()])
def test_real_files(path, facts, counting, tmp_path):
    if "refuse" in facts:
        where = (
            ["truncated inside event 3", "2 complete"] if "truncated" in facts["refuse"] else ["event 2", "particle 5"]
        )
        refused("events", path, says=[f"{path.name}, line 24", *where])
        return
    found, close = events(path), {"rel": 1e-9, "abs": 0}
    for key in ["format", "events", "negative_weight_events", "momentum_unit", "final_state_particles"]:
        assert found[key] == facts[key], key
    for key in ["sum_weights", "sum_final_state_pt_gev"]:
        assert found[key] == pytest.approx(facts[key], **close), key
    assert found["nominal_weight"] == facts.get("nominal_weight")
    assert {"count": len(found["weight_names"]), "first": found["weight_names"][:4]} == facts["weight_names"]
    for name, total in facts.get("sum_weights_by_name", {}).items():
        assert found["sum_weights_by_name"][name] == pytest.approx(total, **close)
    pb = facts.get("combined_cross_section_pb", facts.get("cross_section_from_weights_pb", facts["cross_section_pb"]))
    assert found["cross_section_pb"] == (pb and pytest.approx(pb, **close))
    assert ("warn" in facts) == any("end-of-listing" in warning for warning in found["warnings"])
    assert ("MLM" in facts["shows"] or "FxFx" in facts["shows"]) == any("jet merging" in w for w in found["warnings"])
    tagcast("run", counting, path, "-o", tmp_path)
    produced = read_json(tmp_path / "result.json")["regions"]["hard"]["cutflow"][0]["yield"]
    assert produced == (pb and pytest.approx(pb, **close))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("version", ["hepmc2", "hepmc3"])
def test_what_hepmc_writes_is_read_back(version, seed, tmp_path):
    random = np.random.default_rng(seed)
    info = pyhepmc.GenRunInfo()
    info.weight_names = list(random.permutation(["Weight", "a", "b"]))
    unit, per_gev = [(pyhepmc.Units.GEV, 1), (pyhepmc.Units.MEV, 1e3)][seed % 2]
    weights, pts = random.normal(1, 0.7, (random.integers(5, 600), 3)), []
    with pyhepmc.open(tmp_path / "events", "w", format=version) as file:
        for number, own in enumerate(weights):
            record, vertex = pyhepmc.GenEvent(info, unit, pyhepmc.Units.MM), pyhepmc.GenVertex()
            record.event_number, record.weights = number, list(own)
            vertex.add_particle_in(pyhepmc.GenParticle((0, 0, 1, 1), 2212, 4))
            for p in random.normal(0, 50, (random.integers(1, 9), 3)):
                vertex.add_particle_out(pyhepmc.GenParticle((*p * per_gev, np.linalg.norm(p) * per_gev), 22, 1))
                pts.append(np.hypot(*p[:2]))
            record.add_vertex(vertex)
            file.write(record)
    found = events(tmp_path / "events")
    assert (found["format"], found["events"], found["final_state_particles"]) == (version, len(weights), len(pts))
    assert found["sum_final_state_pt_gev"] == pytest.approx(sum(pts), rel=1e-12)
    assert found["sum_weights_by_name"] == pytest.approx(dict(zip(info.weight_names, weights.sum(0))), rel=1e-12)
    assert found["sum_weights"] == found["sum_weights_by_name"]["Weight"]


@pytest.mark.parametrize("kind", WRITERS)
def test_compression_line_ends_and_pipes(kind, tmp_path):
    text = WRITERS[kind](THREE).encode()
    expected = events("-", stdin=text)
    assert (expected["format"], expected["sum_weights"], expected["sum_final_state_pt_gev"]) == (kind, 6, 560)
    assert expected["warnings"] == []
    for compress in COMPRESSORS.values():
        assert events(write(tmp_path / "misnamed.csv", compress(text[:333]) + compress(text[333:]))) == expected
        refused("events", "-", stdin=compress(text)[:-3], says="truncated")
    for variant in [
        text.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + text,
        text.rstrip(),
        b"* a banner *\n" + text + b"done\n",
    ]:
        assert events("-", stdin=variant) == expected
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[text], daemon=True).start()
    assert events(tmp_path / "pipe") == expected
    assert events("-", "--max-events", 2, stdin=text)["sum_weights"] == 5


def test_a_folder_gives_its_event_files(tmp_path):
    write(tmp_path / "a.hepmc.gz", gzip.compress(hepmc2(THREE).encode()))
    write(tmp_path / "no_extension", hepmc3(THREE[:2]))
    write(tmp_path / "run.log", "done")
    done = tagcast("events", tmp_path)
    assert "events          5" in done.stdout and "run.log" in done.stderr
    write(tmp_path / "b.hepmc", "")
    refused("events", tmp_path, says=["b.hepmc", "empty"])
    write(tmp_path / "unweighted_events.lhe", lhe(THREE))
    refused("events", tmp_path, says="both LHE and HepMC")


@pytest.mark.parametrize("kind", WRITERS)
def test_a_cut_anywhere_is_noticed(kind):
    text = WRITERS[kind](THREE)
    start = text.rindex("<event>" if kind == "lhe" else "\nE ") + 1
    end = text.rindex("</event>") + 6 if kind == "lhe" else text.rindex("\nHepMC::")
    for cut in range(start + 6, end + 1):
        refused("events", "-", stdin=text[:cut].encode(), says=["line ", "inside event 3", "after 2 complete"])
    kept = events("-", "--allow-truncated", stdin=text[: end - 20].encode())
    assert (kept["events"], kept["sum_weights"], kept["truncated"]) == (2, 5, True)


def test_truncation_is_recorded_and_drops_an_unfinished_group(count):
    grouped = [event(60, [2.0], number=1), event(70, [9.0], number=2), event(70, [-8.0], number=2)]
    result = count(hepmc3(grouped)[:-50], options=["--allow-truncated"])
    assert result["provenance"]["truncated"] and result["processes"][0]["sum_weights"] == 2
    assert any("truncated" in warning for warning in result["warnings"])


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("word", ["nan", "-inf", "1e999", "****"])
@pytest.mark.parametrize("field", ["70.0", "3.0"], ids=["momentum", "weight"])
def test_non_finite_numbers_are_refused(kind, word, field):
    text = WRITERS[kind](THREE).replace("Version 3.02", "Version 3.2")
    line = text[: text.index(f" {field}")].count("\n") + 1
    refused(
        "events",
        "-",
        stdin=text.replace(f" {field}", f" {word}", 1).encode(),
        says=[f"line {line}:", "event 2", "finite"],
    )


def test_only_weights_in_use_must_be_finite(count, counting, tmp_path):
    text = hepmc3([event(60, [1, 2]), event(70, [1, float("nan")])], names=["Weight", "up"])
    assert count(text)["regions"]["hard"]["yield"] == [2, 0]
    refused(
        "run",
        counting,
        "-",
        "--variation",
        "v=envelope:up",
        "-o",
        tmp_path,
        stdin=text.encode(),
        says=["event 2", "`up`"],
    )
    refused("events", "-", stdin=hepmc3(THREE, pb=float("nan")).encode(), says=["event 1", "cross-section"])


@pytest.mark.parametrize("kind", WRITERS)
def test_weight_counts_must_match(kind):
    text = WRITERS[kind]([event(60, [1, 2, 3]), event(70, [1, 2])], names=["Weight", "a", "b"][kind == "lhe" :])
    refused("events", "-", stdin=text.encode(), says=["line ", "event 2", "weights where the run has"])


def test_a_lost_line_is_refused():
    for write_text, line in [(hepmc3, "P 4 -1 211 -70.0"), (hepmc2, "P 4 211 -70.0"), (lhe, "21 1 0 0 0 0 -70.0")]:
        kept = [own for own in write_text(THREE).splitlines() if not own.startswith(line)]
        refused("events", "-", stdin="\n".join(kept).encode(), says=["line ", "event 2"])


def test_cyclic_decays_do_not_hang(counting, tmp_path):
    # A top, a W and a B meson that are each their own ancestors.
    particles = [(-1, 6), (1, 24), (2, 24), (3, 6), (6, 521), (5, 521), (7, 24), (1, 5)]
    lines = [f"P {n} {mother} {pid} 90 0 0 200 0 2" for n, (mother, pid) in enumerate(particles, 1)]
    body = "\n".join(["E 0 1 9", "U GEV MM", "V -1 0 [4]", *lines, "P 9 8 211 90 0 0 90 0 1", ""])
    text = hepmc3([], names=()).replace("HepMC::Asciiv3-END", body + "HepMC::Asciiv3-END")
    tagcast("objects", counting, "-", "-o", tmp_path / "jets.csv", stdin=text.encode())
    assert list(read_csv(tmp_path / "jets.csv")["label"]) == [0]


START = b"HepMC::Asciiv3-START_EVENT_LISTING\n"
PAST_LIMITS = {
    "line": lambda: [START, *[b"1" * 2**20] * 2000],
    "event": lambda: [START, b"E 0 1 2\n", *[b"A 1 b c\n" * 2**17] * 2000],
    "header": lambda: [b"<LesHouchesEvents>\n", *[b"a comment\n" * 2**17] * 2000],
    "particles": lambda: [START, b"E 0 1 2000000000\nE 1 0 0\n"],
    "weights": lambda: [hepmc3([event(60, [1] * 20_000)], names=()).encode()],
    "group": lambda: [hepmc3([event(60, number=min(n, 1)) for n in range(2000)]).encode()],
    "clustering": lambda: [hepmc3([{"momenta": [(1, 0, 0, 1)] * 60_000, "weights": [1]}]).encode()],
}


@pytest.mark.parametrize("kind", PAST_LIMITS)
def test_files_past_a_limit_are_refused(kind, counting, tmp_path):
    peak, message = peak_memory_mb("run", counting, "-", "-o", tmp_path, feed=PAST_LIMITS[kind](), status=2)
    assert peak < 1000 and "limit" in message and "line" in message, message


def test_shortcuts_read_what_the_general_parser_reads(tmp_path):
    """Seventeen digits take the shortcuts, and a second blank between fields takes the general way."""
    lines = gzip.decompress(EXAMPLE.read_bytes()).decode().split("\nE 30 ")[0].splitlines()
    for index, words in enumerate(map(str.split, lines)):
        if words[0] == "P":
            lines[index] = " ".join([*words[:4], *(f"{float(word) * 1.0000001:.16e}" for word in words[4:9]), words[9]])
    tables = []
    for blank in [" ", "  "]:
        text = "".join((line.replace(" ", blank) if line[0] in "PV" else line) + "\n" for line in lines)
        tagcast("objects", "boosted_ttbar", write(tmp_path / "events.hepmc", text), "-o", tmp_path / "jets.csv")
        tables.append((tmp_path / "jets.csv").read_text())
    assert tables[0] == tables[1] and tables[0].count("\n") > 30
