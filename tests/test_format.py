"""A reader that knows only docs/format.md agrees with tagcast, and the schemas describe a bundle's files."""

import shutil

import jsonschema
import numpy as np
import pyarrow.parquet as pq
import pytest
from bundle_reader import Bundle
from described import EXPORTED, JET_INPUTS, evaluate, pack, table
from harness import ROOT, SAMPLES, read_json, tagcast
from pytest import approx


def test_the_reader_is_short():
    assert len((ROOT / "tests/bundle_reader.py").read_text().splitlines()) < 100


def test_the_reader_gives_the_probabilities_and_flags_of_particlenet_top(tmp_path):
    bundle = shutil.copytree(ROOT / "surrogates/particlenet-top", tmp_path / "bundle")
    real = pq.read_table(SAMPLES / "zprime_tt_2000.parquet")[:1500]
    jets, random = {name: real[name].to_numpy().astype(float) for name in real.column_names}, np.random.default_rng(0)
    # Most of them get another jet's values, so that the guard has something to find.
    for name in ["n_c", "n_b", "label"]:
        jets[name][300:] = random.permutation(jets[name][300:])
    jets["pt"][::50] *= 3
    reader, rows = Bundle(bundle), table(tmp_path / "jets.csv", jets)
    for threshold in [0.5, 0.99]:
        found = evaluate(bundle, rows, f"--above=top_score={threshold}")
        members = [values for name, values in found.items() if name != "in_domain"]
        assert reader.probabilities(jets, threshold) == approx(np.array(members), abs=1e-5)
    assert reader.in_domain(jets).tolist() == (found["in_domain"] == 1).tolist()

    tagcast("surrogate", "calibrate", bundle, rows)
    flags = read_json(bundle / "calibration/calibration.json")["tables"][0]["flags"]
    assert {reason for reasons in flags.values() for reason in reasons} >= {"high", "unusual", "disputed"}


@pytest.mark.parametrize("kind, name", [("test-vectors", "test_vectors.json"), ("density", "density.json")])
def test_the_schemas_are_current_and_describe_the_files(kind, name, tmp_path):
    path = ROOT / f"schemas/{kind}.schema.json"
    assert path.read_text() == tagcast("schema", kind).stdout
    pack(tmp_path, "--vectors", EXPORTED / "keras.csv", members=[str(EXPORTED / "keras.onnx")], inputs=JET_INPUTS)
    files = [*(ROOT / "surrogates").rglob(name), *tmp_path.rglob(name)]
    assert len(files) > 2
    for file in files:
        jsonschema.validate(read_json(file), read_json(path))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"format": 1}, read_json(path))
