"""A tree as C4.5 Release 8 prints it."""

from collections.abc import Iterator

import numpy as np

from c45jit._util.words import shown
from c45jit.display.branch_text import cut_text
from c45jit.kernels.common.dtypes import LEAF, NOMINAL, THRESHOLD, Flags
from c45jit.outline import Outline
from c45jit.schema import Attribute, Schema
from c45jit.tree import Tree

_TAB = "|   "
_WIDTH = 80
_LIST_WIDTH = 69
_MOST_SUBTREES = 99


def classic_tree(tree: Tree, schema: Schema, pruned: bool, soft: bool = False) -> str:
    """The tree under its heading, with the bounds of its thresholds if `soft`."""
    return "".join(_Release8Printer(tree, schema, pruned, soft).pieces())


def classic_bounds(tree: Tree, schema: Schema, is_reached: Flags) -> str:
    """The bounds of each threshold that some case reached, depth first."""
    outline, pieces, stack = Outline(tree), ["Softening thresholds\n"], [0]
    assert outline.bounds is not None
    while stack:
        node = stack.pop()
        is_cut = outline.kind[node] == THRESHOLD and is_reached[node]
        if is_cut and not schema.attributes[outline.attribute[node]].ordered:
            name, (lower, upper) = schema.names[outline.attribute[node]], outline.bounds[node]
            pieces.append(f"\nTest {shown(name)} <> {outline.threshold[node]:g}\n")
            pieces.append(f"\tLower = {lower:g}, Upper = {upper:g}\n")
        stack += reversed(outline.children(node).values())
    return "".join(pieces)


class _Release8Printer:
    def __init__(self, tree: Tree, schema: Schema, pruned: bool, soft: bool) -> None:
        self.outline = Outline(tree, tidy=pruned)
        self.attributes = schema.attributes
        self.names = [shown(name) for name in schema.names]
        self.values = [list(map(shown, each.values)) for each in schema.attributes]
        self.classes = [shown(label) for label in schema.classes]
        self.bounds = self.outline.bounds if soft else None
        # Release 8 prints float32 numbers, which decides how halves are rounded.
        self.weight = tree.weight.astype(np.float32).tolist()
        self.errors = tree.errors.astype(np.float32).tolist()
        self.roots = [0]

    def pieces(self) -> Iterator[str]:
        yield "Decision Tree:\n"
        for number, root in enumerate(self.roots):
            if number:
                yield f"\n\nSubtree [S{number}]\n"
            yield from self._subtree(root)
            yield "\n"
        yield "\n"

    def _subtree(self, root: int) -> Iterator[str]:
        # Text to print, or a node with its depth.
        stack: list[str | tuple[int, int]] = [(root, 0)]
        while stack:
            if isinstance(item := stack.pop(), str):
                yield item
                continue
            node, depth = item
            if self.outline.kind[node] == LEAF:
                yield self._leaf(node)
            elif depth and len(_TAB) * depth + self._width(node) > _WIDTH:
                yield self._put_off(node)
            else:
                stack += reversed(list(self._branches(node, depth)))

    def _put_off(self, node: int) -> str:
        if len(self.roots) > _MOST_SUBTREES:
            return "[S??]"
        self.roots.append(node)
        return f"[S{len(self.roots) - 1}]"

    def _leaf(self, node: int) -> str:
        errors = f"/{self.errors[node]:.1f}" if self.errors[node] > 0 else ""
        return f" {self.classes[self.outline.label[node]]} ({self.weight[node]:.1f}{errors})"

    def _ends(self, node: int) -> list[int | None]:
        """The node that each branch leads to, or None if it is empty."""
        return list(map(self.outline.children(node).get, range(self.outline.n_branches[node])))

    def _is_leaf(self, child: int | None) -> bool:
        return child is None or self.outline.kind[child] == LEAF

    def _branches(self, node: int, depth: int) -> Iterator[str | tuple[int, int]]:
        indent, ends = "\n" + _TAB * depth, self._ends(node)
        conditions = self._conditions(node, indent)
        for branch in sorted(range(len(ends)), key=lambda i: not self._is_leaf(ends[i])):
            yield indent + conditions[branch]
            child = ends[branch]
            if child is None:
                yield f" {self.classes[self.outline.label[node]]} (0.0)"
            else:
                yield child, depth + 1

    def _width(self, node: int) -> int:
        outline, attribute = self.outline, self.outline.attribute[node]
        widest = 0
        for branch, child in enumerate(self._ends(node)):
            width = 4 if outline.kind[node] == THRESHOLD else len(self.values[attribute][branch])
            if self._is_leaf(child):
                width += len(self.classes[outline.label[node if child is None else child]]) + 6
            widest = max(widest, width)
        return len(self.names[attribute]) + 5 + widest

    def _conditions(self, node: int, indent: str) -> list[str]:
        outline, attribute = self.outline, self.outline.attribute[node]
        name, values = self.names[attribute], self.values[attribute]
        if outline.kind[node] == THRESHOLD:
            lower, upper = self.bounds[node] if self.bounds else (0, 0)
            bounds = f"[{lower:g},{upper:g}]" if lower < upper else ""
            cut = _cut(outline.threshold[node], self.attributes[attribute])
            return [f"{name} {sign} {cut} {bounds}:" for sign in ("<=", ">")]
        if outline.kind[node] == NOMINAL:
            return [f"{name} = {value}:" for value in values]
        groups = outline.whole_subsets(node, len(values))
        return [_membership(name, [values[code] for code in group], indent) for group in groups]


def _cut(threshold: float, attribute: Attribute) -> str:
    return cut_text(threshold, attribute) if attribute.ordered else f"{threshold:g}"


def _membership(name: str, values: list[str], indent: str) -> str:
    if len(values) == 1:
        return f"{name} = {values[0]}:"
    opening = f"{name} in {{"
    texts: list[str] = []
    length = len(opening)
    for value in values:
        wraps = bool(texts) and length + len(value) > _LIST_WIDTH
        texts.append(indent + " " * len(opening) + value if wraps else value)
        length = (len(opening) if wraps else length) + len(value) + 1
    return f"{opening}{','.join(texts)}}}:"
