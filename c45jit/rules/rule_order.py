"""Putting the selected rules in order, and dropping those that then do harm."""

import numpy as np

from c45jit.kernels.common.dtypes import Floats, Ints, Longs
from c45jit.kernels.common.tolerance import first_greatest, lowered
from c45jit.kernels.rules.coverage import Evidence, Lists
from c45jit.kernels.rules.first_match import RuleOrder, add_advantages
from c45jit.rules.candidates import NOISE_SHARE
from c45jit.rules.lists import transposed


def order_classes(covers: dict[int, Lists], evidence: Evidence) -> list[int]:
    """Repeatedly take the class whose rules are wrong about the least weight not yet covered."""
    labels, order = list(covers), []
    wrong = [
        np.unique(each.items[evidence.labels[each.items] != label])
        for label, each in covers.items()
    ]
    rows = np.concatenate((np.empty(0, np.int32), *wrong))
    owners = np.repeat(np.arange(len(labels)), [len(each) for each in wrong])
    uncovered, penalties = evidence.weights.copy(), np.zeros(len(labels))
    for _ in labels:
        best = first_greatest(-(np.bincount(owners, uncovered[rows], len(labels)) + penalties))
        order.append(labels[best])
        uncovered[covers[labels[best]].items], penalties[best] = 0.0, np.inf
    return order


def default_class(uncovered: Floats, class_weights: Floats) -> int:
    """The class with the most uncovered weight; on ties the heaviest overall, then the first."""
    return first_greatest(np.where(uncovered >= lowered(uncovered.max()), class_weights, -1.0))


def sift(
    covers: Lists, labels: Ints, evidence: Evidence, class_weights: Floats
) -> tuple[Longs, Longs]:
    """While some rule spoils more weight than it saves, drop the first such.

    Return the rules that stay, and the position among them of the one that decides each row.
    """
    n_rows, n_rules = len(evidence.labels), len(labels)
    covered_by = transposed(covers, n_rows)
    is_uncovered = np.diff(covered_by.starts) == 0
    uncovered = np.bincount(evidence.labels, evidence.weights * is_uncovered, len(class_weights))
    default = default_class(uncovered.astype(float), class_weights)
    state = RuleOrder(
        evidence=evidence,
        covered_by=covered_by,
        labels=np.append(labels, default).astype(np.int32),
        is_kept=np.ones(n_rules, np.bool_),
        advantages=np.zeros(n_rules + 1),
        deciders=np.empty(n_rows, np.int64),
    )
    add_advantages(state, np.arange(n_rows, dtype=np.int32), 1.0)
    noise = NOISE_SHARE * class_weights.sum()
    while (is_harmful := state.is_kept & (state.advantages[:-1] < -noise)).any():
        rule = is_harmful.argmax()
        rows = covers.items[covers.starts[rule] : covers.starts[rule + 1]]
        add_advantages(state, rows, -1.0)
        state.is_kept[rule] = False
        add_advantages(state, rows, 1.0)
    positions = np.concatenate(([0], np.cumsum(state.is_kept)))
    return np.flatnonzero(state.is_kept), positions[state.deciders]
