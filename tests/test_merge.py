"""Seeded properties of shards, merging and file order."""

import gzip

import numpy as np
import pytest
from harness import CARD, EXAMPLE, assert_same_numbers, read_json, refused, run, tagcast, write
from synthetic import COUNTING_CARD, event, hepmc2, hepmc3, jet_table, lhe, shift_bundle

TAGGED = (
    COUNTING_CARD
    + """  tagged: {cuts: ['count(jets, score > 1) == 2']}
  sampled: {cuts: ['sum(jets, score) > 2']}
  vetoed: {cuts: [count(jets) == 0]}
surrogates: {tagger: {bundle: shift, objects: jets}}
"""
)


def physics(result):
    return {
        key: result[key]
        for key in ["cross_section_pb", "processes", "cutflows", "regions", "histograms", "surrogate_inputs"]
    }


def merge(folders, out):
    tagcast("merge", *folders, "-o", out)
    return read_json(out / "result.json")


def random_file(random, path):
    """Weighted events with NLO groups, on a weight scale and with a cross-section of their own."""
    size, scale, pb = random.integers(30, 700), 10 ** random.uniform(-3, 3), random.uniform(1.9, 2.1)
    numbers = np.cumsum(random.random(size) < 0.8)
    weights = scale * random.normal(1, 0.6, (size, 1)) * random.normal(1, 0.1, (size, 3))
    events = [
        event(random.uniform(10, 300), w.tolist(), number=int(n), pb=pb + 1 / (n + 9)) for n, w in zip(numbers, weights)
    ]
    texts = [
        hepmc3(events, ["Weight", "a", "b"]),
        hepmc2(events, ["Weight", "b", "a"]),
        lhe(events, ["a", "b"], [(pb, 0)]),
    ]
    return write(path, texts[random.integers(3)])


@pytest.fixture
def card(tmp_path):
    shift_bundle(tmp_path, [0.8, 1.0, 1.3], max_pt=200)
    return write(tmp_path / "card.yaml", TAGGED)


@pytest.mark.parametrize("seed", range(5))
def test_splitting_and_order_change_nothing(seed, card, tmp_path):
    random = np.random.default_rng(seed)
    files = [random_file(random, tmp_path / f"events_{index}") for index in range(3)]
    options = ["--variation", "v=envelope:a,b"]
    whole = physics(run(card, *files, *options, out=tmp_path / "whole"))
    assert_same_numbers(physics(run(card, *files[::-1], *options, out=tmp_path / "reversed")), whole)

    count = int(random.integers(2, 6))
    shards = [tmp_path / f"shard_{index}" for index in range(count)]
    for index, out in enumerate(shards):
        run(card, *files, *options, "--shard", f"{index + seed % 2}/{count}", out=out)
    assert_same_numbers(physics(merge(random.permutation(shards), tmp_path / "merged")), whole)

    parts = [tmp_path / f"part_{index}" for index in range(3)]
    for file, out in zip(files, parts):
        run(card, file, *options, out=out)
    merge(parts[:2], tmp_path / "two")
    assert_same_numbers(physics(merge([parts[2], tmp_path / "two"], tmp_path / "merged")), whole)


def test_shards_of_a_table_and_empty_shards(card, tmp_path):
    table = write(tmp_path / "jets.csv", jet_table([[(200, 0), (100, 3)], [(60, 1)]], total=5))
    for source in [table, write(tmp_path / "events", hepmc3([event(60, [3]), event(150, [-1])]))]:
        whole = physics(run(card, source, out=tmp_path / "whole"))
        shards = [tmp_path / f"shard_{index}" for index in range(4)]
        for index, out in enumerate(shards):
            run(card, source, "--shard", f"{index}/4", out=out)
        assert_same_numbers(physics(merge(shards, tmp_path / "merged")), whole)


def test_shards_of_the_example(example, tmp_path):
    for index in "123":
        run(CARD, EXAMPLE, "--shard", f"{index}/3", out=tmp_path / index)
    merged = merge([tmp_path / index for index in "123"], tmp_path / "merged")
    for kind in ["regions", "histograms"]:
        for name, binned in merged[kind].items():
            for column in ["yield", "mc_stat", "epistemic", "out_of_domain", "members"]:
                assert_same_numbers(binned[column], example[1][kind][name][column], path=f"{name}.{column}")


def test_what_merging_refuses(card, tmp_path):
    a, b = (write(tmp_path / name, hepmc3([event(pt), event(150)])) for name, pt in [("a.hepmc", 60), ("b.hepmc", 70)])

    def refuses(first, second, says, change=lambda: None):
        run(card, *first, out=tmp_path / "first")
        change()
        run(card, *second, out=tmp_path / "second")
        refused("merge", tmp_path / "first", tmp_path / "second", "-o", tmp_path / "merged", says=says)
        assert not (tmp_path / "merged").exists()

    refuses([a], [write(tmp_path / "renamed", a.read_text())], "same input twice")
    refuses([a], [a, "--shard", "1/2"], "same input twice")
    refuses([a, "--shard", "1/2"], [a, "--shard", "1/2"], "same input twice")
    refuses([a, "--shard", "1/3"], [a, "--shard", "3/3"], "missing shard 2/3")
    refuses([a, "--shard", "1/2"], [b, "--shard", "2/2"], "missing shard")
    refuses([a], [b, "--seed", 1], "settings.seed")
    refuses([a], [b, "--cross-section", "1pb"], "different settings")
    refuses([a], [b], "different bundles", lambda: shift_bundle(tmp_path, [0.8, 1.0, 1.4], max_pt=200))
    refuses([a], [b], "different card", lambda: write(card, TAGGED.replace("pt > 20", "pt > 25")))
    write(
        tmp_path / "first/result.json",
        (tmp_path / "first/result.json").read_text().replace('"members": 3', '"members": 2'),
    )
    refused("merge", tmp_path / "first", "-o", tmp_path / "merged", says="does not fit")


def test_tables_are_known_by_content_and_declaration(card, tmp_path):
    table = write(tmp_path / "jets.csv", jet_table([[(200, 0)], [(60, 1)]], total=5))
    refused(
        "run", card, table, write(tmp_path / "copy.gz", gzip.compress(table.read_bytes())), "-o", tmp_path, says="twice"
    )
    run(card, table, "--shard", "1/2", out=tmp_path / "a")
    run(card, table, "--shard", "2/2", "--sum-weights", 50, out=tmp_path / "b")
    refused("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path, says="differently")
