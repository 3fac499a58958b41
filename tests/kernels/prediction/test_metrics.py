from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

import c45jit
from c45jit.experiments.worker import Judge


@pytest.mark.parametrize("n_classes", [2, 7])
@pytest.mark.parametrize("levels", [3, 10_000])
def test_scores_agree_with_scikit_learn(n_classes, levels):
    rng, n_rows = np.random.default_rng(levels), 1024
    y, weight = rng.integers(n_classes, size=n_rows), rng.random(n_rows) + 0.5
    counts = rng.integers(levels, size=(n_rows, n_classes)) + np.eye(n_classes)[rng.permuted(y)]
    proba = counts / counts.sum(axis=1, keepdims=True)
    judge = Judge(c45jit.Dataset.from_arrays(proba, y, weight=weight))
    areas = [
        metrics.roc_auc_score(y == c, proba[:, c], sample_weight=weight) for c in range(n_classes)
    ]
    expected = [
        metrics.zero_one_loss(y, proba.argmax(axis=1), sample_weight=weight),
        metrics.balanced_accuracy_score(y, proba.argmax(axis=1), sample_weight=weight),
        np.mean(areas),
        metrics.log_loss(y, proba, sample_weight=weight),
    ]
    for _ in range(2):  # the second time, on used scratch
        judge.measure(
            SimpleNamespace(predict_proba=lambda data, drift: proba), found := np.empty(4)
        )
        assert found == pytest.approx(expected)
