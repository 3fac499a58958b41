"""Merged attributes, against a table in which the columns were joined by hand."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import c45jit
from c45jit import DataError, Dataset, ModelFileError
from c45jit.cli.app import run
from c45jit.io.container import read_container, write_container
from c45jit.io.reader import read_batches


def make_frame(n, seed):
    """The class is the parity of a and b, which neither shows alone, but for large x."""
    rng = np.random.default_rng(seed)
    a, b, x = rng.integers(0, 4, n), rng.integers(0, 2, n), rng.random(n).round(3)
    frame = pd.DataFrame(
        {
            "a": np.array(list("pqrs"), object)[a],
            "x": x,
            "b": np.array(["no", "yes"], object)[b],
            "c": rng.choice(["u", "v"], n),
            "y": np.where(((a + b) % 2 == 0) | (x > 0.8), "even", "odd"),
        }
    )
    frame.loc[rng.random(n) < 0.05, "b"] = None
    return frame


def joined_by_hand(frame):
    return frame.assign(a=frame["a"] + "+" + frame["b"]).drop(columns="b")


TRAINING = make_frame(400, 0).query("not (a == 's' and b == 'yes')")
TEST = make_frame(100, 1).replace({"a": {"p": "new"}})


@pytest.fixture(scope="module")
def model():
    return c45jit.train(Dataset.from_frame(TRAINING).merge(["a", "b"]))


@pytest.fixture(scope="module")
def expected():
    by_hand = c45jit.train(Dataset.from_frame(joined_by_hand(TRAINING)))
    return by_hand.predict_proba(joined_by_hand(TEST))


def test_the_merged_attribute_replaces_its_parts(model):
    assert model.schema.names == ("a+b", "x", "c")
    assert model.schema.attributes[0].values[:3] == (("p", "no"), ("p", "yes"), ("q", "no"))
    assert len(model.schema.attributes[0].values) == 7
    assert model.schema.unmerged == Dataset.from_frame(TRAINING).schema
    assert "a+b = p+no: even" in model.to_text()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame[frame.columns[::-1]],
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.drop(columns="y").to_numpy(object),
        Dataset.from_frame,
        lambda frame: Dataset.from_frame(frame).merge(["a", "b"]),
    ],
)
def test_a_model_predicts_from_the_original_columns(model, expected, convert):
    np.testing.assert_allclose(model.predict_proba(convert(TEST)), expected)


@pytest.mark.parametrize("header", [True, False])
def test_files_are_read_under_a_merged_schema(model, expected, tmp_path, header):
    TEST.to_csv(path := tmp_path / "test.csv", index=False, header=header)
    np.testing.assert_allclose(
        model.predict_proba(c45jit.read(path, schema=model.schema)), expected
    )
    (batch,) = read_batches(path, model.schema, model.predictor().tested)
    np.testing.assert_allclose(model.predict_proba(batch), expected)


def test_a_model_survives_saving_and_pickling(model, expected, tmp_path):
    model.save(tmp_path / "m.c45")
    for copy in (c45jit.load(tmp_path / "m.c45"), pickle.loads(pickle.dumps(model))):
        assert copy.schema == model.schema
        assert copy.to_text() == model.to_text()
        np.testing.assert_allclose(copy.predict_proba(TEST), expected)


@pytest.mark.parametrize("parts", [["a", "x"], ["a", "lost"], ["a"], []])
def test_a_file_whose_merged_attribute_has_other_parts_is_refused(model, tmp_path, parts):
    model.save(path := tmp_path / "m.c45")
    header, arrays = read_container(path)
    header["schema"]["merged"][0]["parts"] = parts
    write_container(path, header, arrays)
    with pytest.raises(ModelFileError, match="not a valid model"):
        c45jit.load(path)


def test_an_array_keeps_its_positions_though_only_numbers_are_tested():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 2, (60, 2)), rng.random(60)])
    y = X[:, 2] > 0.5
    model = c45jit.train(Dataset.from_arrays(X, y, nominal=[0, 1]).merge([0, 1]))
    assert model.predict(X).tolist() == y.tolist()
    with pytest.raises(DataError, match="expecting 3 features"):
        model.predict(X[:, 1:])


def test_merging_in_steps_equals_merging_at_once():
    data = Dataset.from_frame(TRAINING)
    at_once, in_steps = data.merge(["c", "a", "b"]), data.merge(["a", "b"]).merge(["c", "a+b"])
    assert at_once.schema == in_steps.schema
    assert at_once.schema.names == ("c+a+b", "x")
    np.testing.assert_array_equal(at_once.columns[0], in_steps.columns[0])


def test_many_parts_with_many_values_do_not_overflow():
    X = np.column_stack([np.random.default_rng(i).permutation(300) for i in range(12)])
    data = Dataset.from_arrays(X, X[:, 0] % 2, nominal=range(12)).merge(range(12))
    values = data.schema.attributes[0].values
    assert [list(values[code]) for code in data.columns[0]] == X.tolist()


def test_a_plus_sign_in_a_name_or_a_value_confuses_nothing():
    table = {"a": ["x+y", "x"], "b": ["z", "y+z"], "a+b": ["k", "k"], "y": ["m", "n"]}
    merged, _ = Dataset.from_frame(table).merge(["a", "b"]).schema.attributes
    assert merged.name == "a+b'"
    assert list(map(str, merged.values)) == ["x+'y+z'", "'x+y'+z"]


def test_parts_that_are_never_known_together_give_an_unknown_column():
    table = {"a": ["p", None] * 3, "b": [None, "q"] * 3, "y": ["m", "n"] * 3}
    data = Dataset.from_frame(table).merge(["a", "b"])
    assert (data.columns[0] < 0).all()
    assert c45jit.train(data).tree.size == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("a", "two or more"),
        (["a", "a"], "two or more different"),
        (["a", "x"], '"x" is numeric.*--nominal'),
        (["a", "c"], '"c" cannot be both ignored and merged'),
        (["a", "bb"], 'no column "bb", given as one to merge. Did you mean "b"'),
    ],
)
def test_what_cannot_be_merged_is_refused(names, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_frame(TRAINING, ignore="c").merge(names)


def test_the_commands_train_and_predict(model, tmp_path, capfd):
    training, test, saved = (str(tmp_path / name) for name in ("a.csv", "b.csv", "m.c45"))
    TRAINING.to_csv(training, index=False)
    TEST.to_csv(test, index=False)
    assert run(["train", training, "--merge", "a, b", "--test", test, "-o", saved]) == 0
    assert model.to_text() in capfd.readouterr().out
    assert run(["predict", saved, test]) == 0
    assert capfd.readouterr().out.split()[1:] == model.predict(TEST).tolist()
