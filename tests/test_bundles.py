"""Packing and verifying bundles, and what a bundle may not do."""

import io
import shutil
import tarfile
import zipfile

import numpy as np
import onnx
import pytest
import yaml
from harness import (
    BUNDLE,
    CARD,
    EXAMPLE,
    REFERENCE_DATA,
    needs_reference_data,
    peak_memory_mb,
    read_csv,
    refused,
    tagcast,
    write,
)
from synthetic import describe, shift_field


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUNDLE, tmp_path / BUNDLE.name)


@pytest.fixture
def training(tmp_path):
    random = np.random.default_rng(1)
    pts = random.uniform(200, 400, 2000)
    return write(tmp_path / "train.csv", "pt,score\n" + "".join(f"{pt},{random.normal(pt / 100)}\n" for pt in pts))


def test_pack_fills_in_the_manifest(training, tmp_path):
    description = describe(tmp_path, [shift_field(1 + number / 1000) for number in range(11)])
    for _ in range(2):
        tagcast("surrogate", "pack", description, "--table", training, "-o", tmp_path / "bundle")
    manifest = yaml.safe_load((tmp_path / "bundle/bundle.yaml").read_text())
    assert manifest["members"] == [f"shift_{number}.onnx" for number in range(11)]
    assert manifest["domain"]["ranges"]["pt"] == pytest.approx([200, 400], abs=1)
    assert "13 files match" in tagcast("surrogate", "verify", tmp_path / "bundle", "--engine", "ort").stdout

    jets, out = write(tmp_path / "jets.csv", "pt\n300\n500\n"), tmp_path / "out.csv"
    tagcast("surrogate", "eval", tmp_path / "bundle", jets, "--above", "score=3", "-o", out)
    assert list(read_csv(out)["in_domain"]) == [1, 0] and read_csv(out)["member_0"][0] == pytest.approx(0.5, abs=1e-6)
    refused("surrogate", "pack", description, "-o", tmp_path, says="choose a new folder")


@pytest.mark.parametrize(
    "old, new, says",
    [
        ("normal_to_data", "data_to_normal", "check `time`"),
        ("scale: 100}", "scale: 100}, {name: twice, expression: 2 * pt}", "has 1 columns"),
        ("time:", "tensors: {state: y}\ntime:", "unknown input tensor `y`"),
        ("shift_*", "absent_*", "no file matches"),
    ],
)
def test_pack_catches_a_wrong_description(old, new, says, training, tmp_path):
    description = describe(tmp_path, [shift_field(1)])
    write(description, description.read_text().replace(old, new))
    refused("surrogate", "pack", description, "--table", training, "-o", tmp_path / "bundle", says=says)
    assert not (tmp_path / "bundle").exists()


def test_a_changed_member_is_refused(copy, tmp_path):
    write(copy / "member_3.onnx", (copy / "member_4.onnx").read_bytes())
    card = write(tmp_path / "card.yaml", CARD.read_text().replace("bundle: particlenet-top,", f"bundle: {copy.name},"))
    refused("run", card, EXAMPLE, "-o", tmp_path / "out", says=["bundle.yaml, line ", "member_3.onnx` has changed"])


@pytest.mark.parametrize(
    "old, new", [("scale: 8.5496", "scale: 8.6"), ("ln(pt)", "log10(pt)"), ("data_to_normal", "normal_to_data")]
)
def test_an_edited_manifest_misses_its_test_vectors(old, new, copy):
    write(copy / "bundle.yaml", (copy / "bundle.yaml").read_text().replace(old, new))
    refused("surrogate", "verify", copy, says="test vectors")


def test_a_bundle_reads_nothing_outside_its_folder(copy, tmp_path):
    (copy / "member_0.onnx").rename(tmp_path / "member_0.onnx")
    (copy / "member_0.onnx").symlink_to(tmp_path / "member_0.onnx")
    refused("surrogate", "verify", copy, says="inside the bundle")
    write(copy / "bundle.yaml", (copy / "bundle.yaml").read_text().replace("member_0", "../member_0"))
    refused("surrogate", "verify", copy, says="leaves the bundle")

    description = describe(tmp_path, [shift_field(1)])
    onnx.save(shift_field(1), tmp_path / "shift_0.onnx", save_as_external_data=True, size_threshold=0)
    refused("surrogate", "pack", description, "--engine", "ort", "-o", tmp_path / "new", says="another file")


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_is_the_same_bundle(kind, tmp_path):
    archive = shutil.make_archive(tmp_path / "bundle", kind, BUNDLE.parent, BUNDLE.name)
    assert tagcast("surrogate", "verify", archive).stdout == tagcast("surrogate", "verify", BUNDLE).stdout


@pytest.mark.parametrize("name, says", [("../escape", "leaves"), ("/absolute", "leaves"), ("a/" * 200 + "b", "longer")])
def test_archive_paths_stay_inside(name, says, tmp_path):
    with tarfile.open(tmp_path / "bundle.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    refused("surrogate", "verify", tmp_path / "bundle.tar.gz", says=says)


def test_an_archive_past_the_size_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(3):
            archive.writestr(f"member_{number}.onnx", bytes(100 << 20))
    peak, message = peak_memory_mb("surrogate", "verify", tmp_path / "bundle.zip", status=2)
    assert peak < 1000 and "limit of 256 MiB" in message


@needs_reference_data
def test_the_shipped_members_are_the_exported_files():
    exported = {path.name: path.read_bytes() for path in (REFERENCE_DATA / "pytorch_ensemble").glob("*.onnx")}
    assert len(exported) == 11 and exported == {path.name: path.read_bytes() for path in BUNDLE.glob("*.onnx")}
