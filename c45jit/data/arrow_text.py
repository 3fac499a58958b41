"""Codes for a column of strings from any library, read through Arrow's C stream interface."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np

from c45jit.errors import DataError
from c45jit.kernels.common.dtypes import Ints, Longs
from c45jit.kernels.encoding.strings import HEAD, STRING, VIEWS, Dictionary, encode_strings

_RELEASE = CFUNCTYPE(None, c_void_p)
_GET = CFUNCTYPE(c_int, c_void_p, c_void_p)
_WIDTHS = {b"u": 4, b"U": 8, b"vu": VIEWS, b"z": 4, b"Z": 8, b"vz": VIEWS}
_FIRST_ROOM = 1 << 10
_MASKS = (255 * np.tri(HEAD + 1, HEAD, -1, np.uint8)).view(np.int64)


class _ArrowSchema(ctypes.Structure):
    _fields_ = (
        ("format", c_char_p),
        ("unused", c_int64 * 6),
        ("release", _RELEASE),
        ("own", c_void_p),
    )


class _ArrowArray(ctypes.Structure):
    _fields_ = (
        *(
            (name, c_int64)
            for name in ("length", "null_count", "offset", "n_buffers", "n_children")
        ),
        ("buffers", POINTER(c_int64)),
        ("unused", c_void_p * 2),
        ("release", _RELEASE),
        ("own", c_void_p),
    )


class _ArrowStream(ctypes.Structure):
    _fields_ = (("get_schema", _GET), ("get_next", _GET))


_stream_in = ctypes.PYFUNCTYPE(POINTER(_ArrowStream), ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def encode_text(column: Any) -> tuple[Ints, Longs]:
    """Each row's code (-1 for null), and for each code the first row that has it."""
    capsule = column.__arrow_c_stream__()
    stream = _stream_in(capsule, b"arrow_array_stream")
    with ExitStack() as held:
        width = _WIDTHS[_take(stream, stream.contents.get_schema, _ArrowSchema(), held).format]
        chunks = list(_chunks(stream, held))
        codes, room = np.empty(sum(chunk.length for chunk in chunks), np.int32), _FIRST_ROOM
        while (rows := _encode(chunks, width, room, codes)) is None:
            room = min(32 * room, 1 << len(codes).bit_length())
    return codes, rows


def _take(stream: Any, get: Any, into: Any, held: ExitStack) -> Any:
    if get(stream, byref(into)):
        raise DataError("The table's library could not hand over a column of text.")
    if into.release:
        held.callback(into.release, byref(into))
    return into


def _chunks(stream: Any, held: ExitStack) -> Iterator[_ArrowArray]:
    while (chunk := _take(stream, stream.contents.get_next, _ArrowArray(), held)).release:
        if chunk.length:
            yield chunk


def _encode(chunks: list[_ArrowArray], width: int, room: int, codes: Ints) -> Longs | None:
    slots = np.full((8 if room == _FIRST_ROOM else 2) * room, -1, np.int32)
    dictionary, start = (
        Dictionary(
            strings=np.empty(room, STRING), slots=slots, batch=np.empty(128, STRING), masks=_MASKS
        ),
        0,
    )
    for chunk in chunks:
        validity, index, *texts = chunk.buffers[: chunk.n_buffers]
        if width == VIEWS:  # the last buffer holds the sizes of the others
            sizes = (
                ctypes.cast(texts.pop(), POINTER(c_int64))[: len(texts)] if len(texts) > 1 else []
            )
        else:
            offsets = ctypes.cast(index, POINTER(c_int64 if width == 8 else c_int32))
            sizes = [offsets[chunk.offset + chunk.length]]
        ranges = [(text, text + size) for text, size in zip(texts, sizes, strict=False)]
        buffers, part = np.array(ranges or [(0, 0)], np.int64), codes[start : start + chunk.length]
        validity = validity if chunk.null_count else 0
        if not encode_strings(
            dictionary, width, validity, index, chunk.offset, buffers, start, part
        ):
            return None
        start += chunk.length
    return dictionary.strings["row"][: dictionary.n_strings].copy()
