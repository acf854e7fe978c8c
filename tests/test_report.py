"""The report in a browser, and its plots as files."""

import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import EXAMPLE, ROOT, read_json, refused, run, tagcast, write
from PIL import Image
from synthetic import COUNTING_CARD, HOSTILE, event, hepmc3, hostile_run

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
# The report may run no script, so it is measured from a frame around it.
PROBE = """<!DOCTYPE html><body><script>
function measure(page) {
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const faults = [];
  for (const svg of page.querySelectorAll("svg")) {
    const sheet = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim())
      .map(text => [text.textContent.trim(), text.getBoundingClientRect()]);
    texts.forEach(([text, box], index) => {
      if (box.left < sheet.left || box.right > sheet.right || box.top < sheet.top || box.bottom > sheet.bottom)
        faults.push(`${text} is cut off`);
      for (const [other, theirs] of texts.slice(0, index)) if (meet(box, theirs)) faults.push(`${text} meets ${other}`);
    });
  }
  document.body.textContent = JSON.stringify({
    faults,
    tags: [...new Set([...page.querySelectorAll("*")].map(element => element.localName))],
    headings: [...page.querySelectorAll("h2")].map(element => element.textContent),
    plots: [...page.querySelectorAll("svg")].map(svg => svg.textContent),
    text: page.body.innerText,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script><iframe width=1200 height=800 onload="measure(this.contentDocument)" srcdoc="%s"></iframe>"""
HARMLESS_TAGS = set(
    "html head meta title style body h1 h2 p ul li div table tbody tr th td figure"
    " a small svg rect text polyline polygon circle line".split()
)


