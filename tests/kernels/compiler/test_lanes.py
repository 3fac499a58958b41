"""Eight floats at once give what NumPy gives."""

import numpy as np

from c45jit.kernels.common.dtypes import Floats
from c45jit.kernels.compiler import kernel
from c45jit.kernels.compiler.lanes import following, lg_of_lanes, load_lanes, store_lanes


@kernel
def take_logs(numbers: Floats) -> None:
    for i in range(0, len(numbers), 8):
        store_lanes(numbers, i, lg_of_lanes(load_lanes(numbers, i)))


@kernel
def take_steps(numbers: Floats) -> None:
    lanes = load_lanes(numbers, 1)
    store_lanes(numbers, 0, 2.0 * (following(lanes) - lanes) + 1.0)


def test_logarithms_over_the_whole_range():
    numbers = np.append(
        2 ** np.random.default_rng(0).uniform(-60, 60, 7996), [1, 2, 2**0.5, 1e-300]
    )
    expected = np.log2(numbers)
    take_logs(numbers)
    np.testing.assert_allclose(numbers, expected, rtol=1e-15, atol=2e-14)
    take_logs(zeros := np.zeros(8))
    assert np.isfinite(zeros).all()


def test_arithmetic_and_the_following_lane():
    take_steps(numbers := np.arange(9.0) ** 2)
    assert numbers.tolist() == [7, 11, 15, 19, 23, 27, 31, 1, 64]
