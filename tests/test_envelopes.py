"""Scans of several cards, generated points, and what a paper takes from a result."""

import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import BINARY, ROOT, environment, read_json, refused, run, tagcast, write
from pytest import approx
from synthetic import COUNTING_CARD, HOSTILE, event, hepmc3, hostile_run


def card(folder, name, edges, background=20):
    text = COUNTING_CARD.replace("[50, 100, .inf]", edges)
    return write(folder / f"{name}.yaml", f"{text}    background: {{sm: {{yield: {background}}}}}\n    observed: 21\n")


def test_each_card_has_its_scan_and_the_most_sensitive_one_makes_the_envelope(tmp_path):
    rows = ["pt,rate,events,cross_section_pb,theory_error"]
    for pt in [60, 150]:
        write(tmp_path / f"{pt}", hepmc3([event(pt + n / 100) for n in range(200)]))
        rows += [f"{pt},{rate},{pt},{rate},15%" for rate in [5, 15, 25]]
    points, soft = write(tmp_path / "points.csv", "\n".join(rows)), card(tmp_path, "soft", "[50, 100]")
    broken = write(tmp_path / "broken.yaml", soft.read_text().replace("count(jets) >= 1", "weight(-1)"))
    others = ["--card", card(tmp_path, "hard", "[100, 200]"), "--card", broken]
    command = ["scan", soft, points, *others, "-o", tmp_path / "both"]
    assert "broken is left out at 6 of 6 points" in tagcast(*command).stderr
    table = list(csv.DictReader((tmp_path / "both/limits.csv").read_text().splitlines()))
    assert [(row["search"], row["excluded"]) for row in table] == [(s, e) for s in ["soft", "hard"] for e in "011"]
    assert float(table[0]["mu_up_obs_theory_up"]) == approx(float(table[0]["mu_up_obs"]) / 1.15)
    tagcast("scan", soft, points, "-o", tmp_path / "alone")
    assert read_json(tmp_path / "both/soft/scan.json") == read_json(tmp_path / "alone/scan.json")
    envelope = read_json(tmp_path / "both/scan.json")
    [line], [outline] = envelope["lines"]["obs"], envelope["outlines"]["obs"]
    assert [corner[0] for corner in line][:: len(line) - 1] == [60, 150] and outline[0] == outline[-1]
    assert tagcast(*command).stderr.count("unchanged") == 6
    refused("interpolate", tmp_path / "both", "--at", "pt=60,rate=6", "-o", tmp_path / "at", says="one card's folder")

    for job in json.loads(tagcast(*command, "--list-jobs").stdout):
        tagcast(*command, "--job", job["name"])
    tagcast(*command, "--collect")
    assert read_json(tmp_path / "both/scan.json")["lines"] == envelope["lines"]


def test_all_published_searches_are_scanned(tmp_path):
    rows = "".join(f"{m},{ROOT}/examples/events/gluino_1400_0.hepmc.gz,gluino_pair@mass\n" for m in [1400, 2800])
    tagcast("scan", "all", write(tmp_path / "points.csv", "mass,events,cross_section\n" + rows), "-o", tmp_path / "out")
    points = read_json(tmp_path / "out/scan.json")["points"]
    assert [point["limits"]["excluded"] for point in points] == [True, False]
    assert len(list(tmp_path.glob("out/*/scan.json"))) == 18 and points[0]["search"] in [
        "atlas_2010_14293",
        "cms_1908_04722",
    ]


GENERATOR = f"""import sys
sys.path.insert(0, "{ROOT}/tests")
x, y = map(float, open(sys.argv[1]).read().split())
open("generated.txt", "a").write(sys.argv[3] + "\\n")
from synthetic import event, hepmc3
print(hepmc3([event(60 + n / 100) for n in range(int(sys.argv[2]))], pb=100 * 0.5 ** (x * x + y * y)))
"""


def test_the_workflow_generates_points_and_adds_some_near_the_contour(tmp_path):
    write(tmp_path / "generate.py", GENERATOR)
    write(tmp_path / "template", "$X ${y}")
    write(tmp_path / "points.yaml", "format: 1\ngrid: {X: {from: 0, to: 3, count: 2}, y: {from: 0, to: 3, count: 2}}")
    config = [f"card={card(tmp_path, 'soft', '[50, 100]')}", "points=points.yaml", "output=my out", "template=template"]
    config += [f"tagcast={BINARY}", f"generator={sys.executable} generate.py $settings $events $seed", "events=100"]

    def snakemake(*more):
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "workflow/Snakefile", "--cores", "2", "--config"]
        env = environment({"XDG_CACHE_HOME": str(tmp_path / "cache")})
        done = subprocess.run([*command, *config, *more], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        scan = read_json(tmp_path / "my out/scan.json")
        radius = np.sqrt(-np.log2(scan["points"][0]["limits"]["mu_up_obs"]))
        return len(scan["points"]), np.abs(np.hypot(*np.transpose(scan["lines"]["obs"][0])) - radius).max()

    (before, far), (after, near) = snakemake(), snakemake("refine=2", "refine_points=3")
    seeds = (tmp_path / "generated.txt").read_text().split()
    assert (before, after, len(seeds), len(set(seeds))) == (4, 10, 10, 10) and near < far / 3
    assert not any(b"HepMC::" in path.read_bytes() for path in tmp_path.glob("my out/**/*.*"))


def test_a_label_has_greek_letters_and_scripts_in_the_pdf(tmp_path):
    text = COUNTING_CARD.replace("edges:", r"label: 'Mass of $\tilde\chi^0_1$ and m_2', edges:")
    run(write(tmp_path / "a.yaml", text), write(tmp_path / "events", hepmc3([event(60)])), out=tmp_path / "out")
    svg = (tmp_path / "out/plots/region_hard.svg").read_text()
    sizes = {text.strip(): float(size) for size, text in re.findall(r'font-size="(.*?)".*?>(.*?)<', svg, flags=re.S)}
    assert sizes["Mass of χ\u0303"] == sizes["and m_2 [GeV]"] and "$" not in svg
    if not shutil.which("pdftotext"):
        pytest.skip("second tier: pdftotext is not on PATH")
    assert "Mass of χ" in subprocess.check_output(["pdftotext", tmp_path / "out/plots/region_hard.pdf", "-"], text=True)


def test_tables_and_citations_compile_with_users_text_as_text(example, tmp_path):
    for name, result in [("example", example[0]), ("hostile", hostile_run(tmp_path))]:
        for ending in ["tex", "bib"]:
            tagcast("export", result, "-o", tmp_path / f"{name}.{ending}")
    assert f"{example[1]['regions']['two_tags']['total']['yield']:.1f} &" in (tmp_path / "example.tex").read_text()
    assert "EPJC 84 (2024) 972" in (tmp_path / "example.bib").read_text()
    if not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])):
        pytest.skip("second tier: LaTeX is not on PATH")
    body = r"\input{example}\input{hostile}\nocite{*}\bibliographystyle{plain}\bibliography{hostile}"
    write(tmp_path / "paper.tex", rf"\documentclass{{article}}\begin{{document}}\tiny {body}\end{{document}}")
    for command in ["pdflatex -halt-on-error", "bibtex", "pdflatex -halt-on-error"]:
        subprocess.run([*command.split(), "paper"], cwd=tmp_path, check=True, capture_output=True)
    assert HOSTILE[:19] in subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True).replace(
        " ", ""
    )
