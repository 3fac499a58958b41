"""What every reader of a data file gives: the columns' names, and the cells in batches."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, count
from typing import Any, Literal, NamedTuple

import numpy as np

from c45jit.data import limits
from c45jit.data.column_roles import column_names
from c45jit.data.columns import (
    Array,
    Coded,
    Column,
    ColumnError,
    Numbers,
    number_distinct,
    recode,
    renamed,
    take,
    to_coded,
    used_codes,
)
from c45jit.data.notation import DATE_ORDERS, DECIMAL_MARKS, Conventions, tidy_cell
from c45jit.data.table import Table
from c45jit.data.time_zones import common_zone
from c45jit.errors import DataError, OptionError
from c45jit.schema import FileStyle, Kind, Schema

# What a column is to become. One that is "open" is whatever its cells show.
Role = Literal["nominal", "number", "date", "open"]
# The columns to read, by position. A reader may parse all but the nominal ones, to save time.
ColumnRoles = Mapping[int, Role]
# The positions of columns to hand on as the file has them, whether or not they are planned.
Kept = Sequence[int]
# Takes a row that cannot be read: its place, its cells, and the reason.
Reject = Callable[[str, Sequence[str], str], None]


@dataclass(frozen=True)
class Request:
    """The file's name for messages, and the options of `read` that bear on its layout.

    With `reject`, a row that cannot be read is handed to that and left out, and is no error.
    """

    name: str
    schema: Schema | None = None
    target: Hashable = None
    unknown: Any = ()  # one spelling, several or None; a tuple of strings once made
    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None
    streaming: bool = False
    reject: Reject | None = None

    def __post_init__(self) -> None:
        given = () if self.unknown is None else self.unknown
        spellings = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        markers = (*spellings, *(self.schema.unknown if self.schema else ()))
        object.__setattr__(self, "unknown", tuple(dict.fromkeys(str(m).strip() for m in markers)))
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
            raise OptionError.about("separator", separator, "one ASCII character")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise OptionError.about("decimal", self.decimal, '"." or ","')
        if self.date_order not in (None, *DATE_ORDERS):
            raise OptionError.about("date_order", self.date_order, '"dmy" or "mdy"')

    @property
    def style(self) -> FileStyle:
        """How the model's training file was written."""
        return self.schema.style if self.schema else FileStyle()

    def refuse(self, place: str, cells: Sequence[str], reason: str, remedy: str) -> None:
        """Reject a row that cannot be read, or else raise."""
        if self.reject is None:
            raise self.error(f"{reason} {remedy}", place)
        self.reject(place, cells, reason)

    def error(self, message: str, place: str | None = None) -> DataError:
        """An error that starts with the file and, if given, the place in it."""
        return DataError(f"{self.name}, {place}: {message}" if place else f"{self.name}: {message}")


class Declared(NamedTuple):
    """What a file's header says about a column. Without `values`, the cells supply them."""

    kind: Kind
    values: tuple[str, ...] | None = None
    max_values: int | None = None
    date_format: str | None = None
    is_date: bool = False
    ordered: bool = False


class Batch(NamedTuple):
    """Consecutive rows of a file. Text is as the file has it; `place` says where a row is.

    `kept` has the cells of each kept column, as a polars Series or as strings. Where rows may be
    rejected, `cells` gives all of one row's, and `misfits` has those that could not be split.
    """

    n_rows: int
    columns: dict[int, Column]
    place: Callable[[int], str]
    weights: Array | None = None
    kept: Sequence[Any] = ()
    cells: Callable[[int], Sequence[str]] = lambda row: ()
    misfits: Sequence[tuple[str, Sequence[str], str]] = ()

    def take(self, rows: Array) -> "Batch":
        """Some of the rows."""
        columns = {position: take(column, rows) for position, column in self.columns.items()}
        return Batch(
            len(rows),
            {position: _without_unused(column) for position, column in columns.items()},
            lambda row: self.place(int(rows[row])),
            None if self.weights is None else self.weights[rows],
            [
                cells[rows] if hasattr(cells, "dtype") else [cells[row] for row in rows.tolist()]
                for cells in self.kept
            ],
            lambda row: self.cells(int(rows[row])),
        )


@dataclass(frozen=True)
class Source:
    """An open data file.

    Attributes
    ----------
    names
        The columns' names, or None if the file gives none.
    batches
        Reads the planned and the kept columns, from the first row on.
    conventions
        How the file spells numbers and dates; None if it stores types, so that text is just text.
    tidy
        Takes the format's padding and escapes off a cell.
    encoding
        The text's encoding, if the file is text.
    dtypes
        The columns' polars types, if the file stores them.
    never_target
        The columns that are the target only if the user says so.
    separator
        What is between the cells, if the file had a choice.
    """

    n_columns: int
    names: Sequence[str] | None
    batches: Callable[[ColumnRoles, Kept], Iterator[Batch]]
    conventions: Conventions | None
    declared: Mapping[int, Declared] = field(default_factory=dict)
    tidy: Callable[[str], str | None] = tidy_cell
    encoding: str | None = None
    dtypes: Sequence[Any] | None = None
    never_target: Sequence[int] = ()
    separator: str | None = None

    @property
    def style(self) -> FileStyle:
        """How the file is written, as far as it has been read."""
        if self.conventions is None:
            return FileStyle()
        header = None if self.tidy is not tidy_cell else self.names is not None
        return FileStyle(header, self.separator, *self.conventions.followed)


