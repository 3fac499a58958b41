import io
import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import c45jit
from c45jit import DataError, Dataset, OptionError, predict_file, predict_frame
from c45jit.io.text import lines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

EMPTY = {"plan": pl.lit(None, pl.String)}
UNSEEN = {"plan": pl.lit("gold")}
CENTS = {"spend": 100 * pl.col("spend")}


def customers(n_rows, seed):
    rng = np.random.default_rng(seed)
    spend, plan = rng.integers(2, 99, n_rows) + 0.5, rng.choice(["basic", "plus"], n_rows)
    left = np.where((spend > 50) & (plan == "basic"), "yes", "no")
    frame = pl.DataFrame({"spend": spend, "plan": plan, "idle": rng.random(n_rows), "left": left})
    return frame.with_columns(pl.when(pl.int_range(n_rows) % 20 > 0).then("spend"))


DATA, TODAY = Dataset.from_frame(customers(2000, 0)), customers(6000, 1)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 2**14)


@pytest.fixture(params=["tree", "rules"])
def model(request):
    tree = c45jit.train(DATA, max_depth=2)
    (tree if request.param == "tree" else tree.rules(DATA)).save("m.c45")
    return pickle.loads(pickle.dumps(c45jit.load("m.c45")))


def saved(frame, name="t.csv"):
    (frame.write_csv if name.endswith(".csv") else frame.write_parquet)(name)
    return name


def test_a_model_keeps_ranges_and_shares_of_unknown_values(model):
    idle = DATA.columns[2]
    np.testing.assert_equal(model.profile.low, [2.5, np.nan, idle.min()])
    np.testing.assert_equal(model.profile.high, [98.5, np.nan, idle.max()])
    assert model.profile.unknown.tolist() == [0.05, 0, 0]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (EMPTY, '"plan" is empty or unknown in 100% of the rows, against 0%'),
        (UNSEEN, '"plan" has values .* 100% of the rows, such as "gold" .it saw "basic", "plus"'),
        ({"spend": pl.lit(None, pl.Float64)}, '"spend" is empty .* against 5%'),
    ],
)
def test_a_lost_column_stops_a_file_and_nothing_is_written(model, name, change, words):
    data, stream = saved(TODAY.with_columns(**change), name), io.BytesIO()
    Path("out.csv").write_text("yesterday's")
    for output in ("out.csv", "out.parquet", "out.jsonl.gz", stream):
        with pytest.raises(DataError, match=f"{name}: Column {words}"):
            predict_file(model, data, output)
    assert {path.name for path in Path().iterdir()} == {name, "m.c45", "out.csv"}
    assert (Path("out.csv").read_text(), stream.getvalue()) == ("yesterday's", b"")
    with pytest.warns(UserWarning, match=words):
        assert len(predict_file(model, data, "out.csv", drift="warn").drift) == 1
    assert predict_file(model, data, "out.csv", drift="ignore").drift == ()


def first(share):
    return {"plan": pl.when(pl.int_range(pl.len()) >= share * pl.len()).then("plan")}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (CENTS, '"spend" has 100% of its values outside the range of training, 2.5 to 98.5'),
        (first(0.4), '"plan" is empty or unknown in (39|40|41)%'),
    ],
)
def test_a_lesser_change_is_reported(model, change, words):
    with pytest.warns(UserWarning, match=words):
        report = predict_file(model, saved(TODAY.with_columns(**change)), "out.csv")
    assert len(report.drift) == 1 and len(pl.read_csv("out.csv")) == len(TODAY)


@pytest.mark.parametrize(
    "frame",
    [
        TODAY,
        TODAY.sort("spend"),  # so the first batch is mostly unknown
        TODAY.with_columns(idle=None),  # it is not tested
        TODAY.with_columns(**first(0.1)),
        TODAY.head(9).with_columns(**EMPTY),
        TODAY.clear(),
    ],
)
def test_ordinary_batches_pass_in_silence(model, frame):
    assert predict_file(model, saved(frame), "out.csv").drift == ()
    model.predict(frame, drift="stop")


def test_a_small_batch_only_warns(model):
    with pytest.warns(UserWarning, match="plan"):
        predict_file(model, saved(TODAY.head(19).with_columns(**UNSEEN)), "out.csv")
    with pytest.raises(DataError, match="plan"):
        predict_file(model, saved(TODAY.head(20).with_columns(**UNSEEN)), "out.csv")


