"""Files written with each released format must open, whole, for ever. Never regenerate them."""

import pytest
from harness import ROOT, assert_same_numbers, read_json, run, tagcast


def shared_keys(found, stored):
    """`found` without the keys that later releases have added."""
    if isinstance(stored, dict):
        return {key: shared_keys(found[key], value) for key, value in stored.items()}
    return list(map(shared_keys, found, stored)) if isinstance(stored, list) else found


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/data").glob("format_*")), ids=lambda folder: folder.name)
def test_stored_card_bundle_and_result(folder, tmp_path):
    stored = read_json(folder / "result.json")
    tagcast("merge", folder, "-o", tmp_path / "merged")
    rerun = run(folder / "card.yaml", folder / "events.hepmc", out=tmp_path / "rerun")
    for found in [read_json(tmp_path / "merged/result.json"), rerun]:
        assert_same_numbers(shared_keys(found["regions"], stored["regions"]), stored["regions"], rel=1e-4)
        assert found["limits"]["mu_up_obs"] == pytest.approx(stored["limits"]["mu_up_obs"], rel=1e-3)
