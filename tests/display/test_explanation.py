import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier

import c45jit
from c45jit.kernels.common.dtypes import NOMINAL, SUBSET, THRESHOLD
from helpers import awkward
from helpers.hand_trees import flatten, leaf, split


def train(table, **options):
    return c45jit.train(c45jit.Dataset.from_frame(table), **options)


def shared(**options):
    rows = [("u", "p", "a")] * 20 + [("u", "q", "b")] * 25
    rows += [(x, z, "b") for x in "vw" for z in "pq"] * 20
    return train(pl.DataFrame(rows, ["x", "z", "class"], orient="row"), **options)


def mixed(seed, n_rows):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(9, size=n_rows), rng.geometric(0.3, n_rows)
    c, d = rng.normal(size=(2, n_rows))
    y = (a % 3 + (c > 0) + (b % 2) * (d > 0.5) + (rng.random(n_rows) < 0.1)) % 3
    table = pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "c": c, "d": d})
    return table.mask(rng.random(table.shape) < 0.15), y


def plain_weights(model, tree, row):
    """The part of a row at each node, by recursion."""
    arrived = np.zeros(len(tree))

    def send(node, weight):
        arrived[node] = weight
        if tree.is_leaf[node]:
            return
        children = tree.first_child[node] + np.arange(tree.n_children[node])
        attribute = model.schema.attributes[tree.attribute[node]]
        value = row[attribute.name]
        if pd.isna(value) or (attribute.values and value not in attribute.values):
            shares = tree.weight[children] / tree.weight[children].sum()
            if not tree.shares_unknowns:
                shares = children == children[shares.argmax()]
        elif tree.kind[node] == THRESHOLD:
            shares = tree.branch[children] == (value > tree.threshold[node])
        else:
            branch = attribute.values.index(value)
            if tree.kind[node] == SUBSET:
                listed = tree.subsets[tree.subset_start[node] : tree.subset_stop[node]].tolist()
                branch = dict(listed).get(branch, tree.n_branches[node] - 1)
            shares = tree.branch[children] == branch
        for child in children[shares > 0]:
            send(child, weight * shares[child - children[0]])

    send(0, 1.0)
    return arrived


@pytest.mark.parametrize("pruned", [True, False])
@pytest.mark.parametrize("options", [{}, {"subsets": True}, {"missing": "most_common"}], ids=str)
def test_paths_and_explanations_agree_with_prediction(options, pruned):
    model = c45jit.train(c45jit.Dataset.from_arrays(*mixed(0, 1500)), **options)
    tree = model.tree if pruned else model.unpruned
    X = mixed(1, 150)[0]
    X.loc[:9, "a"], X.loc[10] = "unseen", None
    rows = X.to_dict("records")
    expected = np.array([plain_weights(model, tree, row) for row in rows])
    weighted = model.decision_path(X, pruned, weighted=True)
    weighted.check_format()
    assert weighted.has_canonical_format
    np.testing.assert_allclose(weighted.toarray(), expected, atol=1e-12)
    assert (model.decision_path(X, pruned).toarray() == (expected > 0)).all()
    for row, label, proba in zip(
        rows, model.predict(X, pruned), model.predict_proba(X, pruned), strict=True
    ):
        found = model.explain(row, pruned)
        assert found.prediction == label
        assert sum(end.weight for end in found.leaves) == pytest.approx(1)
        assert sum(end.weight * end.proba for end in found.leaves) == pytest.approx(proba)
        assert found.proba == pytest.approx(proba)
        for step in found.steps:
            _, sign, operand = step.condition.split(" ", 2)
            if sign in ("<=", ">") and step.value is not None:
                assert (step.value <= float(operand)) == (sign == "<=")
            elif step.value is not None and "other values" not in operand:
                assert step.value in operand.strip("{}").split(", ")


def test_an_unknown_value_shares_the_case():
    model = shared()
    assert model.predict_proba([[None, "p"]])[0] == pytest.approx([0.36, 0.64])
    found = model.explain({"z": "p"})
    assert found.prediction == "b" and found.proba == pytest.approx([0.36, 0.64])
    assert [step.condition for step in found.leaves[0].steps] == ["x = u", "z = p"]
    assert str(found).splitlines() == [
        "Prediction: b  (b: 0.640, a: 0.360)",
        "",
        "Weight  Tests passed, and leaves reached",
        " 0.360  x = u  (unknown)",
        " 0.360  |   z = p",
        " 0.360  |   -> a  (20 cases; a: 1.000)",
        " 0.320  x = v  (unknown)",
        " 0.320  |   -> b  (40 cases; b: 1.000)",
        " 0.320  x = w  (unknown)",
        " 0.320  |   -> b  (40 cases; b: 1.000)",
    ]


