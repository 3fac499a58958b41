import ctypes

import numpy as np
import pytest

import c45jit

# Between them these reach the table of small counts, the hash table, the sort, and its repairs.
NUMBERS = {
    "small counts": lambda rng, n: rng.integers(0, 200, n),
    "wide counts": lambda rng, n: rng.integers(0, 8000, n),
    "signed zeros": lambda rng, n: rng.choice([-0.0, 0.0, -1.5, np.inf, -np.inf, 5e-324], n),
    "few neighbours": lambda rng, n: 1 + rng.integers(0, 400, n) * 2.0**-52,
    "distinct": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
    "close pairs": lambda rng, n: (
        np.repeat(rng.normal(size=n), 2)[:n] * (1 + rng.random(n) * 1e-15)
    ),
    "all neighbours": lambda rng, n: -1.7e15 - rng.permutation(n) / 4,
}


def array_at(address, dtype, count):
    return np.frombuffer(ctypes.string_at(int(address), count * np.dtype(dtype).itemsize), dtype)


def assert_ranked(data):
    for record, column in zip(data.encoded().columns, data.columns, strict=True):
        is_known = ~np.isnan(column)
        values = np.unique(column[is_known])
        stored = array_at(record["values_address"], "f8", int(record["n_values"]))
        np.testing.assert_array_equal(stored, values)
        codes = array_at(record["codes_address"], f"u{1 << record['shift']}", len(data))
        np.testing.assert_array_equal(codes, values.searchsorted(column))
        assert record["has_unknowns"] == (not is_known.all())
        assert record["has_ties"] == (len(values) < is_known.sum())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("unknown", [0, 0.1, 1])
@pytest.mark.parametrize("n_rows", [1, 30, 3000, 80_000])
def test_codes_are_ranks(n_rows, unknown, order):
    rng = np.random.default_rng(n_rows)
    X = np.array([make(rng, n_rows) for make in NUMBERS.values()], float).T.copy(order)
    X[rng.random(X.shape) < unknown] = np.nan
    data = c45jit.Dataset.from_arrays(X, np.zeros(n_rows, int))
    assert_ranked(data)
    assert_ranked(data.take(rng.integers(n_rows, size=n_rows // 2 + 1)))
