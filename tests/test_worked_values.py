"""Figures worked by hand in the textbooks, reached through the public interface."""

from types import SimpleNamespace

import numpy as np
import pytest

import c45jit
from c45jit import plugins
from c45jit.kernels.common.dtypes import NODE, NOMINAL
from c45jit.pruning.builtin.confidence_bound import upper_bound
from c45jit.tree import Tree
from helpers.reference import upper_error_rate


def printed(text):
    """Equal to whatever rounds to this decimal."""
    return pytest.approx(float(text), abs=0.5 * 10 ** -len(text.partition(".")[2]))


def dataset(table, unknown=()):
    """One nominal attribute, with the weights table[value][class] and unknown[class]."""
    cells = [
        (f"v{branch}" if branch < len(table) else None, label, weight)
        for branch, counts in enumerate([*table, unknown])
        for label, weight in enumerate(counts)
        if weight
    ]
    values, labels, weights = zip(*cells, strict=True)
    X = np.array(values, object).reshape(-1, 1)
    return c45jit.Dataset.from_arrays(X, np.array(labels), weight=np.array(weights))


def root_score(data, criterion):
    tree = c45jit.train(data, criterion=criterion).unpruned
    assert len(tree) > 1
    return tree.score[0]


def gain(table, unknown=None):
    return plugins.criteria()["info_gain"].score(table, unknown)


def entropy(counts):
    """It is the gain of a test that tells all the classes apart."""
    return gain(np.diag(counts))


def split_information(table):
    """What the grower divides by. Pure branches of the same sizes keep the test from collapsing."""
    data = dataset(np.diag(np.sum(table, axis=1)))
    return root_score(data, "info_gain") / root_score(data, "gain_then_ratio")


def contingency(data, name):
    index = data.schema.names.index(name)
    table = np.zeros((len(data.schema.attributes[index].values), len(data.schema.classes)))
    np.add.at(table, (data.columns[index], data.labels), 1)
    return table


OUTLOOK = [[2, 3], [4, 0], [3, 2]]
WINDY = [[3, 3], [6, 2]]


def test_golf_class_entropy():
    assert entropy([9, 5]) == printed("0.940")


def test_golf_outlook():
    assert entropy([9, 5]) - gain(OUTLOOK) == printed("0.694")
    assert gain(OUTLOOK) == printed("0.2467")
    assert root_score(dataset(OUTLOOK), "info_gain") == printed("0.2467")
    assert split_information(OUTLOOK) == printed("1.577")
    for criterion in ("gain_ratio", "gain_then_ratio", "c45"):
        assert root_score(dataset(OUTLOOK), criterion) == printed("0.1564")


def test_golf_windy():
    assert gain(WINDY) == printed("0.048")


def test_those_are_the_counts_of_golf(corpus):
    data = c45jit.read(corpus / "golf" / "golf.data")
    assert contingency(data, "outlook").tolist() == OUTLOOK
    assert contingency(data, "windy").tolist() == WINDY


@pytest.fixture
def employment(shared_tables):
    return c45jit.read(shared_tables / "employment.csv")


def test_employment_class_entropy(employment):
    assert entropy(np.bincount(employment.labels)) == printed("0.94566030")


def test_employment_sex(employment):
    table = contingency(employment, "性别")
    assert gain(table) == printed("0.02630833")
    assert split_information(table) == printed("0.77322667")


@pytest.mark.parametrize(
    "name, ratio",
    [("学生干部", "0.41171446"), ("综合成绩", "0.08839911"), ("毕业论文", "0.10167158")],
)
def test_employment_ratios(employment, name, ratio):
    table = contingency(employment, name)
    assert gain(table) / split_information(table) == printed(ratio)


@pytest.mark.parametrize("criterion", ["gain_ratio", "gain_then_ratio", "c45"])
def test_employment_root(employment, criterion):
    model = c45jit.train(employment, criterion=criterion)
    assert model.to_dict(pruned=False)["attribute"] == "学生干部"
    assert model.unpruned.score[0] == printed("0.41171446")


def test_unknown_values_discount_the_gain_and_count_as_a_branch():
    table, unknown = [[10, 0], [0, 10]], [10, 10]
    assert gain(table, unknown) == pytest.approx(0.5)
    data = dataset(table, unknown)
    assert root_score(data, "info_gain") == pytest.approx(0.5)
    assert root_score(data, "gain_ratio") == pytest.approx(0.5 / 1.5)


def pep_prunes(table, n, e, below):
    model = c45jit.train(dataset(table), pruning="pep", weights="counts")
    grown = model.unpruned
    assert len(grown) == 1 + len(table)
    assert (grown.weight[0], grown.leaf_errors[0], grown.errors[0]) == pytest.approx((n, e, below))
    return len(model.tree) == 1


def test_pep_prunes_7_errors_against_5_in_3_leaves():
    assert pep_prunes([[4, 1], [3, 2], [2, 4]], n=16, e=7, below=5)


def test_pep_keeps_30_errors_against_10_in_4_leaves():
    assert not pep_prunes([[32, 3], [33, 2], [3, 12], [2, 13]], n=100, e=30, below=10)


@pytest.mark.parametrize("step, is_pruned", [(-1e-4, True), (1e-4, False)])
def test_pep_turns_at_the_worked_standard_errors(step, is_pruned):
    e = 6.5 + 1.9645 - 0.5 + step
    table = [[4, 1], [10 - e, 2], [2, e - 3]]
    assert pep_prunes(table, n=16, e=e, below=5) == is_pruned
    e = 12 + 3.2496 - 0.5 + step
    table = [[40, 3], [30, 3], [29 - e, 3], [1, e - 9]]
    assert pep_prunes(table, n=100, e=e, below=10) == is_pruned


@pytest.mark.parametrize("bound", [upper_bound, upper_error_rate], ids=["library", "reference"])
def test_confidence_bounds(bound):
    leaves = [bound(n, e, 0.25) for e, n in ((2, 6), (1, 2), (2, 6))]
    assert leaves == [printed("0.47078"), printed("0.71524"), printed("0.47078")]
    assert np.average(leaves, weights=[6, 2, 6]) == printed("0.50570")
    assert bound(14, 5, 0.25) == printed("0.44676")


@pytest.mark.parametrize(
    "leaves, size", [([[4, 2], [1, 1], [4, 2]], 1), ([[6, 0], [1, 1], [2, 4]], 4)]
)
def test_confidence_bound_prunes_the_worked_tree_and_keeps_a_better_one(leaves, size):
    # Built by hand, since growth would collapse the first: it saves no errors.
    dist = np.array([[9, 5], *leaves], float)
    nodes = np.zeros(4, NODE)
    nodes["weight"], nodes["label"] = dist.sum(axis=1), dist.argmax(axis=1)
    nodes["attribute"][1:], nodes["branch"][1:] = -1, range(3)
    for name, value in {
        "kind": NOMINAL,
        "first_child": 1,
        "n_children": 3,
        "n_branches": 3,
    }.items():
        nodes[name][0] = value
    prune = plugins.pruners()["confidence_bound"].prune
    assert len(prune(Tree(nodes, dist), SimpleNamespace(confidence=0.25))) == size
