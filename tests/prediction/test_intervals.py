import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import c45jit
from c45jit.cli.report import decisions_text
from c45jit.prediction.single_case import read_case
from helpers.release8 import recorded, recorded_model

LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"


@pytest.fixture(scope="module")
def golf():
    outlook = ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5
    columns = {
        "outlook": outlook,
        "humidity": [70, 70, 85, 90, 95, 78, 65, 90, 75, 96, 80, 80, 70, 80],
        "windy": [bool(int(flag)) for flag in "10010011000011"],
        "play": ["yes" if flag == "1" else "no" for flag in "11000111111100"],
    }
    return c45jit.train(c45jit.Dataset.from_frame(columns))


@pytest.mark.parametrize("run", ["default", "soft"])
@pytest.mark.parametrize("name", ["golf", "labor-neg", "hypo", "crx"])
def test_release_8s_answers_and_questions(corpus, name, run):
    model = recorded_model(corpus, name, run)
    for case in recorded(corpus, name, "consult")[run]:
        answers, asked = read_case(case["input"], model.schema), []

        def answer_for(index, answers=answers, asked=asked):
            asked.append(model.schema.names[index])
            return answers.get(index)

        decisions = model.consultant.ask(answer_for)
        assert asked == case["asked"] and decisions == model.ask(case["input"])
        if not reaches_an_empty_leaf(name, case["input"]):
            assert decisions_text(decisions) == case["text"]
            continue
        # An empty leaf gives its parent's distribution, which moves certainties but no interval.
        best = case["decision"][0]
        assert decisions[0].label == best["class"]
        assert decisions[0][3:] == pytest.approx((best["low"], best["high"]), abs=0.005)


def reaches_an_empty_leaf(name, case):
    return name == "crx" and (case["A4"] == "l" or ":" in case["A7"])


@pytest.mark.parametrize("pruned", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"soft_thresholds": True},
        {"soft_thresholds": True, "subsets": True},
        {"soft_thresholds": True, "missing": "most_common"},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_batch_agrees_with_asking(options, pruned, dtype):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.standard_normal((700, 2)).round(1).astype(dtype), columns=["x", "y"])
    frame["kind"] = rng.choice(list("abcdefgh"), len(frame))
    score = frame.x + frame.y * (frame.kind < "d") + rng.standard_normal(len(frame)) / 2
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    data = c45jit.Dataset.from_arrays(frame[:500], np.digitize(score[:500], [-0.5, 0.5]))
    model = c45jit.train(data, **options)
    cases = frame[500:].astype({"x": "float64"})
    batch = np.stack(model.predict_intervals(cases, pruned), axis=-1)
    for expected, case in zip(batch, cases.to_dict("records"), strict=True):
        decisions = model.ask(case, pruned)
        assert [each.label for each in decisions] == [model.classes[d.index] for d in decisions]
        assert (np.diff([each.certainty for each in decisions]) < 1e-9).all()
        np.testing.assert_allclose([d[2:] for d in sorted(decisions)], expected, atol=1e-12)
    assert (batch[..., 1] <= batch[..., 0] + 1e-9).all()
    assert (batch[..., 0] <= batch[..., 2] + 1e-9).all()
    if not (pruned and options):
        np.testing.assert_allclose(batch[..., 0], model.predict_proba(cases, pruned))


@pytest.mark.parametrize(
    "case",
    [
        "sunny,90,?",
        "sunny,90,?,",
        " sunny , 90 , , no.\r\n",
        '"sunny",9e1,TRUE.',
        "sunny:1,85 - 95,?",
        ("sunny", 90, None),
        {"outlook": {"sunny": 1}, "humidity": (85, 95), "windy": pd.NA, "play": "yes"},
        pd.Series({"outlook": "sunny", "humidity": np.int64(90)}),
    ],
    ids=repr,
)
def test_ways_to_give_one_case(golf, case):
    best, other = golf.ask(case)
    assert best == ("no", 0, 1, pytest.approx(0.25 ** (1 / 3)), 1)
    assert other == ("yes", 1, 0, 0, pytest.approx(1 - best.low))


def test_ranges_and_distributions(golf):
    def chance_of_play(case):
        return next(each.certainty for each in golf.ask(case) if each.label == "yes")

    assert golf.to_text().count("humidity <= 75") == 1
    assert chance_of_play("sunny,70 - 90,?") == pytest.approx(0.25)
    assert chance_of_play("sunny,-25 - 175,?") == pytest.approx(0.5)
    assert chance_of_play("sunny,-25--5,?") == 1
    assert chance_of_play('"sunny:0.5, rain:0.3",90,false:0.5') == pytest.approx(0.2 + 0.15)
    assert chance_of_play({}) == pytest.approx(9 / 14)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("sunny,90", "has 2 values, but the model has 3"),
        ("sunny:0.5, rain:0.3,90,true", "quotes"),
        ("sunny,90,?\nrain,70,?", "one line"),
        ({"humidty": 90}, 'Did you mean "humidity"'),
        ({"humidity": "wet"}, "takes a number"),
        ({"humidity": "70-"}, "two finite ends"),
        ({"humidity": 10**400}, "takes a number"),
        ({"outlook": "sunny:0.5, rain"}, "after each value"),
        ({"humidity": "90 - 70"}, "lower one first"),
        ({"humidity": (0, np.inf)}, "finite"),
        ({"humidity": {70: 0.5}}, "takes a number"),
        ({"outlook": "sunny:0.8, rain:0.8"}, "add up to 1.6"),
        ({"outlook": {"sunny": -1}}, "from 0 to 1"),
        ({"outlook": "sunny:0.5, foggy:0.1"}, "no value"),
        ({"outlook": (1, 2)}, "takes one value"),
        (pd.DataFrame({"outlook": ["sunny"]}), "predict_intervals"),
        (7, "not a int"),
    ],
)
def test_bad_cases(golf, case, message):
    with pytest.raises(c45jit.DataError, match=message):
        golf.ask(case)


def test_an_unseen_value_is_unknown_but_not_in_silence(golf):
    with pytest.warns(UserWarning, match='no value "foggy". Its values are overcast, rain, sunny'):
        assert golf.ask({"outlook": "foggy"}) == golf.ask({})


def test_dates():
    days = [dt.date(2024, 1, 11)] * 20 + [dt.date(2024, 2, 1)] * 20
    model = c45jit.train(c45jit.Dataset.from_frame({"day": days, "y": ["a"] * 20 + ["b"] * 20}))
    assert model.ask({"day": days[-1]})[0].label == model.ask("2024-01-12")[0].label == "b"
    assert model.ask("2024-01-01 - 2024-02-10")[0][:3] == ("b", 1, pytest.approx(0.75))


def test_merged_attributes_are_asked_by_their_parts():
    data = c45jit.read(LOANS)
    model = c45jit.train(data.merge(["employment", "housing"]))
    assert "employment+housing" in model.to_text()
    lines = LOANS.read_text().splitlines()[1:60]
    for line, expected in zip(lines, model.predict_proba(data), strict=False):
        by_index = sorted(model.ask(line), key=lambda each: each.index)
        assert [each.certainty for each in by_index] == pytest.approx(expected)
