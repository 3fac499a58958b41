"""How kernels see NumPy's memory: an array as a *span*, and a record as a *reference*.

Numba's own array type counts references and wraps negative indices at every use, which costs more
than the work itself at a small node, and it is slow to compile. A span is just a pointer and a
shape. It supports ``len``, indexing, slicing and assignment to a slice, and under
``NUMBA_BOUNDSCHECK=1`` it checks every one of them.

A read-only array can only become a span that is annotated `ReadOnly`, and a kernel that writes to
such a span, or to one of its records, does not compile.
"""

import operator
from functools import cache
from typing import Any, get_args

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import NativeValue, lower_builtin, lower_cast, models, register_model, unbox

WORD = ir.IntType(64)
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
_CONTIGUOUS, _WRITEABLE = 0x1, 0x400  # bits of an array's `flags.num`


class _Memory(types.Type):  # type: ignore[misc]
    """What spans and references share: one that can be written also serves as a read-only one."""

    def __init__(self, layout: Any, content: str, read_only: bool) -> None:
        self.layout, self.content, self.read_only = layout, content, read_only
        super().__init__(f"read-only {content}" if read_only else content)

    @property
    def key(self) -> Any:
        return self.name, self.layout

    def can_convert_to(self, _: Any, other: Any) -> Any:
        is_alike = isinstance(other, _Memory) and other.content == self.content
        return Conversion.safe if is_alike and other.read_only else None


class Span(_Memory):
    """The Numba type of a C-contiguous array of one or two dimensions."""

    def __init__(self, dtype: Any, ndim: int = 1, read_only: bool = False) -> None:
        super().__init__(dtype := np.dtype(dtype), f"{ndim}-d array of {dtype}", read_only)
        self.ndim, self.stored = ndim, from_dtype(dtype)
        self.item = Reference(dtype, read_only) if dtype.names else self.stored
        self._flags = _CONTIGUOUS if read_only else _CONTIGUOUS | _WRITEABLE

    def check(self, array: Any, name: str) -> None:
        """Raise TypeError unless a kernel can safely take the array as this type."""
        if not (
            isinstance(array, np.ndarray)
            and array.dtype == self.layout
            and array.ndim == self.ndim
            and (array.flags.num & self._flags == self._flags or not array.size)
        ):
            raise TypeError(
                f"{name} must be a contiguous{' writable' * (not self.read_only)} {self}"
            )


class Reference(_Memory):
    """The Numba type of a pointer to a record of some dtype, or to a `Struct` of some class."""

    def __init__(self, layout: Any, read_only: bool = False) -> None:
        super().__init__(layout, str(layout), read_only)

    def check(self, struct: Any, name: str) -> None:
        """Raise TypeError unless this is the type of the Struct."""
        if type(struct) is not self.layout:
            raise TypeError(f"{name} must be a {self}")


@cache
def numba_type(annotation: Any) -> Any:
    """The Numba type for the annotation of a field, or of a kernel's parameter or result."""
    if isinstance(annotation, np.dtype):
        return from_dtype(annotation)
    if (args := get_args(annotation)) and isinstance(args[-1], types.Type):
        return args[-1]
    if getattr(annotation, "__origin__", None) is tuple:
        return types.Tuple([numba_type(member) for member in args])
    if args:
        _, dtype, ndim, *marks = args
        return Span(dtype, ndim, bool(marks)) if ndim else Reference(dtype, bool(marks))
    return _SCALARS.get(annotation) or Reference(annotation)


register_model(Reference)(models.OpaqueModel)


@register_model(Span)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: Span) -> None:
        members = [("data", types.CPointer(span.stored)), ("length", types.int64)]
        super().__init__(manager, span, members + [("width", types.int64)] * (span.ndim - 1))


@lower_cast(_Memory, _Memory)  # type: ignore[untyped-decorator]
def _make_read_only(context: Any, builder: Any, given: _Memory, wanted: _Memory, value: Any) -> Any:
    if not given.can_convert_to(None, wanted):  # typing leaves an intrinsic's operands unchecked
        raise TypingError(f"expected a {wanted}, but got a {given}")
    return value


def refuse_read_only(memory: _Memory) -> None:
    """Stop the compiling of a write."""
    if memory.read_only:
        raise TypingError(f"cannot write to a {memory}")


def make_span(context: Any, builder: Any, span: Span, *members: Any) -> Any:
    """Build a span's value from its pointer and its shape."""
    return cgutils.make_anonymous_struct(builder, members, context.get_value_type(span))


