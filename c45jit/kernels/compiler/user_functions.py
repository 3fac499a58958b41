"""Compiling a user's functions and calling them by address, so that the kernels stay cached."""

import warnings
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

import numba
from numba import types
from numba.core.errors import NumbaWarning
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from c45jit._util.fingerprint import surroundings
from c45jit.kernels.compiler.decorators import call_address, compile_function
from c45jit.kernels.compiler.intrinsics import FLOATS, operation
from c45jit.kernels.compiler.spans import WORD

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_PARAMS = _VECTOR.copy(readonly=True)
TERM_SIGNATURE = types.float64(types.float64, _PARAMS)
FINISH_SIGNATURE = types.float64(types.float64, types.float64, _PARAMS)
TABLE_SIGNATURE = types.float64(_MATRIX, _VECTOR, _PARAMS)


def _as_array(context: Any, builder: Any, kind: Any, span: Any, *shape: Any) -> Any:
    shape = shape or (builder.extract_value(span, 1),)
    strides = [builder.mul(extent, WORD(8)) for extent in shape[1:]] + [WORD(8)]
    array = context.make_array(kind)(context, builder)
    data = builder.extract_value(span, 0)
    context.populate_array(
        array, data=data, shape=list(shape), strides=strides, itemsize=WORD(8), meminfo=None
    )
    return array._getvalue()


def _call(context: Any, builder: Any, signature: Any, address: Any, params: Any, *args: Any) -> Any:
    """Call compiled code. The result is NaN if it raises."""
    args = (*args, _as_array(context, builder, _PARAMS, params))
    status, result = call_address(context, builder, address, signature, args)
    return builder.select(status.is_error, result.type(float("nan")), result)


@operation(types.float64(types.int64, types.float64, FLOATS))
def call_term(context: Any, builder: Any, address: Any, count: Any, params: Any) -> Any:
    """``term(count, params)``."""
    return _call(context, builder, TERM_SIGNATURE, address, params, count)


@operation(types.float64(types.int64, types.float64, types.float64, FLOATS))
def call_finish(context: Any, builder: Any, address: Any, n: Any, s: Any, params: Any) -> Any:
    """``finish(n, s, params)``."""
    return _call(context, builder, FINISH_SIGNATURE, address, params, n, s)


@operation(types.float64(types.int64, FLOATS, types.int64, FLOATS, FLOATS))
def call_table(
    context: Any, builder: Any, address: Any, cells: Any, n_rows: Any, unknown: Any, params: Any
) -> Any:
    """``function(table, unknown, params)``, where the table is the first rows of `cells`."""
    table = _as_array(context, builder, _MATRIX, cells, n_rows, builder.extract_value(unknown, 1))
    vector = _as_array(context, builder, _VECTOR, unknown)
    return _call(context, builder, TABLE_SIGNATURE, address, params, table, vector)


def compile_user_function(function: Any, signature: Any, digest: str) -> Any:
    """The dispatcher of a plain function whose `fingerprint` is `digest`, with bounds checks."""
    rtsys.initialize(cpu_target.target_context)  # code from the disk cache may allocate
    copy = _with_compiled_helpers(getattr(function, "py_func", function), digest, {})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NumbaWarning)  # about speed, which few users can act on
        return compile_function(copy, signature, f"{digest} {signature}", boundscheck=True)


def _with_compiled_helpers(function: Any, digest: str, helpers: dict[Any, Any]) -> FunctionType:
    """A copy of the function in which the plain functions that it calls are Numba's too."""
    if not isinstance(function, FunctionType):
        raise TypeError(f"It must be a def or a lambda, not {function!r}.")
    cells = {name: CellType() for name in function.__code__.co_freevars}
    namespace = {key: value for key, value in function.__globals__.items() if key[:2] == "__"}
    copy = FunctionType(
        function.__code__, namespace, None, function.__defaults__, (*cells.values(),)
    )
    # Machine code is found by name, and all of a module's lambdas share theirs.
    copy.__qualname__ = f"{function.__name__}_{digest}_{len(helpers)}"
    helpers[function] = numba.njit(copy, error_model="numpy", boundscheck=True)
    for name, value in surroundings(function).items():
        if isinstance(value, FunctionType) and not _is_known_to_numba(value):
            if value not in helpers:
                _with_compiled_helpers(value, digest, helpers)
            value = helpers[value]
        if name in cells:
            cells[name].cell_contents = value
        else:
            namespace[name] = value
    return copy


def _is_known_to_numba(function: FunctionType) -> bool:
    context = cpu_target.typing_context
    context.refresh()
    with suppress(ValueError):
        return context.resolve_value_type(function) is not None
    return False
