"""Scoring a tree and its class probabilities on one fold."""

import math

from c45jit.kernels.common.dtypes import LEAF, FloatGrid, Floats, Ints, Nodes, ReadOnly
from c45jit.kernels.common.tolerance import first_greatest
from c45jit.kernels.compiler import kernel

# The columns of a row of `groups`, which tallies the cases that share one probability.
_PROBABILITY, _POSITIVE, _NEGATIVE, _SLOT = range(4)
GROUP_WIDTH = 4

_LEAST_PROBABILITY = 2.0**-52  # where scikit-learn clips too
_SCATTER = 0x1E3779B97F4A7C15


@kernel
def measure_shape(nodes: ReadOnly[Nodes], out: Floats) -> None:
    """Write a tree's size, leaves and depth."""
    size, n_tests, depth = 1, 0, 0
    level_stop = next_stop = 1
    for i in range(len(nodes)):
        if i == level_stop:
            depth, level_stop = depth + 1, next_stop
        size += nodes[i].n_branches
        n_tests += nodes[i].kind != LEAF
        next_stop += nodes[i].n_children
    out[0], out[1], out[2] = size, size - n_tests, depth


@kernel
def _sort_groups(groups: FloatGrid, count: int) -> None:
    """Shell's sort, by rising probability."""
    gap = count
    while gap > 1:
        gap = (5 * gap - 1) // 11 if gap > 4 else 1
        for i in range(gap, count):
            while i >= gap and groups[i - gap, _PROBABILITY] > groups[i, _PROBABILITY]:
                for column in range(_SLOT):
                    held = groups[i, column]
                    groups[i, column] = groups[i - gap, column]
                    groups[i - gap, column] = held
                i -= gap


@kernel
def _area(
    proba: FloatGrid,
    labels: ReadOnly[Ints],
    weights: Floats,
    positive: int,
    slots: Ints,
    groups: FloatGrid,
) -> float:
    """The area under one class's ROC curve. A tree gives few distinct probabilities to sort."""
    count, mask, zeros = 0, len(slots) - 1, 0.0
    for row in range(len(labels)):
        probability, is_negative = proba[row, positive], labels[row] != positive
        if probability == 0.0 and is_negative:  # most cells, where there are many classes
            zeros += weights[row]
            continue
        slot = ((int(probability * 2.0**60) * _SCATTER) >> 32) & mask
        while slots[slot] >= 0 and groups[slots[slot], _PROBABILITY] != probability:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = count
            groups[count][:] = 0.0
            groups[count, _PROBABILITY], groups[count, _SLOT] = probability, slot
            count += 1
        groups[slots[slot], _POSITIVE + is_negative] += weights[row]
    _sort_groups(groups, count)
    area, positives, negatives = 0.0, 0.0, zeros
    for i in range(count):
        group = groups[i]
        slots[int(group[_SLOT])] = -1
        tied = group[_NEGATIVE] - (zeros if group[_PROBABILITY] == 0.0 else 0.0)
        area += group[_POSITIVE] * (negatives + tied / 2)
        positives += group[_POSITIVE]
        negatives += group[_NEGATIVE]
    return area / (positives * negatives)


@kernel
def measure_answers(
    proba: FloatGrid,
    labels: ReadOnly[Ints],
    weights: Floats,
    class_totals: Floats,
    slots: Ints,
    groups: FloatGrid,
    out: Floats,
) -> None:
    """Write the error, balanced accuracy, AUC and log loss. Absent classes are left out.

    `slots` holds -1, before and after, in a power of two of places: more than there are rows.
    """
    total = wrong = recalls = loss = areas = 0.0
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        total += weight
        if first_greatest(proba[row]) == label:
            recalls += weight / class_totals[label]
        else:
            wrong += weight
        probability = proba[row, label]
        if probability < 1.0:
            clipped = probability if probability > _LEAST_PROBABILITY else _LEAST_PROBABILITY
            loss -= weight * math.log(clipped)
    n_present = n_areas = 0
    for c in range(len(class_totals)):
        n_present += class_totals[c] > 0.0
    # Two classes have the same area.
    for c in range(1 if len(class_totals) == 2 else 0, len(class_totals)):
        if class_totals[c] > 0.0 and n_present > 1:
            areas += _area(proba, labels, weights, c, slots, groups)
            n_areas += 1
    out[0], out[1], out[3] = wrong / total, recalls / n_present, loss / total
    out[2] = areas / n_areas if n_areas > 0 else math.nan
