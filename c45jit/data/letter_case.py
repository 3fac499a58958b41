"""Values that may be one word, typed in several ways."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from c45jit.data.columns import Coded, renamed
from c45jit.data.notation import fold

_MOST_COMPARED = 1000  # among more values, some are bound to look alike
_SHORT_WORDS = frozenset({"no", "ok", "ja", "si", "sí", "да"})


def unify_case(column: Coded, kept: Sequence[Hashable] = ()) -> tuple[Coded, dict[str, str]]:
    """The column with one spelling for each word, and what each other spelling became.

    That spelling is one of the `kept` ones, which never change, or else the commonest.
    """
    texts: list[Any] = [each for each in {*column.values, *kept} if isinstance(each, str)]
    if len(set(map(str.casefold, texts))) == len(texts):
        return column, {}
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.values))
    count_of = dict(zip(column.values, counts.tolist(), strict=True)) | dict.fromkeys(kept, np.inf)
    usual: dict[str, str] = {}
    aliases = {}
    for text in sorted(texts, key=lambda text: (count_of[text], text), reverse=True):
        word = usual.setdefault(text.casefold(), text)
        if word != text and count_of[text] < np.inf and _is_word(text.casefold()):
            aliases[text] = word
    values: Any = column.values
    return renamed(column, [aliases.get(value, value) for value in values]), aliases


def _is_word(folded: str) -> bool:
    """In short codes, and in genotypes such as AaBb, case tells values apart."""
    has_word = re.search(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])", folded) is not None
    return folded in _SHORT_WORDS or (has_word and not re.fullmatch(r"(?:(.)\1)+", folded))


def find_lookalikes(values: Sequence[Hashable]) -> tuple[str, str] | None:
    """Two values that differ only in letter case, width, spacing or a final period."""
    if len(values) > _MOST_COMPARED:
        return None
    texts = [value for value in values if isinstance(value, str)]
    # Folded as one text, since every fit on a frame pays for this.
    keys = [key.strip().rstrip(".") for key in fold("\0".join(texts)).split("\0")]
    if len(set(keys)) == len(keys):
        return None
    first_of: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=False):
        if first_of.setdefault(key, text) != text and re.search(r"[^\W\d]", key):
            return first_of[key], text
    return None
