"""The cells that stand for each nominal value, or for an unknown one, as tables for the exports."""

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from unicodedata import normalize

import numpy as np

from c45jit.data.cell_matching import index_by, spelled
from c45jit.data.columns import EXACT_INTEGERS, plain
from c45jit.data.notation import parse_number
from c45jit.export.standalone import loose_key
from c45jit.schema import Attribute, Schema

# What `str.strip` takes off. The last such character is the ideographic space.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+)?")


class Markers:
    """A model's own marks of unknown values: as text without outer blanks, and as numbers."""

    def __init__(self, schema: Schema) -> None:
        numbers = (parse_number(text, ".") for text in schema.unknown)
        self.numbers = sorted({number for number in numbers if number is not None})
        written = (text for number in self.numbers for text in _usual_texts(number))
        self.texts = sorted({*schema.unknown, *written})


class Spellings:
    """The codes for the cells of a nominal column.

    Text is looked up in `exact`. Failing that it loses its outer blanks, and is unknown if it is a
    marker, or else is looked up in `stripped`, and last by its `loose_key` in `loose`.
    """

    def __init__(self, column: Attribute, markers: Markers) -> None:
        self._values, self._markers = list(map(plain, column.values)), markers
        self.exact = {each: code for code, each in enumerate(self._values) if isinstance(each, str)}
        for code, value in enumerate(self._values):
            for text in _usual_texts(value):
                self.exact.setdefault(text, code)
        self.has_dates = any(map(_ISO_MOMENT.fullmatch, self.exact))
        owners: dict[str, set[int]] = {}
        for text, code in self.exact.items():
            owners.setdefault(loose_key(text.strip()), set()).add(code)
        self.loose = {key: min(codes) for key, codes in owners.items() if len(codes) == 1}
        rivals = [text for text in self.exact if loose_key(text.strip()) not in self.loose]
        alone = index_by(str.strip, rivals).values()
        self.stripped = {rivals[i].strip(): self.exact[rivals[i]] for i in alone}

    @cached_property
    def numbers(self) -> dict[float, int]:
        """The code for each number or boolean that is a value, or that just one value spells."""
        meanings = [spelled(each) if isinstance(each, str) else each for each in self._values]
        counts = Counter(meanings)
        return {
            meaning + 0: code
            for code, (value, meaning) in enumerate(zip(self._values, meanings, strict=True))
            if isinstance(meaning, int | float)
            and not (isinstance(meaning, float) and math.isnan(meaning))
            and (
                not isinstance(value, str)
                or (counts[meaning] == 1 and meaning not in self._markers.numbers)
            )
        }

    @cached_property
    def letters(self) -> dict[str, str]:
        """How `loose_key` changes these values' letters beyond ASCII, which few targets know."""
        own = {letter for letter in set("".join(self.exact)) if not letter.isascii()}
        cases = own.union(*(each.upper() + each.lower() + each.title() for each in own))
        # No change of case leads back to these.
        cases |= {each for each in "ßς" if any(loose_key(each) in key for key in self.loose)}
        changes = ((each, loose_key(each)) for each in sorted(cases) if not each.isascii())
        return {old: new for old, new in changes if old != new}


def _usual_texts(value: Hashable) -> list[str]:
    if isinstance(value, str):
        # A schema holds a nominal date as its shortest ISO text, and databases write it in full.
        with suppress(ValueError):
            if _ISO_MOMENT.fullmatch(value):
                moment = dt.datetime.fromisoformat(value)
                trimmed = str(moment).rstrip("0") if moment.microsecond else str(moment)
                return [moment.isoformat(), str(moment), trimmed, trimmed.replace(" ", "T")]
        if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value):
            return [f"{value}.0"]
        return [] if value.isascii() else [normalize(form, value) for form in ("NFC", "NFD")]
    texts = [str(value)]
    if isinstance(value, int | float) and abs(value) < EXACT_INTEGERS and value == int(value):
        texts += [str(int(value)), str(float(value))]
    return texts


def is_double(number: object) -> bool:
    """Whether a value is a number that a float64 tells apart from all others."""
    return isinstance(number, float) or (isinstance(number, int) and abs(number) < EXACT_INTEGERS)


def holds_doubles(column: Attribute) -> bool:
    """Whether a nominal column's values are all such numbers, or booleans."""
    return bool(column.values) and all(map(is_double, column.values))


def as_float32(number: float) -> float:
    """What a number becomes in a float32 column."""
    with np.errstate(over="ignore"):
        return float(np.float32(number))
