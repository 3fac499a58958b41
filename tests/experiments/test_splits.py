"""The report on one node, against the trees that growth makes and values worked by hand."""

import math
from pathlib import Path

import numpy as np
import pytest

import c45jit
from c45jit import DataError, Dataset, OptionError
from c45jit.cli.app import run
from helpers.generated import Recipe
from helpers.reference import Reference

LOANS = str(Path(__file__).resolve().parents[2] / "examples" / "loans.csv")
MIXED = Recipe(250, ("float", "nominal:5", "int:6", "nominal:3"), classes=3, unknown=0.1)
GOLF = Dataset.from_frame(
    {
        "outlook": ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5,
        "windy": [c == "w" for c in "-w--w" "-ww-" "---ww"],
        "play": list("nnnyy" "yyyy" "yyynn"),
    }
)  # fmt: skip


def at_the_root(labels, options=None, **columns):
    data = Dataset.from_frame(
        {name: list(cells) for name, cells in (columns | {"y": labels}).items()}
    )
    return c45jit.splits(c45jit.train(data, **options or {}), data)


def test_golf_has_the_textbook_figures():
    found = c45jit.splits(c45jit.train(GOLF), GOLF)
    outlook, windy = found.attributes.values()
    figures = outlook.gain, outlook.split_information, outlook.score, windy.gain
    assert figures == pytest.approx((0.2467, 1.5774, 0.1564, 0.0481), abs=1e-4)
    assert (found.winner, outlook.verdict, windy.verdict) == (
        "outlook",
        "wins",
        "gain below average",
    )
    assert "highest gain ratio among tests of at least average gain (0.1474)" in found.reason
    assert found.branches == {1: "outlook = overcast", 2: "outlook = rain", 3: "outlook = sunny"}


def test_a_node_below_has_its_own_cases():
    model = c45jit.train(GOLF)
    rain, overcast = c45jit.splits(model, GOLF, 2), c45jit.splits(model, GOLF, 1)
    assert (rain.path, rain.classes, rain.winner) == (
        ("outlook = rain",),
        {"n": 2, "y": 3},
        "windy",
    )
    assert rain.attributes["outlook"].verdict == "no test qualifies"
    assert overcast.winner is None
    assert "all of one class" in overcast.reason


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "hellinger", "missing": "most_common"},
        {"criterion": "gain_ratio", "threshold": "midpoint", "class_weight": "balanced"},
        {"subsets": True, "max_depth": 3},
    ],
)
def test_the_winner_is_the_grown_test_at_every_node(options):
    data = MIXED.build()
    model = c45jit.train(data, min_cases=5, **options)
    tree = model.unpruned
    for node in range(len(tree)):
        found = c45jit.splits(model, data, node, pruned=False)
        assert list(found.classes.values()) == pytest.approx(tree.dist[node].tolist())
        assert len(found.path) == tree.depth[node]
        if tree.is_leaf[node]:
            assert len(found.notes) == (found.winner is not None)
            continue
        best = found.attributes[found.winner]
        assert (found.winner, found.notes) == (data.schema.names[tree.attribute[node]], ())
        expected = tree.score[node], tree.threshold[node]
        assert (best.score, best.threshold) == pytest.approx(expected, nan_ok=True)


def test_the_losers_have_the_figures_of_the_plain_reference():
    data = MIXED.build()
    plain, found = Reference(data), c45jit.splits(c45jit.train(data), data)
    for index, split in enumerate(found.attributes.values()):
        gain, information, _, threshold = plain.candidate(index, plain.cases)
        expected = gain, information, math.nan if threshold is None else threshold
        actual = split.gain, split.split_information, split.threshold
        assert actual == pytest.approx(expected, nan_ok=True)


def test_a_cut_that_the_penalty_rules_out_is_still_shown():
    # The first two of eight cases apart: 1 − 6/8 × 0.9183 bits, against lg(5 cuts)/8 = 0.2902.
    found = at_the_root("aabbabab", x=range(8))
    assert (found.winner, found.attributes["x"].test) == ("x", "<= 1")
    assert found.attributes["x"].gain == pytest.approx(0.3113 - 0.2902, abs=1e-4)
    (lost,) = at_the_root("abaabbab", x=range(8)).attributes.values()
    assert (lost.test, lost.verdict) == ("<= 3", "cut penalty exceeds this gain")
    assert lost.gain == pytest.approx(1 - 0.8113, abs=1e-4)


