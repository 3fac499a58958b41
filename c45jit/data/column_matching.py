"""Finding a model's attributes among the columns of a table or a file."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from c45jit.data.cell_matching import match, match_labels, spelled
from c45jit.data.columns import TIME_DTYPES, Array, ColumnError
from c45jit.data.merged_attributes import join
from c45jit.data.notation import fold
from c45jit.data.table import Table, open_table, refuse_duplicates
from c45jit.errors import DataError, first_few
from c45jit.schema import Schema


def conform(table: Any, schema: Schema, needed: Sequence[int]) -> tuple[int, list[Array]]:
    """The number of rows, and the columns of the `needed` attributes as the schema has them.

    Columns are matched by name if both sides have names, and otherwise by position. In a nominal
    column, a null is `UNKNOWN` and a value that the schema does not list is `UNSEEN`.
    """
    source = open_table(table)
    if schema.originals:
        return source.n_rows, _conform_merged(source, schema, needed)
    columns = []
    for index, position in zip(needed, locate(source, schema, needed), strict=True):
        attribute = schema.attributes[index]
        if (
            source.matrix is not None
            and not schema.unknown
            and attribute.kind == "continuous"
            and attribute.unit not in TIME_DTYPES
        ):
            columns.append(source.matrix[:, position])
            continue
        try:
            columns.append(match(source.column(position), attribute, schema))
        except ColumnError as error:
            raise error.about(attribute.name) from None
    return source.n_rows, columns


def _conform_merged(source: Table, schema: Schema, needed: Sequence[int]) -> list[Array]:
    sources = schema.sources(needed)
    originals = (schema.originals[index] for index in sources)
    found = zip(originals, conform(source, schema.unmerged, sources)[1], strict=True)
    columns = []
    for attribute in (schema.attributes[index] for index in needed):
        parts, arrays = zip(*islice(found, len(attribute.parts) or 1), strict=True)
        columns.append(match(join(parts, arrays), attribute) if attribute.parts else arrays[0])
    return columns


def locate(source: Table, schema: Schema, needed: Sequence[int]) -> Sequence[int]:
    """Where the `needed` attributes are among a table's columns."""
    if source.names is None or not schema.named:
        if source.n_columns != len(schema.attributes):
            raise DataError(
                f"X has {source.n_columns} features, but c45jit is expecting "
                f"{len(schema.attributes)} features as input. Without names on both sides, "
                "give the columns of the training table, in its order."
            )
        return needed
    refuse_duplicates(source.names)
    positions, _ = columns_by_name(source.names, schema, None, needed)
    return [positions[index] for index in needed]


def absent(name: object, names: Sequence[str], role: str) -> DataError:
    """The error for a column that is not there, with the names that it may have meant."""
    from difflib import get_close_matches

    close = get_close_matches(str(name), names, n=1)
    listed = first_few(names, '"{}"'.format)
    hint = f'Did you mean "{close[0]}"?' if close else f"The columns are {listed}."
    return DataError(f'There is no column "{name}", {role}. {hint}')


def columns_by_name(
    names: Sequence[str], schema: Schema, target: int | None, needed: Sequence[int] | None
) -> tuple[dict[int, int], int | None]:
    """Each attribute's column, and the target's. Letter case counts only where it must."""
    exact = {name: position for position, name in enumerate(names)}
    wanted = [*schema.names, schema.target]
    loose: dict[str, list[int]] = {}
    for name in exact.keys() - set(wanted):
        loose.setdefault(fold(name), []).append(exact[name])
    positions = {}
    for index, name in enumerate(wanted):
        if name in exact:
            positions[index] = exact[name]
        elif loose and len(loose.get(fold(name), ())) == 1:
            positions[index] = loose.pop(fold(name))[0]
    named_target = positions.pop(len(schema.attributes), None)
    for index in needed if needed is not None else range(not positions):
        if index not in positions:
            raise absent(wanted[index], names, "which the model needs")
    if target is None and named_target not in positions.values():
        target = named_target
    return positions, target


def columns_by_position(
    names: Sequence[str],
    has_header: bool,
    schema: Schema,
    target: int | None,
    weight: int | None,
    apart: set[int],
) -> tuple[dict[int, int], int | None]:
    """Each attribute's column, and the target's: where it was in training, or else last.

    `apart` has the columns that the file marks as no attribute, such as a row index.
    """
    apart = apart - {
        i for i, attribute in enumerate(schema.attributes) if attribute.kind == "ignore"
    }
    free = [i for i in range(len(names)) if i not in apart and i not in (target, weight)]
    if target is None and len(free) == len(schema.attributes) + 1:
        target = next((i for i in free if names[i] == schema.target), free[-1])
        if has_header and names[target] != schema.target and ends_alike(schema):
            raise DataError(
                f"found {len(free)} columns for a model of {len(schema.attributes)} attributes "
                "without names, and cannot tell which is the extra one. Name it, whether it holds "
                "the classes or an id, with --target (target= in Python)."
            )
        free.remove(target)
    if len(free) != len(schema.attributes):
        raise DataError(
            f"found {len(names) - len(apart)} columns, but the model has {len(schema.attributes)} "
            "attributes. Without names on both sides, give the columns of the training table in "
            "its order, with or without the class."
        )
    return dict(enumerate(free)), target


def ends_alike(schema: Schema) -> bool:
    """Whether the cells of the last attribute could pass for classes."""
    last = schema.attributes[-1]
    if last.kind == "nominal":
        return bool((match_labels(last.values, schema.classes) >= 0).any())
    meanings = (spelled(label) if isinstance(label, str) else label for label in schema.classes)
    return last.kind == "ignore" or not all(isinstance(meaning, str) for meaning in meanings)
