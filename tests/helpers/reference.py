"""C4.5 in plain Python: slow, recursive, with no shortcut, and sharing no logic with the kernels.

A *case* is (row, class index, weight). A row holds a number or a value's code for each attribute,
or None where that is unknown.
"""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf, isinf, log2, sqrt
from statistics import NormalDist
from typing import NamedTuple

EPSILON = 1e-3


class Switches(NamedTuple):
    ratio: bool = False
    ratio_cuts: bool = False
    cut_penalty: bool = False
    above_average: bool = False


CRITERIA = {
    "info_gain": Switches(),
    "gain_ratio": Switches(ratio=True, ratio_cuts=True),
    "gain_then_ratio": Switches(ratio=True),
    "c45": Switches(ratio=True, cut_penalty=True, above_average=True),
    "c45_gain": Switches(cut_penalty=True),
}
PRUNERS = ("error_based", "pep", "confidence_bound", "none")
Z_BY_CONFIDENCE = (
    (0, 4.0), (0.001, 3.09), (0.005, 2.58), (0.01, 2.33), (0.05, 1.65),
    (0.1, 1.28), (0.2, 0.84), (0.4, 0.25), (1, 0),
)  # fmt: skip


def at_least(a, b):
    """a ≥ b, where numbers that differ only by rounding noise are equal."""
    return a >= b or b - a <= 1e-9 * max(1, abs(a), abs(b))


def above(a, b):
    return not at_least(b, a)


def first_highest(numbers):
    top = max(numbers)
    return next(i for i, number in enumerate(numbers) if at_least(number, top))


def total_information(counts):
    total = parts = 0.0
    for count in counts:
        if count > 0:
            total += count
            parts += count * log2(count)
    return total * log2(total) - parts if total > 0 else 0.0


def gain_and_split(table, unknown):
    """Gain and split information of table[branch][class], beside that much unknown weight."""
    sizes = [sum(branch) for branch in table]
    weight = sum(sizes) + unknown
    before = total_information(map(sum, zip(*table, strict=True)))
    after = sum(map(total_information, table))
    return (before - after) / weight, total_information([unknown, *sizes]) / weight


def added_errors(n, e, confidence):
    if above(1e-6, e):
        return n * (1 - confidence ** (1 / n))
    if above(0.9999, e):
        none = added_errors(n, 0, confidence)
        return none + e * (added_errors(n, 1, confidence) - none)
    if at_least(e + 0.5, n):
        return 0.67 * (n - e)
    z = next(
        z0 + (z1 - z0) * (confidence - c0) / (c1 - c0)
        for (c0, z0), (c1, z1) in pairwise(Z_BY_CONFIDENCE)
        if confidence <= c1
    )
    h = e + 0.5
    return n * (h + z * z / 2 + sqrt(z * z * (h * (1 - h / n) + z * z / 4))) / (n + z * z) - e


def upper_error_rate(n, e, confidence):
    z, f = NormalDist().inv_cdf(1 - confidence), e / n
    spread = z * sqrt(f / n - f * f / n + z * z / (4 * n * n))
    return (f + z * z / (2 * n) + spread) / (1 + z * z / n)


@dataclass(frozen=True)
class Node:
    """A leaf if it has no children. `children` maps branch numbers to the non-empty branches."""

    dist: list
    attribute: int | None = None
    threshold: float | None = None
    children: dict = field(default_factory=dict)

    @property
    def weight(self):
        return sum(self.dist)

    @property
    def label(self):
        return first_highest(self.dist)

    @property
    def leaf_error(self):
        return max(self.weight - self.dist[self.label], 0.0)

    def leaves(self):
        if not self.children:
            return [self]
        return [leaf for child in self.children.values() for leaf in child.leaves()]

    def branch_of(self, row):
        value = row[self.attribute]
        if value is None or self.threshold is None:
            return value
        return int(value > self.threshold)


class Candidate(NamedTuple):
    gain: float
    split: float
    attribute: int
    threshold: float | None = None


