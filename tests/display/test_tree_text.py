import re

import numpy as np

from c45jit import Attribute, Schema
from c45jit.display.tree_dict import tree_dict
from c45jit.display.tree_text import tree_text
from c45jit.kernels.common.dtypes import NOMINAL, SUBSET, THRESHOLD
from helpers.hand_trees import flatten, leaf, split

SCHEMA = Schema(
    (
        Attribute("x", "continuous"),
        Attribute("sky", "nominal", ("sun", "rain, cold", "fog", "snow")),
        Attribute("id", "nominal", tuple(range(1000))),
    ),
    ("no", "yes"),
)
CUT = split(THRESHOLD, 0, 2, {0: leaf(2, 0), 1: leaf(1, 3)}, threshold=7.5)
SKY = split(NOMINAL, 1, 4, {0: CUT, 2: leaf(0, 0), 3: leaf(0, 4)})
GROUPED = split(SUBSET, 1, 2, {0: leaf(3, 0), 1: leaf(0, 2)}, subsets=[(0, 0), (1, 0), (3, 1)])


def lines(root, **keywords):
    return tree_text(flatten(root, **keywords), SCHEMA).splitlines()


def chain(depth):
    node = leaf(1, 0)
    for threshold in range(depth):
        node = split(THRESHOLD, 0, 2, {0: node, 1: leaf(0, 1)}, threshold=threshold)
    return flatten(node)


def test_one_leaf():
    assert lines(leaf(1, 4)) == ["yes (5.0/1.0)"]
    assert tree_dict(flatten(leaf(1, 4)), SCHEMA) == {
        "kind": "leaf",
        "label": "yes",
        "items": 5,
        "errors": 1,
        "dist": [1, 4],
    }


def test_empty_branches_show_the_parents_label_whether_stored_or_not():
    assert lines(SKY) == [
        "sky = sun:",
        "|   x <= 7.5: no (2.0)",
        "|   x > 7.5: yes (4.0/1.0)",
        "sky = rain, cold: yes (0.0)",
        "sky = fog: yes (0.0)",
        "sky = snow: yes (4.0)",
    ]
    sun, rain, fog, snow = tree_dict(flatten(SKY), SCHEMA)["children"]
    assert rain == fog == {"kind": "leaf", "label": "yes", "items": 0, "errors": 0, "dist": [0, 0]}
    assert (sun["attribute"], sun["attribute_index"], sun["threshold"]) == ("x", 0, 7.5)
    assert snow["dist"] == [0, 4]


def test_many_empty_branches_fold_into_one_line():
    root = split(NOMINAL, 2, 1000, {5: leaf(3, 0), 700: leaf(0, 2)})
    assert lines(root) == [
        "id = 5: no (3.0)",
        "id = 700: yes (2.0)",
        "id is one of 998 other values: no (0.0)",
    ]
    assert len(tree_dict(flatten(root), SCHEMA)["children"]) == 1000


def test_unlisted_values_take_the_last_subset():
    assert lines(GROUPED) == [
        "sky in {sun, 'rain, cold'}: no (3.0)",
        "sky in {fog, snow}: yes (2.0)",
    ]
    subsets = tree_dict(flatten(GROUPED), SCHEMA)["subsets"]
    assert subsets == [["sun", "rain, cold"], ["fog", "snow"]]


def test_many_unlisted_values_are_counted():
    assert lines(GROUPED | {"attribute": 2})[1] == "id = 3 or is one of 997 other values: yes (2.0)"


def test_soft_bounds():
    bounds = np.array([[6, 9.25], [0, 0], [0, 0]])
    assert lines(CUT, bounds=bounds)[0] == "x <= 7.5 [6, 9.25]: no (2.0)"
    root = tree_dict(flatten(CUT, bounds=bounds), SCHEMA)
    assert (root["lower"], root["upper"]) == (6, 9.25)


def test_a_deep_tree_prints_every_branch_once_in_short_lines():
    text = tree_text(chain(3000), SCHEMA)
    assert sorted(map(int, re.findall(r"x <= (\d+)", text))) == list(range(3000))
    assert max(map(len, text.splitlines())) < 100
    assert re.findall(r": (\[S\d+\])", text) == re.findall(r"Subtree (\[S\d+\]):", text) != []


def test_a_deep_tree_nests_without_recursion():
    node, depth = tree_dict(chain(3000), SCHEMA), 0
    while "children" in node:
        node, depth = node["children"][0], depth + 1
    assert depth == 3000
