import datetime as dt
import gzip
import io

import numpy as np
import openpyxl
import polars as pl
import pytest

import c45jit
from c45jit import DataError, OptionError, predict_file
from c45jit.batch import file_predictions
from c45jit.io import typed_files
from c45jit.io.text import batches, lines

ALL = {"proba": True, "intervals": True, "leaf": True}


@pytest.fixture(autouse=True, params=["small", "in batches"])
def in_a_folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "in batches":
        monkeypatch.setattr(batches, "SMALL_BYTES", 0)
        monkeypatch.setattr(lines, "BLOCK_BYTES", 2**14)
        monkeypatch.setattr(typed_files, "_CELLS_AT_ONCE", 2**13)
        monkeypatch.setattr(file_predictions, "_CELLS_AT_ONCE", 5000)


def save(table, name):
    rows = table.write_csv(include_header=False, null_value="?")
    if name == "t.parquet":
        table.write_parquet(name, row_group_size=700)
    elif name == "t.xlsx":
        book = openpyxl.Workbook()
        for row in [table.columns, *table.rows()]:
            book.active.append(row)
        book.save(name)
    elif name == "t.data":
        put("t.names", "no, yes.\nid: ignore.\nx: continuous.\nkind: u, v, w.\n")
        put(name, rows.replace(",", ", "))
    elif name == "t.arff":
        kinds = {"id": "string", "x": "real", "kind": "{u,v,w}", "y": "{no,yes}"}
        header = "".join(f"@attribute {column} {kind}\n" for column, kind in kinds.items())
        put(name, f"@relation r\n{header}@data\n{rows}")
    else:
        content = table.write_csv().encode()
        put(name, gzip.compress(content) if name.endswith(".gz") else content)
    return name


