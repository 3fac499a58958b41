"""The conditions on a tree's branches, as every printed or drawn form of it words them."""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from c45jit._util.checks import is_whole
from c45jit._util.words import shown
from c45jit.data.columns import parse_clock
from c45jit.errors import OptionError
from c45jit.kernels.common.dtypes import NOMINAL, THRESHOLD
from c45jit.outline import Outline
from c45jit.schema import Attribute, Schema, Unit

if TYPE_CHECKING:
    from c45jit.tree import Tree

# Beyond this many at one test, values that no case had are summed up instead of named.
MAX_UNUSED_VALUES = 4
_TIME_STEPS = {"date": "D", "datetime": "us"}

# A condition, such as "<= 75", and the node that it leads to, or None if the branch is empty.
Branch = tuple[str, int | None]


class Wording:
    """A tree's `Outline`, with its names, classes and conditions as text."""

    def __init__(self, tree: "Tree", schema: Schema, tidy: bool = False) -> None:
        self.tree, self.outline = tree, Outline(tree, tidy)
        self._asked: dict[int, list[str]] = {}
        self.attributes = schema.attributes
        self.names = [shown(name) for name in schema.names]
        self.classes = [shown(label) for label in schema.classes]

    @cached_property
    def n_below(self) -> list[int]:
        """The number of nodes below each, with the empty leaves."""
        return list(map(int, self.tree.sum_over_subtree(self.tree.n_branches).tolist()))

    def name(self, node: int) -> str:
        """The attribute that a node tests. It goes before each of the node's conditions."""
        return self.names[self.outline.attribute[node]]

    def branches(self, node: int) -> Iterator[Branch]:
        """A test's branches in order, with many empty ones summed up in one."""
        children = self.outline.children(node)
        if self.outline.kind[node] == NOMINAL:
            return self._value_branches(node, children)
        return ((text, children.get(i)) for i, text in enumerate(self._conditions(node)))

    def named_branches(self, node: int) -> Iterator[Branch]:
        """As `branches`, with the attribute's name before each condition."""
        name = self.name(node)
        return ((f"{name} {condition}", child) for condition, child in self.branches(node))

    def condition(self, node: int, branch: int) -> str:
        """The condition on one branch of a test."""
        if self.outline.kind[node] == NOMINAL:
            return membership([self.attributes[self.outline.attribute[node]].values[branch]])
        if node not in self._asked:  # a test's conditions are worked out together
            self._asked[node] = self._conditions(node)
        return self._asked[node][branch]

    def _conditions(self, node: int) -> list[str]:
        return self._sides(node) if self.outline.kind[node] == THRESHOLD else self._subsets(node)

    def _value_branches(self, node: int, children: dict[int, int]) -> Iterator[Branch]:
        n_values = len(self.attributes[self.outline.attribute[node]].values)
        n_empty = n_values - len(children)
        folded = n_empty > MAX_UNUSED_VALUES
        for code in children if folded else range(n_values):
            yield self.condition(node, code), children.get(code)
        if folded:
            yield f"is one of {n_empty:,} other values", None

    def _sides(self, node: int) -> list[str]:
        attribute = self.attributes[self.outline.attribute[node]]
        text = cut_text(self.outline.threshold[node], attribute)
        if self.outline.bounds is not None:
            lower, upper = self.outline.bounds[node]
            if lower < upper:
                text += f" [{cut_text(lower, attribute)}, {cut_text(upper, attribute)}]"
        return [f"<= {text}", f"> {text}"]

    def _subsets(self, node: int) -> list[str]:
        values = self.attributes[self.outline.attribute[node]].values
        groups = self.outline.subsets(node)
        n_unlisted = self.outline.n_unlisted(node, len(values))
        folded = n_unlisted > MAX_UNUSED_VALUES
        if not folded:
            groups = self.outline.whole_subsets(node, len(values))
        conditions = [membership([values[code] for code in group]) for group in groups]
        if folded:
            others = f"is one of {n_unlisted:,} other values"
            conditions[-1] = f"{conditions[-1]} or {others}" if groups[-1] else others
        return conditions


def check_depth(depth: int | None) -> None:
    """Raise OptionError unless a tree can be cut there."""
    if depth is not None and not is_whole(depth):
        raise OptionError.about("depth", depth, "a whole number, 0 or more")


def cut_note(depth: int | None, n_hidden: int, size: int) -> str:
    """Say what is left out of a tree, and at which depth it is cut, if at any."""
    cut = "" if depth is None else f"Cut at depth {depth:,}: "
    return f"{cut}{n_hidden:,} of the tree's {size:,} nodes are not shown."


def membership(values: list[object]) -> str:
    """Return ``= value`` or ``in {values}``."""
    if len(values) == 1:
        return f"= {shown(values[0])}"
    # A comma inside a value must not read as two values.
    texts = (repr(str(value)) if "," in str(value) else shown(value) for value in values)
    return f"in {{{', '.join(texts)}}}"


def cut_value(threshold: float, attribute: Attribute) -> Hashable:
    """Return a threshold or, for an ordered attribute, the last value that is not above it."""
    if not attribute.ordered:
        return threshold
    return attribute.values[int(min(max(threshold, 0), len(attribute.values) - 1))]


def cut_text(threshold: float, attribute: Attribute) -> str:
    """Return where a test cuts an attribute, in the attribute's own terms."""
    if attribute.ordered:
        return shown(cut_value(threshold, attribute))
    return threshold_text(threshold, attribute.unit)


def threshold_text(threshold: float, unit: Unit) -> str:
    """Return the shortest text that, read back in `unit`, makes the same split."""
    if unit in _TIME_STEPS and abs(threshold) < 2.0**62:
        # Times are whole steps, so a midpoint splits them just as the step below it does.
        moment = np.array(math.floor(threshold)).astype(f"datetime64[{_TIME_STEPS[unit]}]")
        return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")
    if unit == "time" and 0 <= threshold < 100 * 3600:
        minutes, seconds = divmod(threshold, 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(
            "."
        )
        if parse_clock(clock) == threshold:
            return clock.removesuffix(":00")
    if unit == "float32" and abs(threshold) <= float(np.finfo(np.float32).max):
        narrow = np.float32(threshold)
        if float(narrow) == threshold:
            threshold = float(str(narrow))
    return repr(threshold).removesuffix(".0")