def rows_of(data):
    """A Dataset's cells as rows of Python numbers."""
    columns = []
    for attribute, column in zip(data.schema.attributes, data.columns, strict=True):
        if attribute.kind == "ignore":
            columns.append([None] * len(data))
        elif attribute.kind == "nominal":
            columns.append([code if code >= 0 else None for code in column.tolist()])
        else:
            columns.append([float(x) if x == x else None for x in column.tolist()])
    return list(zip(*columns, strict=True))


def cases_of(data, class_weight):
    labels = data.labels.tolist()
    weights = [1.0] * len(data) if data.weights is None else data.weights.tolist()
    factors = [(class_weight or {}).get(name, 1) for name in data.schema.classes]
    cases = zip(rows_of(data), labels, weights, strict=True)
    cases = [(row, label, weight) for row, label, weight in cases if weight * factors[label] > 0]
    are_counts = all(weight == int(weight) for _, _, weight in cases)
    total = weight_of(cases) if are_counts else len(cases)
    cases = [(row, label, weight * factors[label]) for row, label, weight in cases]
    scale = total / weight_of(cases)
    return [(row, label, weight * scale) for row, label, weight in cases]


def weight_of(cases):
    return sum(weight for _, _, weight in cases)


class Reference:
    """Grows a tree on a Dataset, as `unpruned`. The options are those of `c45jit.train`."""

    def __init__(
        self,
        data,
        criterion="c45",
        min_cases=2,
        confidence=0.25,
        max_depth=None,
        threshold="value",
        missing="fractional",
        class_weight=None,
        many_values=64,
    ):
        self.many_values = many_values or inf
        self.attributes, self.classes = data.schema.attributes, data.schema.classes
        self.switches = CRITERIA[criterion]
        self.min_cases, self.confidence = min_cases, confidence
        self.max_depth = inf if max_depth is None else max_depth
        self.midpoint, self.fractional = threshold == "midpoint", missing == "fractional"
        self.cases = cases_of(data, class_weight)
        are_counts = data.weights is not None and not (data.weights % 1).any()
        self.one_case = 16 * data.weights[data.weights > 0].min() if are_counts else inf
        self.values = [
            sorted({row[a] for row, _, _ in self.cases} - {None})
            for a in range(len(self.attributes))
        ]
        self.many_valued = self.many_valued_attributes()
        self.grown = self.grow(self.cases, depth=0)
        self.unpruned = self.collapsed(self.grown)

    def many_valued_attributes(self):
        limit = 0.3 * weight_of(self.cases)
        many = {
            a
            for a, attribute in enumerate(self.attributes)
            if attribute.kind == "nominal" and at_least(len(attribute.values), limit)
        }
        varying = {a for a, values in enumerate(self.values) if len(values) > 1}
        return set() if varying <= many else many

    def distribution(self, cases):
        dist = [0.0] * len(self.classes)
        for _, label, weight in cases:
            dist[label] += weight
        return dist

    def divide(self, node, cases):
        """The cases of each branch that gets any, and the known weight of each."""
        parts, unknown = {}, []
        for case in cases:
            branch = node.branch_of(case[0])
            (unknown if branch is None else parts.setdefault(branch, [])).append(case)
        if not parts:
            return {0: unknown}, {0: 0.0}
        known = {branch: weight_of(parts[branch]) for branch in sorted(parts)}
        shares = self.shares(known)
        if self.is_scored_on_left_out(node.attribute) and len(parts) * len(unknown) > 4 * len(
            cases
        ):
            shares = {list(known)[first_highest(list(known.values()))]: 1.0}
        for branch, share in shares.items():
            parts[branch] += [(row, label, weight * share) for row, label, weight in unknown]
        return dict(sorted(parts.items())), known

    def shares(self, weights):
        """How much of a case with an unknown value goes down each branch."""
        if self.fractional:
            total = sum(weights.values())
            return {branch: weight / total for branch, weight in weights.items()}
        return {list(weights)[first_highest(list(weights.values()))]: 1.0}

    # Growing

    def grow(self, cases, depth):
        leaf = Node(self.distribution(cases))
        pure = at_least(max(leaf.dist), leaf.weight)
        if pure or above(2 * self.min_cases, leaf.weight) or depth >= self.max_depth:
            return leaf
        found = (self.candidate(a, cases) for a in range(len(self.attributes)))
        best = self.choose([candidate for candidate in found if candidate])
        if best is None:
            return leaf
        test = Node(leaf.dist, best.attribute, best.threshold)
        parts, _ = self.divide(test, cases)
        return replace(test, children={b: self.grow(part, depth + 1) for b, part in parts.items()})

    def collapsed(self, node):
        node = replace(node, children={b: self.collapsed(c) for b, c in node.children.items()})
        errors = sum(below.leaf_error for below in node.leaves())
        return Node(node.dist) if at_least(errors, node.leaf_error - EPSILON) else node

    def is_scored_on_left_out(self, a):
        return len(self.attributes[a].values) > self.many_values

    def left_out_gain(self, a, cases, groups):
        whole = [sum(column) for column in zip(*groups.values(), strict=True)]
        bits = total_information(whole)
        for row, label, weight in cases:
            if row[a] is not None:
                counts, prior = groups[row[a]], whole[label] / sum(whole)
                own = min(weight, self.one_case)
                chance = (counts[label] - own + 2 * prior) / (sum(counts) - own + 2)
                bits += weight * log2(chance)
        return bits / weight_of(cases)

    def candidate(self, a, cases):
        groups, unknown = {}, 0.0
        for row, label, weight in cases:
            if row[a] is None:
                unknown += weight
            else:
                groups.setdefault(row[a], [0.0] * len(self.classes))[label] += weight
        values = sorted(groups)
        table = [groups[value] for value in values]
        if self.attributes[a].kind == "continuous":
            return self.best_cut(a, values, table, unknown)
        if not self.admissible(table):
            return None
        gain, split = gain_and_split(table, unknown)
        if self.is_scored_on_left_out(a):
            held = self.left_out_gain(a, cases, groups)
            return Candidate(min(gain, held), split, a) if held > EPSILON else None
        return Candidate(gain, split, a) if above(gain, -EPSILON) else None

    def admissible(self, table):
        return sum(at_least(sum(branch), self.min_cases) for branch in table) >= 2

    def best_cut(self, a, values, table, unknown):
        whole = [sum(column) for column in zip(*table, strict=True)]
        known = sum(whole)
        if above(2 * self.min_cases, known):
            return None
        least = 0.1 * known / len(self.classes)
        least = self.min_cases if at_least(self.min_cases, least) else min(least, 25)
        tried, cuts, left = 0, [], [0.0] * len(whole)
        for i, group in enumerate(table[:-1]):
            left = [x + y for x, y in zip(left, group, strict=True)]
            if at_least(sum(left), least) and at_least(known - least, sum(left)):
                tried += 1
                sides = [left, [x - y for x, y in zip(whole, left, strict=True)]]
                if self.admissible(sides):
                    cuts.append((*gain_and_split(sides, unknown), i))
        if not cuts:
            return None
        penalty = log2(tried) / (known + unknown) if self.switches.cut_penalty else 0
        by_ratio = self.switches.ratio_cuts
        worth = [(gain - penalty) / (split if by_ratio else 1) for gain, split, _ in cuts]
        gain, split, i = cuts[first_highest(worth)]
        if not above(gain - penalty, 0):
            return None
        return Candidate(gain - penalty, split, a, self.threshold(a, values[i], values[i + 1]))

    def threshold(self, a, low, high):
        if self.midpoint:
            middle = low / 2 + high / 2
            return middle if low <= middle < high else low
        if isinf(low) or isinf(high):
            return low
        scale = 0.5 if isinf(high - low) else 1
        reach = 0.500001 * (high * scale - low * scale)
        values = self.values[a]
        between = values[bisect_left(values, low) : bisect_left(values, high)]
        return max(value for value in between if value * scale - low * scale <= reach)

    def choose(self, candidates):
        if self.switches.above_average:
            gains = [c.gain for c in candidates if c.attribute not in self.many_valued]
            if not gains:
                return None
            average = sum(gains) / len(gains)
            candidates = [c for c in candidates if at_least(c.gain, average - EPSILON)]
        if self.switches.ratio:
            candidates = [c for c in candidates if above(c.split, EPSILON)]
            worth = [c.gain / c.split for c in candidates]
        else:
            candidates = [c for c in candidates if above(c.split, 0)]
            worth = [c.gain for c in candidates]
        if not candidates or not above(max(worth), -EPSILON):
            return None
        return candidates[first_highest(worth)]

    # Pruning

    def pruned(self, pruning="error_based"):
        return getattr(self, f"prune_{pruning}")(self.grown if pruning == "none" else self.unpruned)

    def estimate(self, node):
        return sum(
            leaf.leaf_error + added_errors(leaf.weight, leaf.leaf_error, self.confidence)
            for leaf in node.leaves()
        )

    def refill(self, node, cases, visit):
        """`node` holding these cases, with `visit(child, its cases)` for each child."""
        leaf = Node(self.distribution(cases))
        if not node.children:
            return leaf
        parts, _ = self.divide(node, cases)
        children = {b: visit(node.children.get(b, leaf), part) for b, part in parts.items()}
        return replace(node, dist=leaf.dist, children=children)

    def reroute(self, node, cases):
        return self.refill(node, cases, self.reroute)

    def prune_error_based(self, node, cases=None):
        cases = cases or self.cases
        node = self.refill(node, cases, self.prune_error_based)
        if not node.children:
            return node
        _, known = self.divide(node, cases)
        backwards = list(known)[::-1]
        largest = node.children[backwards[first_highest([known[b] for b in backwards])]]
        as_leaf, as_tree = self.estimate(Node(node.dist)), self.estimate(node)
        as_branch = self.estimate(self.reroute(largest, cases))
        if at_least(as_branch + 0.1, as_leaf) and at_least(as_tree + 0.1, as_leaf):
            return Node(node.dist)
        if at_least(as_tree + 0.1, as_branch):
            return self.prune_error_based(largest, cases)
        return node

    def prune_pep(self, node):
        leaves, n = node.leaves(), node.weight
        corrected = sum(leaf.leaf_error for leaf in leaves) + len(leaves) / 2
        deviation = sqrt(max(corrected * (n - corrected) / n, 0))
        if above(corrected + deviation, node.leaf_error + 0.5):
            return Node(node.dist)
        return replace(node, children={b: self.prune_pep(c) for b, c in node.children.items()})

    def prune_confidence_bound(self, node):
        def bound(leaf):
            return leaf.weight * upper_error_rate(leaf.weight, leaf.leaf_error, self.confidence)

        children = {b: self.prune_confidence_bound(c) for b, c in node.children.items()}
        node = replace(node, children=children)
        return Node(node.dist) if at_least(sum(map(bound, node.leaves())), bound(node)) else node

    def prune_none(self, node):
        return node

    # Answers

    def probabilities(self, node, row):
        if node.children:
            branch = node.branch_of(row)
            if branch is None:
                scores = [0.0] * len(self.classes)
                weights = {b: child.weight for b, child in node.children.items()}
                for b, share in self.shares(weights).items():
                    for c, score in enumerate(self.probabilities(node.children[b], row)):
                        scores[c] += share * score
                return scores
            if branch in node.children:
                return self.probabilities(node.children[branch], row)
        return [count / node.weight for count in node.dist]

    def to_dict(self, node, estimated):
        """The layout of `Model.to_dict`."""
        observed = sum(leaf.leaf_error for leaf in node.leaves())
        fields = {
            "kind": "leaf",
            "label": self.classes[node.label],
            "items": node.weight,
            "errors": self.estimate(node) if estimated else observed,
            "dist": node.dist,
        }
        if not node.children:
            return fields
        attribute = self.attributes[node.attribute]
        empty = {**fields, "items": 0, "errors": 0, "dist": [0] * len(node.dist)}
        fields.update(kind="nominal", attribute=attribute.name, attribute_index=node.attribute)
        if node.threshold is not None:
            fields.update(kind="threshold", threshold=node.threshold)
        fields["children"] = [
            self.to_dict(node.children[b], estimated) if b in node.children else empty
            for b in range(len(attribute.values) or 2)
        ]
        return fields
