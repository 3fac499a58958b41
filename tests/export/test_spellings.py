"""The exports read a cell by the rules of `predict`."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from c45jit import Attribute
from c45jit.kernels.common.dtypes import NOMINAL
from helpers.export_runners import RUNNERS, SQL, is_at_hand
from helpers.fits import by_hand, two
from helpers.hand_trees import leaf, split

READING_TEXT = [*SQL, "python"]
RUSSIAN = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"


def marked(model, *markers):
    return replace(model, schema=replace(model.schema, unknown=markers))


def a_class_for_each(values):
    n = len(values)
    root = split(NOMINAL, 0, n, {i: leaf(*np.eye(n)[i]) for i in range(n)})
    return by_hand([Attribute("x", "nominal", tuple(values))], root, range(n))


def assert_read_as(model, expected, targets):
    """`expected` has the index of each cell's class, or None if the cell is unknown."""
    for target in filter(is_at_hand, targets):
        _, probabilities = RUNNERS[target](model, {"x": list(expected)})
        found = [int(np.argmax(row)) if max(row) == 1 else None for row in probabilities]
        assert dict(zip(expected, found, strict=True)) == expected, target


@pytest.mark.parametrize(
    "values, expected",
    [
        (["Paris", "New York"], {"Paris ": 0, "\tparis\r\n": 0, "\xa0NEW YORK": 1, "York": None}),
        (["us", "US", "uk"], {"us": 0, "US": 1, " US ": 1, "Us": None, "UK": 2, "": None}),
        (["a", " a", "b "], {"a": 0, " a": 1, "a ": None, "b": 2, " B": 2}),
        (["02139", "10001", "00"], {"2139": 0, " 002139": 0, "0": 2, "": None, "21390": None}),
        (["007", "7", "0a"], {"007": 0, "7": 1, "07": None, " 007": 0, "a": None, "0A": 2}),
        (["École", "ΟΔΟΣ", RUSSIAN], {"éCOLE": 0, "ecole": None, "οδος": 1, RUSSIAN.upper(): 2}),
        (["Straße", "GROSS", "İz"], {"STRASSE": 0, "straße": 0, "groß": 1, "İZ": 2, "iz": None}),
        (["a.c", "[x]+", "b\\"], {"A.C": 0, "abc": None, "[X]+ ": 1, "x": None, "B\\": 2}),
        (["NA", "na ", "Null", "0999"], {"NA": 0, "NULL": None, "null": 2, "999": None, "0999": 3}),
    ],
)  # fmt: skip
def test_text_in_a_nominal_column(values, expected):
    model = marked(a_class_for_each(values), "NA", "NULL", "999")
    assert_read_as(model, expected, RUNNERS)


@pytest.mark.parametrize(
    "n, targets", [(100, [*READING_TEXT, "onnx"]), (5000, ["onnx", "postgresql"])]
)
def test_many_values(n, targets):
    values = [f"A place with the number {i}" for i in range(n)]
    root = split(NOMINAL, 0, n, {3: leaf(1, 0), n - 9: leaf(1, 0), n - 1: leaf(0, 2)})
    model = by_hand([Attribute("x", "nominal", tuple(values))], root)
    expected = {values[3].upper(): 0, values[-9].lower(): 0, f" {values[-1]}": 1, "A": None}
    assert_read_as(model, expected, targets)


@pytest.mark.parametrize(
    "values, expected",
    [
        (["02139", "10001"], {2139: 0, 10001: 1, 3: None}),
        (["0999", "1"], {999: None, 1: 1}),
        (["u", "v"], {999: None}),
        ([1, 2.5], {"01": 0, " 2.50": 1, "+1": 0, "3": None, "?": None, "999": None}),
        ([False, True], {"TRUE": 1, " false": 0}),
    ],
)
def test_numbers_in_a_nominal_column(values, expected):
    assert_read_as(marked(a_class_for_each(values), "999"), expected, READING_TEXT)


def test_markers_in_a_column_of_numbers():
    model = marked(two(1, 5), "-999", "n.a.", "-0.1")
    assert_read_as(model, {-999.0: None, -0.1: None, -998.0: 0, 5.0: 1}, RUNNERS)
    unknown = ["-999", " -999.00 ", "n.a.", "?", "", "NA", "nan"]
    assert_read_as(model, dict.fromkeys(unknown) | {"\t5 ": 1, "1e0": 0}, READING_TEXT)
    narrow = {np.float32(-0.1): None, np.float32(5): 1}
    assert_read_as(model, narrow, [each for each in READING_TEXT if "sqlite" not in each])


def test_markers_in_a_column_of_dates():
    model = marked(two(dt.date(2020, 1, 1), dt.date(2021, 1, 1)), "9999-12-31", "never", "1")
    expected = {"9999-12-31": None, "never": None, "1970-01-02": 0, " 2021-01-01\t": 1}
    assert_read_as(model, expected, READING_TEXT)
    assert_read_as(model, {dt.date(1970, 1, 2): 0}, RUNNERS)
