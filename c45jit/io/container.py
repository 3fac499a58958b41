"""The envelope of a model file: a JSON header and named arrays, under one checksum.

In order, and little-endian:

======== ==========================================================================
8 bytes  ``MAGIC``
uint32   the format version
uint64   the length of the header
header   JSON. Its key ``arrays`` lists the name, dtype and shape of each array
arrays   their bytes in C order, one after another
32 bytes the SHA-256 of everything before
======== ==========================================================================
"""

import hashlib
import json
import math
import os
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45jit.data import limits
from c45jit.errors import ModelFileError
from c45jit.io.atomic_files import StrPath, atomic_write

MAGIC = b"\x89c45jit\n"
VERSION = 1

_PREFIX = struct.Struct("<8sIQ")
_DIGEST_SIZE = hashlib.sha256().digest_size
_DTYPES = ("|b1", "|u1", "<i4", "<i8", "<f4", "<f8")

Arrays = dict[str, NDArray[Any]]


def write_container(path: StrPath, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the file atomically."""
    packed = {
        name: np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        for name, array in arrays.items()
    }
    index = [[name, array.dtype.str, array.shape] for name, array in packed.items()]
    text = json.dumps({**header, "arrays": index}, separators=(",", ":")).encode()
    parts: list[bytes | memoryview] = [_PREFIX.pack(MAGIC, VERSION, len(text)), text]
    parts += (array.ravel().data for array in packed.values())
    _check_size(path, sum(memoryview(part).nbytes for part in parts) + _DIGEST_SIZE)
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for part in parts:
            digest.update(part)
            file.write(part)
        file.write(digest.digest())


def _check_size(path: StrPath, n_bytes: int) -> None:
    if n_bytes > limits.MAX_MODEL_FILE_BYTES:
        raise ModelFileError(
            f"{path}: the model takes {n_bytes:,} bytes, and the limit is "
            f"{limits.MAX_MODEL_FILE_BYTES:,}. Train a smaller one, with a higher min_cases."
        )


def is_container(path: StrPath) -> bool:
    """Whether the file starts as `write_container` starts one."""
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_container(path: StrPath) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a file whose checksum is right.

    A header that is not as `write_container` makes it raises a built-in error such as KeyError.
    """
    with open(path, "rb") as file:
        # Checked first, so that a large file given by mistake is not read.
        if file.read(len(MAGIC)) != MAGIC:
            raise ModelFileError(
                f"{path} is not a c45jit model file. "
                "Make one with Model.save, or with `c45jit train DATA -o MODEL`."
            )
        _check_size(path, os.fstat(file.fileno()).st_size)
        content = memoryview(MAGIC + file.read())
    body, digest = content[:-_DIGEST_SIZE], content[-_DIGEST_SIZE:]
    if hashlib.sha256(body).digest() != digest:
        raise ModelFileError(
            f"{path} has been cut short or altered. Copy it again, or train the model again."
        )
    _, version, header_size = _PREFIX.unpack_from(body)
    if version != VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, but this release reads version {VERSION}. "
            "Upgrade c45jit."
        )
    offset = _PREFIX.size + header_size
    header = json.loads(bytes(body[_PREFIX.size : offset]))
    arrays = {}
    for name, dtype, shape in header.pop("arrays"):
        if dtype not in _DTYPES or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError(f"the array {name!r} has an impossible type or shape")
        arrays[name] = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    if offset != len(body):
        raise ValueError("its arrays do not fill it")
    return header, arrays
