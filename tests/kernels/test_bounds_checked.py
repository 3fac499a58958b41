"""Kernels do not check their indices, so their tests are run once more with the checks on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
OUT_OF_BOUNDS = """
import numpy as np
from c45jit.kernels.common.dtypes import FloatGrid
from c45jit.kernels.compiler import inlined, kernel

@inlined
def touch(grid: FloatGrid, way: int) -> float:
    if way == 4:
        grid[0][:2] = grid[1]
    if way == 3:
        return len(grid[0][1:4])
    return grid[2, 0] if way == 0 else grid[0, 3] if way == 1 else grid[1][-1]

@kernel
def call(grid: FloatGrid, way: int) -> float:
    return touch(grid, way)

for way in range(5):
    try:
        call(np.zeros((4, 3))[1:3], way)
    except IndexError:
        print(way)
"""


@pytest.fixture
def run_checked():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, env=environment, cwd=TESTS.parent, capture_output=True, text=True
        )

    return run


def test_each_way_to_leave_a_span_is_caught(run_checked):
    done = run_checked("-c", OUT_OF_BOUNDS)
    assert done.stdout.split() == list("01234"), done.stderr


def test_kernel_tests_pass_with_bounds_checking(run_checked):
    files = [TESTS / f"test_{name}.py" for name in ("properties", "hard_inputs", "worked_values")]
    files += [
        TESTS / "prediction",
        TESTS / "rules",
        TESTS / "display" / "test_explanation.py",
        TESTS / "growth",
    ]
    files += [TESTS / "data" / "test_encoder.py", TESTS / "data" / "test_arrow_text.py"]
    files += [TESTS / "kernels" / "splitting", TESTS / "test_defaults.py"]
    # To save time, leave out what takes the kernels down the same paths as the rest.
    chosen = (
        "not (agree_with_the_reference and (info_gain or gain_then_ratio or c45_gain))"
        " and not (row_order or rebuild_each or flights or min_cases or nats)"
    )
    done = run_checked("-m", "pytest", "-qx", "-p", "no:cacheprovider", "-k", chosen, *files)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-2000:]
