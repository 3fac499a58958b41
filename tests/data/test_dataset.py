import datetime as dt
import pickle
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from c45jit import Attribute, DataError, Dataset, Schema
from c45jit.data import limits

NAN = np.nan
DAY, NOON = dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 12)
DAYS, MICROSECONDS = 19724, 1_704_196_800e6
PARIS_ONE = pd.Timestamp("2024-01-02 13:00", tz="Europe/Paris")


def one_column(cells, **options):
    data = Dataset.from_arrays({"x": cells}, np.arange(len(cells)) % 2, **options)
    return data.schema.attributes[0], data.columns[0]


def spelled(attribute, codes):
    return [None if code < 0 else attribute.values[code] for code in codes]


@pytest.mark.parametrize(
    ("cells", "unit", "expected"),
    [
        ([1.5, None], "float64", [1.5, NAN]),
        ([None, 3, pd.NA], "float64", [NAN, 3, NAN]),
        ([Decimal("1.5"), Decimal("NaN"), 2], "float64", [1.5, NAN, 2]),
        (np.array([1, 2], ">i4"), "float64", [1, 2]),
        (np.array([0.5, NAN], np.float16), "float32", [0.5, NAN]),
        (np.ma.array([1, 2], mask=[0, 1]), "float64", [1, NAN]),
        (np.array([90, "NaT"], "m8[s]"), "float64", [90, NAN]),
        (np.array(["2024-01-02", "NaT"], "M8[D]"), "date", [DAYS, NAN]),
        ([DAY, None], "date", [DAYS, NAN]),
        ([NOON, pd.NaT, PARIS_ONE], "datetime", [MICROSECONDS, NAN, MICROSECONDS]),
        (pd.Series([7, pd.NA], dtype="Int64"), "float64", [7, NAN]),
        (pd.Series([0.5, pd.NA], dtype="Float32"), "float32", [0.5, NAN]),
        (pd.Series([7, None], dtype="int64[pyarrow]"), "float64", [7, NAN]),
        (pd.Series([NOON, None], dtype="M8[ns]"), "datetime", [MICROSECONDS, NAN]),
        (pd.Series([PARIS_ONE, None]), "datetime", [MICROSECONDS, NAN]),
        (pd.Series([pd.Timedelta(90, "s"), None]), "float64", [90, NAN]),
        (pd.Series([pd.Period("1970-01-02"), None]), "datetime", [86_400e6, NAN]),
        (pd.Series(pd.arrays.SparseArray([1.0, NAN])), "float64", [1, NAN]),
        *(
            (make([cell, None]), unit, [number, NAN])
            for make in (pl.Series, pa.array)
            for cell, unit, number in [
                (7, "float64", 7),
                (0.5, "float64", 0.5),
                (Decimal("1.5"), "float64", 1.5),
                (DAY, "date", DAYS),
                (NOON, "datetime", MICROSECONDS),
                (PARIS_ONE, "datetime", MICROSECONDS),
                (dt.time(0, 1, 30), "time", 90),
                (dt.timedelta(seconds=90), "float64", 90),
            ]
        ),
        (pl.Series([7, None], dtype=pl.Int128), "float64", [7, NAN]),
        (pa.chunked_array([[1], [None, 2]]), "float64", [1, NAN, 2]),
    ],
)
def test_numbers_and_dates_are_continuous(cells, unit, expected):
    attribute, column = one_column(cells)
    assert replace(attribute, zone=None) == Attribute("x", "continuous", unit=unit)
    assert column.dtype.isnative
    assert_array_equal(column, expected)


TEXT = ["nan", "", None, "?", "N/A", "a  b", "a b", "it's", 'a"b\\,c', "?"]


@pytest.mark.parametrize(
    "cells",
    [
        TEXT,
        [NAN if cell is None else cell for cell in TEXT],
        np.array(TEXT, np.dtypes.StringDType(na_object=None)),
        *(pd.Series(TEXT, dtype=dtype) for dtype in (object, "str", "string[python]")),
        pl.Series(TEXT),
        pl.Series(["unused", *TEXT], dtype=pl.Categorical)[1:],
        pl.Series(["unused", *TEXT], dtype=pl.Categorical(pl.Categories.random()))[1:],
        *(pa.array(TEXT, kind) for kind in (pa.string(), pa.string_view(), pa.binary())),
        pa.chunked_array([TEXT[:3], TEXT[3:]]),
    ],
)
def test_text_is_sorted_and_only_a_null_is_unknown(cells):
    attribute, codes = one_column(cells)
    assert attribute.values == tuple(sorted(set(TEXT) - {None}))
    assert spelled(attribute, codes) == TEXT


