"""A tree as a Python module: the text of standalone.py, with its tables filled in."""

import datetime as dt
from collections.abc import Hashable, Iterable
from importlib.resources import files

from c45jit.data.columns import plain
from c45jit.export.description import Description, Feature, LeafNode, codes_by_number, codes_by_text
from c45jit.kernels.common.dtypes import TOLERANCE
from c45jit.schema import Attribute

_TABLES = "# python.py writes the tables from here on.\n"


def python_module(description: Description) -> str:
    """The module's source. Users' text enters it through `repr` alone."""
    source = files("c45jit.export").joinpath("standalone.py").read_text(encoding="utf-8")
    nodes = (
        node.probabilities if isinstance(node, LeafNode) else list(node)
        for node in description.nodes
    )
    return (
        f"{source.partition(_TABLES)[0]}"
        f"inf = math.inf\nTOLERANCE = {TOLERANCE!r}\n"
        f"CLASSES = ({' '.join(map(_label, description.schema.classes))})\n\n"
        "# A feature is (columns, {their codes: the merged attribute's code}).\n"
        "# A column is (name, unit) or (name, {value: code}).\n"
        f"{_table('FEATURES', map(_feature, description.features))}\n"
        "# A test is [feature, threshold, {code: child}, the child for other codes,\n"
        "# (child, share) pairs for an unknown value]. A leaf is (class, probability) pairs.\n"
        f"{_table('NODES', nodes)}"
    )


def _label(label: Hashable) -> str:
    if isinstance(label, dt.date):
        return f"dt.{repr(label).removeprefix('datetime.')},"
    return f"{plain(label)!r},"


def _table(name: str, rows: Iterable[object]) -> str:
    lines = "".join(f"    {row!r},  # {index}\n" for index, row in enumerate(rows))
    return f"{name} = [\n{lines}]\n"


def _feature(feature: Feature) -> object:
    merged = {codes: code for code, codes in enumerate(feature.combinations)}
    return list(map(_column, feature.columns)), merged


def _column(column: Attribute) -> object:
    if column.kind == "continuous":
        return column.name, column.unit
    return column.name, codes_by_text(column) | codes_by_number(column)
