"""Several files as one table, whose folders may be partitioned as in Hive."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

import numpy as np

from c45jit._util.words import counted, quoted
from c45jit.data.columns import Coded, from_objects, take
from c45jit.errors import DataError
from c45jit.io.read_ahead import map_ahead
from c45jit.io.source import Batch, ColumnRoles, Kept, Request, Source

Opener = Callable[[str, Request], AbstractContextManager[Source]]

_PARTITION = r"([^/\\=]+)=([^/\\]*)"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_FILES_AHEAD = 2
_SMALL_FILE_BYTES = 2**24  # a larger file reads ahead by itself, and would take memory as it waits


def join_files(first: Source, files: list[str], request: Request, open_file: Opener) -> Source:
    """The files one after another, under the names of the `first`, which is open.

    Each ``key=value`` folder above them gives one more column.
    """
    width, names = first.n_columns, first.names
    parts = _partitions(files, first) if names is not None else {}
    keys = list(parts)

    def batches_of(index: int, plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        own = request_for(files[index], request)
        label = _label(files[index], request)
        with open_file(files[index], own) if index else nullcontext(first) as source:
            at = _positions(source, first, [i for i in (*plan, *kept) if i < width], own)
            inner = {at[i]: role for i, role in plan.items() if i < width}
            values = [parts[key][index] for key in keys]
            for batch in source.batches(inner, [at[i] for i in kept if i < width]):
                everywhere, cells = np.zeros(batch.n_rows, np.int8), iter(batch.kept)
                columns = {
                    i: batch.columns[at[i]]
                    if i < width
                    else take(_constant(values[i - width], first), everywhere)
                    for i in plan
                }
                whole = [
                    next(cells) if i < width else [values[i - width]] * batch.n_rows for i in kept
                ]
                if dtypes is not None:
                    whole = list(map(partial(_as_stored, own), whole, (dtypes[i] for i in kept)))
                place = partial(_place, label, batch.place)
                yield batch._replace(columns=columns, kept=whole, place=place)

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        def begin(index: int) -> Iterator[Batch]:
            rest = batches_of(index, plan, kept)
            is_small = os.path.getsize(files[index]) <= _SMALL_FILE_BYTES
            return chain(list(islice(rest, 1)), rest) if is_small else rest

        # One small file keeps only one thread busy. Rejected rows must come in order, though.
        is_ordered = request.reject is not None and first.dtypes is None
        indices = range(len(files))
        begun = map(begin, indices) if is_ordered else map_ahead(begin, indices, _FILES_AHEAD)
        return chain.from_iterable(begun)

    dtypes = first.dtypes
    if dtypes is not None:
        import polars as pl

        dtypes = [*dtypes, *(pl.Series(values).dtype for values in parts.values())]
    return replace(
        first,
        n_columns=width + len(keys),
        names=names and [*names, *keys],
        batches=batches,
        dtypes=dtypes,
        never_target=[*first.never_target, *range(width, width + len(keys))],
    )


def request_for(file: str, request: Request) -> Request:
    """The request for one of the files, whose rejected rows name it."""
    if (reject := request.reject) is None:
        return replace(request, name=file)
    label = _label(file, request)
    return replace(
        request, name=file, reject=lambda place, *rest: reject(f"{label}, {place}", *rest)
    )


def _label(file: str, request: Request) -> str:
    return file.removeprefix(os.path.join(request.name, ""))


def _place(label: str, place: Callable[[int], str], row: int) -> str:
    return f"{label}, {place(row)}"


def _partitions(files: list[str], first: Source) -> dict[str, list[Any]]:
    """For each key that the files do not store, its value in each file."""
    pairs = [
        {
            unquote(key): unquote(value)
            for key, value in re.findall(_PARTITION, os.path.dirname(file))
        }
        for file in files
    ]
    parts = {}
    for key in pairs[0]:
        if key in (first.names or ()):
            continue
        if lacking := [file for file, own in zip(files, pairs, strict=True) if key not in own]:
            raise DataError(f"{lacking[0]}: unlike {files[0]}, it is in no {key}= folder. Move it.")
        values: list[Any] = [None if own[key] == _HIVE_NULL else own[key] for own in pairs]
        is_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text or "0") for text in values)
        if is_whole and first.conventions is None:
            values = [int(text) if text else None for text in values]
        parts[key] = values
    return parts


def _constant(value: Any, first: Source) -> Any:
    if first.conventions is not None:
        return Coded(np.zeros(1, np.int8), (value or "",))
    return from_objects([value])


def _positions(
    source: Source, first: Source, wanted: list[int], request: Request
) -> dict[int, int]:
    """Where a file has the `wanted` columns of the first."""
    remedy = "Read it apart, or choose the files with a pattern such as *.csv."
    if (source.conventions is None, source.tidy) != (first.conventions is None, first.tidy):
        raise request.error(f"it is in another format than the first file. {remedy}")
    if first.names is None or source.names is None:
        if (source.names, source.n_columns) != (first.names, first.n_columns):
            raise request.error(
                f"it has {counted(source.n_columns, 'column')} and "
                f"{'a' if source.names else 'no'} header, unlike the first file. {remedy}"
            )
        return dict(zip(wanted, wanted, strict=True))
    found = dict(zip(source.names, range(source.n_columns), strict=True))
    for name in (first.names[position] for position in wanted):
        if name not in found:
            raise request.error(f"it lacks the first file's column {quoted(name)}. {remedy}")
    return {position: found[first.names[position]] for position in wanted}


def _as_stored(request: Request, cells: Any, dtype: Any) -> Any:
    """A kept column in the type that the first file gives it, unless that would change it."""
    import polars as pl

    column = pl.Series(cells)
    if column.dtype == dtype:
        return column
    try:
        if (cast := column.cast(dtype)).cast(column.dtype).equals(column):
            return cast
    except pl.exceptions.PolarsError:
        pass
    raise request.error(
        f"column {quoted(column.name)} is {column.dtype}, but {dtype} in the first file. Store it "
        "alike in all, or do not keep it."
    )