@pytest.mark.parametrize(
    "cells",
    [
        pd.Categorical(["a", None, "z"], ["z", "unused", "a"]),
        pl.Series(["a", None, "z"], dtype=pl.Enum(["z", "unused", "a"])),
        pa.DictionaryArray.from_arrays([2, None, 0], ["z", "unused", "a"]),
        pa.DictionaryArray.from_arrays([4, 3, 0], ["z", "unused", "a", None, "a"]),
    ],
)
def test_declared_values_keep_their_order(cells):
    attribute, codes = one_column(cells)
    assert attribute.values == ("z", "unused", "a")
    assert spelled(attribute, codes) == ["a", None, "z"]


@pytest.mark.parametrize("make", [list, pl.Series, pa.array, lambda c: pd.array(c, "boolean")])
def test_booleans_are_nominal(make):
    attribute, codes = one_column(make([True, None, False]))
    assert repr(attribute.values) == "(False, True)"
    assert spelled(attribute, codes) == [True, None, False]


@pytest.mark.parametrize("n_values", [3, 200, 100_000])
def test_polars_text_with_many_values(n_values):
    numbers = np.random.default_rng(0).integers(0, n_values, 3 * n_values)
    cells = [f"value {number}" if number % 7 else None for number in numbers]
    attribute, codes = one_column(pl.Series(cells))
    assert attribute.values == tuple(sorted(set(cells) - {None}))
    assert spelled(attribute, codes) == cells


def test_other_categories_become_text():
    attribute, _ = one_column(pd.cut([1, 7], [0, 5, 10]))
    assert attribute.values == ("(0, 5]", "(5, 10]")


@pytest.mark.parametrize(
    "values",
    [(1, 2, 3), (-100, 0, 100), (0, 5, 10**12), (0.1, 2, 2.5), (2**62, 2**62 + 1, 2**62 + 2)],
)
def test_nominal_numbers(values):
    cells = [values[2], values[0], None, values[1], values[2]]
    attribute, codes = one_column(cells, nominal="x")
    assert repr(attribute.values) == repr(values)
    assert spelled(attribute, codes) == cells


def test_nominal_numbers_of_narrow_types():
    assert one_column(np.array([127, -128], np.int8), nominal=0)[0].values == (-128, 127)
    assert one_column(np.array([0.1, 2], np.float32), nominal=0)[0].values == (0.1, 2)


def test_a_value_first_seen_late_is_kept():
    cells = np.zeros(5000, np.uint64)
    cells[-1] = 2
    attribute, codes = one_column(cells, nominal="x")
    assert spelled(attribute, codes) == cells.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        np.array([2**53, 2**53 + 1]),
        np.array([-(2**53), -(2**53) - 1]),
        [2**70, 2**70 + 1],
        [0.5, 2**60, 2**60 + 1],
        pd.array([2**60, 2**60 + 1, None], "Int64"),
        pl.Series([2**60, 2**60 + 1, None]),
    ],
)
def test_integers_that_float64_would_merge_are_refused(cells):
    with pytest.raises(DataError, match=r'"x".*float64'):
        one_column(cells)


def test_large_integers_in_an_array():
    assert len(Dataset.from_arrays(np.array([[2**60], [2**61]]), [0, 1])) == 2
    with pytest.raises(DataError, match='"x1"'):
        Dataset.from_arrays(np.array([[0, 2**60], [0, 2**60 + 1]]), [0, 1])


@pytest.mark.parametrize("make", [list, np.array, lambda rows: np.array(rows, object)])
def test_rows_that_mix_text_and_numbers(make):
    data = Dataset.from_arrays(make([["sun", 85, 1], ["rain", 7.5, 2]]), ["a", "b"], nominal=[2])
    assert [a.kind for a in data.schema.attributes] == ["nominal", "continuous", "nominal"]
    assert data.schema.names == ("x0", "x1", "x2")
    assert not data.schema.named
    assert_array_equal(data.columns[1], [85, 7.5])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint8])
