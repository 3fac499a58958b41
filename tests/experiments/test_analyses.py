"""cv, sweep, importance and rank_merges."""

import numpy as np
import polars as pl
import pytest

import c45jit
from c45jit.batch.evaluation import evaluate
from c45jit.experiments.importance import usage


@pytest.fixture(scope="module")
def parity():
    """The class is whether a equals b, which no test of one attribute shows."""
    rng = np.random.default_rng(0)
    a, b, c = rng.choice(list("pqrs"), (3, 200))
    return c45jit.Dataset.from_frame({"c": c, "a": a, "x": rng.random(200), "b": b, "y": a == b})


def test_cv_has_sizes_and_errors_before_and_after_pruning(datasets):
    data = datasets["weighted"]
    result = c45jit.cv(data, folds=4, confidence=0.05)
    places, row = result.fold_of_rows(data), result.folds.row(2, named=True)
    train, test = data.take(places != 2), data.take(places == 2)
    model = c45jit.train(train, confidence=0.05)
    expected = {
        "unpruned_size": model.unpruned.size,
        "unpruned_training_error": evaluate(model, train, pruned=False).error_rate,
        "unpruned_error": evaluate(model, test, pruned=False).error_rate,
        "size": model.tree.size,
        "training_error": evaluate(model, train).error_rate,
        "error": evaluate(model, test).error_rate,
        "estimate": model.estimate / 100,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert f"{100 * result.folds['error'].mean():.2f}" in str(result).splitlines()[-3]
    with pytest.raises(c45jit.OptionError, match="one value for each option"):
        c45jit.cv(data, pruning=["pep", "none"])


def test_sweep_finds_the_best_and_the_smallest_within_a_standard_error(data, growths):
    result = c45jit.sweep(data, confidence=[0.5, 0.01, 0.25], min_cases=np.array([2, 8, 1, 60]))
    assert len(growths) == 4 * 10
    table = result.summary
    (best,), (smallest,) = (table.filter(**s).to_dicts() for s in (result.best, result.smallest))
    errors = c45jit.cv(data, **result.best).folds["error"]
    assert best["error"] == pytest.approx(errors.mean()) == table["error"].min()
    assert best["standard_error"] == pytest.approx(errors.std() / 10**0.5)
    near = table.filter(pl.col("error") <= best["error"] + best["standard_error"])
    assert table["size"].min() < smallest["size"] == near["size"].min()
    assert f"{100 * best['error']:.2f}%" in result.plot().to_svg()


def test_importance(data):
    result = c45jit.importance(data, folds=5)
    rows = {row["attribute"]: row for row in result.summary.to_dicts()}
    assert list(rows)[-1] == "idle" and result.summary["gain"].sum() == pytest.approx(1)
    x, idle, _ = data.columns
    without = c45jit.Dataset.from_arrays(np.column_stack([x, idle]), data.labels)
    change = c45jit.cv(without, folds=5).means["error"] - c45jit.cv(data, folds=5).means["error"]
    assert rows["word"]["error_change"] == pytest.approx(change) and change > 0.1


def test_usage_counts_a_case_once_for_each_attribute():
    # x0 is tested twice on the way to the middle third, and x1 only there.
    x0, x1 = np.repeat([0.0, 1, 2], 20), np.tile([0.0, 1], 30)
    y = np.where(x0 == 1, 3 + x1, x0).astype(int)
    model = c45jit.train(c45jit.Dataset.from_arrays(np.c_[x0, x1, x0 * 0], y))
    assert usage(model) == pytest.approx([1, 1 / 3, 0])


def test_importance_of_the_only_attribute():
    data = c45jit.Dataset.from_arrays(np.repeat([[0.0], [1.0]], 20, axis=0), [0] * 20 + [1] * 20)
    result = c45jit.importance(data)
    assert result.summary.select("gain", "usage", "error_change").row(0) == (1, 1, 0.5)
    assert "+50.00" in result.to_html()


def test_merges_are_ranked(parity):
    result = c45jit.rank_merges(parity, folds=5, max_depth=1)
    assert result.best == ["a", "b"] and len(result.summary) == 3
    for row in result.summary.to_dicts():
        merged = c45jit.cv(parity.merge(row["attributes"]), folds=5, max_depth=1)
        assert row["error"] == pytest.approx(merged.means["error"])
    assert result.summary["error_change"][0] < 0
    assert c45jit.rank_merges(parity, among=["c", 3], folds=2).groups == (("c", "b"),)
    assert c45jit.rank_merges(parity, groups=[["b", "a", "c"]], folds=2).best == ["c", "a", "b"]


def test_what_cannot_be_merged_is_refused_before_any_work(parity, data, growths):
    with pytest.raises(c45jit.DataError, match="needs two nominal attributes"):
        c45jit.rank_merges(data)
    with pytest.raises(c45jit.DataError, match='"x"'):
        c45jit.rank_merges(parity, among=["a", "c", "x"])
    assert not growths
