"""The model file: a schema, both trees or a rule set, and the options, with nothing pickled.

Additions need no new format version. A reader passes over header keys and arrays that it does not
know. An addition that a reader must understand to predict correctly is named in the header's
``requires``, and a release that does not know that name refuses the file.
"""

import struct
from collections.abc import Hashable, Iterable
from dataclasses import fields, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from c45jit.data.notation import DATE_ORDERS, DECIMAL_MARKS
from c45jit.data.profile import Profile
from c45jit.errors import DataError, ModelFileError
from c45jit.io.atomic_files import StrPath
from c45jit.io.container import Arrays, read_container, write_container
from c45jit.io.typed_json import decode_value, encode_value
from c45jit.kernels.common.dtypes import NODE, SUBSET_ENTRY
from c45jit.kernels.rules.coverage import CONDITION
from c45jit.rules.conditions import Conditions
from c45jit.rules.rule_list import RuleList
from c45jit.schema import Attribute, Combination, FileStyle, Kind, Schema, Unit
from c45jit.tree import Tree

FEATURES = frozenset({"merged", "ordered", "rules", "trees", "unknown", "zone"})

# What taking apart a header of the wrong shape can raise.
_MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
)


def write_model(
    path: StrPath,
    schema: Schema,
    tree: Tree,
    unpruned: Tree,
    options: dict[str, Any],
    profile: Profile | None = None,
) -> None:
    """Write a model file atomically. `options` holds only what JSON can."""
    trees = {"pruned": tree, "unpruned": unpruned}
    header = {
        "requires": ["trees", *_features(schema)],
        "schema": _encode_schema(schema),
        "options": options,
        "trees": {name: {"shares_unknowns": bool(t.shares_unknowns)} for name, t in trees.items()},
    }
    arrays = _tree_arrays("pruned", tree) | _tree_arrays("unpruned", unpruned)
    write_container(path, header, arrays | _profile_arrays(profile))


def write_rules(
    path: StrPath, schema: Schema, rules: RuleList, options: dict[str, Any], profile: Profile | None
) -> None:
    """Write a rule set's file atomically."""
    header = {
        "requires": ["rules", *_features(schema)],
        "schema": _encode_schema(schema),
        "options": options,
    }
    arrays = {f"rules.{name}": array for name, array in rules.arrays().items()}
    arrays["rules.value_sets"] = rules.conditions.value_sets
    arrays |= _profile_arrays(profile)
    write_container(path, header, arrays | _field_arrays("conditions", rules.conditions.records))


def read_model(path: StrPath) -> tuple[Schema, list[Any], dict[str, Any], Profile | None]:
    """Return the schema, both trees or the rules, the options and any profile, validated."""
    try:
        header, arrays = read_container(path)
        if unknown := sorted(set(header["requires"]) - FEATURES):
            raise ModelFileError(
                f"{path} uses {', '.join(map(repr, unknown))}, which this release cannot read. "
                "Upgrade c45jit."
            )
        schema = _decode_schema(header["schema"])
        if "rules" in header["requires"]:
            parts: list[Any] = [_decode_rules(arrays, schema)]
        else:
            names = ("pruned", "unpruned")
            parts = [_decode_tree(name, header["trees"][name], arrays, schema) for name in names]
        return schema, parts, _typed(header, "options", dict), _decode_profile(arrays, schema)
    except ModelFileError:
        raise
    except _MALFORMED as error:
        fault = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ModelFileError(
            f"{path} is not a valid model: {fault}. Train the model again."
        ) from error


def _features(schema: Schema) -> list[str]:
    columns = schema.unmerged.attributes
    used = {
        "merged": schema.originals,
        "unknown": schema.unknown,
        "ordered": any(each.ordered for each in columns),
        "zone": any(each.zone not in (None, "UTC") for each in columns),
    }
    return [feature for feature, is_used in used.items() if is_used]


