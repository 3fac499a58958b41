"""Nominal attributes whose values have an order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import c45jit
from c45jit import DataError, Dataset

GRADES = ["poor", "fair", "good", "fine", "best"]


def graded(n=600):
    """A frame in which no row is "fine", and some grades are unknown."""
    rng = np.random.default_rng(0)
    codes, x = rng.choice([-1, 0, 1, 2, 4], n), rng.normal(size=n).round(1)
    passed = (codes + x + rng.normal(size=n) / 2 > 1.5).astype(int)
    grade = pd.Categorical.from_codes(codes, GRADES, ordered=True)
    return pd.DataFrame({"grade": grade, "x": x, "passed": passed})


def simple():
    grade = ["poor", "fair", "good", "best"] * 10
    table = {"grade": grade, "ok": ["no", "no", "yes", "yes"] * 10}
    return Dataset.from_frame(table, ordered={"grade": GRADES})


@pytest.mark.parametrize(
    "options", [{}, {"subsets": True}, {"threshold": "midpoint"}, {"trials": 2}, {"many_values": 2}]
)
def test_it_trains_and_predicts_as_its_codes_would(options):
    frame = graded()
    numbers = frame.assign(grade=frame.grade.cat.codes.replace(-1, np.nan))
    ordered, plain = Dataset.from_frame(frame), Dataset.from_frame(numbers)
    ours, theirs = c45jit.train(ordered, **options), c45jit.train(plain, **options)
    assert 0 in ours.tree.attribute
    np.testing.assert_array_equal(ours.predict_proba(frame), theirs.predict_proba(numbers))
    np.testing.assert_array_equal(
        ours.rules(ordered).predict_proba(frame), theirs.rules(plain).predict_proba(numbers)
    )


def test_each_way_to_give_an_order_makes_the_same_attribute(tmp_path):
    frame = graded()
    frame.to_csv(tmp_path / "t.csv", index=False)
    expected = Dataset.from_frame(frame)
    for data in (
        Dataset.from_frame(pa.table(frame)),
        Dataset.from_frame(frame.astype({"grade": object}), ordered={0: GRADES}),
        c45jit.read(tmp_path / "t.csv", ordered={"grade": GRADES}),
    ):
        assert data.schema == expected.schema
        np.testing.assert_array_equal(data.columns[0], expected.columns[0])
    assert expected.schema.attributes[0].ordered
    assert not Dataset.from_frame(frame, nominal="grade").schema.attributes[0].ordered


@pytest.mark.parametrize("options", [{}, {"threshold": "midpoint"}, {"soft_thresholds": True}])
def test_it_is_shown_by_its_values(options):
    data = simple()
    model = c45jit.train(data, **options)
    assert "grade <= fair: no" in model.to_text()
    assert model.to_dict()["threshold"] == "fair"
    assert "grade > fair" in str(model.rules(data))
    assert "fair" in model.to_dot()
    assert "grade > fair" in str(model.explain({"grade": "fine"}))
    assert "<= fair" in str(c45jit.splits(model, data))
    assert model.ask({"grade": "fine"})[0].label == "yes"
    assert model.ask({"grade": {"poor": 0.75, "best": 0.25}})[0].certainty == pytest.approx(0.75)


def test_models_and_rules_keep_it_in_their_files(tmp_path):
    data = simple()
    model = c45jit.train(data)
    for saved in (model, model.rules(data)):
        saved.save(tmp_path / "m.c45")
        assert b'"ordered"' in (tmp_path / "m.c45").read_bytes().partition(b'"schema"')[0]
        loaded = c45jit.load(tmp_path / "m.c45")
        assert list(loaded.predict({"grade": GRADES})) == ["no", "no", "yes", "yes", "yes"]


@pytest.mark.parametrize(
    ("ordered", "message"),
    [
        ({"grade": ["poor", "fair", "good"]}, '"grade" has "best", which its order lacks'),
        ({"grade": ["poor", "poor", "good"]}, "each once"),
        ({"grade": set(GRADES)}, "lowest first"),
        (["grade"], "must map each column"),
        ({"grad": GRADES}, 'Did you mean "grade"'),
    ],
)
def test_a_bad_order_is_refused(ordered, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_frame(graded(), ordered=ordered)
