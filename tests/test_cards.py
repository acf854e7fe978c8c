"""Cards as people type them, mistakes included."""

import pytest
from harness import CARD, EXAMPLE, SAMPLES, peak_memory_mb, refused, run, tagcast, write
from synthetic import COUNTING_CARD, event, hepmc3

EVENTS = hepmc3([event(60), event(150)])
MISTAKES = [
    ("regions:", "regoins:", ["line 8", "unknown key `regoins`", "did you mean `regions`"]),
    ("radius", "raduis", ["line 6", "did you mean `radius`"]),
    ("antikt", "antikk", ["line 6", "did you mean `antikt`"]),
    ("count(jets)", "count(jest)", ["line 11", "unknown name `jest`", "did you mean `jets`"]),
    ("count(jets)", "cuont(jets)", ["line 11", "did you mean `count`"]),
    ("jets[0].pt", "jets[0].ptt", ["line 12", "did you mean `pt`"]),
    ("count(jets) >= 1", "jets >= 1", ["line 11", "type error", "`jets` is a list"]),
    ("count(jets) >= 1", "count(jets)", ["line 11", "type error", "a condition"]),
    ("abs(eta) < 2.5", "abs(eta) < 2.5 GeV", ["line 7", "mixes a pure number with an energy"]),
    ("count(jets) >= 1", "count(jets) = 1", ["line 11", "`==`"]),
    ("count(jets) >= 1", "(count(jets) >= 1", ["line 11", "expected `)`"]),
    ("[50, 100, .inf]", "[100, 50]", ["line 12", "rising"]),
    ("1 /pb", "139", ["line 3", "with its unit"]),
    ("    where", "\twhere", ["line 7", "tab"]),
    ("format: 1", "format: 2\nnew_key: 1", ["line 1", "upgrade"]),
    ("format: 1", "", ["format: 1"]),
    ("sqrt_s: 13 TeV", "luminosity: 2 /pb", ["line 3", "uplicate"]),
    ("sqrt_s: 13 TeV", "variables: {a: b + 1, b: 2 * a}", ["line 2", "a → b → a"]),
    ("    cuts:", "    after: hard\n    cuts:", ["line 10", "after itself"]),
    ("    cuts:", "    observed: [1, 2, 3]\n    cuts:", ["line 10", "has 2 bins"]),
    ("sqrt_s: 13 TeV", "import: [absent.yaml]", ["line 2", "`absent.yaml` was not found"]),
    ("sqrt_s: 13 TeV", "surrogates: {t: {bundle: absent, objects: jets}}", ["line 2", "unknown bundle"]),
    ("sqrt_s: 13 TeV", "surrogates: {t: {bundle: particlenet-top-pytorch, objects: jets}}", ["line 2", "radius: 0.8"]),
    (
        "sqrt_s: 13 TeV",
        "surrogates: {t: {bundle: particlenet-top-pytorch, objects: jets, version: 9}}",
        ["pins version 9"],
    ),
    ("sqrt_s: 13 TeV", "surrogates: {t: {bundle: particlenet-top-pytorch, objects: jets, digest: 0123abcd}}", ["pins"]),
]


@pytest.mark.parametrize("old, new, says", MISTAKES, ids=[mistake[1] for mistake in MISTAKES])
def test_mistakes_are_named_with_file_and_line(old, new, says, tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace(old, new))
    refused("run", card, EXAMPLE, "-o", tmp_path / "out", says=["card.yaml", *says])
    assert not (tmp_path / "out").exists()