def _without_unused(column: Column) -> Column:
    if isinstance(column, Numbers):
        return column
    used = used_codes(column.codes, len(column.values))
    return renamed(column, [v if u else None for v, u in zip(column.values, used, strict=True)])


def text_column(cells: Sequence[Any]) -> Coded:
    """A column of strings as codes."""
    return Coded(*number_distinct(cells))


def join(batches: Sequence[Batch], names: Sequence[str]) -> Batch:
    """One batch of all the rows."""
    if len(batches) == 1:
        return batches[0]
    starts = [0, *accumulate(batch.n_rows for batch in batches)]
    places = [batch.place for batch in batches]

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return places[index](row - starts[index])

    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate(
            [np.ones(b.n_rows) if b.weights is None else b.weights for b in batches]
        )
    columns = {}
    for position in list(batches[0].columns):
        try:
            # Popped, so that the parts are freed as the whole is built.
            columns[position] = _join_column([batch.columns.pop(position) for batch in batches])
        except ColumnError as error:
            raise error.about(names[position]) from None
    return Batch(starts[-1], columns, place, weights)


def _join_column(parts: list[Any]) -> Column:
    if len(set(map(type, parts))) > 1:  # as where a file stores a column of nulls with no type
        if any(isinstance(part, Coded) and part.values for part in parts):
            parts = list(map(to_coded, parts))
        else:
            like = next(part for part in parts if isinstance(part, Numbers))
            parts = [
                part
                if isinstance(part, Numbers)
                else like._replace(
                    array=np.zeros(len(part.codes), like.array.dtype), missing=part.codes < 0
                )
                for part in parts
            ]
    if isinstance(parts[0], Coded):
        values = list(dict.fromkeys(chain.from_iterable(part.values for part in parts)))
        is_declared = all(part.declared and part.values == parts[0].values for part in parts)
        if not is_declared:
            # Sorted, as a Dataset will want them, which spares it another pass over the codes.
            values.sort(key=str)
        code_of = dict(zip(values, count()))
        codes = [recode(part.codes, list(map(code_of.__getitem__, part.values))) for part in parts]
        dtype = np.int8 if len(values) < 128 else np.int32
        whole = np.concatenate(codes, dtype=dtype, casting="unsafe")
        return Coded(whole, tuple(values), is_declared, is_declared and parts[0].ordered)
    units = {part.unit for part in parts}
    if len(units) > 1 and units != {"float32", "float64"}:
        raise ColumnError(f"is {' and '.join(sorted(units))} in different files. Store it alike.")
    zone = common_zone(part.zone for part in parts)
    missing = None
    if any(part.missing is not None for part in parts):
        missing = np.concatenate(
            [np.zeros(len(p.array), bool) if p.missing is None else p.missing for p in parts]
        )
    joined = Numbers(np.concatenate([part.array for part in parts]), max(units), missing, zone)
    return Numbers(joined.filled(), joined.unit) if joined.array.dtype.kind == "f" else joined


def names_of(source: Source, request: Request) -> Sequence[str]:
    """The columns' own names, or x0, x1, …."""
    try:
        return column_names(Table(0, source.n_columns, source.names, NotImplemented))
    except DataError as error:
        raise request.error(str(error)) from None


def read_whole(source: Source, roles: Mapping[int, Role], request: Request) -> Batch:
    """All the rows of a file as one batch."""
    plan = dict(roles)
    while True:
        batches, n_rows, n_bytes = [], 0, 0
        for batch in source.batches(plan, ()):
            batches.append(batch)
            n_rows += batch.n_rows
            n_bytes += sum(column[0].nbytes for column in batch.columns.values())
            limits.check_memory(n_bytes, n_rows)
            if request.schema is None:
                limits.check_shape(n_rows, source.n_columns)
        if not batches:
            if request.schema is None:
                raise request.error("the file has a header but no cases.")
            nothing = Coded(np.empty(0, np.int32), ())
            return Batch(0, dict.fromkeys(plan, nothing), str)
        mixed = [i for i in plan if len({type(batch.columns[i]) for batch in batches}) > 1]
        if source.conventions is None or all(plan[i] == "nominal" for i in mixed):
            return join(batches, names_of(source, request))
        # Text came after plain numbers, whose spelling is gone and may now matter.
        plan.update(dict.fromkeys(mixed, "nominal"))