def test_arrays_are_not_copied(order, dtype):
    X = np.arange(12).reshape(4, 3).astype(dtype, order=order)
    data = Dataset.from_arrays(X, [0, 1, 0, 1])
    assert all(np.shares_memory(column, X) for column in data.columns)
    assert_array_equal(np.column_stack(data.columns), X)
    assert (data.schema.attributes[0].unit == "float32") == (dtype is np.float32)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, dict])
def test_roles_of_columns(make):
    frame = make({"id": [[1], [2]], "k": [5, 3], "x": [0.5, 1.0], "y": ["b", "a"], "w": [1, 3]})
    data = Dataset.from_frame(frame, nominal="k", ignore=["id"], weight="w")
    attributes = (
        Attribute("id", "ignore"),
        Attribute("k", "nominal", (3, 5)),
        Attribute("x", "continuous"),
    )
    assert data.schema == Schema(attributes, ("a", "b"), "y")
    assert data.columns[0] is None
    assert (data.labels.dtype, data.labels.tolist()) == (np.int32, [1, 0])
    assert (data.weights.dtype, data.weights.tolist()) == (np.float64, [1, 3])


def test_names_need_not_be_text():
    frame = pd.DataFrame([[1, 2, 3, 4], [5, 6, 7, 8]], columns=[2, ("a", "b"), 0, 7])
    data = Dataset.from_frame(frame, target=0, nominal=[2], ignore=("a", "b"))
    assert [(a.name, a.kind) for a in data.schema.attributes] == [
        ("2", "nominal"),
        ("('a', 'b')", "ignore"),
        ("7", "continuous"),
    ]
    assert data.schema.classes == (3, 7)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (np.array([10, 2]), (2, 10)),
        (np.array([[10], [2]]), (2, 10)),
        (pd.DataFrame({"y": [10, 2]}), (2, 10)),
        (pd.Series([10, 2], dtype="Int64"), (2, 10)),
        ([1.0, 0.0], (0.0, 1.0)),
        ([1.5, 0.5], (0.5, 1.5)),
        ([True, False], (False, True)),
        (np.array(["2", "10"]), ("10", "2")),
        (["a", 1], (1, "a")),
        ([DAY, dt.date(2020, 1, 1)], (dt.date(2020, 1, 1), DAY)),
        (pd.Categorical(["a", "z"], ["z", "a", "m"]), ("z", "a", "m")),
    ],
)
def test_labels_keep_their_type(y, classes):
    data = Dataset.from_arrays([[0], [1]], y)
    assert repr(data.schema.classes) == repr(classes)
    assert data.labels.tolist() == [1, 0]


@pytest.mark.parametrize("y", [[2, None, 10], pl.Series([2, None, 10]), np.array([2, NAN, 10])])
def test_a_row_without_a_label_leaves_no_trace(y):
    with pytest.warns(UserWarning, match="Dropped 1 of 3 rows"):
        data = Dataset.from_arrays({"x": ["u", "gone", "v"]}, y, weight=[1, NAN, 2])
    assert data.schema.attributes[0].values == ("u", "v")
    assert data.schema.classes == (2, 10)
    assert data.weights.tolist() == [1, 2]


