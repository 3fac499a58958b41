import numpy as np
import pytest

import c45jit
from c45jit.data import limits


@pytest.fixture(scope="module")
def noise():
    rng = np.random.default_rng(0)
    return c45jit.Dataset.from_arrays(rng.random((2000, 3)), rng.integers(0, 50, 2000))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_tree_past_the_limit_is_refused(noise, n_jobs, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TREE_BYTES", 2**16)
    with pytest.raises(c45jit.DataError, match=r"nodes of 50 classes.*min_cases"):
        c45jit.train(noise, n_jobs=n_jobs)
    assert len(c45jit.train(noise, max_depth=4).unpruned) > 1


def test_a_model_file_past_the_limit_is_neither_written_nor_read(noise, tmp_path, monkeypatch):
    model, path = c45jit.train(noise, max_depth=2), tmp_path / "m.c45"
    model.save(path)
    monkeypatch.setattr(limits, "MAX_MODEL_FILE_BYTES", path.stat().st_size - 1)
    for use in (model.save, c45jit.load):
        with pytest.raises(c45jit.ModelFileError, match="the limit is"):
            use(path)
