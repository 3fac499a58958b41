"""What a pruner is given, and the errors that its mistakes get."""

from dataclasses import replace

import numpy as np
import pytest

import c45jit
from c45jit import PluginError, Pruner
from c45jit.kernels.common.dtypes import THRESHOLD
from helpers.generated import Recipe
from helpers.hand_trees import flatten, leaf, split
from helpers.same_tree import assert_same_tree

DATA = Recipe(300, ("float", "nominal:5", "int:6"), classes=3, unknown=0.1, weights="whole").build()


def given(**options):
    """The tree and the context that a pruner gets."""
    found = []
    spy = Pruner("spy", lambda tree, context: found.append((tree, context)) or tree)
    c45jit.train(DATA, pruning=spy, **options)
    return found[0]


def test_it_gets_its_parameters():
    limit = Pruner(
        "limit", lambda tree, _, depth: tree.with_leaves(tree.depth >= depth), {"depth": 1}
    )
    assert c45jit.train(DATA, pruning=limit).tree.depth.max() == 1
    model = c45jit.train(DATA, pruning=limit.replace(depth=3))
    assert model.tree.depth.max() == 3 < model.unpruned.depth.max()
    assert model.options.to_dict()["pruning"] == "limit:depth=3"


def test_the_context_holds_the_options_and_the_final_weights():
    _, context = given(confidence=0.1, random_state=5, class_weight={"c00": 2})
    assert context.confidence == 0.1
    assert context.rng.random() == np.random.default_rng(5).random()
    weights = DATA.weights * np.where(DATA.labels == 0, 2, 1)
    weights *= DATA.weights.sum() / weights.sum()
    np.testing.assert_allclose(context.data.weights, weights[weights > 0])


@pytest.mark.parametrize("missing", ["fractional", "most_common"])
def test_routing_the_training_rows_gives_the_trees_own_weights(missing):
    tree, context = given(missing=missing)
    is_even = np.arange(len(context.data)) % 2 == 0
    arrivals = context.route(tree, is_even) + context.route(tree, np.flatnonzero(~is_even))
    np.testing.assert_allclose(arrivals, tree.dist, atol=1e-9)
    assert not context.route(tree, []).any()
    saved = tree.leaf_errors - tree.sum_over_leaves(tree.leaf_errors)
    np.testing.assert_allclose(tree.sum_over_subtree(tree.errors_saved(arrivals)), saved, atol=1e-9)


def test_regrowing_is_training_on_those_rows():
    options = {"criterion": "gini", "min_cases": 5}
    _, context = given(**options)
    model = c45jit.train(context.data.take(range(100)), **options)
    regrown = replace(model, unpruned=context.regrow(range(100)))
    assert_same_tree(regrown.to_dict(pruned=False), model.to_dict(pruned=False))


def test_folds_are_stratified_and_equal_in_size():
    _, context = given()
    counts = np.zeros((7, 3))
    np.add.at(counts, (context.folds(7), context.data.labels), 1)
    assert np.ptp(counts, axis=0).max() <= 1 >= np.ptp(counts.sum(axis=1))


def test_one_that_grows_its_own_tree_is_given_only_a_root():
    sizes = []

    def prune(tree, context):
        sizes.append(tree.size)
        context.unpruned = context.regrow(slice(None))
        return context.unpruned

    model = c45jit.train(DATA, pruning=Pruner("mine", prune, grows_its_own=True))
    assert sizes == [1]
    assert model.unpruned.size == c45jit.train(DATA).unpruned.size


def overwrite(tree, context):
    tree.weight[0] = 0


def keep_a_broken_tree(tree, context):
    context.unpruned = tree.with_fields(label=9)
    return tree


@pytest.mark.parametrize(
    ("prune", "message"),
    [
        (lambda tree, _: 1 / 0, "raised ZeroDivisionError"),
        (lambda tree: tree, "raised TypeError"),
        (overwrite, "raised ValueError.*read-only"),
        (lambda tree, _: tree.with_leaves([True]), "a value for each of"),
        (lambda tree, context: context.regrow([]), "no rows"),
        (lambda tree, context: context.folds(0), "count must be"),
        (lambda tree, _: None, "returned a NoneType"),
        (lambda tree, _: tree.is_leaf, "returned a ndarray"),
        (lambda tree, _: tree.with_fields(first_child=10**6), "broken tree"),
        (lambda tree, _: tree.with_fields(attribute=99), "broken tree"),
        (lambda tree, _: tree.with_fields(weight=np.nan), "broken tree"),
        (lambda tree, _: replace(tree, nodes=tree.nodes[:2], dist=tree.dist[:2]), "broken tree"),
        (lambda tree, _: replace(tree, dist=tree.dist[:, :1]), "broken tree"),
        (lambda tree, _: flatten(split(THRESHOLD, 0, 2, {0: leaf(1, 1, 1)})), "broken tree"),
        (keep_a_broken_tree, "broken tree"),
        (lambda tree, context: context.route(tree.with_fields(attribute=99), [0]), "node 0 has"),
    ],
)
def test_a_faulty_one_is_named(prune, message):
    with pytest.raises(PluginError, match=f'The pruner "mine" .*{message}'):
        c45jit.train(DATA, pruning=Pruner("mine", prune))


def test_its_own_error_is_kept_as_the_cause():
    with pytest.raises(PluginError) as caught:
        c45jit.train(DATA, pruning=Pruner("mine", lambda tree, context: {}["lost"]))
    assert isinstance(caught.value.__cause__, KeyError)