def test_imports(tmp_path):
    objects, regions = COUNTING_CARD.split("regions:")
    write(tmp_path / "shared/objects.yaml", objects)
    write(tmp_path / "shared/cuts.yaml", "format: 1\nimport: objects.yaml\ncutflows: {two: [count(jets) == 2]}")
    card = write(tmp_path / "card.yaml", "format: 1\nimport: [shared/objects.yaml, shared/cuts]\nregions:" + regions)
    result = run(card, "-", stdin=EVENTS.encode(), out=tmp_path)
    assert result["regions"]["hard"]["yield"] == [1, 1] and result["cutflows"]["two"][1]["yield"] == 2

    write(tmp_path / "again.yaml", COUNTING_CARD + "import: [shared/objects.yaml]")
    refused("run", tmp_path / "again.yaml", "-", "-o", tmp_path, says=["again.yaml, line 5", "objects.yaml, line 5"])
    write(tmp_path / "shared/objects.yaml", objects + "import: [../card.yaml]")
    refused("run", card, "-", "-o", tmp_path, says=["objects.yaml, line 8", "card.yaml → objects.yaml → card.yaml"])


@pytest.mark.parametrize(
    "text",
    [
        COUNTING_CARD.replace("\n", "\r\n").encode(),
        COUNTING_CARD.encode("utf-8-sig"),
        COUNTING_CARD.encode("utf-16"),
        COUNTING_CARD.replace("1 /pb", "1e-3 fb^-1").replace("100,", "1e2,").replace("pt > 20", "pt > 2e1 GeV"),
        COUNTING_CARD.replace("1 /pb", "0.001/fb").replace("100,", "0.1 TeV,").replace(".inf", "inf"),
        COUNTING_CARD.replace("jets", "no").replace("a jet", "on"),
        "---\n" + COUNTING_CARD + "variables:\nhistograms:\n",
    ],
    ids=["crlf", "bom", "utf-16", "exponents", "units", "yaml words", "empty blocks"],
)
def test_other_spellings_give_the_same_result(text, tmp_path):
    result = run(write(tmp_path / "card.yaml", text), "-", stdin=EVENTS.encode(), out=tmp_path)
    assert result["regions"]["hard"]["yield"] == [1, 1]


def test_names_cannot_steer_the_terminal(tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD.replace("a jet", '"\\e[2Ja jet"'))
    assert "\x1b" not in tagcast("run", card, "-", "-o", tmp_path, stdin=EVENTS.encode()).stdout


@pytest.mark.parametrize(
    "old, new, says",
    [
        ("pt > 500", "pt > 300", "looser"),
        ("abs(eta) < 2", "eta < 2", "looser"),
        (" and ", " or ", "looser"),
        ("0.8", "1.0", "radius 0.8"),
    ],
)
def test_a_table_cannot_serve_a_looser_card(old, new, says, tmp_path):
    text = (CARD.parent / "shared/boosted_dijet.yaml").read_text().replace(old, new)
    refused("run", write(tmp_path / "card.yaml", text), SAMPLES / "ttbar.parquet", "-o", tmp_path, says=says)


LAUGHS = "".join(f"x{n}: &x{n} [{', '.join([f'*x{n - 1}' if n else 'a'] * 9)}]\n" for n in range(12))
CHAIN = "variables:\n  v0: jets[0].pt\n" + "".join(f"  v{n}: v{n - 1} + v{n - 1}\n" for n in range(1, 500))
PAST_LIMITS = {
    "aliases": LAUGHS,
    "nesting": "title: " + "[" * 100_000,
    "size": "# " + "a" * 5_000_000,
    "parentheses": "variables: {a: " + "(" * 4000 + "1" + ")" * 4000 + "}",
    "chain": CHAIN,
    "bins": f"histograms: {{h: {{of: count(jets), edges: {list(range(30_000))}}}}}",
}


@pytest.mark.parametrize("kind", PAST_LIMITS)
def test_cards_past_a_limit_are_refused(kind, tmp_path):
    card = write(tmp_path / "card.yaml", COUNTING_CARD + PAST_LIMITS[kind])
    peak, message = peak_memory_mb("run", card, EXAMPLE, "-o", tmp_path, status=2)
    assert peak < 1000 and "limit" in message and "card.yaml" in message, message
