"""Which rule of an ordered list decides each row."""

from c45jit.kernels.common.dtypes import Bytes, Flags, Floats, Ints, LongGrid, Longs, ReadOnly
from c45jit.kernels.compiler import Struct, kernel
from c45jit.kernels.compiler.bitsets import (
    WORD_ROWS,
    floats_between,
    lowest_bit,
    without_lowest_bit,
)
from c45jit.kernels.compiler.intrinsics import floats_at
from c45jit.kernels.rules.coverage import (
    AMONG,
    ConditionRecords,
    Evidence,
    Lists,
    has_value,
    list_at,
)


class RuleOrder(Struct):
    """Ordered rules on the training rows. The last rule is the default, and is in no list."""

    evidence: Evidence
    covered_by: Lists  # by row: its rules
    labels: Ints
    is_kept: Flags
    advantages: Floats  # by rule: the weight that it saves, less the weight that it spoils
    deciders: Longs  # by row


@kernel
def add_advantages(work: RuleOrder, rows: Ints, sign: float) -> None:
    """Credit each row's first rule for doing better than its second, or with -1, undo that."""
    default = len(work.labels) - 1
    for i in range(len(rows)):
        rules, first, second = list_at(work.covered_by, rows[i]), default, default
        for j in range(len(rules)):
            if work.is_kept[rules[j]]:
                if first != default:
                    second = rules[j]
                    break
                first = rules[j]
        label = work.evidence.labels[rows[i]]
        gain = 0 + (work.labels[first] == label) - (work.labels[second] == label)
        work.advantages[first] += sign * gain * work.evidence.weights[rows[i]]
        work.deciders[rows[i]] = first


class RuleTests(Struct):
    """Ordered rules as they are put to new rows."""

    conditions: ReadOnly[ConditionRecords]
    value_sets: ReadOnly[Bytes]
    offsets: Longs  # by condition: where its column lies in a block, in bytes
    lows: Floats
    highs: Floats
    terms: Lists
    n_shared: Longs  # by rule: how many first terms it has in common with the rule before


class MatchScratch(Struct):
    """One thread's scratch: sets of the rows that are being asked."""

    address: int = 0
    is_asked: Flags  # by condition: whether its set in `passing` is made
    passing: LongGrid
    levels: LongGrid  # the rows that meet the first so many terms of a rule
    undecided: Longs


@kernel
def count_shared_terms(terms: Lists, out: Longs) -> None:
    """Fill in `RuleTests.n_shared`, which starts as zeros."""
    for rule in range(1, len(out)):
        before, own, count = list_at(terms, rule - 1), list_at(terms, rule), 0
        while count < len(before) and count < len(own) and before[count] == own[count]:
            count += 1
        out[rule] = count


@kernel
def _ask(rules: RuleTests, index: int, numbers: Floats, n_rows: int, passing: Longs) -> None:
    condition, low, high = rules.conditions[index], rules.lows[index], rules.highs[index]
    if condition.relation != AMONG:
        for word in range(len(passing)):
            passing[word] = floats_between(numbers, word, low, high)
        return
    passing[:] = 0
    for row in range(n_rows):
        if low <= numbers[row] <= high:
            bit = has_value(rules.value_sets, condition.value, int(numbers[row]))
            passing[row // WORD_ROWS] |= bit << (row % WORD_ROWS)


@kernel
def _meet(
    rules: RuleTests, work: MatchScratch, terms: ReadOnly[Ints], level: int, n_rows: int
) -> int:
    """Go on from a level that has rows. Return the last level that has any."""
    n_words = (n_rows + WORD_ROWS - 1) // WORD_ROWS
    while level < len(terms):
        index = terms[level]
        passing, before, after = work.passing[index], work.levels[level], work.levels[level + 1]
        if not work.is_asked[index]:
            numbers = floats_at(work.address + rules.offsets[index], n_words * WORD_ROWS)
            _ask(rules, index, numbers, n_rows, passing[:n_words])
            work.is_asked[index] = True
        any_rows = 0
        for word in range(n_words):
            after[word] = rows = before[word] & passing[word]
            any_rows |= rows
        if any_rows == 0:
            break
        level += 1
    return level


@kernel
def _decide_together(rules: RuleTests, work: MatchScratch, out: Longs) -> None:
    n_rules, n_left, level = len(rules.n_shared), len(out), 0
    undecided = work.undecided[: (n_left + WORD_ROWS - 1) // WORD_ROWS]
    undecided[:] = -1
    if n_left % WORD_ROWS:
        undecided[len(undecided) - 1] = ~(-1 << (n_left % WORD_ROWS))
    work.levels[0][: len(undecided)] = undecided
    work.is_asked[:] = False
    out[:] = n_rules
    for rule in range(n_rules):
        if rules.n_shared[rule] > level:
            continue  # it has the term that no row passed in the rule before
        terms = list_at(rules.terms, rule)
        level = _meet(rules, work, terms, rules.n_shared[rule], len(out))
        if level < len(terms):
            continue
        matching = work.levels[level]
        for word in range(len(undecided)):
            rows = matching[word] & undecided[word]
            undecided[word] ^= rows
            while rows:
                out[word * WORD_ROWS + lowest_bit(rows)] = rule
                rows = without_lowest_bit(rows)
                n_left -= 1
        if n_left == 0:
            return


@kernel
def decide(rules: RuleTests, work: MatchScratch, address: int, out: Longs) -> None:
    """Find the first rule that each row of a block meets, or else the number of rules.

    The block has columns of float64, each with room for a whole number of words.
    """
    step = len(work.undecided) * WORD_ROWS
    for start in range(0, len(out), step):
        work.address = address + 8 * start
        stop = start + step if start + step < len(out) else len(out)
        _decide_together(rules, work, out[start:stop])
