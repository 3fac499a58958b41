import pandas as pd
import polars as pl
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
