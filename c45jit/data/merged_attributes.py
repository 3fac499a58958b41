"""Merged attributes: several nominal columns as one, whose values are their combinations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from c45jit.data.columns import Array, Coded, Numbers, to_coded
from c45jit.errors import DataError
from c45jit.schema import Attribute, Combination, Schema


def join(attributes: Sequence[Attribute], columns: Sequence[Array]) -> Coded:
    """The combinations that occur, in the order of their codes. One unknown part spoils a row."""
    missing = np.logical_or.reduce([column < 0 for column in columns])
    joined = Coded(np.zeros(len(missing), np.int8), (Combination(),), declared=True)
    for attribute, column in zip(attributes, columns, strict=True):
        # Numbering the pairs afresh at each step keeps the keys small, however many parts follow.
        width = len(attribute.values)
        keys = joined.codes.astype(np.int64) * width + column.astype(np.int64, copy=False)
        pairs = to_coded(Numbers(keys, missing=missing))
        tails = attribute.values if attribute.parts else [(value,) for value in attribute.values]
        values = tuple(
            Combination(joined.values[key // width] + tails[key % width])  # type: ignore[operator]
            for key in pairs.values
        )
        joined = pairs._replace(values=values)
    return joined


def merge(
    schema: Schema, columns: Sequence[Array | None], chosen: Sequence[int]
) -> tuple[Schema, list[Array | None]]:
    """Put one attribute where the first of the chosen ones stands, and take those out."""
    attributes = [schema.attributes[index] for index in chosen]
    _check(attributes)
    arrays = [array for index in chosen if (array := columns[index]) is not None]
    column = join(attributes, arrays)
    parts = tuple(chain.from_iterable(each.parts or (each.name,) for each in attributes))
    name = "+".join(parts)
    while name in (*schema.names, *schema.unmerged.names):
        name += "'"
    merged = Attribute(name, "nominal", column.values, parts=parts)
    pairs = list(zip(schema.attributes, columns, strict=True))
    pairs = [pair for index, pair in enumerate(pairs) if index not in chosen]
    pairs.insert(min(chosen), (merged, column.codes))
    kept, kept_columns = zip(*pairs, strict=True)
    originals = schema.unmerged.attributes
    return replace(schema, attributes=kept, originals=originals), list(kept_columns)


def _check(attributes: Sequence[Attribute]) -> None:
    names = [attribute.name for attribute in attributes]
    if len(set(names)) < max(2, len(names)):
        listed = ", ".join(f'"{name}"' for name in names) or "none"
        raise DataError(f"Merging takes two or more different attributes, but was given {listed}.")
    for attribute in attributes:
        if attribute.kind == "ignore":
            raise DataError(f'Column "{attribute.name}" cannot be both ignored and merged.')
        if attribute.kind != "nominal":
            raise DataError(
                f'Column "{attribute.name}" is numeric, and only nominal ones can be merged. '
                "If its numbers are codes, mark it with --nominal (nominal= in Python)."
            )
