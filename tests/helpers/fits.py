"""Small fits and settings that several test files use."""

from contextlib import contextmanager
from threading import Thread
from unittest.mock import patch

import pyarrow as pa

import c45jit
from c45jit import Options, Schema
from helpers.hand_trees import flatten


def fit(table, labels, nominal=None, **options):
    return c45jit.train(
        c45jit.Dataset.from_arrays(pa.table(table), labels, nominal=nominal), **options
    )


def two(u, v, labels="ab", **options):
    model = fit(
        {"x": pa.array([u] * 20 + [v] * 20)}, [labels[0]] * 20 + [labels[1]] * 20, **options
    )
    assert len(model.tree) == 3
    return model


def by_hand(attributes, root, classes="ab", **keywords):
    tree, schema = flatten(root, **keywords), Schema(tuple(attributes), tuple(classes))
    tree.validate(schema)
    return c45jit.Model(schema, tree, tree, Options())


def gini_of_table(table, unknown, params):
    n_branches, n_classes = table.shape
    known = improvement = 0.0
    for b in range(n_branches):
        size = squares = 0.0
        for c in range(n_classes):
            size += table[b, c]
            squares += table[b, c] ** 2
        known += size
        improvement += squares / size
    weight = known
    for c in range(n_classes):
        count = 0.0
        for b in range(n_branches):
            count += table[b, c]
        improvement -= count * count / known
        weight += unknown[c]
    return improvement / weight


@contextmanager
def using_threads():
    """Small jobs stay on one thread, and a test of threads would then prove nothing."""
    with patch.object(Thread, "start", autospec=True, side_effect=Thread.start) as start:
        yield
    assert start.called, "this table is too small to be shared among threads"
