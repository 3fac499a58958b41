"""A rule set as users meet it: tables, text, files and the estimator."""

import pickle
from dataclasses import asdict

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.utils.estimator_checks import parametrize_with_checks

import c45jit
from c45jit import C45RulesClassifier, Dataset
from c45jit.io.container import read_container, write_container
from c45jit.loader import load_model
from helpers.generated import MIXED, Recipe

COLUMNS = {"sky": ["sun"] * 30 + ["rain"] * 10, "noise": [1.5, 2.5] * 20}
LABELS = ["yes"] * 30 + ["no"] * 10


def rules_of(X, y, simplify=True, **options):
    data = Dataset.from_arrays(X, y)
    return c45jit.train(data, **options).rules(data, simplify)


def test_text_and_table():
    rules = rules_of(COLUMNS, LABELS)
    assert str(rules) == (
        "Rule 1: covers 10 (25.0%), accuracy 100.0% (estimated 87.1%), lift 4.00\n"
        "    sky = rain\n    -> no\n\n"
        "Rule 2: covers 30 (75.0%), accuracy 100.0% (estimated 95.5%), lift 1.33\n"
        "    sky = sun\n    -> yes\n\n"
        "Default: yes"
    )
    assert rules.table().row(0, named=True) == {
        "rule": 1,
        "conditions": "sky = rain",
        "class": "no",
        "cases": 10,
        "coverage": 0.25,
        "accuracy": 1,
        "estimated_accuracy": pytest.approx(0.25**0.1),
        "lift": 4,
    }
    assert rules.predict_proba({"sky": ["rain", None]}).tolist() == [[1, 0], [0, 1]]


def test_sets_of_values_print_by_their_shorter_side():
    X = {"v": list("abcdefgh") * 10}
    for y, texts in [
        ("xxxxxxyy", {"v in {g, h}", "v not in {g, h}"}),
        ("xxxxxxxy", {"v = h", "v != h"}),
    ]:
        assert set(rules_of(X, list(y) * 10, subsets=True).table()["conditions"]) == texts


def test_control_characters_are_shown_and_not_obeyed():
    text = str(rules_of({"a\n": ["\x1b[2J", "v"] * 10}, ["\x07", "b"] * 10))
    assert "'a\\n' = '\\x1b[2J'" in text and "\x07" not in text


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_unknown_and_unseen_values_meet_no_condition(make):
    rules = rules_of(COLUMNS, LABELS)
    asked = make({"other": [1, 2, 3, 4], "sky": ["rain", None, "fog", "sun"]})
    assert rules.apply(asked).tolist() == [0, 2, 2, 1]
    assert rules.predict(asked).tolist() == ["no", "yes", "yes", "yes"]
    with pytest.raises(c45jit.DataError, match="sky"):
        rules.predict(make({"noise": [1.0]}))


@pytest.mark.parametrize("threshold", ["value", "midpoint"])
@pytest.mark.parametrize(
    ("pair", "trained", "asked"),
    [
        ((0.1, 0.2), "f8", "f4"),
        ((0.7, 0.8), "f4", "f8"),
        ((0.1, 0.2), "f4", "f8"),
        ((1, 1 + 2**-23), "f4", "f4"),
        ((1 + 2**-52, 1 + 2**-51), "f8", "f8"),
        ((16777216, 16777217), "i8", "i4"),
        ((1, np.inf), "f8", "f4"),
        ((-np.inf, 1), "f8", "f8"),
        ((1e308, 1.7e308), "f8", "f8"),
    ],
)
def test_close_and_extreme_numbers_separate(pair, trained, asked, threshold):
    X, y = np.repeat(pair, 20)[:, None], np.repeat([2, 10], 20)
    rules = rules_of(X.astype(trained), y, threshold=threshold)
    assert rules.table()["cases"].to_list() == [20, 20]
    assert rules.apply(X.astype(asked)).tolist() == [0] * 20 + [1] * 20
    assert rules.predict(X.astype(asked)).tolist() == y.tolist()
    assert rules.apply([[np.nan]]).tolist() == [2]


def test_many_rows_on_threads_and_no_rows():
    rng = np.random.default_rng(0)
    X, asked = rng.random((500, 3)), rng.random((150_001, 3))
    data = Dataset.from_arrays(X, X[:, 0] > X[:, 2])
    model = c45jit.train(data, n_jobs=2)
    rules = model.rules(data, simplify=False)
    assert (rules.predict(asked) == model.predict(asked)).all()
    assert rules.predict_proba(asked[:0]).shape == (0, 2)