def _indexed(span: Any, index: Any) -> tuple[Any, Any] | None:
    """The type that an index is cast to, and the type of what it selects."""
    if not isinstance(span, Span):
        return None
    if isinstance(index, types.Integer):
        return types.int64, span.item if span.ndim == 1 else Span(span.layout, 1, span.read_only)
    if isinstance(index, types.BaseTuple) and len(index) == span.ndim == 2:
        return types.UniTuple(types.int64, 2), span.item
    if isinstance(index, types.SliceType) and not index.has_step and span.ndim == 1:
        return types.slice2_type, span
    return None


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, _: Any) -> Any:
        found = _indexed(*args)
        return found and found[1](args[0], found[0])


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, _: Any) -> Any:
        span, index, value = args
        if not (found := _indexed(span, index)):
            return None
        is_copy = isinstance(value, _Memory) and value.content == getattr(found[1], "content", "")
        return types.none(span, found[0], value if is_copy else span.item)


@infer_global(len)
class _Length(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, _: Any) -> Any:
        return types.int64(args[0]) if isinstance(args[0], Span) else None


def check_index(context: Any, builder: Any, index: Any, length: Any) -> None:
    """Raise IndexError outside ``range(length)``, if bounds checking is on."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, length)


def _locate(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """The pointer that an index selects, and how many items (None for a single one)."""
    span, index_type = signature.args[:2]
    data, length, *width = cgutils.unpack_tuple(builder, args[0], span.ndim + 1)
    start, count = args[1], None
    if isinstance(index_type, types.SliceType):
        bounds = context.make_helper(builder, index_type, args[1])
        is_open = builder.icmp_signed("==", bounds.stop, WORD(2**63 - 1))
        start, stop = bounds.start, builder.select(is_open, length, bounds.stop)
        count = builder.sub(stop, start)
        check_index(context, builder, stop, builder.add(length, WORD(1)))
        check_index(context, builder, start, builder.add(stop, WORD(1)))
    elif isinstance(index_type, types.BaseTuple):
        row, column = cgutils.unpack_tuple(builder, args[1])
        check_index(context, builder, row, length)
        check_index(context, builder, column, width[0])
        start = builder.add(builder.mul(row, width[0]), column)
    else:
        check_index(context, builder, start, length)
        if width:
            start, count = builder.mul(start, width[0]), width[0]
    return builder.gep(data, [start], inbounds=True), count


@lower_builtin(operator.getitem, Span, types.Any)  # type: ignore[untyped-decorator]
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer, count = _locate(context, builder, signature, args)
    if count is not None:
        return make_span(context, builder, signature.return_type, pointer, count)
    if isinstance(signature.return_type, Reference):
        return builder.bitcast(pointer, cgutils.voidptr_t)
    return context.unpack_value(builder, signature.return_type, pointer)


@lower_builtin(operator.setitem, Span, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (span, _, kind), value = signature.args, args[2]
    refuse_read_only(span)
    pointer, count = _locate(context, builder, signature, args)
    if isinstance(kind, Span):
        source, available = cgutils.unpack_tuple(builder, value, 2)
        check_index(context, builder, builder.sub(available, count), WORD(1))
        cgutils.raw_memmove(builder, pointer, source, count, span.layout.itemsize)
    elif count is None and isinstance(kind, Reference):
        source = builder.bitcast(value, pointer.type)
        cgutils.raw_memmove(builder, pointer, source, WORD(1), span.layout.itemsize)
    elif count is None:
        context.pack_value(builder, kind, value, pointer)
    else:
        with cgutils.for_range(builder, count) as loop:
            context.pack_value(builder, kind, value, builder.gep(pointer, [loop.index]))
    return context.get_dummy_value()


@lower_builtin(len, Span)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@unbox(Span)  # type: ignore[untyped-decorator]
def _unbox_span(span: Span, obj: Any, c: Any) -> Any:
    array = c.context.make_array(types.Array(span.stored, span.ndim, "C"))(c.context, c.builder)
    storage = c.builder.bitcast(array._getpointer(), cgutils.voidptr_t)
    failed = cgutils.is_not_null(c.builder, c.pyapi.numba_array_adaptor(obj, storage))
    shape = cgutils.unpack_tuple(c.builder, array.shape)
    return NativeValue(make_span(c.context, c.builder, span, array.data, *shape), is_error=failed)
