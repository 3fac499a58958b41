"""Tables in memory that break other tree learners, from training through to the answers."""

import datetime as dt
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import c45jit
from helpers.same_tree import assert_same_tree, assert_same_trees

LABELS = ["a"] * 20 + ["b"] * 20
TABLE_TYPES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
NUMBER_PAIRS = [
    (0, 1e-8),
    (16777216, 16777217),
    (1700000000, 1700000030),
    (1 + 2**-52, 1 + 2**-51),
    (1e308, 1.7e308),
    (-1.7e308, 1.7e308),
    (1, np.inf),
    (-np.inf, 1),
    (-np.inf, np.inf),
    (-999, 0),
    (5e-324, 1e-323),
]


@pytest.fixture(params=TABLE_TYPES)
def table(request):
    """Makes a table of one library from a dict of columns."""
    return TABLE_TYPES[request.param]


def two(u, v):
    return [u] * 20 + [v] * 20


def as_array(cells, dtype=None):
    return np.array(cells, dtype=dtype).reshape(-1, 1)


def fit(X, y=LABELS, nominal=(), **options):
    return c45jit.train(c45jit.Dataset.from_arrays(X, y, nominal=list(nominal)), **options)


def assert_separates(X, asked=None, **options):
    assert fit(X, **options).predict(X if asked is None else asked).tolist() == LABELS


def printed_threshold(model):
    return re.search(r"<= (.+?) ?:", model.to_text()).group(1)


# Numbers


@pytest.mark.parametrize("threshold", ["value", "midpoint"])
@pytest.mark.parametrize("pair", NUMBER_PAIRS, ids=str)
def test_close_or_extreme_numbers_separate(pair, threshold, table):
    assert_separates(as_array(two(*pair)), threshold=threshold)
    assert_separates(table({"x": np.array(two(*pair))}), threshold=threshold)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("pair", [(-0.0, 0.0), (1, np.nan)], ids=str)
def test_one_known_value_gives_one_leaf(pair, dtype):
    assert fit(as_array(two(*pair), dtype)).unpruned.size == 1


@pytest.mark.parametrize(
    "dtype, low", [(np.int64, 2**53), (np.int64, -(2**62)), (np.uint64, 2**63)]
)
def test_integers_too_close_for_float64_separate_or_are_refused(dtype, low, table):
    try:
        assert_separates(table({"account": np.array(two(low, low + 1), dtype)}))
    except c45jit.DataError as error:
        assert "account" in str(error)


@pytest.mark.parametrize("threshold", ["value", "midpoint"])
@pytest.mark.parametrize("trained, asked", [(np.float64, np.float32), (np.float32, np.float64)])
@pytest.mark.parametrize("pair", [(0.1, 0.2), (0.7, 0.8)], ids=str)
def test_values_are_compared_at_the_narrower_precision(pair, trained, asked, threshold, table):
    cells = two(*pair)
    assert_separates(as_array(cells, trained), as_array(cells, asked), threshold=threshold)
    frames = (table({"x": np.array(cells, dtype)}) for dtype in (trained, asked))
    assert_separates(*frames, threshold=threshold)


@pytest.mark.parametrize("threshold", ["value", "midpoint"])
@pytest.mark.parametrize("pair", [(1e-5, 3e-5), (0.1 + 0.2, 0.3000001), *NUMBER_PAIRS], ids=str)
def test_the_printed_threshold_makes_the_same_split(pair, threshold):
    model = fit(as_array(two(*pair)), threshold=threshold)
    assert pair[0] <= float(printed_threshold(model)) < pair[1]


# Column types

