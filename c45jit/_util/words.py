"""How names, values and counts are written for people to read."""

import json

INDENT = "|   "  # for each level of a printed tree


def shown(value: object) -> str:
    """Return a name or a value as text, quoted if it is blank-edged or would steer a terminal."""
    text = str(value)
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def counted(count: int, singular: str, plural: str = "") -> str:
    """Return, for instance, "1 case" or "1,200 cases"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def weight_text(weight: float) -> str:
    """Return, for instance, "1", "1,200.5" or "0.002"."""
    return f"{weight:,.1f}".removesuffix(".0") if 1 <= weight < 1e12 else f"{weight:.2g}"


def cases_text(weight: float) -> str:
    """Return, for instance, "1 case", "1,200.5 cases" or "0.002 cases"."""
    text = weight_text(weight)
    return f"{text} case{'s' * (text != '1')}"


def quoted(text: object) -> str:
    """Text from a file, made short and safe for a message."""
    text = str(text)
    return json.dumps(text if len(text) <= 60 else text[:59] + "…", ensure_ascii=False)
