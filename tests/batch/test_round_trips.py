"""A model gives the same answers whichever way its cases come back to it."""

import csv
import datetime as dt
import io
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import c45jit
from c45jit import DataError, Dataset

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def saved(tmp_path):
    def save(text, name="t.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def from_file(model, path, **keywords):
    output = io.BytesIO()
    c45jit.predict_file(model, path, output, **keywords)
    return output.getvalue().decode().split()[1:]


def module_of(model):
    module = {}
    exec(model.export("python"), module)
    return module


def from_sqlite(model, cells):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE cases (x)")
    database.executemany("INSERT INTO cases VALUES (?)", [[cell] for cell in cells])
    labels = [row[1] for row in database.execute(model.export("sql"))]
    database.close()
    return labels


def test_an_index_or_an_id_is_never_the_first_attribute(tmp_path):
    X, y = load_iris(return_X_y=True)
    model, path = c45jit.train(Dataset.from_arrays(X, y)), tmp_path / "t.csv"
    expected = list(map(str, model.predict(X)))
    frame = pd.DataFrame(X, columns=list("pqrs"))
    for table in (frame, frame.assign(**{"class": y})):
        table.to_csv(path)
        assert from_file(model, path) == expected
    frame.to_csv(path, index_label="id")
    with pytest.raises(DataError, match=r"which is the extra one.*--target"):
        from_file(model, path)
    assert from_file(model, path, target="id") == expected
    frame.to_csv(path, header=False)
    with pytest.raises(DataError, match="the first counts the rows"):
        from_file(model, path)


def test_a_last_column_of_words_is_checked_against_the_classes(saved):
    model = c45jit.train(Dataset.from_arrays(np.array([[1, 9], [5, 9]] * 10), ["a", "b"] * 10))
    assert from_file(model, saved("p,q,kind\n5,9,b\n1,9,a\n")) == ["b", "a"]
    with pytest.raises(DataError, match="should hold the classes"):
        from_file(model, saved("id,p,q\n0,5,9\n1,5,9\n"))


@pytest.mark.parametrize("cell", ["TRUE", "True", "true", " TRUE", True])
def test_true_is_matched_in_any_spelling(saved, cell):
    model = c45jit.train(c45jit.read(saved("x,y\n" + "TRUE,a\nFALSE,b\nFALSE,b\n" * 10)))
    assert model.predict(pd.DataFrame({"x": [cell]})).tolist() == ["a"]
    assert str(model.explain({"x": cell})) == str(model.explain({"x": "true"}))
    assert module_of(model)["predict"]({"x": cell}) == "a"
    assert from_sqlite(model, [cell]) == ["a"]


@pytest.mark.parametrize("words", [("yes", "no"), ("T", "F"), ("t", "f"), ("TRUE", "FALSE")])
def test_duckdb_may_load_words_as_booleans(saved, words):
    path = saved("x,y\n" + "{0},a\n{1},b\n{1},b\n".format(*words) * 10)
    database = duckdb.connect()
    database.execute("CREATE TABLE cases AS SELECT * FROM read_csv(?)", [str(path)])
    rows = database.execute(c45jit.train(c45jit.read(path)).export("sql")).fetchall()
    assert [row[1] for row in rows] == list("abb") * 10


@pytest.mark.parametrize(
    ("trained", "given"),
    [(["True", "False"], [True, False]), ([1, 2], ["1", "2"]), ([">5", "<=5"], [">5.", "<=5."])],
)
def test_labels_are_matched_by_meaning(saved, trained, given):
    for ours, theirs in ((trained, given), (given, trained)):
        model = c45jit.train(Dataset.from_frame({"x": [1, 2] * 10, "y": ours * 10}))
        frame = pd.DataFrame({"x": [1, 2] * 3, "y": theirs * 3})
        for data in (frame, Dataset.from_frame(frame), saved(frame.to_csv(index=False))):
            assert c45jit.evaluate(model, data).confusion.tolist() == [[3, 0], [0, 3]]


def test_labels_that_the_model_lacks_are_reported():
    model = c45jit.train(Dataset.from_frame({"x": [1, 2] * 10, "y": ["a", "b"] * 10}))
    with pytest.raises(DataError, match=r"None of the labels \('u', 'v'\)"):
        c45jit.evaluate(model, {"x": [1, 2], "y": ["u", "v"]})
    with pytest.warns(UserWarning, match="labelled 'v'"):
        assert c45jit.evaluate(model, {"x": [1, 2], "y": ["a", "v"]}).error_rate == 0.5


def test_a_saved_model_keeps_its_markers_of_unknown(saved, tmp_path):
    path = saved("x,y\n" + "1,a\n5,b\n5,b\n-999,b\n" * 10)
    c45jit.train(c45jit.read(path, unknown="-999")).save(tmp_path / "m.c45")
    assert from_file(tmp_path / "m.c45", saved("x\n-999\n?\n1\n")) == ["b", "b", "a"]


def test_a_saved_model_keeps_its_weight_column(saved, tmp_path):
    path = saved("x,w,y\n" + "1,17,a\n1,3,b\n2,17,b\n2,3,a\n" * 5)
    c45jit.train(c45jit.read(path, weight="w")).save(tmp_path / "m.c45")
    model, frame = c45jit.load(tmp_path / "m.c45"), pd.read_csv(path)
    for data in (path, frame, Dataset.from_frame(frame), c45jit.read(path, schema=model)):
        assert c45jit.evaluate(model, data).error_rate == 0.15
    assert c45jit.evaluate(model, frame[["x", "y"]]).error_rate == 0.5
    assert from_file(model, saved("x,w\n1,\n2,\n")) == ["a", "b"]


def test_values_that_differ_in_blanks_stay_apart(saved):
    with pytest.warns(UserWarning, match="count as two values"):
        model = c45jit.train(Dataset.from_frame({"x": ["u ", "u"] * 10, "y": ["a", "b"] * 10}))
    assert from_file(model, saved("x\nu \nu\n")) == ["a", "b"]
    assert from_sqlite(model, ["u ", "u"]) == ["a", "b"]


def test_blanks_that_the_reader_took_off_do_not_matter(saved):
    path = saved("z, x, y\n" + "0, u, a\n0, v, b\n0, v, b\n" * 10)
    model, frame = c45jit.train(c45jit.read(path)), pd.read_csv(path)
    assert model.predict(frame).tolist() == list("abb") * 10
    assert from_sqlite(model, frame[" x"]) == list("abb") * 10
    assert module_of(model)["predict"]({"x": " u"}) == "a"
    assert model.predict({"x": [None] * 20}, drift="ignore").tolist() == ["b"] * 20


def test_times_of_day_print_and_are_asked_as_text(saved):
    path = saved("x,y\n" + "9:30,a\n14:00,b\n" * 10)
    model = c45jit.train(c45jit.read(path))
    assert "x <= 09:30" in model.to_text()
    assert model.predict({"x": ["9:30", "9:30:01", "2:00 pm"]}).tolist() == ["a", "b", "b"]
    assert "it is 09:15:30" in str(model.explain({"x": "9:15:30"}))
    assert str(model.ask("9:00 - 9:30")) == str(model.ask({"x": (32400, 34200)}))
    rows = csv.DictReader(path.read_text().splitlines())
    assert list(map(module_of(model)["predict"], rows)) == ["a", "b"] * 10


def test_the_python_export_takes_nanoseconds_and_gives_dates():
    spans, days = np.array([1, 5] * 10, "m8[s]"), np.array(["2024-01-01", "2024-02-01"] * 10, "M8")
    predict = module_of(c45jit.train(Dataset.from_arrays({"x": spans}, days)))["predict"]
    labels = [predict({"x": span}) for span in spans[:2].astype("m8[ns]")]
    assert labels == [dt.date(2024, 1, 1), dt.date(2024, 2, 1)]


def test_an_estimator_stands_for_its_model(saved):
    frame = pd.DataFrame({"x": [1, 2] * 10, "y": ["a", "b"] * 10})
    fitted = c45jit.C45Classifier().fit(frame[["x"]], frame["y"])
    assert from_file(fitted, saved("x\n2\n1\n")) == ["b", "a"]
    assert c45jit.predict_frame(fitted, frame)["prediction"].tolist() == ["a", "b"] * 10
    assert c45jit.evaluate(fitted, frame).errors == 0
    with pytest.raises(c45jit.OptionError, match=r"model_\.schema"):
        c45jit.read(saved("x\n2\n"), schema=fitted)


def test_predict_takes_dicts_and_says_what_else_to_give(saved):
    model = c45jit.train(c45jit.read(saved("x,y\n" + "2024-01-01,a\n2024-02-01,b\n" * 10)))
    assert model.predict([{"x": "2024-03-01"}, {"z": 1, "x": "2023-01-01"}]).tolist() == ["b", "a"]
    with pytest.raises(DataError, match="predict_file"):
        model.predict("golf.test")
    for row in ({"x": "01/02/2024"}, "01/02/2024"):
        with pytest.raises(DataError, match="ISO"):
            model.explain(row)
