"""Named arrays and numbers that Python allocates and kernels share by one pointer.

A NamedTuple would be copied field by field at every call between kernels, and a jitclass cannot
be cached on disk.
"""

import ctypes
import struct
from functools import partial
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    unbox,
)
from numpy.typing import NDArray

from c45jit.kernels.compiler.spans import Reference, Span, make_span, numba_type, refuse_read_only

UNSET: Any = None  # the default of an array that stays empty, or of a Struct that is not used


@dataclass_transform(kw_only_default=True)
class Struct:
    """The base of classes whose annotated fields kernels can read and write.

    A field is a number, an array (annotated with an alias from `dtypes`) or another Struct. One
    without a default must be given. Either side may set a number. Only Python may set the others,
    and it must set nothing while a kernel runs.
    """

    fields: ClassVar[dict[str, tuple[Any, int]]]  # annotation and offset, as a dtype has them
    _slots: ClassVar[dict[str, tuple[int, Any, int]]]  # first word, type, and ndim or -1
    _words: ClassVar[struct.Struct]
    _defaults: ClassVar[list[Any]]
    _required: ClassVar[set[str]]

    def __init_subclass__(cls) -> None:
        cls.fields, cls._slots, cls._defaults, codes = {}, {}, [], ""
        cls._required = cls.__annotations__.keys() - vars(cls).keys()
        for name, annotation in cls.__annotations__.items():
            is_number = annotation in (int, float, bool)
            kind = annotation if is_number else numba_type(annotation)
            ndim = getattr(kind, "ndim", 0)
            cls.fields[name] = annotation, 8 * len(codes)
            cls._slots[name] = len(codes), kind, -1 if is_number else ndim
            codes += "d" if kind is float else "q" * (1 + ndim)
            cls._defaults += [vars(cls).get(name) or 0] * (1 + ndim)
            if is_number:
                setattr(cls, name, property(partial(cls._read_number, name=name)))
        cls._words = struct.Struct(codes)

    def __init__(self, **fields: Any) -> None:
        if not self._required <= fields.keys():
            raise TypeError(f"{type(self).__name__} needs {sorted(self._required - fields.keys())}")
        own = vars(self)
        own["_memory"] = memory = np.empty(self._words.size, np.uint8)
        own["_address"] = address_of(memory)
        self._write(self._defaults.copy(), fields)

    def __setattr__(self, name: str, value: Any) -> None:
        self._write(list(self._words.unpack(vars(self)["_memory"])), {name: value})

    def _read_number(self, name: str) -> Any:
        at, kind, _ = self._slots[name]
        return kind(self._words.unpack(vars(self)["_memory"])[at])

    def _write(self, words: list[Any], fields: dict[str, Any]) -> None:
        slots = self._slots
        for name, value in fields.items():
            at, kind, ndim = slots[name]
            if ndim < 0:
                words[at] = kind(value)
                continue
            kind.check(value, name)
            words[at : at + 1 + ndim] = (
                (address_of(value), *value.shape) if ndim else [value._address]
            )
        self._words.pack_into(vars(self)["_memory"], 0, *words)
        vars(self).update(fields)  # keeps the arrays alive


def address_of(array: NDArray[Any]) -> int:
    """The address of an array's first item. The caller keeps the array alive."""
    # In NumPy's C interface it is the first field. `array.ctypes.data` takes ten times as long.
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, owner: Reference, name: str) -> Any:
        return numba_type(owner.layout.fields[name][0]) if name in owner.layout.fields else None


def _field(context: Any, builder: Any, owner: Reference, value: Any, name: str) -> Any:
    annotation, offset = owner.layout.fields[name]
    kind, address = numba_type(annotation), builder.gep(value, [cgutils.intp_t(offset)], True)
    return kind, builder.bitcast(address, context.get_data_type(kind).as_pointer())


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, owner: Reference, value: Any, name: str) -> Any:
    kind, address = _field(context, builder, owner, value, name)

    def load_constant(pointer: Any) -> Any:
        # No kernel can change the field, so LLVM need not load it again after every store.
        loaded = builder.load(pointer)
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(kind, Span):
        members = (cgutils.gep_inbounds(builder, address, 0, i) for i in range(1 + kind.ndim))
        return make_span(context, builder, kind, *map(load_constant, members))
    if isinstance(kind, Reference):
        return load_constant(address)
    return context.unpack_value(builder, kind, address)


@lower_setattr_generic(Reference)  # type: ignore[untyped-decorator]
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    refuse_read_only(signature.args[0])
    kind, address = _field(context, builder, signature.args[0], args[0], name)
    if isinstance(kind, Span | Reference):
        raise TypingError(f"only Python may set {name}")
    value = context.cast(builder, args[1], signature.args[1], kind)
    context.pack_value(builder, kind, value, address)


@unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox_struct(_: Reference, obj: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(obj, "_address")
    address = c.pyapi.long_as_voidptr(number)
    c.pyapi.decref(number)
    return NativeValue(address, is_error=c.pyapi.c_api_error())
