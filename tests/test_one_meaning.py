"""The same awkward cells mean the same through every door."""

import csv
import datetime as dt
import io
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import c45jit
from helpers.export_runners import RUNNERS, SQL, is_at_hand

MARKERS = ("-999", "n.a.")
# A model's two values, and for each cell the index of the value that it means, or None if unknown.
# An unknown value gets the first value's class, so only the probabilities tell those apart.
CASES = {
    "blanks": (("Paris", "New York"), {" New York ": 1, "Paris\t": 0, "York": None}),
    "letter case": (("tenant", "owner"), {"Owner": 1, "TENANT": 0, " OWNER": 1}),
    "an exact value wins": (("us", "US"), {"us": 0, "US": 1, "US ": 1, "Us": None}),
    "exact blanks win": (("a", " a"), {"a": 0, " a": 1}),
    "leading zeros": (("10001", "02139"), {"2139": 1, "002139": 1, "21390": None}),
    "zeros that tell codes apart": (("7", "007"), {"7": 0, "007": 1, "07": None}),
    "codes saved as floats": (("3", "7"), {"7.0": 1, "3": 0}),
    "codes as numbers": (("10001", "02139"), {2139: 1, 10001: 0, -999: None}),
    "accents": (("Bern", "Zürich"), {"Zu\u0308rich": 1, "ZÜRICH": 1, "Zurich": None}),
    "markers among words": (("u", "NA"), {"NA": 1, "n.a.": None, "-999": None, "?": None}),
    "booleans": ((False, True), {"TRUE": 1, " false": 0, "?": None}),
    "markers among numbers": ((9.0, 1.0), {-999.0: None, -998.0: 1, 9.0: 0}),
    "numbers as text": ((9.0, 1.0), {" 1 ": 1, "9e0": 0, "-999.0": None, "n.a.": None, "NA": None}),
    "dates as text": (
        (dt.date(2024, 6, 1), dt.date(2020, 1, 1)),
        {"2020-01-01": 1, " 2024-06-01": 0, "n.a.": None, "?": None},
    ),
}
FRAMES = {"dict": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}


def trained(first, second):
    table = {"x": [first] * 30 + [second] * 10, "y": ["a"] * 30 + ["b"] * 10}
    with warnings.catch_warnings(action="ignore"):
        model = c45jit.train(c45jit.Dataset.from_frame(table))
    return replace(model, schema=replace(model.schema, unknown=MARKERS))


def by_file(model, cells):
    csv.writer(text := io.StringIO()).writerows([["n", "X"], *enumerate(cells)])
    data = c45jit.read(io.BytesIO(text.getvalue().encode()), schema=model.schema)
    return model.predict_proba(data)[:, 1]


def by_parquet(model, cells):
    pl.DataFrame({"X": cells}).write_parquet(file := io.BytesIO())
    return model.predict_proba(c45jit.read(io.BytesIO(file.getvalue()), schema=model.schema))[:, 1]


def by_asking(model, cells):
    answers = (model.ask({"X": cell}) for cell in cells)
    return [sum(each.certainty for each in answer if each.label == "b") for answer in answers]


DOORS = {
    "csv": by_file,
    "parquet": by_parquet,
    "array": lambda model, cells: model.predict_proba(np.array(cells)[:, None])[:, 1],
    **{
        name: lambda model, cells, make=make: model.predict_proba(make({"X": cells}))[:, 1]
        for name, make in FRAMES.items()
    },
    "ask": by_asking,
    "explain": lambda model, cells: [model.explain({"X": cell}).proba[1] for cell in cells],
    **{
        name: lambda model, cells, run=run: [row[1] for row in run(model, {"x": cells})[1]]
        for name, run in RUNNERS.items()
    },
}
# These exports take numbers and dates as numbers, and nominal values as text.
TYPED = ("onnx", "json")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES)
def test_every_door_gives_the_same_answer(case):
    values, meanings = CASES[case]
    model, cells = trained(*values), list(meanings)
    expected = [0.25 if index is None else index for index in meanings.values()]
    is_converted = type(cells[0]) is not type(values[0])
    found = {
        door: np.round(send(model, cells), 9).tolist()
        for door, send in DOORS.items()
        if is_at_hand(door) and not (is_converted and door in TYPED)
    }
    assert found == dict.fromkeys(found, expected)
    labels = ["B" if index == 1 else "a" for index in meanings.values()]
    evaluation = c45jit.evaluate(model, {"X": cells, "Y": labels})
    assert (evaluation.total, evaluation.errors) == (len(cells), 0)


def test_evaluate_takes_the_table_of_training():
    frame = pd.DataFrame({"doors": [2, 4, "more"] * 10, "y": list("aab") * 10})
    model = c45jit.train(c45jit.Dataset.from_frame(frame, nominal="doors"))
    assert c45jit.evaluate(model, frame).errors == 0


def test_a_typed_date_is_in_the_order_of_training():
    content = b"day,y\n" + b"25/03/2023,early\n26/10/2023,late\n" * 10
    model = c45jit.train(c45jit.read(io.BytesIO(content)))
    assert model.explain("02/11/2023").prediction == "late"
    assert model.predict({"day": ["02/11/2023"]})[0] == "late"


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "+05:30"])
def test_a_time_without_a_zone_is_in_that_of_training(zone, tmp_path):
    times = pd.date_range("2024-03-09 12:00", periods=40, freq="h", tz=zone)
    labels = ["a"] * 20 + ["b"] * 20
    frame = pd.DataFrame({"t": times, "y": labels})
    c45jit.train(c45jit.Dataset.from_frame(frame)).save(tmp_path / "m.c45")
    model, local = c45jit.load(tmp_path / "m.c45"), frame.assign(t=times.tz_localize(None))
    file = io.BytesIO(local.to_csv(index=False).encode())
    for table in (frame, local, local.astype(str), c45jit.read(file, schema=model.schema)):
        assert model.predict(table).tolist() == labels
    from_text = c45jit.train(c45jit.read(io.BytesIO(frame.to_csv(index=False).encode())))
    if zone == "America/New_York":  # the clocks changed, and offsets do not name a zone
        with pytest.raises(c45jit.DataError, match="without a time zone"):
            from_text.predict(local)
    else:
        assert from_text.predict(local).tolist() == labels


@pytest.mark.parametrize("target", ["python", *SQL])
def test_an_export_stops_on_a_time_without_the_zone_of_training(target):
    times = list(pd.date_range("2024-03-01", periods=2, freq="h", tz="Asia/Tokyo").to_pydatetime())
    model = trained(*times)
    assert RUNNERS[target](model, {"x": times})[0] == ["a", "b"]
    with pytest.raises(Exception, match=r"its zone|kind of value"):
        RUNNERS[target](model, {"x": [each.replace(tzinfo=None) for each in times]})