DAYS = two(dt.date(2024, 2, 28), dt.date(2024, 2, 29))
MOMENTS = two(dt.datetime(2024, 2, 28, 9, 30), dt.datetime(2024, 2, 28, 9, 30, 1))
DATED = {
    "pandas datetime": pd.DataFrame({"x": MOMENTS}),
    "pandas nanoseconds": pd.DataFrame({"x": pd.Series(MOMENTS, dtype="datetime64[ns]")}),
    "pandas with a zone": pd.DataFrame({"x": pd.Series(MOMENTS).dt.tz_localize("Europe/Paris")}),
    "pandas date objects": pd.DataFrame({"x": DAYS}),
    "polars datetime": pl.DataFrame({"x": MOMENTS}),
    "polars date": pl.DataFrame({"x": DAYS}),
    "arrow timestamp": pa.table({"x": MOMENTS}),
    "arrow date": pa.table({"x": DAYS}),
    "numpy days": as_array(DAYS, "datetime64[D]"),
}
TYPED = {
    "pandas bool": pd.DataFrame({"x": two(False, True)}),
    "pandas boolean": pd.DataFrame({"x": pd.array([None, *two(False, True)[1:]], "boolean")}),
    "pandas Int64": pd.DataFrame({"x": pd.array([pd.NA, *two(1, 2)[1:]], "Int64")}),
    "pandas str": pd.DataFrame({"x": pd.array(two("u", "v"), "str")}),
    "pandas object": pd.DataFrame({"x": pd.Series(two("u", "v"), dtype=object)}),
    "pandas object numbers": pd.DataFrame({"x": pd.Series(two(1, 2.5), dtype=object)}),
    "pandas Categorical": pd.DataFrame({"x": pd.Categorical(two("u", "v"))}),
    "polars bool": pl.DataFrame({"x": two(False, True)}),
    "polars Enum": pl.DataFrame({"x": two("u", "v")}, {"x": pl.Enum(["v", "w", "u"])}),
    "polars Categorical": pl.DataFrame({"x": two("u", "v")}, {"x": pl.Categorical}),
    "arrow dictionary": pa.table({"x": pa.array(two("u", "v")).dictionary_encode()}),
    "numpy bool": as_array(two(False, True)),
    "numpy text": as_array(two("u", "v")),
    "numpy object": as_array(two("u", "v"), object),
}


@pytest.mark.parametrize("name", [*DATED, *TYPED])
def test_each_column_type_separates(name):
    X = (DATED | TYPED)[name]
    assert_separates(X)
    # An unknown first cell gets the class shares of the whole table, and the tie goes to a.
    first_is_unknown = name in ("pandas boolean", "pandas Int64")
    assert fit(X).predict_proba(X)[0, 0] == pytest.approx(0.5 if first_is_unknown else 1)


@pytest.mark.parametrize("name", DATED)
def test_thresholds_on_dates_print_as_dates(name):
    assert "<= 2024-02-28" in fit(DATED[name]).to_text()


@pytest.mark.parametrize(
    "pair", [("", "nan"), ("?", "N/A"), ("a b", "a  b"), ("it's", 'a"b\\,c')], ids=str
)
def test_text_is_taken_as_it_is(pair, table):
    X = table({"x": two(*pair)})
    assert_separates(X)
    assert fit(X).schema.attributes[0].values == tuple(sorted(pair))


def test_integer_codes_can_be_nominal(table):
    codes, labels = [1, 2, 3] * 10, ["a", "b", "a"] * 10
    for X, nominal, asked in (
        (table({"x": codes}), "x", table({"x": [2.0]})),
        (as_array(codes), 0, as_array([2.0])),
    ):
        model = fit(X, labels, nominal=[nominal])
        root = model.to_dict()
        assert root["kind"] == "nominal"
        assert [child["kind"] for child in root["children"]] == ["leaf"] * 3
        assert model.predict(asked).tolist() == ["b"]


# Asking with another table


def test_an_unseen_value_is_treated_as_unknown(table):
    model = fit(table({"x": ["u"] * 30 + ["v"] * 10}), ["a"] * 30 + ["b"] * 10)
    asked = table({"x": ["never seen", None]})
    assert model.predict(asked).tolist() == ["a", "a"]
    np.testing.assert_allclose(model.predict_proba(asked), [[0.75, 0.25]] * 2)