@pytest.mark.parametrize("period", [2, 3, 4])
def test_a_period_in_the_rows_does_not_skew_the_share(model, period):
    frame = customers(2**14 * 3, 2)
    frame = frame.with_columns(pl.when(pl.int_range(len(frame)) % period > 0).then("plan"))
    with pytest.warns(UserWarning) as caught:
        predict_file(model, saved(frame, "t.parquet"), "out.csv", drift="warn")
    assert abs(int(str(caught[0].message).split("%")[0][-2:]) - 100 / period) < 5


def test_calls_in_memory_warn(model):
    frame = TODAY.with_columns(**UNSEEN)
    calls = [model.predict, model.predict_indices, model.predict_proba, model.apply]
    calls += [lambda X, **more: predict_frame(model, X, proba=True, **more)]
    if isinstance(model, c45jit.Model):
        calls += [model.predict_intervals, model.decision_path]
    for call in calls:
        for table in (frame, frame.to_pandas(), frame.to_arrow().to_reader()):
            with pytest.warns(UserWarning, match='such as "gold"') as caught:
                list(call(table)) if hasattr(table, "read_all") and call is calls[4] else call(
                    table
                )
            assert len(caught) == 1
        with pytest.raises(DataError, match="gold"):
            call(frame, drift="stop")
        call(frame, drift="ignore")
        with pytest.raises(OptionError, match='drift is True, but it must be "stop"'):
            call(frame, drift=True)
    with pytest.warns(UserWarning, match='such as "gold"'):
        c45jit.evaluate(model, frame)


@pytest.mark.parametrize("kind", [c45jit.C45Classifier, c45jit.C45RulesClassifier])
def test_arrays_are_checked_at_the_narrower_precision(kind):
    X = np.tile([[0.1, 5], [0.7, 5]], (50, 1))
    classifier = kind().fit(X.astype("f4"), X[:, 0] > 0.5)
    classifier.predict(X)
    with pytest.warns(UserWarning, match='"x0" has 100% .* 0.1 to 0.7, such as 1.1, 1.7') as caught:
        classifier.predict(X + 1)
    assert caught[0].filename == __file__
    with pytest.raises(DataError, match='"x0" is empty'):
        classifier.predict_proba(X * np.nan, drift="stop")


def test_what_was_common_in_training_does_not_stop():
    rng = np.random.default_rng(0)
    shops = np.concatenate([["hub"] * 300, [f"s{i}" for i in range(700)]])
    labels, size = shops == "hub", rng.random(1000)
    data = Dataset.from_arrays({"shop": shops}, labels, nominal="shop")
    model = c45jit.train(data, many_values=None, subsets=True)
    assert model.profile.unseen.tolist() == [0.7] and model.predictor().tested == [0]
    for each in (model, replace(model, profile=None)):
        each.predict({"shop": ["hub"] * 30 + [f"new{i}" for i in range(70)]}, drift="stop")
    model = c45jit.train(Dataset.from_arrays({"x": np.where(labels, np.nan, size)}, size > 0.5))
    with pytest.warns(UserWarning, match="100% of the rows, against 30%"):
        model.predict({"x": [np.nan] * 100}, drift="stop")


def test_a_model_without_figures_is_checked_for_unseen_values_only(model):
    replace(model, profile=None).save("old.c45")
    for change in (EMPTY, CENTS):
        assert predict_file("old.c45", saved(TODAY.with_columns(**change)), "out.csv").drift == ()
    with pytest.raises(DataError, match="gold"):
        predict_file("old.c45", saved(TODAY.with_columns(**UNSEEN)), "out.csv")


def test_a_lost_part_of_a_merged_attribute_stops():
    frame = pl.DataFrame({"a": list("ppqq") * 20, "b": list("uvuv") * 20, "y": list("nyyn") * 20})
    model = c45jit.train(Dataset.from_frame(frame).merge(["a", "b"]))
    predict_file(model, saved(frame), "out.csv", proba=True)
    with pytest.raises(DataError, match=r'"a\+b"'):
        predict_file(model, saved(frame.with_columns(b=pl.lit("w"))), "out.csv")


def test_experiments_do_not_warn():
    with warnings.catch_warnings(action="error"):
        c45jit.importance(DATA, folds=2)
