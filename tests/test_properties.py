"""What must hold on any table, checked on seeded generated ones."""

from dataclasses import replace
from math import log2

import numpy as np
import pytest

import c45jit
from c45jit import plugins
from helpers.fits import gini_of_table, using_threads
from helpers.generated import FOR_THREADS, LARGE, MEDIUM, random_recipe
from helpers.reference import CRITERIA, PRUNERS, Reference, first_highest, rows_of
from helpers.same_tree import assert_same_tree, assert_same_trees

SMALL = {f"seed {seed}": random_recipe(seed) for seed in range(200)}
RECIPES = SMALL | MEDIUM | LARGE
FOR_INVARIANCE = [*list(SMALL)[:30], *MEDIUM, *LARGE]


def criteria_for(name):
    # Cuts picked by ratio give large tables very deep trees, which take seconds each.
    if name in LARGE:
        return ("c45", "gain_ratio") if name == "large floats, unknowns" else ("c45",)
    return CRITERIA


def assert_agrees_with_reference(recipe, criterion):
    data, held_out = recipe.build(), recipe.held_out()
    reference = Reference(data, criterion, **recipe.options)
    for pruning in PRUNERS:
        grown = reference.grown if pruning == "none" else reference.unpruned
        grown = reference.to_dict(grown, estimated=False)
        model = c45jit.train(data, criterion=criterion, pruning=pruning, **recipe.options)
        pruned = reference.pruned(pruning)
        assert_same_tree(model.to_dict(pruned=False), grown, "unpruned")
        assert_same_tree(model.to_dict(), reference.to_dict(pruned, estimated=True), pruning)

        scores = [reference.probabilities(pruned, row) for row in rows_of(held_out)]
        np.testing.assert_allclose(model.predict_proba(held_out), scores, atol=1e-9)
        assert model.predict_indices(held_out).tolist() == list(map(first_highest, scores))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("name", [*SMALL, *MEDIUM])
def test_kernels_agree_with_the_reference(name, criterion):
    assert_agrees_with_reference(RECIPES[name], criterion)


@pytest.mark.parametrize("name", ["deep", "deep floats"])
def test_the_deep_tables_give_deep_trees(name):
    assert c45jit.train(RECIPES[name].build()).unpruned.depth.max() >= 20


@pytest.mark.parametrize("name", FOR_INVARIANCE)
def test_row_order_does_not_change_the_tree(name):
    data, options = RECIPES[name].build(), RECIPES[name].options
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    for criterion in criteria_for(name):
        assert_same_trees(
            c45jit.train(shuffled, criterion=criterion, **options),
            c45jit.train(data, criterion=criterion, **options),
        )


@pytest.mark.parametrize("name", FOR_THREADS)
def test_thread_count_changes_neither_tree_nor_answers(name):
    recipe = FOR_THREADS[name]
    alone = c45jit.train(recipe.build(), n_jobs=1, **recipe.options)
    asked = recipe.build().take(np.arange(150_000) % recipe.rows)
    for n_jobs in (2, 5):
        with using_threads():
            together = c45jit.train(recipe.build(), n_jobs=n_jobs, **recipe.options)
        assert_same_trees(together, alone)
        with using_threads():
            scores = together.predict_proba(asked)
        np.testing.assert_allclose(scores, alone.predict_proba(asked), atol=1e-9)
        np.testing.assert_array_equal(together.predict(asked), alone.predict(asked))


@pytest.mark.parametrize("name", FOR_INVARIANCE)
def test_whole_weights_equal_repeated_rows(name):
    recipe = replace(RECIPES[name], weights="whole")
    # Whether a many-valued test shares its unknown cases depends on the number of rows.
    options = recipe.options | {"weights": "counts", "many_values": None if recipe.unknown else 64}
    weighted = recipe.build()
    plain = c45jit.Dataset(weighted.schema, weighted.columns, weighted.labels)
    repeated = plain.take(np.repeat(np.arange(len(plain)), weighted.weights.astype(int)))
    for criterion in criteria_for(name):
        assert_same_trees(
            c45jit.train(weighted, criterion=criterion, **options),
            c45jit.train(repeated, criterion=criterion, **options),
        )


@pytest.mark.parametrize("name", FOR_INVARIANCE)
def test_skipping_cuts_of_a_convex_criterion_changes_nothing(name):

    data, options = RECIPES[name].build(), RECIPES[name].options
    for criterion in criteria_for(name):
        every_cut = plugins.criteria()[criterion].replace(convex=False)
        assert_same_trees(
            c45jit.train(data, criterion=criterion, **options),
            c45jit.train(data, criterion=every_cut, **options),
        )


@pytest.fixture(scope="module")
def gini_forms():
    terms = c45jit.Criterion.from_terms(
        "gini_terms", term=lambda x, params: x * x, finish=lambda n, s, params: n - s / n
    )
    table = c45jit.Criterion("gini_table", gini_of_table)
    return table, table.replace(convex=True), terms, terms.replace(convex=True)


@pytest.mark.parametrize("name", FOR_INVARIANCE)
def test_a_table_criterion_equals_its_twin_from_terms(name, gini_forms):
    data, options = RECIPES[name].build(), RECIPES[name].options
    first, *others = (c45jit.train(data, criterion=form, **options) for form in gini_forms)
    for other in others:
        assert_same_trees(other, first)


@pytest.fixture(scope="module")
def own_entropy():
    return c45jit.Criterion.from_terms(
        "own_entropy",
        term=lambda x, params: x * log2(x) if x > 0 else 0.0,
        finish=lambda n, s, params: n * log2(n) - s if n > 0 else 0.0,
        convex=True,
    )


@pytest.mark.parametrize("name", MEDIUM)
def test_a_plugin_can_rebuild_each_built_in_criterion(name, own_entropy):
    data, options = RECIPES[name].build(), RECIPES[name].options
    for criterion, switches in CRITERIA.items():
        assert_same_trees(
            c45jit.train(data, criterion=own_entropy.replace(**switches._asdict()), **options),
            c45jit.train(data, criterion=criterion, **options),
        )


@pytest.mark.parametrize("seed", range(40))
def test_leave_one_out_gain_agrees_with_the_reference(seed):
    recipe = random_recipe(seed)
    assert_agrees_with_reference(
        replace(recipe, options=recipe.options | {"many_values": 2}), "c45"
    )
