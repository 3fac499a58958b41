"""Choosing the rules of one class that, with their exceptions, take the fewest bits to state."""

import math

from c45jit.kernels.common.dtypes import Flags, FloatGrid, Floats, Longs
from c45jit.kernels.common.tolerance import lowered
from c45jit.kernels.compiler import Struct, inlined, kernel
from c45jit.kernels.rules.coverage import Evidence, Lists, list_at

# A row's word has the number of chosen rules that cover it, and above it the sum of their indices.
_COUNT_BITS = 24
_COUNT_MASK = (1 << _COUNT_BITS) - 1
# A climb costs all rules anew after toggling one in this many: at every step, if they are few.
_RESCAN_SHARE = 64


class RuleSubset(Struct):
    """A subset of one class's rules, and what toggling each rule would change."""

    evidence: Evidence
    label: int
    total_weight: float
    class_weight: float
    noise: float  # the weight below which a sum counts as none
    covers: Lists  # by rule: its rows
    covered_by: Lists  # by row: its rules
    bits: Floats
    log_factorials: Floats
    is_chosen: Flags
    n_chosen: int
    chosen_bits: float
    covered: Floats  # the weight of the right and of the wrong rows
    stakes: FloatGrid  # by rule: the same, of its rows that no other chosen rule covers
    row_words: Longs
    savings: Floats
    hopeful: Longs


@inlined
def _exception_bits(work: RuleSubset, n: float, errors: float, expected: float) -> float:
    """The bits that pick out the errors among n cases, in a code that expects some number."""
    impossible = 1e6 + 100.0 * work.total_weight
    if expected <= work.noise:
        return 0.0 if errors <= 2.0 * work.noise else impossible
    if expected >= n - work.noise:
        return 0.0 if errors >= n - work.noise else impossible
    share = expected / n
    return -errors * math.log2(share) - (n - errors) * math.log2(1.0 - share)


@kernel
def _cost(work: RuleSubset, n_rules: int, bits: float, right: float, wrong: float) -> float:
    """Release 8's description length, less the constant lg N."""
    inside, missed = right + wrong, work.class_weight - right
    outside, balanced = work.total_weight - inside, (wrong + missed) / 2.0
    is_most = lowered(inside) > work.total_weight / 2.0
    theory = 0.5 * (bits - work.log_factorials[n_rules])
    return (
        theory
        + _exception_bits(work, inside, wrong, balanced if is_most else wrong)
        + _exception_bits(work, outside, missed, missed if is_most else balanced)
    )


@kernel
def cheapest_subset(work: RuleSubset, inside: FloatGrid) -> int:
    """Try every subset, and return the first cheapest as a bit for each rule.

    `inside` is zeros, with a row for each subset. It comes to hold the weight of the rows whose
    rules are all in that subset, which are those that the other rules leave uncovered.
    """
    evidence, n_rules, everything = work.evidence, len(work.bits), len(inside) - 1
    for row in range(len(evidence.labels)):
        rules, subset = list_at(work.covered_by, row), 0
        for i in range(len(rules)):
            subset |= 1 << rules[i]
        inside[subset, 0 + (evidence.labels[row] != work.label)] += evidence.weights[row]
    for rule in range(n_rules):
        for subset in range(len(inside)):
            if (subset >> rule) & 1:
                inside[subset, 0] += inside[subset ^ (1 << rule), 0]
                inside[subset, 1] += inside[subset ^ (1 << rule), 1]
    best, least = 0, 1e300
    for subset in range(len(inside)):
        count, bits = 0, 0.0
        for rule in range(n_rules):
            if (subset >> rule) & 1:
                count, bits = count + 1, bits + work.bits[rule]
        right = inside[everything, 0] - inside[everything ^ subset, 0]
        wrong = inside[everything, 1] - inside[everything ^ subset, 1]
        cost = _cost(work, count, bits, right, wrong)
        if cost < lowered(least):
            best, least = subset, cost
    return best


@kernel
def _toggle(work: RuleSubset, rule: int) -> None:
    rows, words, stakes = list_at(work.covers, rule), work.row_words, work.stakes
    is_added = not work.is_chosen[rule]
    sign, own = 1 if is_added else -1, (rule << _COUNT_BITS) + 1
    gained, lost = (own, 0) if is_added else (0, own)
    for i in range(len(rows)):
        row = rows[i]
        others = words[row] - lost
        words[row] = others + gained
        if others & _COUNT_MASK > 1:
            continue
        side = 0 + (work.evidence.labels[row] != work.label)
        change = sign * work.evidence.weights[row]
        if others:
            stakes[others >> _COUNT_BITS, side] -= change
            continue
        rivals = list_at(work.covered_by, row)
        for j in range(len(rivals)):
            stakes[rivals[j], side] -= change
        stakes[rule, side] += change
        work.covered[side] += change
    work.is_chosen[rule] = is_added
    work.n_chosen += sign
    work.chosen_bits += sign * work.bits[rule]


@kernel
def _cost_if_toggled(work: RuleSubset, rule: int) -> float:
    sign = -1 if work.is_chosen[rule] else 1
    right = work.covered[0] + sign * work.stakes[rule, 0]
    wrong = work.covered[1] + sign * work.stakes[rule, 1]
    bits = work.chosen_bits + sign * work.bits[rule]
    return _cost(work, work.n_chosen + sign, bits, right, wrong)


@inlined
def _first_of_most(savings: Floats, count: int) -> int:
    """Savings are differences of large costs, so their noise is more than `lowered` allows for."""
    best, bar = 0, savings[0] + 1e-6
    for i in range(1, count):
        if savings[i] > bar:
            best, bar = i, savings[i] + 1e-6
    return best


@kernel
def _descend(work: RuleSubset, cost: float) -> float:
    """Cost each toggle, and make the best few. A saving that may be stale is checked first."""
    savings, hopeful, count = work.savings, work.hopeful, 0
    for rule in range(len(work.bits)):
        after = _cost_if_toggled(work, rule)
        if after < lowered(cost):
            hopeful[count], savings[count] = rule, cost - after
            count += 1
    toggles_left = 1 + len(work.bits) // _RESCAN_SHARE
    while count > 0 and toggles_left > 0:
        best = _first_of_most(savings, count)
        if savings[best] == 0.0:
            break
        after = _cost_if_toggled(work, hopeful[best])
        if after >= lowered(cost):
            savings[best] = 0.0
        elif cost - after < 0.99 * savings[best]:
            savings[best] = cost - after
        else:
            _toggle(work, hopeful[best])
            cost, savings[best] = after, 0.0
            toggles_left -= 1
    return cost


@kernel
def climb(work: RuleSubset, subset: Flags) -> float:
    """Starting from a subset, toggle rules while that saves bits. Return the cost at the end."""
    for rule in range(len(subset)):
        if subset[rule] != work.is_chosen[rule]:
            _toggle(work, rule)
    before = 1e300
    cost = _cost(work, work.n_chosen, work.chosen_bits, work.covered[0], work.covered[1])
    while cost < before:
        before, cost = cost, _descend(work, cost)
    return cost
