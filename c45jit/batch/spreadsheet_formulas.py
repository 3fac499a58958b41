"""Text that a spreadsheet would run instead of showing it. Python and polars share the patterns."""

import re

SUSPECT = r"^\s*[=@+-]"
# A lone sign and a signed number are common in data, and can do nothing.
HARMLESS = r"^\s*[+-](?:[$€£¥]?[.,]?[0-9][0-9.,' ]*(?:[eE][+-]?[0-9]+)?%?)?\s*$"


def is_formula(text: str) -> bool:
    """Whether text needs a ``'`` before it to stay text."""
    return bool(re.match(SUSPECT, text)) and not re.match(HARMLESS, text)
