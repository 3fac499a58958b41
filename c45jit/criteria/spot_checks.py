"""Spot checks of what a criterion claims. A false claim would give a wrong tree in silence."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from c45jit.criteria.machine_code import Formula
from c45jit.errors import PluginError

_N_TRIALS = 40


@lru_cache(maxsize=256)
def probe(
    formula: Formula, n_classes: int, epsilon: float, convex: bool, one_vs_rest: bool
) -> None:
    """Raise PluginError unless the formula scores tables with that many classes sensibly."""
    if not formula.is_table:
        at_zero = 0.0
        with suppress(PluginError):  # a term need not be defined at 0
            at_zero = formula.call(0, 0.0)
        if abs(at_zero) > 1e-9:
            raise formula.error(
                f"has term(0) = {at_zero:g}, but absent classes are left out of the sum. "
                "Make the term 0 there, or write the criterion as a function of the table."
            )
    if n_classes < 2:
        return
    mixture = 1000.0 * (1 + np.arange(n_classes) % 3)
    score = formula.score([mixture, 2 * mixture])
    if abs(score) > max(epsilon, 1e-9):
        raise formula.error(
            f"gives {score:g} for a test whose branches all have the same mix of classes. A score "
            "is the improvement over not splitting, so it must be about 0 there: subtract the "
            "score of the undivided cases."
        )
    is_first = np.arange(n_classes) == 0
    if (score := formula.score([mixture * is_first, mixture * ~is_first])) < 0:
        raise formula.error(
            f"gives {score:g} for a test that sets one class apart. Higher must be better."
        )
    if convex:
        _probe_convexity(formula, n_classes)
    if one_vs_rest:
        _probe_one_vs_rest(formula, min(n_classes, 6))


def _probe_one_vs_rest(formula: Formula, n_classes: int) -> None:
    for table in np.random.default_rng(0).integers(1, 50, (5, 2, n_classes)):
        pairs = (np.column_stack((own, table.sum(axis=1) - own)) for own in table.T)
        whole, greatest = formula.score(table), max(map(formula.score, pairs))
        if not np.isclose(whole, greatest, 1e-9, 1e-9):
            raise formula.error(
                f"is marked one_vs_rest, but gives {whole:g} for {table.tolist()}, and at most "
                f"{greatest:g} for one class against the rest. Give it one_vs_rest=False."
            )


def _probe_convexity(formula: Formula, n_classes: int) -> None:
    generator = np.random.default_rng(0)
    for trial in range(_N_TRIALS):
        total = np.zeros(n_classes)
        present = generator.permutation(n_classes)[: 2 + trial % 4]
        total[present] = 2.0 * generator.integers(5, 200, len(present))
        one, other = np.round(total * generator.uniform(0.1, 0.9, (2, n_classes)))
        if trial % 2:  # as along a run of one class
            other = np.where(np.arange(n_classes) == present[0], other, one)
        a, b, middle = (formula.score([x, total - x]) for x in (one, other, (one + other) / 2))
        if middle > (a + b) / 2 + 1e-9 * max(1.0, abs(middle)):
            raise formula.error(
                f"is marked convex, but is not. Of class weights {total[present].tolist()}, having "
                f"{one[present].tolist()} on the left scores {a:g} and {other[present].tolist()} "
                f"scores {b:g}, yet halfway scores {middle:g}. Give it convex=False."
            )
