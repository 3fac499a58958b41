import subprocess
import sys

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


TOO_LARGE = """
import resource, numpy as np, c45jit
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
rng = np.random.default_rng(0)
X, y = rng.integers(0, 8, (50_000, 8)).repeat(2, 0), rng.integers(0, 2000, 50_000).repeat(2)
c45jit.train(c45jit.Dataset.from_arrays(X, y, nominal=range(8)), n_jobs=1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_tree_too_large_for_the_memory_allowed_is_refused():
    done = subprocess.run([sys.executable, "-c", TOO_LARGE], capture_output=True, text=True)
    assert "DataError" in done.stderr and "0.6 GB that the memory allowed" in done.stderr


def test_a_model_file_past_the_limit_is_neither_written_nor_read(noise, tmp_path, monkeypatch):
    model, path = c45jit.train(noise, max_depth=2), tmp_path / "m.c45"
    model.save(path)
    monkeypatch.setattr(limits, "MAX_MODEL_FILE_BYTES", path.stat().st_size - 1)
    for use in (model.save, c45jit.load):
        with pytest.raises(c45jit.ModelFileError, match="the limit is"):
            use(path)