def _typed(entries: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(entries[key], kind):
        raise TypeError(f"{key!r} is not a {kind.__name__}")
    return entries[key]


def _encode_values(values: Iterable[Hashable], column: str) -> list[Any]:
    try:
        return [encode_value(value) for value in values]
    except TypeError as error:
        raise DataError(
            f'Column "{column}" has the value {error}, which a model file cannot hold. '
            "Convert the column to text, and train again."
        ) from None


def _decode_values(entries: dict[str, Any], key: str) -> tuple[Hashable, ...]:
    values = tuple(map(decode_value, _typed(entries, key, list)))
    if len(set(values)) < len(values):
        raise ValueError(f"a list of {key} has one twice")
    return values


def _encode_schema(schema: Schema) -> dict[str, Any]:
    if schema.originals:
        merged = [_encode_merged(attribute) for attribute in schema.attributes]
        return _encode_schema(schema.unmerged) | {"merged": merged}
    return {
        "attributes": [
            {
                "name": attribute.name,
                "kind": attribute.kind,
                "values": _encode_values(attribute.values, attribute.name),
                "unit": attribute.unit,
            }
            | ({"ordered": True} if attribute.ordered else {})
            | ({"zone": attribute.zone} if attribute.zone else {})
            for attribute in schema.attributes
        ],
        "classes": _encode_values(schema.classes, schema.target),
        "target": schema.target,
        "named": schema.named,
        "unknown": schema.unknown,
        "weight": schema.weight,
        "style": schema.style._asdict(),
    }


def _encode_merged(attribute: Attribute) -> str | dict[str, Any]:
    """A merged attribute, or only the name of one that is as it was."""
    if not attribute.parts:
        return attribute.name
    combinations: Any = attribute.values
    values = [_encode_values(combination, attribute.name) for combination in combinations]
    return {"name": attribute.name, "parts": attribute.parts, "values": values}


def _decode_merged(entry: Any, originals: dict[str, Attribute]) -> Attribute:
    if isinstance(entry, str):
        return originals[entry]
    name, parts = _typed(entry, "name", str), tuple(_typed(entry, "parts", list))
    values = tuple(Combination(map(decode_value, each)) for each in _typed(entry, "values", list))
    are_nominal = {originals[part].kind for part in parts} == {"nominal"}
    if not are_nominal or len(set(values)) < len(values) or {*map(len, values)} - {len(parts)}:
        raise ValueError(f"the merged attribute {name!r} does not fit its parts")
    return Attribute(name, "nominal", values, parts=parts)


def _decode_schema(entries: dict[str, Any]) -> Schema:
    schema = Schema(
        tuple(map(_decode_attribute, _typed(entries, "attributes", list))),
        _decode_values(entries, "classes"),
        _typed(entries, "target", str),
        _typed(entries, "named", bool),
        unknown=tuple(map(str.strip, entries.get("unknown", ()))),
        weight=None if entries.get("weight") is None else _typed(entries, "weight", str),
        style=_decode_style(entries.get("style", {})),
    )
    if "merged" not in entries:
        return schema
    originals = dict(zip(schema.names, schema.attributes, strict=True))
    merged = tuple(_decode_merged(each, originals) for each in _typed(entries, "merged", list))
    return replace(schema, attributes=merged, originals=schema.attributes)


def _decode_attribute(entries: dict[str, Any]) -> Attribute:
    name, kind, unit = _typed(entries, "name", str), entries["kind"], entries["unit"]
    if kind not in get_args(Kind) or unit not in get_args(Unit):
        raise ValueError(f"the attribute {name!r} is of an unknown kind or unit")
    values, ordered = _decode_values(entries, "values"), entries.get("ordered", False)
    if not isinstance(ordered, bool) or (ordered and kind != "nominal"):
        raise ValueError(f"the attribute {name!r} cannot be ordered")
    zone = _typed(entries, "zone", str) if "zone" in entries else None
    return Attribute(name, kind, values, unit, ordered=ordered, zone=zone)


def _decode_style(entries: dict[str, Any]) -> FileStyle:
    style = FileStyle(*map(entries.get, FileStyle._fields))
    if not (
        isinstance(style.header, bool | None)
        and len((style.separator or ",").encode()) == 1
        and style.decimal in (None, *DECIMAL_MARKS)
        and style.date_order in (None, *DATE_ORDERS)
    ):
        raise ValueError("the style of the training file is not one that a file can have")
    return style


def _field_arrays(prefix: str, records: NDArray[Any]) -> Arrays:
    # An array for each field, so that the file does not depend on the records' layout in memory.
    return {f"{prefix}.{field}": records[field] for field in records.dtype.names or ()}


def _tree_arrays(name: str, tree: Tree) -> Arrays:
    arrays: Arrays = {f"{name}.dist": tree.dist}
    for part, records in (("nodes", tree.nodes), ("subsets", tree.subsets)):
        arrays |= _field_arrays(f"{name}.{part}", records)
    if tree.bounds is not None:
        arrays[f"{name}.bounds"] = tree.bounds
    return arrays


def _profile_arrays(profile: Profile | None) -> Arrays:
    return {f"profile.{k}": array for k, array in profile._asdict().items()} if profile else {}


def _decode_profile(arrays: Arrays, schema: Schema) -> Profile | None:
    if "profile.low" not in arrays:
        return None
    figures = [arrays[f"profile.{name}"].astype(np.float64) for name in Profile._fields]
    if any(each.shape != (len(schema.attributes),) for each in figures):
        raise ValueError("the profile does not have a figure for each attribute")
    return Profile(*figures)


def _decode_records(prefix: str, dtype: np.dtype[Any], arrays: Arrays) -> NDArray[Any]:
    columns = {field: arrays[f"{prefix}.{field}"] for field in dtype.names or ()}
    records = np.zeros(max(array.size for array in columns.values()), dtype)
    for field, array in columns.items():
        if array.shape != records.shape:
            raise ValueError(f"the arrays of {prefix} differ in length")
        np.copyto(records[field], array, casting="equiv")
    return records


def _decode_tree(name: str, entries: dict[str, Any], arrays: Arrays, schema: Schema) -> Tree:
    bounds = arrays.get(f"{name}.bounds")
    tree = Tree(
        _decode_records(f"{name}.nodes", NODE, arrays),
        arrays[f"{name}.dist"].astype(np.float64),
        _decode_records(f"{name}.subsets", SUBSET_ENTRY, arrays),
        None if bounds is None else bounds.astype(np.float64),
        _typed(entries, "shares_unknowns", bool),
    )
    tree.validate(schema)
    return tree


def _decode_rules(arrays: Arrays, schema: Schema) -> RuleList:
    value_sets = arrays["rules.value_sets"].astype(np.uint8, casting="equiv").ravel()
    conditions = Conditions(_decode_records("conditions", CONDITION, arrays), value_sets)
    # Copies, since the arrays lie in the file at any alignment.
    rules = RuleList(conditions, *(arrays[f"rules.{f.name}"].copy() for f in fields(RuleList)[1:]))
    rules.validate(schema)
    return rules
