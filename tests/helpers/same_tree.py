"""Compares trees in the layout of `Model.to_dict`, and says where they first differ."""

from collections import deque
from math import isclose

EXACT_FIELDS = ("kind", "label", "attribute", "attribute_index", "threshold", "subsets")


def describe(node):
    return {name: value for name, value in node.items() if name != "children"}


def assert_same_tree(actual, expected, name="tree", tolerance=1e-7):
    """Tests and labels must be identical; weights and errors may differ by `tolerance`."""
    waiting = deque([(name, actual, expected)])
    wrong_sum = None
    while waiting:
        path, ours, theirs = waiting.popleft()
        numbers = [(node["items"], node["errors"], *node["dist"]) for node in (ours, theirs)]
        branches = [node.get("children", ()) for node in (ours, theirs)]
        # A test that differs spoils its ancestors' errors, so those are reported only at the end.
        same = (
            all(ours.get(field) == theirs.get(field) for field in EXACT_FIELDS)
            and len(branches[0]) == len(branches[1])
            and close(ours["dist"], theirs["dist"], tolerance)
        )
        if not same:
            raise AssertionError(difference(path, ours, theirs))
        if not close(*numbers, tolerance):
            wrong_sum = difference(path, ours, theirs)
        for number, pair in enumerate(zip(*branches, strict=True)):
            waiting.append((f"{path}/{number}", *pair))
    if wrong_sum:
        raise AssertionError(wrong_sum)


def close(ours, theirs, tolerance):
    pairs = zip(ours, theirs, strict=True)
    return all(isclose(a, b, rel_tol=1e-9, abs_tol=tolerance) for a, b in pairs)


def difference(path, ours, theirs):
    return f"at {path}\n  got      {describe(ours)}\n  expected {describe(theirs)}"


def assert_same_trees(model, other):
    for pruned, name in ((False, "unpruned"), (True, "pruned")):
        assert_same_tree(model.to_dict(pruned=pruned), other.to_dict(pruned=pruned), name)
