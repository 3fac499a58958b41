import math
import pickle

import numpy as np
import pytest

import c45jit
from c45jit.kernels.common.dtypes import THRESHOLD
from c45jit.prediction.soft_thresholds import SoftPredictor
from helpers.release8 import SETS, recorded_model


def soft_model(x, y, weight=None, **options):
    data = c45jit.Dataset.from_arrays(np.reshape(x, (len(y), -1)), y, weight=weight)
    return c45jit.train(data, soft_thresholds=True, **options)


def noisy(n_rows=400):
    rng = np.random.default_rng(3)
    X = rng.standard_normal((n_rows, 3)).round(1)
    y = (X.sum(axis=1) + rng.standard_normal(n_rows) > 0).astype(int)
    return np.where(rng.random(X.shape) < 0.05, np.nan, X), y


@pytest.mark.parametrize("name", SETS)
def test_bounds_on_release_8s_trees(corpus, name):
    model = recorded_model(corpus, name, "soft")
    data = c45jit.read(corpus / name / f"{name}.data")
    found = SoftPredictor(model.tree, model.schema).find_bounds(data)
    tests = model.tree.kind == THRESHOLD
    np.testing.assert_allclose(found[tests], model.tree.bounds[tests], rtol=2e-6, atol=2e-7)


def test_worked_bounds():
    model = soft_model([70, 70, 85, 90, 95], list("aabbb"))
    # No errors at the threshold, so the limit is one standard error; 85 on the left makes one.
    limit = math.sqrt(0.5 * 5.5 / 6)
    assert model.tree.bounds[0].tolist() == pytest.approx([70, 70 + 15 * limit])
    assert "<= 70 [70, 80.15" in model.to_text()


def test_predictions_ignore_the_bounds():
    X, y = noisy()
    soft, hard = soft_model(X, y), c45jit.train(c45jit.Dataset.from_arrays(X, y))
    assert hard.tree.bounds is None and soft.unpruned.bounds is None
    np.testing.assert_array_equal(soft.predict_proba(X), hard.predict_proba(X))
    assert not np.allclose(soft.predict_intervals(X).certainty, hard.predict_proba(X))


def test_a_whole_weight_acts_as_that_many_rows():
    X, y = noisy()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weighed, repeated = (
        soft_model(X, y, weights),
        soft_model(X.repeat(weights, 0), y.repeat(weights)),
    )
    np.testing.assert_allclose(weighed.tree.bounds, repeated.tree.bounds)


@pytest.mark.parametrize(
    "pair", [(1, math.inf), (-math.inf, 1), (-1.7e308, 1.7e308), (0, 1e-8), (1e308, 1.7e308)]
)
@pytest.mark.parametrize("threshold", ["value", "midpoint"])
def test_extreme_values_still_separate(pair, threshold):
    x, y = np.repeat(pair, 20).astype(float), np.repeat([0, 1], 20)
    certainty = soft_model(x, y, threshold=threshold).predict_intervals(x[:, None]).certainty
    assert certainty.argmax(axis=1).tolist() == y.tolist()


def test_bounds_are_saved_and_pickled(tmp_path):
    X, y = noisy()
    model = soft_model(X, y)
    model.save(tmp_path / "soft.c45")
    expected = model.predict_intervals(X)
    for copy in (c45jit.load(tmp_path / "soft.c45"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_intervals(X), expected)


def test_a_single_leaf():
    model = soft_model([1, 2, 3], [0, 0, 0])
    assert model.predict_intervals([[1]]).certainty.tolist() == [[1]]


def test_an_infinite_threshold_stays_hard():
    X = np.repeat([-np.inf, 3.0, 4.0], [8, 4, 4])[:, None]
    data = c45jit.Dataset.from_arrays(X, ["low"] * 8 + ["high"] * 8)
    model = c45jit.train(data, soft_thresholds=True)
    assert model.ask([0.0])[0][:3] == ("high", 0, 1.0)
    assert model.predict_intervals([[0.0]]).certainty.tolist() == [[1.0, 0.0]]
