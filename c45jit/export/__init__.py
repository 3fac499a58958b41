"""A tree in forms that run without c45jit, and answer as `predict` does."""

from typing import TYPE_CHECKING, Literal, get_args

from c45jit.errors import ExportError, OptionError

if TYPE_CHECKING:
    from c45jit.prediction import Predictor

ExportKind = Literal["sql", "python", "onnx", "json"]


def export(
    predictor: "Predictor", kind: str, table: str | None = None, key: str | None = None
) -> str | bytes:
    """The work of `Model.export`."""
    from c45jit.export.description import describe

    if kind not in get_args(ExportKind):
        raise OptionError(
            f"There is no export {kind!r}. Choose from {', '.join(get_args(ExportKind))}."
        )
    if kind != "sql" and (table is not None or key is not None):
        raise OptionError(f"A table and a key belong to the sql export. Leave them out for {kind}.")
    description = describe(predictor)
    if kind == "sql":
        from c45jit.export.sql import sql_query

        return sql_query(description, "cases" if table is None else table, key)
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
    return onnx_model(description)
