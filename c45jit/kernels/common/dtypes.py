"""The dtypes and constants that kernels and Python share."""

from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Memory = TypeVar("_Memory")
# For an array that a kernel only reads, or a record of one. Whatever comes from a Tree, a RuleList
# or a Dataset needs it, since those arrays may be read-only.
ReadOnly = Annotated[_Memory, "read-only"]

# The metadata, a dtype and a number of dimensions, is what `@kernel` compiles for.
Bytes = Annotated[NDArray[np.uint8], np.dtype(np.uint8), 1]
ByteGrid = Annotated[NDArray[np.uint8], np.dtype(np.uint8), 2]
Flags = Annotated[NDArray[np.bool_], np.dtype(np.bool_), 1]
Shorts = Annotated[NDArray[np.uint16], np.dtype(np.uint16), 1]
Ints = Annotated[NDArray[np.int32], np.dtype(np.int32), 1]
Longs = Annotated[NDArray[np.int64], np.dtype(np.int64), 1]
LongGrid = Annotated[NDArray[np.int64], np.dtype(np.int64), 2]
Floats = Annotated[NDArray[np.float64], np.dtype(np.float64), 1]
FloatGrid = Annotated[NDArray[np.float64], np.dtype(np.float64), 2]

LEAF, NOMINAL, THRESHOLD, SUBSET = range(4)
KIND_NAMES = ("leaf", "nominal", "threshold", "subset")

# Two scores or weights are equal if they differ by at most this, times max(1, their size).
TOLERANCE = 1e-9
# Release 8's ε.
EPSILON = 1e-3

# `Tree` documents these fields.
NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("weight", np.float64),
        ("errors", np.float64),
        ("score", np.float64),
        ("kind", np.int32),
        ("attribute", np.int32),
        ("label", np.int32),
        ("branch", np.int32),
        ("n_branches", np.int32),
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("subset_start", np.int32),
        ("subset_stop", np.int32),
    ],
    align=True,
)
SUBSET_ENTRY = np.dtype([("value", np.int32), ("branch", np.int32)])

Node = Annotated[Any, NODE, 0]
Nodes = Annotated[NDArray[Any], NODE, 1]
SubsetEntries = Annotated[NDArray[Any], SUBSET_ENTRY, 1]


def record(**fields: type) -> np.dtype[Any]:
    """Make the dtype of a record whose fields are `int`, `float` or `bool`."""
    return np.dtype(
        [(name, np.int64 if kind is int else kind) for name, kind in fields.items()], align=True
    )
