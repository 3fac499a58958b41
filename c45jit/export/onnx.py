"""A tree as an ONNX model: its inputs and outputs."""

import math
from collections.abc import Container

from onnx import TensorProto, helper

from c45jit._util.words import shown
from c45jit.errors import ExportError
from c45jit.export.description import (
    Description,
    Feature,
    codes_by_number,
    codes_by_text,
    combination_codes,
    is_double,
)
from c45jit.export.onnx_graph import DOUBLE, OPSETS, Graph, tensor
from c45jit.export.onnx_walk import Walker
from c45jit.kernels.common.dtypes import TOLERANCE
from c45jit.schema import Attribute, Schema

MOST_BYTES = 2_000_000_000  # a protocol buffer ends at 2**31


def onnx_model(description: Description) -> bytes:
    """The serialised model, with the outputs ``label`` and ``probabilities``."""
    schema, classes = description.schema.unmerged, description.classes_of_one_type
    names = _input_names(schema)
    prefix = "c45/"
    while any(name.startswith(prefix) for name in names.values()):
        prefix += "/"
    graph = Graph(prefix)
    cells = _add_inputs(graph, schema, names, description.features)
    features = [_read(graph, feature, cells) for feature in description.features]
    n_rows = graph("Shape", graph.inputs[0].name, end=1)
    scores = Walker(description).probabilities(graph, features, n_rows)
    if (size := graph.count_bytes()) > MOST_BYTES:
        raise ExportError(
            f"The tree takes {size:,} bytes, and an ONNX model holds {MOST_BYTES:,}. "
            "Train a smaller tree, with a higher min_cases or a max_depth."
        )
    bar = graph("Sub", graph("ReduceMax", scores, [1]), TOLERANCE)
    is_best = graph("Cast", graph("GreaterOrEqual", scores, bar), to=TensorProto.INT32)
    label, probabilities = (_unlike(name, names.values()) for name in ("label", "probabilities"))
    graph.several("Gather", [classes, graph("ArgMax", is_best, axis=1, keepdims=0)], [label])
    graph.several("Identity", [scores], [probabilities])
    whole = graph.finish(
        [
            (label, tensor(classes).data_type, ["rows"]),
            (probabilities, DOUBLE, ["rows", len(classes)]),
        ]
    )
    whole.initializer.extend(graph.constants)
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    model = helper.make_model_gen_version(whole, opset_imports=opsets, producer_name="c45jit")
    values = {value for column in schema.attributes for value in column.values}
    helper.set_model_props(model, {"unknown": _unlike("?", values)})
    return bytes(model.SerializeToString())


def _unlike(text: str, taken: Container[object]) -> str:
    while text in taken:
        text += "_"
    return text


def _input_names(schema: Schema) -> dict[str, str]:
    """An input for each column that training could use, so retraining keeps the interface."""
    names = {each.name: each.name for each in schema.attributes if each.kind != "ignore"}
    if not names:
        raise ExportError("An ONNX model needs an input, but this tree was trained on no column.")
    for name in names:
        if not (name and name.isprintable()):
            names[name] = _unlike(shown(name), names.values())
    return names


def _add_inputs(
    graph: Graph, schema: Schema, names: dict[str, str], features: list[Feature]
) -> dict[str, str]:
    """Declare the inputs, and return the vector of each tested column, by name."""
    tested = {column.name for feature in features for column in feature.columns}
    kinds = {each.name: _input_type(each) for each in schema.attributes if each.name in names}
    if schema.named or TensorProto.STRING in kinds.values():
        return {name: graph.input(kind, ["rows"], names[name]) for name, kind in kinds.items()}
    kind = DOUBLE if DOUBLE in kinds.values() else TensorProto.FLOAT
    matrix = graph.input(kind, ["rows", len(schema.attributes)], "X")
    positions = ((name, i) for i, name in enumerate(schema.names) if name in tested)
    return {name: graph("Gather", matrix, i, axis=1) for name, i in positions}


def _input_type(column: Attribute) -> int:
    if column.kind == "continuous":
        return TensorProto.FLOAT if column.unit == "float32" else DOUBLE
    return DOUBLE if column.values and all(map(is_double, column.values)) else TensorProto.STRING


def _read(graph: Graph, feature: Feature, cells: dict[str, str]) -> str:
    """The feature's number or code as a double, NaN if it is unknown."""
    if not feature.is_nominal:
        return graph("Cast", cells[feature.columns[0].name], to=DOUBLE)
    code, *others = (_code(graph, column, cells[column.name]) for column in feature.columns)
    if feature.combinations:
        joined = graph("Cast", code, to=TensorProto.STRING)
        for other in others:
            text = graph("Cast", other, to=TensorProto.STRING)
            joined = graph("StringConcat", graph("StringConcat", joined, [","]), text)
        code = graph.look_up(joined, combination_codes(feature))
    return graph("Where", graph("Less", code, 0), math.nan, graph("Cast", code, to=DOUBLE))


def _code(graph: Graph, column: Attribute, cells: str) -> str:
    if _input_type(column) == TensorProto.STRING:
        return graph.look_up(cells, codes_by_text(column))
    codes = {float(number): code for number, code in codes_by_number(column).items()}
    return graph.look_up(cells, codes)
