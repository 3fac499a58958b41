import numpy as np
import polars as pl
import pytest

import c45jit


@pytest.fixture(scope="session")
def table():
    """Cases with unknown cells, and ids whose spelling a number would lose."""
    rng = np.random.default_rng(6)
    x, kind = rng.integers(0, 400, 3000) / 4, rng.choice(["u", "v", "w"], 3000)
    labels = np.where((x > 30 + 40 * (kind == "v")) ^ (rng.random(3000) < 0.1), "yes", "no")
    frame = pl.DataFrame(
        {"id": [f"{i:05}" for i in range(3000)], "x": x, "kind": kind, "y": labels}
    )
    return frame.with_columns(pl.when(pl.Series(rng.random(3000) > 0.05)).then(pl.col("x")))


@pytest.fixture(scope="session")
def model(table):
    return c45jit.train(c45jit.Dataset.from_frame(table, ignore="id"), soft_thresholds=True)


@pytest.fixture(scope="session")
def expected(model, table):
    """Every column of answers, from the model's own methods."""
    grids = {"proba": model.predict_proba(table), **model.predict_intervals(table)._asdict()}
    return {
        "prediction": model.predict(table).tolist(),
        **{
            f"{kind}_{label}": grid[:, index].tolist()
            for kind, grid in grids.items()
            for index, label in enumerate(model.classes)
        },
        "leaf": model.apply(table).tolist(),
    }