def test_categories_in_another_order_give_the_same_answers():
    cells = two("u", "v")
    model = fit(pd.DataFrame({"x": pd.Categorical(cells, ["u", "v"])}))
    for order in (["v", "u"], ["w", "v", "u"]):
        for asked in (
            pd.DataFrame({"x": pd.Categorical(cells, order)}),
            pl.DataFrame({"x": cells}, {"x": pl.Enum(order)}),
        ):
            assert model.predict(asked).tolist() == LABELS


def test_columns_are_matched_by_name(table):
    signal, noise = two(1.0, 2.0), [1.0, 2.0] * 20
    model = fit(table({"signal": signal, "noise": noise}))
    for asked in (
        {"noise": noise, "signal": signal},
        {"extra": noise, "noise": noise, "signal": signal},
    ):
        assert model.predict(table(asked)).tolist() == LABELS
    with pytest.raises(c45jit.DataError, match="signal"):
        model.predict(table({"noise": noise, "other": signal}))


@pytest.mark.parametrize(
    "trained, asked",
    [((1, 2), ("1", "2")), (("1", "2"), (1, 2)), (("1", "2"), (1.0, 2.0))],
    ids=str,
)
def test_numbers_as_text_and_text_as_numbers_never_become_unknown(trained, asked, table):
    model = fit(table({"size": two(*trained)}))
    try:
        assert model.predict(table({"size": two(*asked)})).tolist() == LABELS
    except c45jit.DataError as error:
        assert "size" in str(error)


@pytest.mark.parametrize("trained, asked", [((1, 2), ("u", "v")), (("u", "v"), (1, 2))], ids=str)
def test_a_column_of_another_kind_altogether_is_refused(trained, asked, table):
    model = fit(table({"size": two(*trained)}))
    with pytest.raises(c45jit.DataError, match="size"):
        model.predict(table({"size": two(*asked)}))


def test_duplicate_column_names_are_refused():
    cells = two(1, 2)
    for X in (
        pd.DataFrame(np.column_stack([cells, cells]), columns=["twin", "twin"]),
        pa.table([cells, cells], names=["twin", "twin"]),
    ):
        with pytest.raises(c45jit.DataError, match="twin"):
            fit(X)


@pytest.mark.parametrize("names", [(7, 3), (0.5, "x"), (("p", 1), ("p", 2))], ids=str)
def test_column_names_need_not_be_text(names):
    X = pd.DataFrame(dict(zip(names, ([1, 2] * 20, two(1, 2)), strict=True)))
    assert_separates(X)
    assert_separates(X, X[list(names)[::-1]])


# Degenerate tables and labels


