"""Copying the chosen ones of eight items, branch-free, in the best way that the CPU has."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from c45jit.kernels.compiler.intrinsics import INT, call_llvm, operation
from c45jit.kernels.compiler.spans import WORD, Span, check_index

_COMPRESS, _PERMUTE = "experimental.vector.compress.v8i64", "x86.avx2.permd"
_DECLARATIONS = {
    _COMPRESS: "<8 x i64> @llvm.{}(<8 x i64>, <8 x i1>, <8 x i64>)",
    _PERMUTE: "<8 x i32> @llvm.{}(<8 x i32>, <8 x i32>)",
}


def _llvm_has(name: str) -> bool:
    """LLVM gives attributes to the declaration of an intrinsic that it knows, and to no other."""
    return "nounwind" in str(binding.parse_assembly(f"declare {_DECLARATIONS[name].format(name)}"))


def _by_avx512(builder: Any, source: Any, mask: Any, target: Any) -> None:
    eight = ir.VectorType(WORD, 8)
    items = builder.load(builder.bitcast(source, eight.as_pointer()), align=8)
    chosen = builder.bitcast(builder.trunc(mask, ir.IntType(8)), ir.VectorType(ir.IntType(1), 8))
    packed = call_llvm(builder, _COMPRESS, eight, items, chosen, eight(None))
    builder.store(packed, builder.bitcast(target, eight.as_pointer()), align=8)


def _by_avx2(builder: Any, source: Any, mask: Any, target: Any) -> None:
    """Four items at a time, as eight halves, in an order that is looked up."""
    halves = ir.VectorType(INT, 8)
    orders = []
    for bits in range(16):
        lanes = sorted(range(4), key=lambda lane, bits=bits: not bits >> lane & 1)  # type: ignore[misc]
        orders.append(halves([INT(2 * lane + half) for lane in lanes for half in (0, 1)]))
    table = builder.module.globals.get("compress_orders") or cgutils.global_constant(
        builder, "compress_orders", ir.ArrayType(halves, 16)(orders)
    )
    for first in (0, 4):
        bits = builder.and_(builder.lshr(mask, WORD(first)), WORD(15))
        order = builder.load(builder.gep(table, [WORD(0), bits]))
        read = builder.bitcast(builder.gep(source, [WORD(first)]), halves.as_pointer())
        packed = call_llvm(builder, _PERMUTE, halves, builder.load(read, align=8), order)
        builder.store(packed, builder.bitcast(target, halves.as_pointer()), align=8)
        target = builder.gep(target, [builder.ctpop(bits)])


def _one_by_one(builder: Any, source: Any, mask: Any, target: Any) -> None:
    for lane in map(WORD, range(8)):
        builder.store(builder.load(builder.gep(source, [lane])), target)
        target = builder.gep(target, [builder.and_(builder.lshr(mask, lane), WORD(1))])


def _compressor(dtype: Any) -> Any:
    @operation(types.int64(Span(dtype, read_only=True), types.int64, Span(dtype)))
    def compress(context: Any, builder: Any, source: Any, mask: Any, target: Any) -> Any:
        for span in (source, target):
            check_index(context, builder, WORD(7), builder.extract_value(span, 1))
        features = context.codegen().magic_tuple()[2].split(",")
        if "+avx512f" in features and _llvm_has(_COMPRESS):
            emit = _by_avx512
        elif "+avx2" in features and _llvm_has(_PERMUTE):
            emit = _by_avx2
        else:
            emit = _one_by_one
        emit(builder, builder.extract_value(source, 0), mask, builder.extract_value(target, 0))
        return builder.ctpop(builder.and_(mask, WORD(255)))

    return compress


# (source, mask, target) -> how many of source[:8] have their bit set in the mask's low byte.
# Those are copied to the start of the target, which may lie at or before the source. The rest of
# target[:8] may be overwritten.
compress_longs, compress_floats = _compressor("i8"), _compressor("f8")
