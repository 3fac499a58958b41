"""Spans, references and Structs let a kernel touch only what it declares."""

from typing import Annotated, Any

import numpy as np
import pytest
from numba.core.errors import TypingError

from c45jit.kernels.common.dtypes import FloatGrid, Floats, Longs, ReadOnly, record
from c45jit.kernels.compiler import UNSET, Struct, kernel
from c45jit.kernels.compiler.vector_compress import compress_floats

POINT = record(x=float, n=int, is_set=bool)
Point, Points = Annotated[Any, POINT, 0], Annotated[Any, POINT, 1]


class Inner(Struct):
    count: int = 3


class Outer(Struct):
    inner: Inner
    source: ReadOnly[Floats]
    target: Floats
    scale: float
    optional: Longs = UNSET


def frozen(array):
    array.setflags(write=False)
    return array


@kernel
def total(numbers: ReadOnly[Floats]) -> float:
    result = 0.0
    for i in range(len(numbers)):
        result += numbers[i]
    return result


@kernel
def fill(numbers: Floats) -> float:
    numbers[:] = 1.0
    return total(numbers[1:])


@kernel
def shift_rows(grid: FloatGrid, first: ReadOnly[Floats]) -> float:
    grid[1] = grid[0]
    grid[0] = first
    return grid[1, 2]


@kernel
def copy_points(source: ReadOnly[Points], target: Points) -> None:
    target[1] = source[0]
    target[1].n += 1
    target[1].is_set = not source[0].is_set


@kernel
def run(outer: Outer) -> int:
    for i in range(len(outer.source)):
        outer.target[i] = outer.scale * outer.source[i]
    outer.inner.count += 1
    return len(outer.optional)


def outer(**changes):
    fields = {"inner": Inner(), "source": frozen(np.ones(2)), "target": np.zeros(2), "scale": 2.5}
    return Outer(**{k: v for k, v in (fields | changes).items() if v is not None})


def test_indexing_slicing_and_assignment():
    assert fill(numbers := np.zeros(4)) == 3 and numbers.tolist() == [1] * 4
    assert total(frozen(np.arange(4.0))) == 6
    assert shift_rows(grid := np.arange(6.0).reshape(2, 3), frozen(np.full(3, 9.0))) == 2
    assert grid.tolist() == [[9, 9, 9], [0, 1, 2]]
    copy_points(frozen(np.array([(0.5, 7, False)], POINT)), points := np.zeros(3, POINT))
    assert points.tolist() == [(0, 0, False), (0.5, 8, True), (0, 0, False)]


WRONG = {
    "same size": np.zeros(4, np.int64),
    "byte order": np.zeros(4, np.dtype(float).newbyteorder()),
    "strided": np.zeros(8)[::2],
    "two dimensions": np.zeros((2, 2)),
    "read-only": frozen(np.zeros(4)),
}


@pytest.mark.parametrize("name", WRONG)
def test_an_array_of_another_kind_is_refused_and_left_alone(name):
    with pytest.raises(TypeError, match=r"numbers must be a contiguous writable .*float64"):
        fill(WRONG[name])
    with pytest.raises(TypeError, match="target must be"):
        outer(target=WRONG[name])
    with pytest.raises(TypeError, match="target must be"):
        outer().target = WRONG[name]
    assert not WRONG[name].any()


def test_records_of_the_same_size_are_told_apart():
    with pytest.raises(TypeError, match="source must be"):
        copy_points(np.zeros(2, record(n=int, x=float, is_set=bool)), np.zeros(2, POINT))


def test_both_sides_see_a_structs_fields():
    state = outer()
    assert run(state) == 0
    assert (state.target.tolist(), state.inner.count) == ([2.5, 2.5], 4)
    state.scale, state.optional = 4, np.zeros(5, np.int64)
    assert run(state) == 5
    assert (state.target.tolist(), state.inner.count) == ([4, 4], 5)


@pytest.mark.parametrize("name", ["inner", "source", "scale"])
def test_a_struct_needs_each_field_that_has_no_default(name):
    with pytest.raises(TypeError, match=f"Outer needs .*{name}"):
        outer(**{name: None})


def test_a_struct_of_another_class_is_refused():
    with pytest.raises(TypeError, match=r"outer must be .*Outer"):
        run(Inner())
    with pytest.raises(TypeError, match=r"inner must be .*Inner"):
        outer(inner=outer())


def write_an_item(points: ReadOnly[Points], state: Outer) -> None:
    state.source[0] = 1.0


def write_a_slice(points: ReadOnly[Points], state: Outer) -> None:
    state.source[1:][:] = state.target[1:]


def write_a_field(points: ReadOnly[Points], state: Outer) -> None:
    points[0].n = 1


def write_in_a_callee(points: ReadOnly[Points], state: Outer) -> None:
    fill(state.source)


def write_in_an_intrinsic(points: ReadOnly[Points], state: Outer) -> None:
    compress_floats(state.target, 0, state.source)


def replace_an_array(points: ReadOnly[Points], state: Outer) -> None:
    state.target = state.target[1:]


@pytest.mark.parametrize(
    "function",
    [
        write_an_item,
        write_a_slice,
        write_a_field,
        write_in_a_callee,
        write_in_an_intrinsic,
        replace_an_array,
    ],
)
def test_a_kernel_that_would_write_where_it_must_not_does_not_compile(function):
    with pytest.raises(TypingError, match=r"read-only|only Python"):
        kernel(function)(np.zeros(1, POINT), outer())
