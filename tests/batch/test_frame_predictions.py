import pandas as pd
import polars as pl
import pytest

import c45jit
from c45jit import DataError, OptionError, predict_frame

ALL = {"proba": True, "intervals": True, "leaf": True}
KINDS = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": lambda frame: frame.to_pandas().set_axis([7] * len(frame)),
    "Arrow table": pl.DataFrame.to_arrow,
    "Arrow batch": lambda frame: frame.to_arrow().to_batches()[0],
}


def as_lists(frame):
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
    return frame.to_dict(as_series=False)


@pytest.mark.parametrize("kind", KINDS)
def test_the_answers_are_added_to_a_frame_of_the_same_kind(kind, model, table, expected):
    scored = predict_frame(model, frame := KINDS[kind](table), **ALL)
    assert type(scored) is type(frame)
    assert list(as_lists(scored).items()) == list((as_lists(table) | expected).items())
    with pytest.raises(OptionError, match='a column "prediction"'):
        predict_frame(model, scored)
    with pytest.raises(DataError, match='no column "kind"'):
        predict_frame(model, KINDS[kind](table.drop("kind")))


def test_a_lazy_query_streams_from_file_to_file(model, table, expected, tmp_path):
    table.write_parquet(tmp_path / "t.parquet", row_group_size=500)
    scored = predict_frame(model, pl.scan_parquet(tmp_path / "t.parquet"))
    query = scored.filter(prediction="yes").select("id")
    assert "PROJECT 3/4 COLUMNS" in query.explain()
    query.sink_parquet(tmp_path / "out.parquet")
    chosen = table["id"].filter(pl.Series(expected["prediction"]) == "yes")
    assert pl.read_parquet(tmp_path / "out.parquet")["id"].equals(chosen)
    assert predict_frame(model, table.lazy().head(0)).collect().shape == (0, 5)


def test_a_fault_in_a_lazy_frames_cells_shows_when_it_runs(model):
    query = predict_frame(model, pl.LazyFrame({"x": ["high"], "kind": ["u"]}))
    with pytest.raises(DataError, match=r'"x" held numbers'):
        query.collect()


def test_a_lazy_frame_for_a_model_without_names():
    model = c45jit.train(c45jit.Dataset.from_arrays([[0, 0], [0, 1]] * 4, [5, 6] * 4))
    scored = predict_frame(model, pl.LazyFrame({"a": [0, 0], "b": [1, 0]})).collect()
    assert scored["prediction"].to_list() == [6, 5]


def test_an_array_is_refused(model):
    with pytest.raises(OptionError, match=r"Model\.predict"):
        predict_frame(model, [[1, 2]])


def test_dask_scores_each_partition_on_its_workers(model, table, expected, tmp_path):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    frame = dd.from_pandas(table.to_pandas(), npartitions=6)
    scored = predict_frame(model, frame, **ALL)
    none = predict_frame(model, frame[frame["x"] < 0], **ALL)
    # With no dashboard the scheduler still serves its status, by default on port 8787.
    status = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            local_directory=tmp_path,
            scheduler_kwargs=status,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster),
    ):
        found = scored.compute()
        assert none.compute().shape == (0, found.shape[1])
    assert scored.npartitions == 6
    assert found[list(expected)].to_dict("list") == expected
    pd.testing.assert_series_equal(found.dtypes, scored.dtypes)


def test_any_arrow_stream(model, table, expected):
    import duckdb

    wanted = {"proba": True, "intervals": True, "leaf": True}
    scored = c45jit.predict_frame(model, duckdb.from_arrow(table.to_arrow()), **wanted)
    assert scored.to_dict(as_series=False) == table.to_dict(as_series=False) | expected
    reader = c45jit.predict_frame(model, table.to_arrow().to_reader(700), **wanted)
    assert reader.read_next_batch().to_pydict() == scored[:700].to_dict(as_series=False)
    assert reader.read_all().num_rows == len(table) - 700


@pytest.mark.parametrize("options", [{}, {"missing": "most_common"}, {"subsets": True}])
@pytest.mark.parametrize("pruned", [True, False])
def test_all_the_answers_take_one_walk(table, options, pruned, monkeypatch):
    from c45jit.prediction.rows import Rows

    model = c45jit.train(c45jit.Dataset.from_frame(table, ignore="id"), **options)
    scored = c45jit.predict_frame(model, table, proba=True, leaf=True, pruned=pruned)
    assert scored["prediction"].to_list() == model.predict(table, pruned).tolist()
    assert scored["proba_no"].to_list() == model.predict_proba(table, pruned)[:, 0].tolist()
    assert scored["leaf"].to_list() == model.apply(table, pruned).tolist()
    walked, share = [], Rows.share
    monkeypatch.setattr(
        Rows, "share", lambda self, work: (walked.append(self.count), share(self, work))
    )
    c45jit.predict_frame(model, known := table.drop_nulls(), proba=True, leaf=True, pruned=pruned)
    assert walked == [len(known)]