def test_a_tie_goes_to_the_first():
    found = at_the_root("aaabbb", {"criterion": "gini"}, p="uuuvvv", q="vvvuuu", r="uuvvvv")
    assert [each.verdict for each in found.attributes.values()] == ["wins", "ties", "lower score"]
    assert "comes first" in found.reason


def test_each_other_way_to_stop_is_explained():
    assert "less than twice min_cases (2)" in at_the_root("aab", p="uuv").reason
    assert "two branches of min_cases" in at_the_root("aaab", p="uuuv").reason
    assert "max_depth" in at_the_root("aabb", {"max_depth": 0}, p="uuvv").notes[0]
    many_valued = at_the_root("aaaabbbb", p="ssttuuvv", q="wwwwwwwx")
    assert many_valued.attributes["p"].verdict == "no average to meet"
    n = 40_000
    lopsided = at_the_root("aa" + "b" * n, p="uu" + "v" * n)
    assert (lopsided.winner, lopsided.attributes["p"].verdict) == (None, "too lopsided")


def test_it_says_where_the_tree_disagrees():
    data = MIXED.build()
    model = c45jit.train(data)
    assert (
        "not the cases that the tree holds" in c45jit.splits(model, data.take(range(99))).notes[0]
    )
    backwards = c45jit.train(GOLF).schema, GOLF.columns, (GOLF.columns[1] > 0).astype("i4")
    notes = c45jit.splits(c45jit.train(GOLF), Dataset(*backwards)).notes
    assert "The tree tests outlook here instead" in notes[1]


def test_a_merged_model_takes_the_original_columns():
    model = c45jit.train(GOLF.merge(["outlook", "windy"]))
    found = c45jit.splits(model, GOLF, pruned=False, criterion="info_gain")
    assert (found.winner, found.notes) == ("outlook+windy", ())


def test_what_cannot_be_searched_is_refused():
    model = c45jit.train(GOLF)
    for node in (-1, 99, 1.5):
        with pytest.raises(OptionError, match="nodes, 0 to"):
            c45jit.splits(model, GOLF, node)
    with pytest.raises(DataError, match="No case reaches node 1"):
        c45jit.splits(model, GOLF.take(range(5)), 1)
    with pytest.raises(DataError, match="class 'maybe', which the model lacks"):
        c45jit.splits(
            model, Dataset.from_frame({"outlook": ["rain"], "windy": [True], "y": ["maybe"]})
        )
    with pytest.raises(DataError, match="as a Dataset"):
        c45jit.splits(model, [[1, 2]])


def test_names_stay_text():
    found = at_the_root("aabb", **{"<b>\x1b[2J": "uuvv"})
    assert "\x1b" not in str(found)
    assert "<b>" not in found._repr_html_()


def test_the_command_prints_what_python_does(tmp_path, capsys):
    data = c45jit.read(LOANS)
    (model := c45jit.train(data)).save(path := str(tmp_path / "m.c45"))
    assert run(["splits", path, LOANS, "--node", "2", "--unpruned", "--criterion", "gini"]) == 0
    table = c45jit.splits(model, data, 2, pruned=False, criterion="gini")
    assert capsys.readouterr().out == f"Read 400 rows from {LOANS}.\n\n{table}\n"
    assert run(["splits", path, LOANS, "--node", "999"]) == 1


def test_a_row_of_weight_zero_may_have_a_class_that_the_model_lacks():
    x, y = np.arange(9.0)[:, None], list("aaaabbbbc")
    model = c45jit.train(Dataset.from_arrays(x[:8], y[:8]))
    found = c45jit.splits(model, Dataset.from_arrays(x, y, weight=[1] * 8 + [0]))
    assert (found.winner, found.classes) == ("x0", {"a": 4, "b": 4})