def test_unseen_and_most_common():
    assert "x = v  (a value that training never saw)" in str(shared().explain(["new", "p"]))
    found = shared(missing="most_common").explain([None, "p"])
    assert found.prediction == "a" and "x = u  (unknown, so the commonest branch)" in str(found)


@pytest.mark.parametrize("stored", [{}, {2: leaf(0, 0)}])
@pytest.mark.parametrize(("kind", "subsets"), [(NOMINAL, []), (SUBSET, [(0, 0), (1, 1)])])
def test_an_empty_branch_answers_as_its_test(kind, subsets, stored):
    schema = c45jit.Schema((c45jit.Attribute("x", "nominal", ("u", "v", "w")),), ("a", "b"))
    tree = flatten(split(kind, 0, 3, {0: leaf(3, 0), 1: leaf(0, 1)} | stored, subsets=subsets))
    found = c45jit.Model(schema, tree, tree, c45jit.Options()).explain(["w"])
    (end,) = found.leaves
    assert (end.label, end.cases, end.weight, end.last.condition) == ("a", 0, 1, "x = w")
    assert found.proba.tolist() == [0.75, 0.25] and "no case came here" in str(found)


@pytest.mark.parametrize(
    "row",
    [
        "?, p",
        "?,p,a.",
        (None, "p"),
        ["?", "p"],
        [[None, "p"]],
        np.array([np.nan, "p"], object),
        {"z": "p", "x": None, "id": 7},
        pd.Series({"z": "p", "x": np.nan, "class": "a"}),
        pd.DataFrame({"z": ["p"], "x": [None]}),
        pl.DataFrame({"x": [None], "z": ["p"]}),
    ],
    ids=lambda row: type(row).__name__,
)
def test_forms_of_a_row(row):
    assert shared().explain(row).proba == pytest.approx([0.36, 0.64])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"xx": "u", "z": "p"}, 'Did you mean "x"'),
        (["u"], "has 1 value,"),
        ({"x": ["u", "v"]}, "several values"),
        ([["u", "p"], ["v", "p"]], "one row.*decision_path"),
        ("u:0.5,p", "use ask"),
    ],
)
def test_bad_rows(row, message):
    with pytest.raises(c45jit.DataError, match=message):
        shared().explain(row)


def test_float32_rows_compare_as_in_prediction():
    model = train({"x": [0.1] * 20 + [0.2] * 20, "y": ["a"] * 20 + ["b"] * 20})
    X = np.array([[0.1]], np.float32)
    for row in (X, X[0], {"x": X[0, 0]}, pd.DataFrame(X, columns=["x"]).iloc[0]):
        assert "x <= 0.1  (it is 0.1)" in str(model.explain(row))


def test_dates_and_merged_columns():
    days = [dt.date(2024, 1, 5), dt.date(2024, 3, 1)]
    model = train({"day": days * 9, "y": ["a", "b"] * 9})
    for row in ([days[1]], "2024-03-01"):
        assert model.explain(row).steps[0].value == days[1]
        assert "day > 2024-01-05  (it is 2024-03-01)" in str(model.explain(row))
    table = {"p": list("aabb") * 9, "q": list("cdcd") * 9, "y": [0, 1, 1, 0] * 9}
    model = c45jit.train(c45jit.Dataset.from_frame(table).merge(["p", "q"]))
    for row in ({"q": "d", "p": "a"}, "a,d"):
        assert [step.condition for step in model.explain(row).steps] == ["p+q = a+d"]


def test_one_leaf_and_no_rows():
    model = train({"x": [1], "y": ["a"]})
    assert str(model.explain([5])).endswith(" 1.000  -> a  (1 case; a: 1.000)")
    assert model.decision_path([[1], [2]]).toarray().tolist() == [[1], [1]]
    assert awkward.deep().decision_path(np.empty((0, 1))).shape == (0, 2399)


def test_the_deep_tree():
    model = awkward.deep()
    assert len(model.explain([1199]).leaves[0].steps) == 1199
    found = pickle.loads(pickle.dumps(model.explain(["?"])))
    assert len(found.leaves) == 1200 and found.proba == pytest.approx([0.5, 0.5])
    assert max(map(len, str(found).splitlines())) < 120
    assert model.decision_path([[np.nan], [0]]).getnnz(axis=1).tolist() == [2399, 2]


def test_the_classifier_has_the_decision_path_of_scikit_learn():
    X = np.random.default_rng(0).integers(8, size=(150_000, 2)).astype(float)
    y = (X[:, 0] > 3) & (X[:, 1] > 1)
    classifier = c45jit.C45Classifier(n_jobs=2).fit(X[:999], y[:999])
    ours, theirs = classifier.decision_path(X), DecisionTreeClassifier().fit(X, y).decision_path(X)
    assert type(ours) is type(theirs) and ours.dtype == theirs.dtype
    assert (ours != theirs).nnz == 0
    assert (ours.indices[ours.indptr[1:] - 1] == classifier.apply(X)).all()
