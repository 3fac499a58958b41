"""joblib and Dask hand workers read-only arrays, so every kernel must say what it only reads."""

import pickle

import numpy as np
import pytest

import c45jit
from c45jit import plugins
from helpers.generated import Recipe
from helpers.same_tree import assert_same_trees

DATA = Recipe(300, ("float", "nominal:5", "float", "nominal:3"), noise=0.3, unknown=0.1).build()


def read_only(thing):
    buffers = []
    content = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    assert buffers
    return pickle.loads(content, buffers=[bytes(each.raw()) for each in buffers])


@pytest.mark.parametrize("weights", [None, np.linspace(1, 2, 300)], ids=["plain", "weighted"])
@pytest.mark.parametrize("pruning", plugins.pruners())
def test_training_rules_and_answers(pruning, weights):
    data, options = DATA.with_weights(weights), {"pruning": pruning, "subsets": True}
    model, frozen = c45jit.train(data, **options, soft_thresholds=True), read_only(data)
    assert_same_trees(c45jit.train(frozen, **options, soft_thresholds=True), model)
    frozen.encoded()
    assert len(c45jit.train(frozen.take(read_only(np.arange(99))), window=50).tree)
    rules, thawed = model.rules(data), read_only(model)
    assert str(thawed.rules(frozen)) == str(rules)
    assert (read_only(rules).predict(frozen) == rules.predict(data)).all()
    assert (thawed.predict_intervals(frozen).low == model.predict_intervals(data).low).all()
    assert (thawed.decision_path(frozen) != model.decision_path(data)).nnz == 0
    assert c45jit.splits(thawed, frozen).winner == c45jit.splits(model, data).winner
    assert len(c45jit.cv(frozen, folds=2, **options).folds) == 2
