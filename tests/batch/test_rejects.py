import csv
import json
import os
from pathlib import Path

import polars as pl
import pytest

from c45jit import DataError, OptionError, predict_file
from c45jit.batch import rejects
from c45jit.io.text import batches, lines

BAD = {7: "=7,lots,u", 900: '900,"1,5"', 2500: "2500,1,u,no,more"}


@pytest.fixture(autouse=True, params=["small", "in batches"])
def in_a_folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "in batches":
        monkeypatch.setattr(batches, "SMALL_BYTES", 0)
        monkeypatch.setattr(lines, "BLOCK_BYTES", 2**14)
        monkeypatch.setattr(rejects, "_ROWS_AT_ONCE", 2)


def damaged(table, name="t.csv"):
    header, *rows = table.drop("y").write_csv().splitlines()
    Path(name).write_text("\n".join([header, *(BAD.get(i, row) for i, row in enumerate(rows))]))
    return name


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_bad_rows_are_set_aside_and_the_others_scored(model, table, expected, output):
    with pytest.raises(DataError, match="line"):
        predict_file(model, damaged(table), output)
    report = predict_file(model, "t.csv", output, keep="id", rejects="bad.csv")
    assert (report.n_rows, report.n_rejected) == (2997, 3)
    good = [
        row
        for i, row in enumerate(zip(table["id"], expected["prediction"], strict=True))
        if i not in BAD
    ]
    found = pl.read_csv(output, infer_schema=False) if "csv" in output else pl.read_parquet(output)
    assert found.rows() == good
    with open("bad.csv", newline="") as file:
        rows = {row["place"]: row for row in csv.DictReader(file)}
    cells = {place: row["cells"] for place, row in rows.items()}
    assert cells == {f"line {i + 2}": "'" * (i == 7) + text for i, text in BAD.items()}
    assert '"x"' in rows["line 9"]["reason"] and "lots" in rows["line 9"]["reason"]


def test_a_row_of_a_folder_names_its_file(model, table):
    os.mkdir("lake")
    table.drop("y").write_csv("lake/a.csv")
    damaged(table.head(100), "lake/b.csv")
    assert predict_file(model, "lake", "out.csv", rejects="bad.jsonl").n_rows == 3099
    found = json.loads(Path("bad.jsonl").read_text())
    assert (found["place"], found["cells"]) == ("b.csv, line 9", ["=7", "lots", "u"])


def test_an_earlier_runs_rows_do_not_linger(model, table):
    predict_file(model, damaged(table), "out.csv", rejects="bad.csv")
    predict_file(model, damaged(table.head(5)), "out.csv", rejects="bad.csv")
    assert Path("bad.csv").read_text() == "place,reason,cells\n"


def test_a_file_of_mostly_bad_rows_stops(model, table):
    table.with_columns(x=pl.format("{} kg", "x")).write_csv("t.csv")
    with pytest.raises(DataError, match=r"of 3,000 rows cannot be read, the first at line .* kg"):
        predict_file(model, "t.csv", "out.csv", rejects="bad.csv")
    assert os.listdir() == ["t.csv"]


def test_unseen_values_are_named_rightly_beside_rejected_rows(model):
    Path("t.csv").write_text("x,kind\n" + "lots,u\n1,new\n1,new\n" * 20)
    with pytest.raises(DataError, match='such as "new" '):
        predict_file(model, "t.csv", "out.csv", rejects="bad.csv")


@pytest.mark.parametrize(
    ("name", "words"), [("t.csv", "input"), ("./out.csv", "a file each"), ("bad.parquet", "text")]
)
def test_names_that_will_not_do(model, table, name, words):
    with pytest.raises(OptionError, match=words):
        predict_file(model, damaged(table), "out.csv", rejects=name)
