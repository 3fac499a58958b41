"""Labels and nominal values as JSON that gives them back with their types.

Text, integers, finite floats and booleans stand for themselves. A date, a time stamp or an infinite
float becomes a pair: the name of its type, and its text. A Dataset makes no other kind of value.
"""

import datetime as dt
import math
from collections.abc import Callable, Hashable
from typing import Any

# datetime stands before date, which it subclasses.
_PAIRED: dict[str, tuple[type, Callable[[str], Hashable]]] = {
    "float": (float, float),
    "datetime": (dt.datetime, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.fromisoformat),
}


def encode_value(value: Hashable) -> Any:
    """Return `value` in a form that `json.dumps` takes. Raise TypeError if there is none."""
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    for name, (kind, _) in _PAIRED.items():
        if isinstance(value, kind):
            return [name, str(value)]
    raise TypeError(f"{value!r}, of type {type(value).__name__}")


def decode_value(encoded: Any) -> Hashable:
    """Undo `encode_value`."""
    if isinstance(encoded, str | int | float):
        return encoded
    name, text = encoded
    _, parse = _PAIRED[name]
    return parse(text)
