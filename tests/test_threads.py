"""`n_jobs` holds through every door."""

import pickle
import threading
from functools import partial

import numba
import numpy as np
import polars as pl
import pytest

import c45jit
from c45jit import predict_file, predict_frame
from c45jit.cli.app import run

X = np.random.default_rng(0).integers(0, 20, (120_000, 4)).astype(float)
Y = X[:, 0] > X[:, 1]
DATA, FRAME = c45jit.Dataset.from_arrays(X, Y), pl.from_numpy(X, [f"x{i}" for i in range(4)])


@pytest.fixture
def n_started(monkeypatch, tmp_path):
    """Counts the threads that a call starts, on a machine of four processors."""
    started, start = [], threading.Thread.start
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 4)
    monkeypatch.setattr(threading.Thread, "start", lambda self: (started.append(1), start(self)))

    def count(call, *arguments, **keywords):
        started.clear()
        call(*arguments, **keywords)
        return len(started)

    return count


@pytest.mark.parametrize(
    "options",
    [{}, {"trials": 1}, {"windowing": "fixed", "trials": 1, "max_rounds": 2}]
    + [{"pruning": name} for name in ("reduced_error", "cost_complexity")]
    + [{"soft_thresholds": True}],
)
def test_training_on_one_thread_starts_none(n_started, options):
    assert n_started(lambda: c45jit.train(DATA, n_jobs=1, **options).rules(DATA, False)) == 0
    assert n_started(c45jit.train, DATA, n_jobs=2, **options) > 0


def test_an_experiment_on_one_thread_starts_none(n_started):
    assert n_started(c45jit.cv, DATA, n_jobs=1, trials=1) == 0


def test_every_way_to_predict_takes_n_jobs(n_started):
    model, classifier = c45jit.train(DATA), c45jit.C45Classifier().fit(X, Y)
    FRAME.write_csv("t.csv")
    FRAME.write_parquet("t.parquet")
    names = ("predict", "predict_proba", "apply")
    calls = [
        partial(getattr(each, name), X)
        for each in (model, model.rules(DATA), classifier)
        for name in names
    ]
    calls += [partial(model.predict_intervals, X), partial(model.decision_path, X)]
    calls += [
        partial(predict_frame, model, FRAME, proba=True),
        partial(c45jit.evaluate, model, DATA),
    ]
    calls += [
        partial(predict_file, model, data, output)
        for data in ("t.csv", "t.parquet")
        for output in ("o.csv", "o.parquet")
    ]
    for call in calls:
        assert n_started(call, n_jobs=1) == 0 < n_started(call, n_jobs=2)
        with pytest.raises(c45jit.OptionError, match="n_jobs is 0"):
            call(n_jobs=0)


def test_a_saved_model_forgets_its_thread_count(n_started):
    model = c45jit.train(DATA, n_jobs=1)
    for trained in (model, model.rules(DATA)):
        assert n_started(trained.predict, X) == 0
        trained.save("m.c45")
        for opened in (c45jit.load("m.c45"), pickle.loads(pickle.dumps(trained))):
            assert opened.options.n_jobs is None and n_started(opened.predict, X) > 0


def test_a_classifier_follows_its_parameter(n_started):
    classifier = c45jit.C45Classifier(n_jobs=2).fit(X, Y).set_params(n_jobs=1)
    assert n_started(classifier.predict, X) == 0


def test_the_commands_read_on_one_thread_too(n_started):
    FRAME.with_columns(y=Y).write_csv("t.csv")
    for line in ("train t.csv -o m.c45", "predict m.c45 t.csv -o o.csv", "evaluate m.c45 t.csv"):
        assert n_started(run, line.split()) > 0 == n_started(run, f"{line} --n-jobs 1".split())