def assert_every_output_works(model, X, expected, folder):
    model.save(folder / "model.c45")
    for copy in (model, c45jit.load(folder / "model.c45"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(X).tolist() == expected
        np.testing.assert_allclose(copy.predict_proba(X).sum(axis=1), 1)
        assert copy.tree.is_leaf[copy.apply(X)].all()
        assert copy.to_text() == model.to_text()
        assert str(expected[0]) in copy.to_text()
        assert_same_trees(copy, model)
        assert np.isfinite(copy.feature_importances).all()
        assert 0 <= copy.estimate <= 100


@pytest.mark.parametrize(
    "cells",
    [[None] * 40, [np.nan] * 40, [3.5] * 40, ["same"] * 40],
    ids=lambda cells: str(cells[0]),
)
def test_an_all_unknown_or_constant_column_is_ignored(cells, table, tmp_path):
    X = table({"useless": cells, "x": two(1, 2)})
    model = fit(X)
    assert model.feature_importances.tolist() == [0, 1]
    assert_every_output_works(model, X, LABELS, tmp_path)
    assert fit(table({"useless": cells})).unpruned.size == 1


@pytest.mark.parametrize("n_rows", [1, 40], ids=["one row", "one class"])
def test_one_row_or_one_class_gives_one_leaf(n_rows, table, tmp_path):
    X = table({"x": two(1.0, 2.0)[:n_rows], "y": two("u", "v")[:n_rows]})
    model = fit(X, ["only"] * n_rows)
    assert model.unpruned.size == model.tree.size == 1
    assert_every_output_works(model, X, ["only"] * n_rows, tmp_path)


@pytest.mark.parametrize("labels", [LABELS, two(1.0, 2.0)], ids=["text", "numbers"])
def test_rows_without_a_label_are_dropped_and_counted(labels, table):
    frame = table({"x": [*two(1, 2), 1, 1, 2], "y": [*labels, None, None, None]})
    with pytest.warns(UserWarning, match=r"\b3\b"):
        model = c45jit.train(c45jit.Dataset.from_frame(frame, target="y"))
    assert model.to_dict()["dist"] == [20, 20]


def test_integer_labels_sort_as_numbers_and_come_back_as_integers():
    X, y = as_array(two(1, 2)), two(10, 2)
    model, classifier = fit(X, y), c45jit.C45Classifier().fit(X, y)
    assert model.classes.tolist() == classifier.classes_.tolist() == [2, 10]
    for predicted in (model.predict(X), classifier.predict(X)):
        assert predicted.dtype.kind == "i"
        assert predicted.tolist() == y


def test_a_target_of_many_fractional_numbers_is_refused():
    X, y = as_array(range(200)), np.random.default_rng(0).normal(size=200)
    with pytest.raises(c45jit.DataError, match="classif"):
        fit(X, y)
    with pytest.raises(ValueError, match="classif"):
        c45jit.C45Classifier().fit(X, y)


# Weights, identifiers, copies and depth

WEIGHTED = (as_array([1, 1, 2, 2]), np.array(["a", "b", "a", "b"]), np.array([10, 90, 80, 20]))


def test_weighted_rows_give_the_tree_of_the_repeated_rows():
    X, y, weights = WEIGHTED
    repeated = fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert repeated.predict(X).tolist() == ["b", "b", "a", "a"]
    assert_same_trees(c45jit.train(c45jit.Dataset.from_arrays(X, y, weight=weights)), repeated)
    assert_same_trees(c45jit.C45Classifier().fit(X, y, sample_weight=weights).model_, repeated)


def test_the_first_boosted_tree_makes_the_same_test_from_normalised_weights():
    from sklearn.ensemble import AdaBoostClassifier

    X, y, weights = WEIGHTED
    booster = AdaBoostClassifier(c45jit.C45Classifier(), n_estimators=2)
    for fitted in (
        booster.fit(X, y, sample_weight=weights).estimators_[0],
        booster.fit(X.repeat(weights, axis=0), y.repeat(weights)).estimators_[0],
    ):
        root = fitted.model_.to_dict(pruned=False)
        assert (root["kind"], root.get("threshold")) == ("threshold", 1)


def test_a_unique_identifier_is_not_chosen(table):
    g = ["q"] * 2 + ["p"] * 18 + ["p"] * 2 + ["q"] * 18
    model = fit(table({"id": [f"row {i}" for i in range(40)], "g": g}))
    assert model.to_dict()["attribute"] == "g"


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=2000), "g": rng.choice(list("pqr"), 2000)})
    X["n"] = rng.integers(0, 9, 2000)
    return X, (X.x + (X.g == "q") + X.n / 4 + rng.normal(size=2000) > 1).to_numpy()


def test_the_copy_of_a_column_is_never_tested(noisy):
    X, y = noisy
    tree = fit(X.join(X.add_suffix(" again")), y).unpruned
    assert set(tree.attribute[~tree.is_leaf]) == {0, 1, 2}


def test_shuffled_rows_and_any_number_of_jobs_give_the_same_tree(noisy):
    X, y = noisy
    order = np.random.default_rng(1).permutation(len(y))
    expected = fit(X, y).to_dict()
    assert_same_tree(fit(X.iloc[order], y[order]).to_dict(), expected)
    for n_jobs in (1, 2, 64, -1):
        assert_same_tree(fit(X, y, n_jobs=n_jobs).to_dict(), expected)


def test_a_tree_deeper_than_the_recursion_limit(tmp_path):
    x = np.arange(1200).repeat(30)
    model = fit(as_array(x), x % 2)
    assert model.tree.depth.max() == 1199
    assert_every_output_works(model, as_array(x), (x % 2).tolist(), tmp_path)
