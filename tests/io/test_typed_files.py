import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from c45jit import DataError, Dataset, read


def test_types_come_from_the_file(tmp_path, cells):
    table = {"^x$": [1.5, None], "*": ["?", "12"], "ok": [True, None], "y": [10, 2]}
    path = tmp_path / "t[1].parquet"
    pl.DataFrame({"list": [[1], [2]], **table}).write_parquet(path)
    assert cells(read(path, ignore="list")) == table
    assert cells(read(path, ignore="list", unknown="?"))["*"] == [None, "12"]
    with pytest.raises(DataError, match=r'\.parquet: Column "list"'):
        read(path)


def test_an_unused_category_is_not_a_new_class(tmp_path):
    schema = Dataset.from_frame({"x": [1, 2], "y": ["a", "b"]}).schema
    labels = pl.Series(["b"], dtype=pl.Enum(["unused", "b"]))
    pl.DataFrame({"x": [1], "y": labels}).write_parquet(tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet", schema=schema)
    assert (data.schema, data.labels.tolist()) == (schema, [1])


def test_a_pandas_index_is_neither_attribute_nor_target(tmp_path, cells):
    pd.DataFrame({"x": [1, 2, 3], "y": list("aba")}, index=[7, 3, 4]).to_parquet(tmp_path / "t.pq")
    assert cells(read(tmp_path / "t.pq")) == {"x": [1, 2, 3], "y": ["a", "b", "a"]}


@pytest.mark.parametrize("kept", [0, 40, -1])
def test_a_truncated_file(kept, tmp_path):
    path = tmp_path / "t.parquet"
    pl.DataFrame({"x": [1], "y": ["a"]}).write_parquet(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(DataError, match="not a whole Parquet file"):
        read(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.jsonl", "write_ndjson"),
        ("t", "write_ndjson"),
        ("t", "write_ipc"),
        ("t", "write_ipc_stream"),
    ],
)
def test_json_lines_and_arrow(name, write, tmp_path, cells):
    table = {"x": [None] * 200 + [1.5], "k": ["u"] * 200 + [None], "y": ["a"] * 200 + ["b"]}
    getattr(pl.DataFrame(table), write)(tmp_path / name)
    assert cells(read(tmp_path / name)) == table


@pytest.mark.parametrize(("year", "unit", "int96"), [(9999, "us", True), (2001, "ns", False)])
def test_time_stamps_in_any_year(year, unit, int96, tmp_path, cells):
    days = [dt.datetime(2000, 1, 1), dt.datetime(year, 12, 31)]
    table = pa.table({"t": pa.array(days, pa.timestamp(unit)), "y": [0, 1]})
    pq.write_table(
        table, tmp_path / "t", use_deprecated_int96_timestamps=int96, store_schema=not int96
    )
    assert cells(read(tmp_path / "t"))["t"] == np.array(days, "M8[us]").view("i8").tolist()


def test_categories_of_numbers_stay_nominal(tmp_path):
    pd.DataFrame({"k": pd.Categorical([3, 1]), "y": [0, 1]}).to_parquet(tmp_path / "t")
    assert read(tmp_path / "t").schema.attributes[0].values == (1, 3)


def test_decimals_are_the_nearest_doubles():
    numbers = pa.array([Decimal(n) / 100 for n in range(1000)], pa.decimal128(10, 2))
    for column in (numbers, pl.Series(numbers)):
        data = Dataset.from_arrays({"x": column}, [0, 1] * 500)
        assert data.columns[0].tolist() == [n / 100 for n in range(1000)]


@pytest.mark.parametrize("line", ['{"x": NaN, "y": "b"}', '{"x": 2, "y": "b",}', "[2]"])
def test_a_bad_line_of_json_is_named(line, saved):
    with pytest.raises(DataError, match="line 2: this is not one JSON object"):
        read(saved(f'{{"x": 1, "y": "a"}}\n{line}\n', "t.jsonl"))
