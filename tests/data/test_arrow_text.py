import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from c45jit.data.arrow_text import encode_text

MAKERS = {
    "string": lambda parts: pa.chunked_array(parts, pa.string()),
    "large string": lambda parts: pa.chunked_array(parts, pa.large_string()),
    "view": lambda parts: pa.chunked_array(parts, pa.string_view()),
    "polars": lambda parts: pl.concat(
        [pl.Series(p, dtype=pl.String) for p in parts], rechunk=False
    ),
}


def near_twins():
    """Strings of every short length that differ in one place only, or in length only."""
    texts = ["\0" * n for n in range(30)] + ["é" * n for n in range(1, 30)]
    return texts + ["a" * i + "b" + "a" * (n - i) for n in range(70) for i in range(n + 1)]


@pytest.mark.parametrize("n_distinct", [1, 40, 3000])
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_codes_stand_for_the_strings(make, n_distinct):
    rng = np.random.default_rng(n_distinct)
    pool = [None, *rng.permutation(np.array(near_twins(), object))[:n_distinct]]
    cells = [pool[i] for i in rng.integers(len(pool), size=20_000)]
    column = make([cells[:7], [], cells[7:5000], cells[5000:]])[3:-2]
    cells = cells[3:-2]
    codes, rows = encode_text(column)
    values = [cells[row] for row in rows]
    assert values == list(dict.fromkeys(cell for cell in cells if cell is not None))
    assert [None if code < 0 else values[code] for code in codes] == cells


@pytest.mark.parametrize("cells", [[], [None], [""], ["", None, ""]])
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_columns_without_any_text(make, cells):
    codes, rows = encode_text(make([cells]))
    assert codes.tolist() == [-1 if cell is None else 0 for cell in cells]
    assert len(rows) == ("" in cells)
