import csv
import io

import numpy as np
import polars as pl
import pytest

from c45jit import DataError
from c45jit.batch.spreadsheet_formulas import is_formula
from c45jit.batch.writers import CsvWriter


def written(frame, **options):
    writer = CsvWriter(file := io.BytesIO(), **options)
    writer.write(frame.schema, [frame])
    rows = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    return [cell for (cell,) in rows], writer.n_escaped


@pytest.fixture(params=["String", "Enum", "Categorical"])
def holding(request):
    def make(text):
        dtype = pl.Enum(["a", text]) if request.param == "Enum" else getattr(pl, request.param)
        return pl.Series("x", [text, "a", text], dtype).to_frame()

    return make


@pytest.mark.parametrize(
    "text", ["+", "-", "-1.5e3", "-1,5", "-5%", "<=50K", "", 'a,"b"\r\n', "a\rb", "是"]
)
def test_harmless_text_reads_back_unchanged(text, holding):
    assert written(holding(text)) == (["x", text, "a", text], 0)
    assert not is_formula(text)


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-1+A1", "+A1", "-e5", "\t=1", "-1\n=2"])
def test_formulas_stay_text(text, holding):
    assert written(holding(text)) == (["x", f"'{text}", "a", f"'{text}"], 2)
    assert written(holding(text), raw=True) == (["x", text, "a", text], 0)
    assert is_formula(text)


@pytest.mark.parametrize("labels", [["=1", "", "a,\0ÿ\n", "-"], [1, -20, 3, 4], [0.5, 1, 2, 3]])
def test_labels_alone_are_written_as_any_column(labels):
    labels, batches = pl.Series("x", labels, strict=False), [[3, 0, 0], [1, 2, 0]]
    general, quick = CsvWriter(expected := io.BytesIO()), CsvWriter(found := io.BytesIO())
    general.write(labels.to_frame().schema, [labels[rows].to_frame() for rows in batches])
    quick.write_labels(labels, map(np.array, batches))
    assert (found.getvalue(), quick.n_escaped) == (expected.getvalue(), general.n_escaped)


def test_a_header_stays_text_and_numbers_stay_numbers():
    assert written(pl.DataFrame({"=x": [-2]})) == (["'=x", "-2"], 1)


def test_a_terminal_is_not_steered(holding):
    assert written(holding("\x1b[2J"), is_terminal=True)[0][1] == r"'\x1b[2J'"


def test_a_column_that_csv_cannot_hold_is_named():
    with pytest.raises(DataError, match=r'"x" holds List.*\.parquet'):
        written(pl.DataFrame({"x": [[1]]}))
