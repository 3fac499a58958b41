"""The conditions that rules are made of, and those that a tree's branches stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45jit.kernels.common.dtypes import SUBSET, THRESHOLD, Bytes, Flags, Ints
from c45jit.kernels.rules.coverage import ABOVE, AMONG, AT_MOST, CONDITION, EQUALS, ConditionRecords
from c45jit.schema import Schema
from c45jit.tree import Tree, branches_taken


@dataclass(frozen=True, eq=False)
class Conditions:
    """Distinct conditions, in the order of their attributes. An unknown value fails each of them.

    Attributes
    ----------
    records
        A condition's `attribute` is ABOVE or AT_MOST its `threshold`, EQUALS the code in `value`,
        or is AMONG the set that begins at ``value_sets[value]``, as its `relation` says.
    value_sets
        Sets of nominal values, with a bit for each of the attribute's codes, low bits first.
    """

    records: ConditionRecords
    value_sets: Bytes

    def members(self, index: int, n_values: int) -> Flags:
        """Which values an AMONG condition allows."""
        start = self.records["value"][index]
        return np.unpackbits(self.value_sets[start:], None, n_values, "little").view(np.bool_)

    def take(self, indices: NDArray[Any], schema: Schema) -> "Conditions":
        """Some of the conditions, with only the value sets that they need."""
        records, sets = self.records[indices], _ValueSets()
        for at in np.flatnonzero(records["relation"] == AMONG).tolist():
            n_values = len(schema.attributes[records["attribute"][at]].values)
            records["value"][at] = sets.add(self.members(indices[at], n_values))
        return Conditions(records, sets.packed())

    def validate(self, schema: Schema) -> None:
        """Raise ValueError unless kernels can safely use these conditions with that schema."""
        attribute, relation, value = (self.records[f] for f in ("attribute", "relation", "value"))
        if not ((attribute >= 0) & (attribute < len(schema.attributes))).all():
            raise ValueError("a condition has an unknown attribute")
        kind = np.array([each.kind for each in schema.attributes], str)[attribute]
        n_values = np.array([len(each.values) for each in schema.attributes], int)[attribute]
        is_cut = np.array([each.is_cut for each in schema.attributes], bool)[attribute]
        is_cut &= ~np.isnan(self.records["threshold"])
        last = np.where(relation == EQUALS, n_values - 1, len(self.value_sets) + n_values // -8)
        is_choice = (kind == "nominal") & (value >= 0) & (value <= last)
        is_sound = np.isin(relation, (ABOVE, AT_MOST)) & is_cut
        if not (is_sound | (np.isin(relation, (EQUALS, AMONG)) & is_choice)).all():
            raise ValueError("a condition does not suit its attribute")


class _ValueSets:
    """Collects sets of values, each once."""

    def __init__(self) -> None:
        self._starts: dict[bytes, int] = {}
        self._size = 0

    def add(self, members: Flags) -> int:
        packed = np.packbits(members, bitorder="little").tobytes()
        if packed not in self._starts:
            self._starts[packed] = self._size
            self._size += len(packed)
        return self._starts[packed]

    def packed(self) -> Bytes:
        return np.frombuffer(b"".join(self._starts), np.uint8).copy()


def branch_conditions(
    tree: Tree, schema: Schema, gapped: Sequence[int] = ()
) -> tuple[Conditions, Ints]:
    """The conditions in a tree, and the index of the one that leads to each node (-1: the root).

    The indices go on with a condition for each `gapped` test: that an empty branch is taken.
    """
    tests = np.concatenate((tree.parent[1:], np.array(gapped, np.int32)))
    kind, n_stored = tree.kind[tests], len(tree) - 1
    branch = np.concatenate((tree.branch[1:], np.full(len(gapped), -1)))
    records, is_cut = np.zeros(len(tests), CONDITION), kind == THRESHOLD
    records["attribute"] = tree.attribute[tests]
    records["threshold"] = np.where(is_cut, tree.threshold[tests], 0.0)
    records["value"] = np.where(is_cut, 0, branch)
    records["relation"] = np.where(is_cut, np.where(branch == 0, AT_MOST, ABOVE), EQUALS)
    sets = _ValueSets()
    for at in np.flatnonzero((kind == SUBSET) | (branch < 0)).tolist():
        n_values = len(schema.attributes[records["attribute"][at]].values)
        taken = branches_taken(tree, tests[at], np.arange(n_values))
        members = taken == branch[at] if at < n_stored else _is_empty(tree, tests[at])[taken]
        records["relation"][at], records["value"][at] = AMONG, sets.add(members)
    fields = [records[name] for name in ("threshold", "value", "relation", "attribute")]
    order = np.lexsort(fields)
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = np.any([each[order[1:]] != each[order[:-1]] for each in fields], axis=0)
    indices = np.full(1 + len(order), -1, np.int32)
    indices[1 + order] = np.cumsum(is_new) - 1
    return Conditions(records[order[is_new]], sets.packed()), indices


def _is_empty(tree: Tree, test: int) -> Flags:
    is_empty = np.ones(tree.n_branches[test], np.bool_)
    is_empty[tree.branch[tree.first_child[test] :][: tree.n_children[test]]] = False
    return is_empty