def put(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def as_csv(model, data, **options):
    predict_file(model, data, output := io.BytesIO(), **options)
    return output.getvalue().decode()


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.data", "t.arff", "t.parquet", "t.xlsx"])
def test_every_reader_gives_the_models_answers_in_order(name, model, table, expected):
    report = predict_file(model, save(table, name), "out.parquet", keep="id", **ALL)
    assert (report.n_rows, report.unseen) == (len(table), {})
    found = pl.read_parquet("out.parquet").to_dict(as_series=False)
    assert list(found.items()) == [("id", table["id"].to_list()), *expected.items()]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_text_output_loses_no_digit(name, separator, model, table, expected):
    predict_file(model, save(table, "t.csv"), name, **ALL)
    assert pl.read_csv(name, separator=separator).to_dict(as_series=False) == expected


def test_by_default_there_are_only_the_labels(model, table, expected):
    assert as_csv(model, save(table, "t.csv")).split() == ["prediction", *expected["prediction"]]


def test_kept_text_keeps_its_spelling_even_where_it_is_tested(model):
    rows = ["007,1.50,u", ' a ,?,"v,"', ",1e1,", '"q""q",NA,?', "-5,-0.0,w"]
    data = put("t.csv", "\n".join(["id,x,kind", *rows]))
    lines = as_csv(model, data, keep=["id", "x", "kind"]).splitlines()
    assert [line.rpartition(",")[0] for line in lines[1:]] == rows


def test_kept_cells_lose_only_the_escapes_of_their_format(model):
    put("t.names", "no, yes.\nid: ignore.\nx: continuous.\nkind: u, v, w.\n")
    data = put("t.data", "a\\,b, 1, u, no.\n?, 1, u, no | remark\n")
    assert as_csv(model, data, keep=["id", "class"]).split()[1:] == ['"a,b",no,no', "?,no,no"]


def test_kept_parquet_columns_keep_their_types(model):
    moment = dt.datetime(2024, 1, 1, tzinfo=dt.UTC)
    frame = pl.DataFrame(
        {"^id$": [2**62 + 1], "at": [moment], "tags": [["=a"]], "x": [1], "kind": ["=1"]}
    )
    frame.write_parquet("t.parquet")
    predict_file(model, "t.parquet", "out.parquet", keep=frame.columns)
    assert pl.read_parquet("out.parquet").drop("prediction").equals(frame)


@pytest.mark.parametrize("classes", [(2, 10), (0.5, 1.5), (False, True), ("=1", "-")])
def test_parquet_labels_are_exact(classes):
    frame = pl.DataFrame({"x": [0, 1] * 4, "y": classes * 4})
    frame.write_csv("t.csv")
    predict_file(c45jit.train(c45jit.Dataset.from_frame(frame)), "t.csv", "out.parquet")
    assert repr(pl.read_parquet("out.parquet")["prediction"].to_list()) == repr([*classes] * 4)


def test_unseen_values_are_counted_and_other_columns_are_not_read(model):
    data = put("t.csv", "id,x,kind,y\n" + "1,2,new,new\n1,2,?,no\nword,2,u,no\n" * 2000)
    assert predict_file(model, data, "out.csv", drift="ignore").unseen == {"kind": 2000}


def test_no_rows_give_only_the_columns(model):
    data = put("t.csv", "id,x,kind\n")
    assert as_csv(model, data, keep="id") == "id,prediction\n"
    predict_file(model, data, "out.parquet", leaf=True)
    assert pl.read_parquet("out.parquet").shape == (0, 2)


def test_a_single_leaf_answers_every_row():
    model = c45jit.train(c45jit.Dataset.from_frame({"x": [1, 1], "y": ["a", "a"]}))
    assert as_csv(model, put("t.csv", "x,z\n1,2\n3,4\n")) == "prediction\na\na\n"


def test_rules_merged_attributes_and_the_unpruned_tree(table):
    table = table.with_columns(high=pl.col("x") > 50)
    data = c45jit.Dataset.from_frame(table, "y", ignore="id").merge(["kind", "high"])
    model, name = c45jit.train(data), save(table, "t.parquet")
    found = pl.read_csv(as_csv(model, name, pruned=False, leaf=True).encode())
    assert np.array_equal(found["leaf"], model.apply(table, pruned=False))
    rules = model.rules(data)
    found = pl.read_csv(as_csv(rules, name, leaf=True).encode())
    assert found["prediction"].to_list() == rules.predict(table).tolist()
    assert np.array_equal(found["rule"].replace(0, len(rules) + 1) - 1, rules.apply(table))
    with pytest.raises(OptionError, match="rule set has no intervals"):
        as_csv(rules, name, intervals=True)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize(
    ("late", "message"), [(b"1,\x81\n", "--encoding"), (b"high,u\n", 'line 9002: column "x"')]
)
def test_a_late_fault_leaves_the_earlier_output(output, late, message, model, tmp_path):
    put(output, "earlier")
    with pytest.raises(DataError, match=message):
        predict_file(model, put("t.csv", b"x,kind\n" + b"1,u\n" * 9000 + late), output)
    assert (tmp_path / output).read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", output}


def test_no_input_is_the_output(model, table, tmp_path):
    model.save("m.c45")
    save(table, "t.data")
    (tmp_path / "link").hardlink_to("t.data")
    with open("t.data", "rb") as source, open("t.data", "ab") as appended:
        pairs = [("t", name) for name in ("t.data", "t.names", "m.c45", "link", appended)]
        for data, output in [*pairs, (source, "t.data")]:
            with pytest.raises(OptionError, match="replace input"):
                predict_file("m.c45", data, output)


@pytest.mark.parametrize(
    ("output", "keep", "message"),
    [
        ("out.csv", "idd", 'no column "idd".*"id"'),
        ("out.csv", "prediction", 'a column "prediction"'),
        ("out.xlsx", None, r"out\.xlsx names a format"),
    ],
)
def test_bad_requests(output, keep, message, model):
    with pytest.raises(c45jit.C45Error, match=message):
        predict_file(model, put("t.csv", "id,x,kind,prediction\n1,2,u,no\n"), output, keep=keep)
