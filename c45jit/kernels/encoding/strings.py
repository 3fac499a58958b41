"""Giving each distinct string of an Arrow array a code, straight from the array's buffers."""

from typing import Annotated, Any

from numpy.typing import NDArray

from c45jit.kernels.common.dtypes import Ints, LongGrid, Longs, record
from c45jit.kernels.compiler import Struct, inlined, kernel
from c45jit.kernels.compiler.intrinsics import (
    bit_length,
    bytes_at,
    pick,
    read_int32,
    read_int64,
    smaller,
    stack_longs,
)

# A string is compared by its length and first three words, and only then by the rest.
STRING = record(first=int, second=int, third=int, length=int, address=int, row=int)
String = Annotated[Any, STRING, 0]
Strings = Annotated[NDArray[Any], STRING, 1]

VIEWS = 16  # in place of the width of an offset
_LONGEST_INLINE = 12
HEAD = 24
# Any odd numbers with well-mixed bits will do.
_MIXER, _MIXER_2, _MIXER_3 = 0x61C8864680B583EB, 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


class Dictionary(Struct):
    """The distinct strings so far. `slots` is a hash table of their codes, with -1 for none."""

    strings: Strings
    n_strings: int = 0
    slots: Ints
    batch: Strings  # scratch
    masks: LongGrid  # for each length up to `HEAD`, the bits of the three words that count


@kernel
def _copy_head(address: int, length: int, words: Longs) -> None:
    text = bytes_at(address, length)
    words[:] = 0
    for i in range(smaller(length, HEAD)):
        words[i >> 3] |= int(text[i]) << (8 * (i & 7))


@kernel
def _hash_tail(address: int, length: int) -> int:
    hashed = 0
    for at in range(HEAD, length, 8):
        hashed = (hashed ^ (hashed >> 29) ^ read_int64(address + smaller(at, length - 8))) * _MIXER
    return hashed


@inlined
def _heads_match(one: String, other: String) -> bool:
    difference = (one.first ^ other.first) | (one.second ^ other.second) | (one.third ^ other.third)
    return bool(difference | (one.length ^ other.length) == 0)


@kernel
def _tails_match(one: int, other: int, length: int) -> bool:
    difference = 0
    for at in range(HEAD, length, 8):
        at = smaller(at, length - 8)
        difference |= read_int64(one + at) ^ read_int64(other + at)
    return difference == 0


@kernel
def _probe(dictionary: Dictionary, wanted: String, slot: int) -> int:
    """A string's code, which may be new, or -1 if there is no room."""
    slots, strings = dictionary.slots, dictionary.strings
    while slots[slot] >= 0:
        known = strings[slots[slot]]
        if _heads_match(known, wanted) and _tails_match(
            known.address, wanted.address, known.length
        ):
            return int(slots[slot])
        slot = (slot + 1) & (len(slots) - 1)
    code = dictionary.n_strings
    if code == len(strings):
        return -1
    strings[code] = wanted
    slots[slot], dictionary.n_strings = code, code + 1
    return code


@inlined
def _describe(
    dictionary: Dictionary, address: int, length: int, limit: int, wanted: String
) -> None:
    """The string's buffer ends at `limit`."""
    wanted.address, wanted.length = address, length
    if address + HEAD <= limit:
        masks = dictionary.masks[smaller(length, HEAD)]
        wanted.first = read_int64(address) & masks[0]
        wanted.second = read_int64(address + 8) & masks[1]
        wanted.third = read_int64(address + 16) & masks[2]
    else:
        words = stack_longs(3)
        _copy_head(address, length, words)
        wanted.first, wanted.second, wanted.third = words[0], words[1], words[2]


@kernel
def _describe_views(
    dictionary: Dictionary, index: int, end: int, buffers: LongGrid, batch: Strings
) -> None:
    for i in range(len(batch)):
        view = index + i * VIEWS
        length = int(read_int32(view))
        is_inline = length <= _LONGEST_INLINE
        buffer = buffers[pick(is_inline, 0, read_int32(view + 8))]
        address = pick(is_inline, view + 4, buffer[0] + read_int32(view + 12))
        _describe(dictionary, address, length, pick(is_inline, end, buffer[1]), batch[i])


@kernel
def _describe_offsets(
    dictionary: Dictionary, index: int, width: int, buffer: Longs, batch: Strings
) -> None:
    text, limit = buffer[0], buffer[1]
    start = read_int64(index) if width == 8 else read_int32(index)
    for i in range(len(batch)):
        stop = read_int64(index + 8 * i + 8) if width == 8 else read_int32(index + 4 * i + 4)
        _describe(dictionary, text + start, stop - start, limit, batch[i])
        start = stop


@kernel
def _look_up(dictionary: Dictionary, batch: Strings, first_row: int, codes: Ints) -> bool:
    slots, strings = dictionary.slots, dictionary.strings
    drop = 64 - bit_length(len(slots) - 1)
    for i in range(len(batch)):
        wanted = batch[i]
        hashed = (
            (wanted.first + wanted.length) * _MIXER
            + wanted.second * _MIXER_2
            + wanted.third * _MIXER_3
        )
        if wanted.length > HEAD:
            hashed += _hash_tail(wanted.address, wanted.length)
        slot = (hashed >> drop) & (len(slots) - 1)
        code = slots[slot]
        if code < 0 or wanted.length > HEAD or not _heads_match(strings[code], wanted):
            wanted.row = first_row + i
            code = _probe(dictionary, wanted, slot)
            if code < 0:
                return False
        codes[i] = code
    return True


@kernel
def encode_strings(
    dictionary: Dictionary,
    width: int,
    validity: int,
    index: int,
    offset: int,
    buffers: LongGrid,
    first_row: int,
    codes: Ints,
) -> bool:
    """Fill `codes`, with -1 for null. Return False if the dictionary is too small.

    `validity` (or 0) and `index` are the addresses of the array's first two buffers, the second
    of offsets or of views. `buffers` has the start and the end of each buffer of text.
    """
    end, row = index + (offset + len(codes)) * width, 0
    bits = bytes_at(validity, (offset + len(codes) + 7) >> 3)
    while row < len(codes):
        count = smaller(len(dictionary.batch), len(codes) - row)
        if validity != 0:  # a null's view may hold anything, so batches end before one
            most, count = count, 0
            while (
                count < most
                and (bits[(offset + row + count) >> 3] >> ((offset + row + count) & 7)) & 1
            ):
                count += 1
        if count == 0:
            codes[row] = -1
            row += 1
            continue
        batch, entry = dictionary.batch[:count], index + (offset + row) * width
        if width == VIEWS:
            _describe_views(dictionary, entry, end, buffers, batch)
        else:
            _describe_offsets(dictionary, entry, width, buffers[0], batch)
        if not _look_up(dictionary, batch, first_row + row, codes[row:]):
            return False
        row += count
    return True
