"""Machine operations on sets of rows, which are kept as bits, 64 rows to a word."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from c45jit.kernels.compiler.intrinsics import BYTES, FLOATS, in_every_lane, operation
from c45jit.kernels.compiler.spans import WORD, check_index

WORD_ROWS = 64


def words_for(n_rows: int) -> int:
    """The number of words in a set of that many rows."""
    return -(-n_rows // WORD_ROWS)


@operation(types.int64(types.int64))
def bit_count(context: Any, builder: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return builder.ctpop(word)


@operation(types.int64(types.int64))
def lowest_bit(context: Any, builder: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return builder.cttz(word, cgutils.false_bit)


@operation(types.int64(types.int64))
def without_lowest_bit(context: Any, builder: Any, word: Any) -> Any:
    """``word & (word - 1)``, which in Numba's arithmetic is undefined for the top bit alone."""
    return builder.and_(word, builder.sub(word, WORD(1)))


def _load_lanes(context: Any, builder: Any, span: Any, start: Any, item: Any, size: int) -> Any:
    """A word's worth of items, each as long as `size` of the span's own."""
    data, length = cgutils.unpack_tuple(builder, span, 2)
    check_index(context, builder, start, builder.sub(length, WORD(size * WORD_ROWS - 1)))
    pointer = builder.gep(data, [start], inbounds=True)
    return builder.load(
        builder.bitcast(pointer, ir.VectorType(item, WORD_ROWS).as_pointer()), "", 1
    )


def _code_comparer(size: int) -> Any:
    @operation(types.int64(BYTES, types.int64, types.int64, types.int64))
    def compare(context: Any, builder: Any, codes: Any, word: Any, low: Any, high: Any) -> Any:
        item = ir.IntType(8 * size)
        start = builder.mul(word, WORD(size * WORD_ROWS))
        lanes = _load_lanes(context, builder, codes, start, item, size)
        low, high = (
            in_every_lane(builder, builder.trunc(end, item), WORD_ROWS) for end in (low, high)
        )
        inside = builder.icmp_unsigned("<=", builder.sub(lanes, low), builder.sub(high, low))
        return builder.bitcast(inside, WORD)

    return compare


# (codes, word, low, high) -> which of that word's rows have a code from low to high. The codes take
# 1, 2 or 4 bytes, and low must not be above high.
bytes_between, shorts_between, ints_between = map(_code_comparer, (1, 2, 4))


@operation(types.int64(FLOATS, types.int64, types.float64, types.float64))
def floats_between(context: Any, builder: Any, numbers: Any, word: Any, low: Any, high: Any) -> Any:
    """Which of a word's rows have a number from low to high. NaN is between nothing."""
    start = builder.mul(word, WORD(WORD_ROWS))
    lanes = _load_lanes(context, builder, numbers, start, ir.DoubleType(), 1)
    above = builder.fcmp_ordered(">=", lanes, in_every_lane(builder, low, WORD_ROWS))
    below = builder.fcmp_ordered("<=", lanes, in_every_lane(builder, high, WORD_ROWS))
    return builder.bitcast(builder.and_(above, below), WORD)
