"""The shortcuts of a convex criterion give the tree that scoring every cut gives."""

import math

import numpy as np
import pytest

import c45jit
from c45jit import Criterion, plugins
from helpers.fits import gini_of_table
from helpers.generated import Recipe
from helpers.same_tree import assert_same_trees


def entropy_of_table(table, unknown, params):
    total = gain = 0.0
    for b in range(table.shape[0]):
        size = 0.0
        for c in range(table.shape[1]):
            size += table[b, c]
            gain += table[b, c] * math.log2(table[b, c]) if table[b, c] > 0 else 0.0
        total += size
        gain -= size * math.log2(size)
    weight = total
    for c in range(table.shape[1]):
        count = 0.0
        for b in range(table.shape[0]):
            count += table[b, c]
        gain -= count * math.log2(count) if count > 0 else 0.0
        weight += unknown[c]
    return (gain + total * math.log2(total)) / weight


BUILT_IN = plugins.criteria()
PLAIN_ENTROPY = Criterion("plain", entropy_of_table)
PLAIN_GINI = Criterion("plain", gini_of_table, epsilon=5e-4)
NATS = Criterion.from_terms(
    "nats", lambda x, _: 3 * x * math.log(x), lambda n, s, _: n * math.log(n) - s / 3, convex=True
)
PAIRS = {
    "entropy": (BUILT_IN["info_gain"], PLAIN_ENTROPY),
    "gain ratio": (BUILT_IN["gain_ratio"], PLAIN_ENTROPY.replace(ratio=True, ratio_cuts=True)),
    "entropy in nats": (NATS, PLAIN_ENTROPY),
    "terms": (BUILT_IN["gini"], PLAIN_GINI),
    "table": (PLAIN_GINI.replace(convex=True), PLAIN_GINI),
    "one against the rest": (BUILT_IN["hellinger"], BUILT_IN["hellinger"].replace(convex=False)),
}
KINDS = {
    "plain": {},
    "whole": {"weights": "whole"},
    "fractional": {"weights": "fractional"},
    "unknowns": {"unknown": 0.05},
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [2, 3, 5, 11])
@pytest.mark.parametrize("pair", PAIRS)
def test_the_tree_is_that_of_a_plain_scan(pair, classes, kind):
    rows = 20_000 if pair == "terms" else 4000  # its bounds pay only on long lists
    data = Recipe(rows, ("float", "int:2000", "int:50"), classes=classes, **KINDS[kind]).build()
    fast, plain = (c45jit.train(data, criterion=each, max_depth=5) for each in PAIRS[pair])
    assert len(plain.unpruned) > 1
    assert_same_trees(fast, plain)


def test_a_false_claim_of_one_vs_rest_is_refused():
    data = c45jit.Dataset.from_arrays(np.arange(9.0)[:, None], np.arange(9) % 3)
    with pytest.raises(c45jit.PluginError, match="marked one_vs_rest"):
        c45jit.train(data, criterion=PLAIN_GINI.replace(convex=True, one_vs_rest=True))