def test_merged_attributes_are_asked_by_their_parts(tmp_path):
    X = {"a": list("uuvv") * 10, "b": list("pqpq") * 10}
    data = Dataset.from_arrays(X, [0, 1, 1, 0] * 10).merge(["a", "b"])
    c45jit.train(data).rules(data).save(tmp_path / "rules.c45")
    rules = c45jit.load(tmp_path / "rules.c45")
    assert "a+b = u+q" in str(rules) and rules.predict(X).tolist() == [0, 1, 1, 0] * 10


@pytest.fixture(scope="module")
def mixed():
    recipe = Recipe(600, MIXED, classes=3, unknown=0.05)
    data = recipe.build()
    return c45jit.train(data, subsets=True).rules(data), recipe.held_out()


def test_saved_and_pickled_rules_are_the_same(mixed, tmp_path):
    (rules, test), path = mixed, tmp_path / "rules.c45"
    expected = rules.predict_proba(test)
    rules.save(path)
    for copy in (c45jit.load(path), pickle.loads(pickle.dumps(rules))):
        assert (copy.to_dict(), copy.options) == (rules.to_dict(), rules.options)
        assert (copy.predict_proba(test) == expected).all()
    with pytest.raises(c45jit.ModelFileError, match="holds a rule set"):
        load_model(path)


def test_an_empty_rule_set_is_saved(tmp_path):
    rules_of([[1.0]], ["a"]).save(tmp_path / "rules.c45")
    assert c45jit.load(tmp_path / "rules.c45").predict([[2.0]]).tolist() == ["a"]


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("rules.terms", lambda array: array + 1),
        ("rules.terms", lambda array: array - 1),
        ("rules.terms", lambda array: array[:-1]),
        ("rules.terms", lambda array: array.astype(float)),
        ("rules.starts", lambda array: array[[0, 2, 1, *range(3, len(array))]]),
        ("rules.starts", lambda array: array[:0]),
        ("rules.labels", lambda array: array + 1),
        ("rules.labels", lambda array: array[:-1]),
        ("rules.dist", lambda array: array * 0),
        ("rules.dist", lambda array: array[:, :2]),
        ("rules.rates", lambda array: array * np.nan),
        ("rules.value_sets", lambda array: array[:-1]),
        ("conditions.attribute", lambda array: array + 1),
        ("conditions.relation", lambda array: array + 2),
        ("conditions.value", lambda array: array - 1),
        ("conditions.threshold", lambda array: array * np.nan),
    ],
)
def test_a_file_with_unsound_rules_is_refused(mixed, tmp_path, name, spoil):
    path = tmp_path / "rules.c45"
    mixed[0].save(path)
    header, arrays = read_container(path)
    write_container(path, header, arrays | {name: spoil(arrays[name])})
    with pytest.raises(c45jit.ModelFileError, match="not a valid model"):
        c45jit.load(path)


@parametrize_with_checks([C45RulesClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_estimator_gives_the_rules_of_its_options():
    defaults = asdict(c45jit.Options()) | {
        **dict.fromkeys(["nominal", "ordered", "ignore", "use"]),
        "redundancy": 1.0,
    }
    assert C45RulesClassifier().get_params() == defaults
    X, y = load_breast_cancer(return_X_y=True)
    fitted = C45RulesClassifier(min_cases=10).fit(X, y)
    expected = rules_of(X, y, min_cases=10)
    assert str(fitted.rules_) == str(expected) != str(rules_of(X, y))
    assert (fitted.apply(X) == expected.apply(X)).all()
    assert len(C45RulesClassifier(min_cases=10, redundancy=0.02).fit(X, y).rules_) < len(expected)


def test_a_light_rule_is_not_said_to_cover_nothing():
    data = c45jit.Dataset.from_frame(
        {"x": list("aabbc"), "y": list("ppqqp")}, weight=[5] * 4 + [0.02]
    )
    rules = c45jit.train(data, pruning="none", weights="counts").rules(data, simplify=False)
    assert "covers 0.02 " in rules.to_text()
    assert "<td>0.02</td>" in rules.to_html()
