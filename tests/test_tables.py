"""Jet tables as people save them."""

import decimal
import gzip
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import refused, run, tagcast, write
from synthetic import jet_table

CLEAN = jet_table([[(1234.5, 0.5), (60.25, 3)], [(75.5, 1)], [(30.5, 1), (99.75, 2)]], total=4)
HEAD, BODY = CLEAN[: CLEAN.index("event,")], CLEAN[CLEAN.index("event,") :]
HEADER, *ROWS = BODY.splitlines(keepends=True)
FLAGS = ["--total-events", 4, "--min-pt", 0, "--max-abs-eta", "inf", "--cross-section", "2pb"]
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted decimal commas": HEAD + re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', BODY),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "header case and spaces": HEAD + " Event , pT [GeV],ETA,Phi ,Mass\n" + "".join(ROWS),
    "title and blank rows": "Jets, für the pt study\n\n".encode("latin-1")
    + (HEAD + BODY.replace("\n", "\n,,,,\n\n")).encode(),
    "index column and notes": HEAD
    + ","
    + HEADER[:-1]
    + ",note\n"
    + "".join(f'7,{row[:-1]},"a, ""b""\nc"\n' for row in ROWS),
    "unsorted": HEAD + HEADER + "".join(ROWS[index] for index in [3, 0, 2, 4, 1]),
    "joined with cat": HEAD + HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]).rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("kind", SAVED)
def test_text_tables(kind, count):
    assert count(SAVED[kind])["regions"]["hard"]["yield"] == [1, 0.5]


def test_flags_and_standard_input(counting, tmp_path):
    assert run(counting, "-", *FLAGS, stdin=BODY.encode(), out=tmp_path)["regions"]["hard"]["yield"] == [1, 0.5]


@pytest.mark.parametrize(
    "text, says",
    [
        (CLEAN.replace("75.5", "nan").replace("\n", "\r\n"), ["line 10", "`pt`", "finite"]),
        (CLEAN.replace("1,75.5", "\n\n1,"), ["line 12", "`pt`", "empty"]),
        (CLEAN.replace("75.5", "75,5"), ["line 10", "6 cells"]),
        (CLEAN.replace("1,75.5", "#REF!,75.5"), ["line 10", "#REF!"]),
        (CLEAN[:-8], ["line 12", "cut-off"]),
        (HEAD + "event;pt;eta;phi;mass\n0;1,234;0;0;0\n", ["line 8", "`1,234` could be"]),
        (CLEAN.replace("mass", "pt"), ["two columns are called `pt`"]),
        (CLEAN.replace("phi", "azimuth"), ["line 7", "`phi` is missing"]),
        (CLEAN.replace("1234.5", "1234500"), ["line 8", "GeV"]),
        (CLEAN + ROWS[0], ["same jet twice"]),
        (CLEAN + CLEAN, ["line 13", "second table"]),
        (CLEAN + BODY.replace("0.25", "0.5"), ["may clash"]),
        (CLEAN.replace("event,", "event,event_weight,").replace(",0.25", ",1,0.25"), ["looks like the event weight"]),
        (CLEAN.replace("events: 4", "events: 2"), ["more than its sum_weights"]),
        (CLEAN.replace("# events: 4\n", ""), ["--sum-weights"]),
        (CLEAN.replace("# min_pt: 0\n", ""), ["--min-pt"]),
        (CLEAN + '3,"' + "a\n" * 3_000_000, ["limit"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_ambiguous_and_damaged_tables_are_refused(text, says, counting, tmp_path):
    refused("run", counting, write(tmp_path / "jets.csv", text), "-o", tmp_path, says=["jets.csv", *says])


def parquet(path, kind, codec="snappy", pts=(120, 60)):
    def column(values):
        return (
            pa.array([decimal.Decimal(v) for v in values], kind)
            if pa.types.is_decimal(kind)
            else pa.array(values).cast(kind)
        )

    columns = {"Event": [0, 1], "PT": list(pts), "eta": [0, 1], "phi": [0, 1], "mass": [1, 2]}
    pq.write_table(
        pa.table({name: column(values) for name, values in columns.items()}), path, compression=codec, row_group_size=1
    )
    return path


TYPES = [
    pa.int8(),
    pa.uint8(),
    pa.int16(),
    pa.uint32(),
    pa.int64(),
    pa.uint64(),
    pa.float16(),
    pa.float32(),
    pa.decimal128(9, 2),
]
CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]


@pytest.mark.parametrize("kind, codec", zip(TYPES, CODECS * 2), ids=str)
def test_parquet_types_and_codecs(kind, codec, counting, tmp_path):
    assert run(counting, parquet(tmp_path / "jets", kind, codec), *FLAGS, out=tmp_path)["regions"]["hard"]["yield"] == [
        0.5,
        0.5,
    ]


def test_damaged_parquet(counting, tmp_path):
    refused(
        "run",
        counting,
        parquet(tmp_path / "jets", pa.float64(), pts=(120, None)),
        *FLAGS,
        "-o",
        tmp_path,
        says=["row 2", "empty"],
    )
    sound = parquet(tmp_path / "jets", pa.float64(), "none").read_bytes()
    refused("run", counting, write(tmp_path / "jets", sound[:-40]), *FLAGS, "-o", tmp_path, says="truncated")
    random = np.random.default_rng(1)
    for _ in range(150):
        damaged = bytearray(sound)
        damaged[random.integers(4, len(sound))] = random.integers(256)
        assert tagcast(
            "run", counting, write(tmp_path / "jets", damaged), *FLAGS, "-o", tmp_path, status=None
        ).returncode in (0, 2)
