"""From a table and the roles of its columns to the parts of a Dataset."""

import warnings
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from c45jit.data.column_roles import (
    GivenRoles,
    column_names,
    find_columns,
    find_orders,
    find_target,
    find_weight,
    numbered_names,
)
from c45jit.data.column_types import (
    describe,
    describe_ordered,
    describe_target,
    describe_weights,
    may_round,
)
from c45jit.data.columns import Array, Column, ColumnError, take
from c45jit.data.table import Table, open_column, open_table
from c45jit.errors import DataError
from c45jit.kernels.common.dtypes import Floats, Ints
from c45jit.schema import Attribute, Schema, Unit

# The schema, the columns, the labels and the weights.
DatasetParts = tuple[Schema, Sequence[Array | None], Ints, Floats | None]


def frame_parts(frame: Any, target: Hashable, roles: GivenRoles) -> DatasetParts:
    """The work of `Dataset.from_frame`."""
    table = frame if isinstance(frame, Table) else open_table(frame)
    names = column_names(table)
    position = find_target(names, target, roles.ignore, roles.weight)
    labels = _column_at(table, names, position)
    return _assemble(table, names[position], labels, position, roles)


def array_parts(X: Any, y: Any, roles: GivenRoles) -> DatasetParts:
    """The work of `Dataset.from_arrays`."""
    table = open_table(X)
    name = getattr(y, "name", None)
    if not isinstance(name, str) or not name:
        name = "class"
    labels = _beside(table, y, "y")
    return _assemble(table, name, labels, None, roles)


def _weights_column(table: Table, names: Sequence[str], weight: Any) -> Column | None:
    """The column that `weight` names or is."""
    if weight is None:
        return None
    for position in find_weight(names, weight):
        return _column_at(table, names, position)
    return _beside(table, weight, "weight")


def _column_at(table: Table, names: Sequence[str], position: int) -> Column:
    try:
        return table.column(position)
    except ColumnError as error:
        raise error.about(names[position]) from None


def _beside(table: Table, cells: Any, name: str) -> Column:
    """A column that was given apart from its table."""
    try:
        n_rows, column = open_column(cells)
    except ColumnError as error:
        raise error.about(name) from None
    if n_rows != table.n_rows:
        raise DataError(
            f"The table has {table.n_rows:,} rows, but {name} has {n_rows:,}: inconsistent numbers "
            "of samples. Give one for each row."
        )
    return column


def _assemble(
    table: Table,
    target: str,
    target_column: Column,
    target_position: int | None,
    roles: GivenRoles,
) -> DatasetParts:
    names, weight = column_names(table), roles.weight
    weighing = find_weight(names, weight)
    apart = weighing | {target_position}
    positions = [position for position in range(len(names)) if position not in apart]
    if not table.n_rows or not positions:
        raise DataError(
            f"The table has 0 {'feature' if table.n_rows else 'sample'}(s) "
            f"(shape={(table.n_rows, len(positions))}) while a minimum of 1 is required."
        )
    classes, labels = describe_target(target, target_column)
    weights = _weights_column(table, names, weight)
    if labels.min() < 0:
        rows = _labelled_rows(labels, target)
        labels, whole = labels[rows], table
        table = Table(len(rows), len(names), table.names, lambda i: take(whole.column(i), rows))
        weights = weights and take(weights, rows)
    attributes, columns = _describe_all(table, names, positions, roles)
    weight_name = names[min(weighing)] if weighing else None
    schema = Schema(attributes, classes, target, table.names is not None, weight=weight_name)
    try:
        return schema, columns, labels, None if weights is None else describe_weights(weights)
    except ColumnError as error:
        raise error.about(weight if isinstance(weight, str) else "weight") from None


def _labelled_rows(labels: Ints, target: str) -> Array:
    rows = (labels >= 0).nonzero()[0]
    if not len(rows):
        raise DataError(f'The target "{target}" is missing (null or NaN) in every row.')
    warnings.warn(
        f'Dropped {len(labels) - len(rows):,} of {len(labels):,} rows, which have no "{target}".',
        stacklevel=5,
    )
    return rows


def _describe_all(
    table: Table, names: Sequence[str], positions: list[int], roles: GivenRoles
) -> tuple[tuple[Attribute, ...], Sequence[Array | None]]:
    nominal = find_columns(names, roles.nominal, "nominal")
    ignored = find_columns(names, roles.ignore, "one to ignore")
    orders, matrix = find_orders(names, roles.ordered), table.matrix
    plain = not (nominal or ignored or orders) and len(positions) == len(names)
    if matrix is not None and plain and not may_round(matrix):
        unit: Unit = "float32" if matrix.dtype.char == "f" else "float64"
        return _numbered_attributes(len(names), unit), list(matrix.T)
    described: list[tuple[Attribute, Array | None]] = []
    for position in positions:
        name = names[position]
        try:
            if position in ignored:
                described.append((Attribute(name, "ignore"), None))
            elif position in orders:
                described.append(describe_ordered(name, table.column(position), orders[position]))
            else:
                described.append(
                    describe(name, table.column(position), nominal=position in nominal)
                )
        except ColumnError as error:
            raise error.about(name) from None
    attributes, columns = zip(*described, strict=True)
    return attributes, columns


@lru_cache(maxsize=8)
def _numbered_attributes(n_columns: int, unit: Unit) -> tuple[Attribute, ...]:
    return tuple(Attribute(name, "continuous", (), unit) for name in numbered_names(n_columns))
