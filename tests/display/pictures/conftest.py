from pathlib import Path

import numpy as np
import pytest

import c45jit


@pytest.fixture(scope="session")
def loans_data():
    return c45jit.read(Path(__file__).parents[3] / "examples" / "loans.csv")


@pytest.fixture(scope="session")
def loans(loans_data):
    return c45jit.train(loans_data)


@pytest.fixture(scope="session")
def large():
    """More than 30,000 nodes, with tests of 40 values."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(40, size=(45_000, 4)), rng.integers(3, size=45_000)
    data = c45jit.Dataset.from_arrays(X, y, nominal=[0, 1, 2])
    model = c45jit.train(data, pruning="none", criterion="gini", min_cases=1)
    assert len(model.tree) > 30_000
    return model
