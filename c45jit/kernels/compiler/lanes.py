"""Eight floats as one value, for loops that are too short for LLVM's own vectoriser to pay.

Lanes can be added, subtracted and multiplied, with each other or with a float. LLVM uses the widest
vectors that the processor has.
"""

import math
import operator
from functools import reduce
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from c45jit.kernels.compiler.intrinsics import FLOATS, INT, in_every_lane, operation
from c45jit.kernels.compiler.spans import WORD, Span, check_index

N_LANES = 8
_DOUBLES, _WORDS = ir.VectorType(ir.DoubleType(), N_LANES), ir.VectorType(WORD, N_LANES)
_FUSED = ("contract",)  # lets a product and a sum become one instruction


class _LanesType(types.Type):  # type: ignore[misc]
    pass


LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))
Lanes = Annotated[Any, LANES]


def _lanes(builder: Any, value: Any) -> Any:
    value = ir.DoubleType()(value) if isinstance(value, float) else value
    return value if value.type == _DOUBLES else in_every_lane(builder, value, N_LANES)


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: Any, _: Any) -> Any:
            return LANES(*args) if LANES in args and {*args} <= {LANES, types.float64} else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*(_lanes(builder, x) for x in args), flags=_FUSED)

    for each in operators:
        infer_global(each)(Typing)
        for operands in ((LANES, LANES), (LANES, types.float64), (types.float64, LANES)):
            lower_builtin(each, *operands)(emit)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")


def _pointer(context: Any, builder: Any, span: Any, start: Any) -> Any:
    check_index(context, builder, start, builder.extract_value(span, 1))
    check_index(
        context, builder, builder.add(start, WORD(N_LANES - 1)), builder.extract_value(span, 1)
    )
    return builder.bitcast(
        builder.gep(builder.extract_value(span, 0), [start]), _DOUBLES.as_pointer()
    )


@operation(LANES(FLOATS, types.int64))
def load_lanes(context: Any, builder: Any, span: Any, start: Any) -> Any:
    """``span[start : start + 8]``."""
    return builder.load(_pointer(context, builder, span, start), align=8)


@operation(types.none(Span("f8"), types.int64, LANES))
def store_lanes(context: Any, builder: Any, span: Any, start: Any, lanes: Any) -> None:
    """``span[start : start + 8] = lanes``."""
    builder.store(lanes, _pointer(context, builder, span, start), align=8)


@operation(LANES(types.float64))
def repeated(context: Any, builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return _lanes(builder, number)


@operation(LANES(LANES))
def following(context: Any, builder: Any, lanes: Any) -> Any:
    """In each lane, the next lane's number. The last keeps its own."""
    order = ir.VectorType(INT, N_LANES)([*range(1, N_LANES), N_LANES - 1])
    return builder.shuffle_vector(lanes, lanes, order)


@operation(LANES(LANES))
def not_below_zero(context: Any, builder: Any, lanes: Any) -> Any:
    """max(x, 0), and 0 for NaN."""
    return builder.select(builder.fcmp_ordered(">", lanes, _DOUBLES(None)), lanes, _DOUBLES(None))


@operation(types.float64(LANES))
def sum_of_lanes(context: Any, builder: Any, lanes: Any) -> Any:
    """The sum of the eight."""
    return reduce(builder.fadd, (builder.extract_element(lanes, INT(i)) for i in range(N_LANES)))


@operation(types.int64(LANES, types.float64))
def lanes_reaching(context: Any, builder: Any, lanes: Any, bar: Any) -> Any:
    """A bit for each lane that is at least `bar`."""
    reaches = builder.fcmp_ordered(">=", lanes, _lanes(builder, bar))
    return builder.zext(builder.bitcast(reaches, ir.IntType(N_LANES)), WORD)


@operation(LANES(LANES))
def lg_of_lanes(context: Any, builder: Any, lanes: Any) -> Any:
    """lg x to within 2e-14, and a finite number for 0.

    With x = m·2^e and m within √2 of 1, lg x is e + 2·atanh(z) / ln 2, where z = (m − 1) / (m + 1).
    """
    bits, shift = builder.bitcast(lanes, _WORDS), _WORDS([52] * N_LANES)
    least = _WORDS([int(np.float64(math.sqrt(0.5)).view(np.int64))] * N_LANES)
    exponent = builder.ashr(builder.sub(bits, least), shift)
    m = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _DOUBLES)
    z = builder.fdiv(builder.fsub(m, _lanes(builder, 1.0)), builder.fadd(m, _lanes(builder, 1.0)))

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)

    # The series is summed in pairs, which wait for each other less than the steps of Horner's rule.
    terms, power = [_lanes(builder, 2 / math.log(2) / n) for n in range(1, 17, 2)], z
    while len(terms) > 1:
        power = builder.fmul(power, power)
        terms = [multiply_add(b, power, a) for a, b in zip(terms[::2], terms[1::2], strict=True)]
    whole = builder.sitofp(builder.trunc(exponent, ir.VectorType(INT, N_LANES)), _DOUBLES)
    return multiply_add(z, terms[0], whole)
