"""A tree that is hundreds of tests deep."""

import threading

import numpy as np
import pytest

import c45jit
from c45jit._util.threads import share, stop_if_abandoned

X = np.arange(9000.0)[:, None]
DATA = c45jit.Dataset.from_arrays(X, np.arange(9000) // 30 % 2)


def test_unknown_rows_enough_for_the_kernels_to_pause():
    model, rows = c45jit.train(DATA), np.full((20_000, 1), np.nan)
    rows[::7] = X[: len(rows[::7])]
    expected = np.where(np.isnan(rows), 0.5, rows // 30 % 2)[:, 0]
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected)
    assert (model.predict({"x0": rows[:, 0]}) == (expected == 1)).all()


def test_its_rules_are_short_and_right():
    rules = c45jit.train(DATA).rules(DATA)
    assert max(len(rule["conditions"]) for rule in rules.to_dict()["rules"]) == 2
    assert c45jit.evaluate(rules, DATA).errors == 0


def test_a_long_task_gives_up_when_another_thread_fails():
    both, caller = threading.Barrier(2), threading.current_thread()

    def work(tasks):
        both.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        for _ in range(10_000):
            stop_if_abandoned()
            threading.Event().wait(0.001)
        finished.append(True)

    finished = []
    with pytest.raises(KeyboardInterrupt):
        share((), work, 2)
    assert not finished
