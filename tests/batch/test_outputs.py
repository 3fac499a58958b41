import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

from c45jit import DataError, OptionError, predict_file

DECOMPRESS = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda content: pa.input_stream(pa.py_buffer(content), compression="zstd").read(),
}


@pytest.fixture(autouse=True)
def in_a_folder(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.write_parquet("t.parquet")


def json_lines(name):
    return pl.DataFrame(list(map(json.loads, Path(name).read_text().splitlines())))


def arrow(name):
    return pl.from_arrow(pa.ipc.open_file(name).read_all())


@pytest.mark.parametrize(
    ("name", "read"),
    [
        *[(name, json_lines) for name in ("o.jsonl", "O.NDJSON")],
        *[(name, arrow) for name in ("o.arrow", "o.feather")],
        *[(name, pl.read_csv) for name in ("o", "o.txt", "o.2024-01-31")],
    ],
)
def test_the_format_is_what_the_name_says(model, expected, name, read):
    predict_file(model, "t.parquet", name, proba=True, intervals=True, leaf=True)
    assert read(name).to_dict(as_series=False) == expected


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.jsonl"])
@pytest.mark.parametrize("suffix", DECOMPRESS)
def test_text_can_be_compressed(model, name, suffix):
    for output in (name, name + suffix):
        predict_file(model, "t.parquet", output, keep="id")
    assert DECOMPRESS[suffix](Path(name + suffix).read_bytes()) == Path(name).read_bytes()


@pytest.mark.parametrize("name", ["o.json", "o.orc", "o.csv.zip", "o.parquet.gz", "o.xml.gz"])
def test_any_other_format_is_refused(model, name):
    with pytest.raises(OptionError, match=f"{name} names a format.*jsonl"):
        predict_file(model, "t.parquet", name)
    assert os.listdir() == ["t.parquet"]


def test_a_column_that_json_cannot_hold_is_named(model, table):
    table.with_columns(id=[b"1"]).write_parquet("t.parquet")
    with pytest.raises(DataError, match=r'"id" holds bytes.*\.parquet'):
        predict_file(model, "t.parquet", "o.jsonl", keep="id")