def in_browser(report, folder):
    if CHROMIUM is None:
        pytest.skip("second tier: Chromium is not on PATH")
    page = write(folder / "probe.html", "\ufeff" + PROBE % html.escape(report.read_text()))
    options = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    options = [f"--{name}" for name in [*options.split(), "disable-sync", "dump-dom"]]
    options += [f"--user-data-dir={folder / 'profile'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run([CHROMIUM, *options, page.as_uri()], capture_output=True, text=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout, flags=re.S)[1]))
    assert seen["faults"] == [] and seen["overflow"] == 0 and set(seen["tags"]) <= HARMLESS_TAGS
    return seen


def test_the_ranking_has_room_for_twenty_searches_and_long_names(tmp_path):
    events, cards = write(tmp_path / "events", hepmc3([event(60 + n) for n in range(80)])), []
    for number in range(20):
        name = HOSTILE if number == 0 else f"{number}_" + "W" * 4 * number
        counts = f"    background: {{sm: {{yield: [{2**number}, 3]}}}}\n    observed: [{2**number}, 4]\n"
        text = COUNTING_CARD.replace("hard:", "a_region_with_a_long_name" * 3 + ":") + counts
        text += f"name: {json.dumps(name)}\ntitle: {json.dumps(name * 2)}\ndisjoint_from: ['1_*']"
        cards.append(f"--card={write(tmp_path / f'{number}.yaml', text)}")
    tagcast("run", "all", events, *cards, "-o", tmp_path / "out")
    seen = in_browser(tmp_path / "out/report.html", tmp_path)
    assert HOSTILE in seen["plots"][0] and "19_WWW" in seen["plots"][0] and "mcbot.onnx" in seen["text"]


def test_the_report_has_the_verdict_first_and_then_every_part(example, tmp_path):
    out, result = example
    seen = in_browser(out / "report.html", tmp_path)
    assert seen["headings"][0].startswith("EXCLUDED at 95% CL")
    parts = ["Cut flows", "Regions", "Histograms", "Epistemic correlation", "Inputs against the training domain"]
    assert seen["headings"][1:] == [*parts, "Provenance", "What to cite"]
    assert len(seen["plots"]) == len(result["regions"]) + len(result["histograms"]) + 2
    for label in ["Dijet mass [GeV]", "Data", "Background", "Over bkg.", "Monte Carlo error", "Epistemic error"]:
        assert label in seen["plots"][0]
    assert "EPJC 84 (2024) 972" in seen["text"] and result["provenance"]["card_digest"] in seen["text"]
    assert not re.search(r"\b(src|href)=|url\(|@import", (out / "report.html").read_text())


@pytest.mark.parametrize(
    "card, events",
    [
        ("atlas_1605_03814", "gluino_1400_0"),
        ("cms_2205_09597", "wino_wz_900_100"),
        ("atlas_2108_07586", "wino_wz_900_100"),
    ],
)
def test_no_labels_meet_in_the_searches_plots(card, events, tmp_path):
    run(card, ROOT / f"examples/events/{events}.hepmc.gz", out=tmp_path / "out")
    assert in_browser(tmp_path / "out/report.html", tmp_path)["plots"]


def test_text_from_cards_and_files_stays_text(tmp_path):
    out = hostile_run(tmp_path)
    plots = list(out.glob("plots/*.svg"))
    assert plots and all(path.parent == out / "plots" for path in tmp_path.rglob("*.svg"))
    assert any(HOSTILE in "".join(ElementTree.parse(path).getroot().itertext()) for path in plots)
    assert in_browser(out / "report.html", tmp_path)["text"].count(HOSTILE) >= 4


def test_the_signal_is_drawn_at_its_yields_in_bins_of_their_true_widths(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace("[50, 100, .inf]", "[50, 100, 200, 500]"))
    events = write(tmp_path / "events", hepmc3([event(pt) for pt in [60] * 5 + [150] * 2 + [300] * 3]))
    run(card, events, out=tmp_path)
    elements = list(ElementTree.parse(tmp_path / "plots/region_hard.svg").getroot())
    line = next(own for own in elements if own.get("stroke-width") == "3")
    xs, ys = np.array([point.split(",") for point in line.get("points").split()], dtype=float).T
    assert (xs[1::2] - xs[::2]) / np.ptp(xs) == pytest.approx(np.array([50, 100, 300]) / 450, abs=0.003)
    ticks = {}
    for own in reversed(elements):
        if own.get("text-anchor") == "end":
            ticks[own.text.strip()] = float(own.get("y"))
    assert (ticks["0"] - ys[::2]) / (ticks["0"] - ticks["1"]) == pytest.approx([1.0, 0.4, 0.6], abs=0.01)


def test_the_correlations_are_those_of_the_members(example):
    out, result = example
    members = np.hstack([next(iter(region["members"].values())) for region in result["regions"].values()])
    texts = [own.text.strip() for own in ElementTree.parse(out / "plots/correlation.svg").getroot() if own.text]
    shown = [float(text.replace("−", "-")) for text in texts if re.fullmatch(r"−?\d\.\d\d", text)]
    assert shown == pytest.approx(np.corrcoef(members.T).ravel(), abs=0.0051)


def test_each_png_is_a_picture_with_its_text(example):
    for svg in example[0].glob("plots/*.svg"):
        picture = np.asarray(Image.open(svg.with_suffix(".png")).convert("L"))
        assert picture.shape[1] == 2200 and (picture[:100] < 100).sum() > 1000 and (picture[150:] < 200).any()


def test_a_report_is_redrawn_from_the_result_alone(example, tmp_path):
    shutil.copy(example[0] / "result.json", tmp_path)
    tagcast("report", tmp_path)
    for path in [example[0] / "report.html", *example[0].glob("plots/*")]:
        assert (tmp_path / path.relative_to(example[0])).read_bytes() == path.read_bytes()
    tagcast("report", ROOT / "tests/data/format_1/result.json", "-o", tmp_path / "old")
    assert "<svg" in (tmp_path / "old/report.html").read_text()
    refused("report", tmp_path / "old", says="result.json")


def test_a_new_run_removes_its_own_old_plots_and_no_other_file(counting, tmp_path):
    run("boosted_ttbar", EXAMPLE, "--max-events", 20, out=tmp_path)
    write(tmp_path / "plots/mine.png", "mine")
    run(counting, EXAMPLE, "--max-events", 20, out=tmp_path)
    assert sorted(path.name for path in tmp_path.glob("plots/*.*g")) == [
        "mine.png",
        "region_hard.png",
        "region_hard.svg",
    ]


@pytest.mark.parametrize("edges", ["[-.inf, .inf]", "[-.inf, 70, .inf]", "[1e5, 1e6]", "[-1e300, 0, 1e-300, 1e300]"])
@pytest.mark.parametrize("pb", [None, 1e-25, 2.0])
def test_odd_bins_and_yields_are_drawn(edges, pb, tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace("[50, 100, .inf]", edges))
    run(card, write(tmp_path / "events", hepmc3([event(60, [-1]), event(150, [3])], pb=pb)), out=tmp_path)
    svg = (tmp_path / "plots/region_hard.svg").read_text()
    assert ("Events" if pb else "Efficiency") in svg and "NaN" not in svg
    assert all(0 <= int(pixel) <= 1100 for pixel in re.findall(r"-?\d+", " ".join(re.findall('points="(.*?)"', svg))))


def test_a_card_with_very_many_histograms_gets_the_first_plots_and_says_so(tmp_path):
    histograms = {f"h{number}": {"of": "count(jets)", "edges": [0, 5]} for number in range(70)}
    card = write(tmp_path / "card.yaml", f"{COUNTING_CARD}histograms: {json.dumps(histograms)}")
    run(card, write(tmp_path / "events", hepmc3([event(60)])), out=tmp_path)
    assert (
        len(list(tmp_path.glob("plots/*.png"))) == 60 and len(read_json(tmp_path / "result.json")["histograms"]) == 70
    )
    assert "Only the first 60 plots" in (tmp_path / "report.html").read_text()
