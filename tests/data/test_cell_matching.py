import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from c45jit import DataError, Dataset
from c45jit.data.column_matching import conform
from c45jit.data.columns import UNKNOWN, UNSEEN

NAN = np.nan
DAY, NOON = dt.date(1970, 1, 3), dt.datetime(1970, 1, 3, 12)


def asked(trained, cells, nominal=None):
    schema = Dataset.from_arrays({"x": trained}, [0] * len(trained), nominal=nominal).schema
    return conform({"x": cells}, schema, [0])[1][0]


@pytest.mark.parametrize(
    ("trained", "cells", "codes"),
    [
        (["u", "v"], ["v", "new", None], [1, UNSEEN, UNKNOWN]),
        (["u", "v"], pd.Categorical(["v", "u"], ["v", "w", "u"]), [1, 0]),
        (["u", "v"], pl.Series(["v", "u"], dtype=pl.Enum(["v", "u"])), [1, 0]),
        (["u", "v"], pa.array(["v", None]), [1, UNKNOWN]),
        (["u", "v"], [NAN, NAN], [UNKNOWN, UNKNOWN]),
        (["u", "v"], pl.Series([None]), [UNKNOWN]),
        (["u", "v"], pa.nulls(1), [UNKNOWN]),
        ([1, 2, 3], [2.0, 2.5, NAN], [1, UNSEEN, UNKNOWN]),
        ([1, 2, 3], ["2", "3.0", "4"], [1, 2, UNSEEN]),
        (["1", "2", "more"], [2, 7], [1, UNSEEN]),
        (["007", "7"], ["7", "07"], [1, UNSEEN]),
        ([0.1, 0.2], np.array([0.2], np.float32), [1]),
        ([False, True], ["TRUE", "false"], [1, 0]),
        ([False, True], [1.0, 0.0], [1, 0]),
        (["false", "true"], [True, False], [1, 0]),
        ([DAY, dt.date(2000, 1, 1)], ["2000-01-01"], [1]),
        (list(range(300)), [299, 0, 300], [299, 0, UNSEEN]),
    ],
)
def test_nominal_values_match_by_meaning(trained, cells, codes):
    assert asked(trained, cells, nominal="x").tolist() == codes


@pytest.mark.parametrize(
    ("trained", "cells", "numbers"),
    [
        ([1.5], ["2.5", None, "3"], [2.5, NAN, 3]),
        ([1.5], pd.Categorical([4, None]), [4, NAN]),
        ([1.5], [True, False], [1, 0]),
        ([1.5], [None], [NAN]),
        ([DAY], [NOON], [2]),
        ([DAY], ["1970-01-03", None], [2, NAN]),
        ([DAY], [NAN], [NAN]),
        ([NOON], [DAY], [2 * 86_400e6]),
    ],
)
def test_continuous_values_match_by_meaning(trained, cells, numbers):
    assert_array_equal(asked(trained, cells), numbers)


@pytest.mark.parametrize(
    ("trained", "cells", "nominal"),
    [
        ([1.5], ["high"], None),
        ([1.5], [DAY], None),
        ([DAY], [1.5], None),
        ([DAY], ["3 January"], None),
        (["u", "v"], [0, 1], None),
        (["007", "7"], [7], None),
        ([1, 2], ["u"], "x"),
    ],
)
def test_another_type_is_an_error_and_never_all_unknown(trained, cells, nominal):
    with pytest.raises(DataError, match='Column "x"'):
        asked(trained, cells, nominal)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_columns_match_by_name(make):
    schema = Dataset.from_frame({"a": [1], "b": [2], "c": [3], "y": [0]}).schema
    frame = make({"extra": [[0]], "c": [30], "a": [10]})
    n_rows, columns = conform(frame, schema, [0, 2])
    assert (n_rows, [column.tolist() for column in columns]) == (1, [[10], [30]])
    with pytest.raises(DataError, match='no column "b", which the model needs'):
        conform(frame, schema, [1])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_no_rows(make):
    frame = make({"k": ["u"], "x": [1.0], "y": [0]})
    n_rows, columns = conform(frame[:0], Dataset.from_frame(frame).schema, [0, 1])
    assert [n_rows, *map(len, columns)] == [0, 0, 0]


def test_arrays_match_by_position_without_a_copy():
    schema = Dataset.from_frame({"a": [1.0], "b": [2.0], "y": [0]}).schema
    X = np.array([[1, 2], [3, 4]], np.float32)
    (column,) = conform(X, schema, [1])[1]
    assert column.tolist() == [2, 4]
    assert np.shares_memory(column, X)
    with pytest.raises(DataError, match=r"X has 1 features, but .* expecting 2"):
        conform(X[:, :1], schema, [0])


def test_matching_categories_are_not_copied():
    frame = pd.DataFrame({"k": pd.Categorical(["v", "u"]), "y": [0, 1]})
    (codes,) = conform(frame, Dataset.from_frame(frame).schema, [0])[1]
    assert np.shares_memory(codes, frame["k"].array.codes)
