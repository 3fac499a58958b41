"""A tree's nodes as Python lists, which the renderers walk far faster than arrays."""

from functools import cached_property
from typing import TYPE_CHECKING

from c45jit.kernels.common.dtypes import LEAF, SUBSET

if TYPE_CHECKING:
    from c45jit.tree import Tree


class Outline:
    """The fields of `Tree` that describe its tests and leaves, one list each.

    If `tidy`, as for a pruned tree, a subset test leaves out the values that tests above exclude.
    """

    def __init__(self, tree: "Tree", tidy: bool = False) -> None:
        self._tree, self._tidy = tree, tidy
        self.kind: list[int] = tree.nodes["kind"].tolist()
        self.attribute: list[int] = tree.nodes["attribute"].tolist()
        self.threshold: list[float] = tree.nodes["threshold"].tolist()
        self.label: list[int] = tree.nodes["label"].tolist()
        self.weight: list[float] = tree.nodes["weight"].tolist()
        self.errors: list[float] = tree.nodes["errors"].tolist()
        self.n_branches: list[int] = tree.nodes["n_branches"].tolist()
        self.bounds: list[list[float]] | None = (
            None if tree.bounds is None else tree.bounds.tolist()
        )
        self._branch: list[int] = tree.nodes["branch"].tolist()
        self._first_child: list[int] = tree.nodes["first_child"].tolist()
        self._n_children: list[int] = tree.nodes["n_children"].tolist()

    def children(self, node: int) -> dict[int, int]:
        """Map each branch of a test that is not empty to its node, in branch order."""
        first = self._first_child[node]
        return {
            self._branch[child]: child
            for child in range(first, first + self._n_children[node])
            if self.weight[child] > 0 or self.kind[child] != LEAF
        }

    def subsets(self, node: int) -> list[list[int]]:
        """Return the value codes listed for each branch. Unlisted ones take the last branch."""
        groups: list[list[int]] = [[] for _ in range(self.n_branches[node])]
        start, stop = self._tree.subset_start[node], self._tree.subset_stop[node]
        for code, branch in self._tree.subsets[start:stop].tolist():
            groups[branch].append(code)
        return groups

    def n_unlisted(self, node: int, n_values: int) -> int:
        """Return how many values take the last branch without being listed."""
        return (self._unlisted[node] & ((1 << n_values) - 1)).bit_count()

    def whole_subsets(self, node: int, n_values: int) -> list[list[int]]:
        """Return the value codes that take each branch, unlisted ones included."""
        groups, unlisted = self.subsets(node), self._unlisted[node]
        groups[-1] = sorted(groups[-1] + [code for code in range(n_values) if unlisted >> code & 1])
        return groups

    @cached_property
    def _unlisted(self) -> dict[int, int]:
        """For each subset test, a bit for each value that it does not list."""
        parent, unlisted = self._tree.parent.tolist(), {}
        arriving: dict[int, int] = {}
        for node in (node for node, kind in enumerate(self.kind) if kind == SUBSET):
            below = node if self._tidy else 0
            while below and self.attribute[parent[below]] != self.attribute[node]:
                below = parent[below]
            masks = [sum(1 << code for code in group) for group in self.subsets(node)]
            unlisted[node] = arriving.get(below, -1) & ~sum(masks)
            masks[-1] |= unlisted[node]
            arriving.update({child: masks[branch] for branch, child in self.children(node).items()})
        return unlisted
