import pandas as pd
import polars as pl
import pytest

from c45jit import DataError, OptionError, read, read_batches
from c45jit.io.output_checks import check_output

TABLE = {"x": [1, 2, 3, 4], "k": ["u", "v", "u", "v"], "y": ["a", "b", "a", "b"]}


@pytest.fixture
def parts(saved, tmp_path):
    saved("x,k,y\n1,u,a\n2,v,b\n", "part-2.csv")
    saved("y;x;k;extra\na;3;u;0\nb;4;v;0\n", "part-10.csv")
    saved("", "_SUCCESS")
    saved("junk", ".part-2.csv.crc")
    return tmp_path


def test_a_folder_a_glob_and_a_list_are_one_table(parts, cells):
    for files in (parts, parts / "part-*.csv", [parts / "part-2.csv", parts / "part-10.csv"]):
        data = read(files)
        assert cells(data) == TABLE
        assert [x for each in read_batches(files, data.schema) for x in each.columns[0]] == TABLE[
            "x"
        ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,k,y\n5,u,a\nlots,u,a\n", 'part-11.csv, line 3: column "x" is numeric'),
        ("x,y\n5,a\n", 'part-11.csv: it lacks the first file\'s column "k"'),
        ("@relation r\n@attribute x numeric\n@data\n1\n", "part-11.csv: it is in another format"),
    ],
)
def test_a_fault_names_its_file(content, message, parts, saved):
    saved(content, "part-11.csv")
    with pytest.raises(DataError, match=message):
        read(parts)


def test_a_glob_that_matches_nothing(tmp_path):
    with pytest.raises(DataError, match="no data file"):
        read(tmp_path / "*.csv")


def test_the_output_may_not_be_one_of_the_files(parts):
    with pytest.raises(OptionError, match="would replace input"):
        check_output(parts / "part-2.csv", parts)


def test_partitions_are_columns_and_never_the_default_target(tmp_path, cells):
    table = TABLE | {"k": ["a/b", "a/b", "c", None], "year": [2023, 2024, 2024, 2024]}
    pd.DataFrame(table).to_parquet(tmp_path / "lake", partition_cols=["year", "k"], index=False)
    found = cells(read(tmp_path / "lake"))
    assert list(found)[-1] == "y"
    assert pl.DataFrame(found).sort("x").to_dict(as_series=False) == table


def test_files_may_store_a_column_in_different_types(tmp_path, cells):
    for i, x in enumerate([[1, 2], [None, None], [0.5, 3.0]]):
        pl.DataFrame({"x": x, "y": ["a", "b"]}).write_parquet(tmp_path / f"{i}.parquet")
    assert cells(read(tmp_path))["x"] == [1, 2, None, None, 0.5, 3]
    pl.DataFrame({"x": ["word"], "y": ["a"]}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(DataError, match='"x" mixes numbers with text'):
        read(tmp_path)
