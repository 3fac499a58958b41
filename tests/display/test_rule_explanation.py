import pickle

import numpy as np
import pytest

import c45jit
from c45jit import DataError
from helpers.export_runners import cells_of, rows_of


def holds(condition, row):
    cell, value = row[condition["attribute"]], condition["value"]
    if cell is None:
        return False
    if condition["op"] in ("in", "not in"):
        return (cell in value) == (condition["op"] == "in")
    return cell == value if condition["op"] == "=" else (cell > value) == (condition["op"] == ">")


@pytest.mark.parametrize("subsets", [False, True])
def test_the_deciding_rule_and_the_first_failure_of_each_before_it(corpus, subsets):
    data = c45jit.read(corpus / "crx" / "crx.data")
    rules = c45jit.train(data, subsets=subsets).rules(data)
    table, listed = cells_of(data.take(np.arange(100)), 0.2), rules.to_dict()["rules"]
    answers = rules.apply(table), rules.predict(table), rules.predict_proba(table)
    assert len(rules) in answers[0] and len(set(answers[0])) > 3
    for row, index, label, proba in zip(rows_of(table), *answers, strict=True):
        found = rules.explain(row)
        assert (found.prediction, found.proba.tolist()) == (label, proba.tolist())
        assert found.rule == (index + 1 if index < len(rules) else None)
        met = listed[index]["conditions"] if found.rule else []
        failed = [
            next(c for c in each["conditions"] if not holds(c, row)) for each in listed[:index]
        ]
        for steps, conditions in ((found.steps, met), (found.failures, failed)):
            expected = [(each["attribute"], row[each["attribute"]]) for each in conditions]
            assert [(step.attribute, step.value) for step in steps] == expected


def test_the_report_of_a_row_that_meets_none_of_many_rules():
    data = c45jit.Dataset.from_frame({"x": [f"v{i}" for i in range(22)] * 9, "y": ["a", "b"] * 99})
    rules = c45jit.train(data).rules(data, simplify=False)
    text = str(pickle.loads(pickle.dumps(rules.explain({"x": "other"}))))
    assert "meets no rule" in text and text.endswith("and 2 more rules")
    assert "Rule 1: x = v0  (a value that training never saw)" in text
    with pytest.raises(DataError, match="one row, but this table has 198"):
        rules.explain(data)
