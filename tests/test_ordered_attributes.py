"""Nominal attributes whose values have an order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import c45jit
from c45jit import DataError, Dataset
from c45jit.cli.app import run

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


C5_NAMES = """ok.  | the target
who: label.
ok: no, yes.
grade: [ordered] poor, fair, good, fine, best.
born: date.
"""


def c5_project(folder, names=C5_NAMES):
    (folder / "t.names").write_text(names)
    rows = zip(["no", "no", "yes", "yes"] * 5, ["poor", "fair", "good", "best"] * 5, strict=True)
    lines = [f"p{i},{ok},{grade},1990/01/{i // 4 + 1:02}\n" for i, (ok, grade) in enumerate(rows)]
    (folder / "t.data").write_text("".join(lines))
    return folder / "t"


def test_a_names_file_in_the_manner_of_c5(tmp_path):
    data = c45jit.read(c5_project(tmp_path))
    who, grade, born = data.schema.attributes
    assert (data.schema.target, who.kind, born.unit) == ("ok", "ignore", "date")
    assert grade.ordered
    assert list(grade.values) == GRADES
    (tmp_path / "t.cases").write_text("q,fine,1991-02-03\n")
    cases = c45jit.read(tmp_path / "t.cases", schema=data.schema)
    assert list(c45jit.train(data).predict(cases)) == ["yes"]


def test_classic_prints_and_saves_an_order(tmp_path, capsys):
    assert run(["classic", "-f", str(c5_project(tmp_path))]) == 0
    assert "grade <= fair : no" in capsys.readouterr().out
    assert c45jit.load(tmp_path / "t.tree").ask({"grade": "fine"})[0].label == "yes"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (C5_NAMES + "old := born < 1980/01/01.", r'line 6: "old" is defined by a formula'),
        (C5_NAMES.replace("ok.", "born."), "a list of its classes"),
    ],
)
def test_what_a_names_file_cannot_have(tmp_path, names, message):
    with pytest.raises(DataError, match=message):
        c45jit.read(c5_project(tmp_path, names))


def test_the_command_takes_an_order_and_reports_its_columns(tmp_path, capsys):
    graded().rename_axis("n").to_csv(tmp_path / "t.csv")
    line = ["train", str(tmp_path / "t.csv"), "--ordered"]
    assert run([*line, f"grade={', '.join(GRADES)}"]) == 0
    out = capsys.readouterr().out
    assert "Ordered: grade." in out
    assert "grade <= fair" in out
    assert "Left out as identifiers: n." in out
    assert run([*line, "grade"]) != 0
    assert "grade=low,mid,high" in capsys.readouterr().err