TWO = {"size": [1, 2]}


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], {}, '2 columns are named "a"'),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), [0], {}, '2 columns are named "1"'),
        (np.ones((50, 1)), np.linspace(0, 1, 50), {}, "looks continuous.*classifier"),
        (TWO, [np.inf, 1], {}, "infinity"),
        (TWO, [None, None], {}, "missing .* in every row"),
        (TWO, [0], {}, "2 rows, but y has 1"),
        (TWO, np.ones((2, 2)), {}, "1d array"),
        (TWO, None, {}, "1d array"),
        (TWO, [0, 1], {"weight": [1, -1]}, "row 2 the weight -1"),
        (TWO, [0, 1], {"weight": [NAN, 1]}, "row 1 the weight nan"),
        (TWO, [0, 1], {"weight": ["a", "b"]}, "must hold numbers"),
        (TWO, [0, 1], {"nominal": "sise"}, 'no column "sise".*Did you mean "size"'),
        ({"x": [1.5, "n.a."]}, [0, 1], {}, '"x" mixes numbers with text, such as "n.a."'),
        ({"x": [{}, 1]}, [0, 1], {}, '"x" holds a dict'),
        (pl.DataFrame({"x": [[1], [2]]}), [0, 1], {}, '"x" holds values of type List'),
        ({"x": [1, 2], "z": [1]}, [0, 1], {}, "same length"),
        (np.ones((2, 1), complex), [0, 1], {}, "Complex data not supported"),
        (np.array([[1j], [1]], object), [0, 1], {}, "Complex data not supported"),
        ([1, 2], [0, 1], {}, "Reshape your data"),
        ([[1, 2], [1]], [0, 1], {}, "rows differ in length"),
        (np.ones((0, 2)), [], {}, r"0 sample\(s\)"),
        (np.ones((2, 0)), [0, 1], {}, r"0 feature\(s\)"),
        (np.broadcast_to(0, (1, 100_001)), [0], {}, "100,001 columns, and the limit is 100,000"),
        (np.ones((10_001, 1)), np.arange(10_001), {}, "10,001 classes, and the limit .* 10,000"),
        (np.broadcast_to(0, (2**27 + 1, 1)), np.broadcast_to(0, 2**27 + 1), {}, "134,217,729 rows"),
    ],
)
def test_refusals(X, y, options, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_arrays(X, y, **options)


def test_sparse_matrices_are_refused():
    from scipy import sparse

    with pytest.raises(DataError, match=r"Sparse.*toarray"):
        Dataset.from_arrays(sparse.eye(2), [0, 1])


def test_the_longest_tables_take_fewer_classes():
    limits.check_classes(256, 2**27, "y")
    limits.check_classes(1024, 2**26, "y")
    with pytest.raises(DataError, match="is 256"):
        limits.check_classes(257, 2**26 + 1, "y")


def test_too_many_values(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 2)
    with pytest.raises(DataError, match='"x" has 3 distinct values'):
        one_column(["a", "b", "c"])


@pytest.mark.parametrize("rows", [[2, 1], np.array([False, True, True]), slice(1, None), [-1, 1]])
def test_take(rows):
    data = Dataset.from_frame(
        {"i": [0, 0, 0], "x": [5, 6, 7], "y": [0, 1, 2]}, ignore="i", weight=[1, 2, 3]
    )
    part = pickle.loads(pickle.dumps(data.take(rows)))
    assert part.schema == data.schema
    assert sorted(zip(part.columns[1], part.labels, part.weights, strict=True)) == [
        (6, 1, 2),
        (7, 2, 3),
    ]


@pytest.mark.parametrize("rows", [[2], [0.5], [True]])
def test_take_refuses_what_is_not_a_row(rows):
    with pytest.raises(DataError, match="row"):
        Dataset.from_arrays(TWO, [0, 1]).take(rows)


def test_conform_to_another_schema():
    trained = Dataset.from_frame({"x": [1, 2], "k": ["b", "c"], "y": [0, 1]})
    asked = Dataset.from_frame({"k": ["c", "a", None], "x": [3, 4, 5], "y": [0, 1, 0]}, ignore="x")
    assert trained.conform(trained.schema, [1])[1][0] is trained.columns[1]
    n_rows, (codes,) = asked.conform(trained.schema, [1])
    assert (n_rows, codes.tolist()) == (3, [1, -2, -1])
    with pytest.raises(DataError, match='"x" is needed'):
        asked.conform(trained.schema, [0])


def test_small_files_and_arrays_load_no_heavy_library(tmp_path):
    (tmp_path / "t.names").write_text("a, b.\nx: continuous.\n")
    (tmp_path / "t.data").write_text("1, a\n")
    (tmp_path / "t.csv").write_text("x,y\n1,a\n")
    script = (
        "import sys, c45jit; c45jit.Dataset.from_arrays([['u']], [0]);"
        "[c45jit.read(sys.argv[1] + end) for end in ('.data', '.csv')];"
        "print({'pandas', 'polars', 'pyarrow', 'sklearn', 'clevercsv'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "t"], text=True)
    assert output.strip() == "set()"
