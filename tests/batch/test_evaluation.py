import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import c45jit
from c45jit import Dataset
from c45jit.batch.evaluation import evaluate


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("n_classes", [3, 30])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_equal_those_from_predict(pruned, n_classes, weighted):
    rng = np.random.default_rng(0)
    X, y = rng.random((400, 3)), rng.integers(n_classes, size=400)
    X[rng.random(X.shape) < 0.2] = np.nan
    weights = rng.integers(0, 4, 400) if weighted else None
    data = Dataset.from_arrays(X, y, weight=weights)
    model = c45jit.train(data)
    result = evaluate(model, data, pruned)
    expected = confusion_matrix(y, model.predict(X, pruned=pruned), sample_weight=weights)
    assert np.array_equal(result.confusion, expected)
    assert result.errors == expected.sum() - expected.trace() > 0
    assert result.error_rate == result.errors / expected.sum()


def test_classes_are_matched_by_value_and_new_ones_are_errors():
    model = c45jit.train(Dataset.from_arrays([[0]] * 5 + [[1]] * 5, ["b"] * 5 + ["c"] * 5))
    with pytest.warns(UserWarning, match="labelled 'a'"):
        result = evaluate(model, Dataset.from_arrays([[0], [1], [1]], ["a", "c", "c"]))
    assert result.classes == ("b", "c", "a")
    assert result.confusion.tolist() == [[0, 0, 0], [0, 2, 0], [1, 0, 0]]


def test_unlabelled_cases_are_refused():
    data = Dataset.from_frame({"x": [0, 1], "fate": ["a", "b"]})
    with pytest.raises(c45jit.DataError, match='"fate"'):
        evaluate(c45jit.train(data), Dataset(data.schema, data.columns, None))


def test_precision_and_recall():
    model = c45jit.train(c45jit.Dataset.from_frame({"x": [0, 1] * 4, "y": ["a", "b"] * 4}))
    cases = {"x": [0, 0, 0, 1], "w": [1, 2, 5, 4], "y": ["a", "b", "c", "b"]}
    with pytest.warns(UserWarning, match="labelled 'c'"):
        result = c45jit.evaluate(model, c45jit.Dataset.from_frame(cases, weight="w"))
    assert result.support.tolist() == [1, 6, 5]
    assert result.precision.tolist() == pytest.approx([1 / 8, 1, float("nan")], nan_ok=True)
    assert result.recall.tolist() == pytest.approx([1, 4 / 6, 0])
