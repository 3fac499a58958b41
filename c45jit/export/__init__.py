"""A tree or a rule set in forms that run without c45jit, and answer as `predict` does."""

from typing import TYPE_CHECKING, Literal, get_args

from c45jit.errors import ExportError, OptionError

if TYPE_CHECKING:
    from c45jit.export.description import Description

ExportKind = Literal["sql", "python", "onnx", "json"]
DialectName = Literal["sqlite", "duckdb", "postgresql"]


def export(
    description: "Description",
    kind: str,
    table: str | None,
    key: str | None,
    dialect: str | None,
    readable: bool,
    float32: bool,
) -> str | bytes:
    """The work of `BaseModel.export`."""
    if kind not in get_args(ExportKind):
        raise OptionError(
            f"There is no export {kind!r}. Choose from {', '.join(get_args(ExportKind))}."
        )
    if kind != "sql" and (readable or (table, key, dialect) != (None, None, None)):
        raise OptionError(
            f"table, key, dialect and readable belong to the sql export. Leave them out for {kind}."
        )
    if kind != "onnx" and float32:
        raise OptionError(f"float32 belongs to the onnx export. Leave it out for {kind}.")
    if kind == "sql":
        from c45jit.export.sql import sql_query

        if dialect not in (None, *get_args(DialectName)):
            raise OptionError(
                f"There is no dialect {dialect!r}. Choose from {', '.join(get_args(DialectName))}."
            )
        return sql_query(description, "cases" if table is None else table, key, dialect, readable)
    if kind == "python":
        from c45jit.export.python import python_module

        return python_module(description)
    if kind == "json":
        from c45jit.export.json import json_document

        return json_document(description)
    try:
        from c45jit.export.onnx import onnx_model
    except ModuleNotFoundError as error:
        raise ExportError(
            f'The onnx export needs the package {error.name}: pip install "c45jit[onnx]".'
        ) from None
    return onnx_model(description, float32)
