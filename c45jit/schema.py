"""What the columns of a table mean: its attributes and its classes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

Kind = Literal["continuous", "nominal", "ignore"]
Unit = Literal["float64", "float32", "date", "datetime", "time"]


class Combination(tuple[Hashable, ...]):
    """A value of a merged attribute: one value of each part. It prints as ``sunny+high``."""

    __slots__ = ()

    def __str__(self) -> str:
        return "+".join(repr(text) if "+" in text or not text else text for text in map(str, self))


class FileStyle(NamedTuple):
    """How a file was written, in the terms of `read`. What it did not show is None."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Attribute:
    """One column.

    Attributes
    ----------
    name
        The column's name as text; ``x0``, ``x1``, … for the columns of an array.
    kind
        A continuous attribute is tested by threshold, a nominal one by value.
    values
        A nominal attribute's values in order. A value's *code* is its index here.
    unit
        What a continuous attribute's numbers are: plain numbers of that precision, days since
        1970-01-01 (``"date"``), microseconds since then in UTC (``"datetime"``), or seconds since
        midnight (``"time"``).
    parts
        For a merged attribute, the names of the columns that it joins. Its values are then
        `Combination` tuples.
    ordered
        Whether a nominal attribute's values rise. It is then tested by a threshold on their codes.
    zone
        The time zone of the training moments, if they had one: a name, an offset such as
        ``"+09:00"``, or ``"mixed"``. A later moment without a zone is taken to be in it.
    """

    name: str
    kind: Kind
    values: tuple[Hashable, ...] = ()
    unit: Unit = "float64"
    parts: tuple[str, ...] = ()
    ordered: bool = False
    zone: str | None = None

    @property
    def is_cut(self) -> bool:
        """Whether the attribute is tested by threshold."""
        return self.ordered or self.kind == "continuous"


@dataclass(frozen=True)
class Schema:
    """The attributes and the classes, each in declared order.

    Attributes
    ----------
    attributes
        Every column but the target and the weight, ignored ones included.
    classes
        The labels. A class's *index* is its position here.
    target
        The name of the column that holds the labels.
    named
        Whether the names came with the data. If not, columns are matched by position.
    originals
        If some attributes are merged, all of them as they were before: the columns that tables
        and files have. Otherwise empty.
    unknown
        What marked unknown values in the training file, beside ``?`` and an empty cell. It does
        so in every file, table and typed case that is read under this schema.
    weight
        The name of the column that held the case weights, if one did.
    style
        How the training file was written. Later ones are read so, unless they show otherwise.
    """

    attributes: tuple[Attribute, ...]
    classes: tuple[Hashable, ...]
    target: str = "class"
    named: bool = True
    originals: tuple[Attribute, ...] = ()
    unknown: tuple[str, ...] = field(default=(), compare=False)
    weight: str | None = field(default=None, compare=False)
    style: FileStyle = field(default=FileStyle(), compare=False, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """The attributes' names."""
        return tuple(attribute.name for attribute in self.attributes)

    @property
    def unmerged(self) -> "Schema":
        """The schema of the original columns."""
        return replace(self, attributes=self.originals, originals=()) if self.originals else self

    def sources(self, indices: Iterable[int]) -> list[int]:
        """Where the columns that those attributes are made of stand in `unmerged`, in order."""
        if not self.originals:
            return list(indices)
        index_of = {attribute.name: index for index, attribute in enumerate(self.originals)}
        chosen = (self.attributes[index] for index in indices)
        return [index_of[name] for each in chosen for name in each.parts or (each.name,)]


def usable_attributes(schema: Schema) -> list[int]:
    """The indices of the attributes that are not ignored."""
    return [index for index, each in enumerate(schema.attributes) if each.kind != "ignore"]
