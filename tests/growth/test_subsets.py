"""Tests on subsets of values. The corpus checks them against Release 8's."""

from dataclasses import replace

import numpy as np
import pytest

import c45jit
from c45jit.kernels.common.dtypes import SUBSET
from helpers.fits import gini_of_table, using_threads
from helpers.generated import FOR_THREADS, MEDIUM, Recipe, random_recipe
from helpers.same_tree import assert_same_trees

RECIPES = {f"seed {seed}": random_recipe(seed) for seed in range(60)} | {
    name: MEDIUM[name] for name in ("nominal", "nominal, unknowns", "400 values", "most common")
}


def train(data, recipe, **options):
    return c45jit.train(data, subsets=True, **recipe.options, **options)


def leaf_of(node, row):
    """Follow a complete row through `to_dict`, giving the last node that has weight."""
    while node["kind"] != "leaf":
        value = row[node["attribute_index"]]
        if node["kind"] == "subset":
            (branch,) = [i for i, values in enumerate(node["subsets"]) if f"v{value:03}" in values]
        else:
            branch = value if node["kind"] == "nominal" else int(value > node["threshold"])
        if not node["children"][branch]["items"]:
            break
        node = node["children"][branch]
    return node


@pytest.mark.parametrize("name", RECIPES)
def test_row_order_does_not_change_the_subsets(name):
    data = RECIPES[name].build()
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    for criterion in ("c45", "info_gain"):
        assert_same_trees(
            train(shuffled, RECIPES[name], criterion=criterion),
            train(data, RECIPES[name], criterion=criterion),
        )


@pytest.mark.parametrize("name", RECIPES)
def test_rows_take_the_branch_that_lists_their_value(name):
    recipe = RECIPES[name]
    model, asked = train(recipe.build(), recipe), replace(recipe, unknown=0, seed=999).build()
    for pruned in (True, False):
        root = model.to_dict(pruned)
        leaves = [
            leaf_of(root, row) for row in zip(*map(np.ndarray.tolist, asked.columns), strict=True)
        ]
        expected = [np.divide(leaf["dist"], leaf["items"]) for leaf in leaves]
        np.testing.assert_allclose(model.predict_proba(asked, pruned), expected, atol=1e-12)


@pytest.mark.parametrize("ratio", [False, True])
@pytest.mark.parametrize("name", RECIPES)
def test_a_table_criterion_finds_the_subsets_of_its_twin(name, ratio):
    terms = c45jit.Criterion.from_terms("terms", lambda x, p: x * x, lambda n, s, p: n - s / n)
    data, table = RECIPES[name].build(), c45jit.Criterion("table", gini_of_table)
    assert_same_trees(
        train(data, RECIPES[name], criterion=table.replace(ratio=ratio)),
        train(data, RECIPES[name], criterion=terms.replace(ratio=ratio)),
    )


def test_threads_find_the_same_subsets():
    recipe = FOR_THREADS["nominal, unknowns"]
    with using_threads():
        together = train(recipe.build(), recipe, n_jobs=3)
    assert (together.tree.kind == SUBSET).sum() > 20
    assert_same_trees(together, train(recipe.build(), recipe, n_jobs=1))


def test_a_thousand_mixed_values_fall_into_their_two_kinds():
    codes = np.repeat(np.arange(1000), 10)
    is_odd_one = np.arange(len(codes)) % 10 == 0
    data = c45jit.Dataset.from_arrays(codes[:, None], (codes % 2 == 1) ^ is_odd_one, nominal=[0])
    root = c45jit.train(data, subsets=True).to_dict()
    assert sorted(root["subsets"]) == [list(range(0, 1000, 2)), list(range(1, 1000, 2))]


def test_a_model_with_subsets_is_saved_whole(tmp_path):
    data = Recipe(2000, ("nominal:400", "nominal:7", "float"), classes=3, unknown=0.1).build()
    model = c45jit.train(data, subsets=True)
    model.save(tmp_path / "m.c45")
    assert len(model.tree.subsets)
    assert_same_trees(c45jit.load(tmp_path / "m.c45"), model)
