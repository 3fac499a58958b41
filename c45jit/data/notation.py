"""Numbers and dates as people write them, and the convention that a file turns out to follow."""

import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from c45jit.data.columns import Array, in_utc, parse_clock
from c45jit.schema import FileStyle

# In a column of numbers or dates these mean unknown, in any letter case.
NUMERIC_UNKNOWNS = frozenset({"na", "n/a", "#n/a", "nan", "-nan", "nat", "null", "none", "<na>"})

TRUTHS = {"true": True, "false": False}
WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]{0,17}))(?:\.0*)?")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")
# Stands for the start of 1970 in any declared format.
EPOCH_MARK = "1970-01-01"
_EPOCH = dt.datetime(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? +"
# As SAS and Stata write them: 01Jan2024, 01JAN24:09:30:00.
_PACKED_DATE = r"(\d\d?)([a-z]{3})(\d{4}|\d\d)(?:[: ]|$)"
# Files with these separators also come from places where 1.234 is a whole number.
_NEUTRAL_SEPARATORS = ("\t", "|")

Parser = Callable[[str], float | None]


# Patterns are compiled where they are used: most runs need few, and start-up time counts.
_pattern = partial(re.compile, flags=int(re.ASCII | re.IGNORECASE))


def parse_number(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, or None."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", re.sub("[²³¹⁰-₟¼-¾]", "x", text))
        text = text.replace("−", "-").replace("’", "'")
    if _pattern(r"[-+]?inf(inity)?").fullmatch(text):
        return float(text)
    group = "," if mark == "." else r"\."
    found = _pattern(
        rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<currency>[$€£¥]) ?(?P<inner>-)?)?"
        rf"(?P<whole>[1-9]\d?\d?(?P<group>[ ']|{group})\d{{3}}(?:(?P=group)\d{{3}})*"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}|\d*)(?:[{mark}](?P<fraction>\d*))?"
        r"(?:(?P<exponent>e[-+]?\d+)| ?(?P<percent>%)|(?(currency)|(?: ?[$€£¥])?))"
        r"(?P<minus>-)?(?(open)\))"
    ).fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        return None
    signs = [sign for sign in found.group("open", "sign", "inner", "minus") if sign]
    if len(signs) > 1:
        return None
    whole = _pattern(r"\D").sub("", found["whole"])
    exponent = "e-2" if found["percent"] else found["exponent"] or ""
    number = float(f"{whole}.{found['fraction'] or 0}{exponent}")
    return -number if signs and signs != ["+"] else number


def parse_date(text: str, order: str) -> float | None:
    """A date, with or without a time, as microseconds since 1970 in UTC, or None."""
    text = text.removesuffix(" UTC").removesuffix(" GMT")
    if text[:1].isalpha():
        text = _pattern(_WEEKDAY).sub("", text)
    elif text[2:3].isalpha() and (packed := _pattern(_PACKED_DATE).match(text)):
        text = f"{' '.join(packed.groups())} {text[packed.end() :]}".strip()
    with suppress(ValueError, OverflowError):
        if text[4:5] == "-" == text[7:8]:
            return _microseconds(dt.datetime.fromisoformat(text))
    found = _pattern(
        r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/. 年]) ?(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
        r"([-/. ,月]) ?(\d{1,4})日?(?:(?:,? +|T)(\d.*))?"
    ).fullmatch(text.replace("\u202f", " "))
    if not found:
        return None
    first, gap, second, second_gap, third, clock = found.groups()
    named = first.isalpha() or second.isalpha()
    if not named and (gap == " " or (gap != second_gap and gap != "年")):
        return None
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (not named and gap != "." and order == "mdy"):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    # Unpadded, 1.2.10 and 1-2-10 are more often versions and codes.
    short = len(year) == 2 and (named or gap == "/" or len(day + month) == 4)
    seconds = parse_clock(clock) if clock else 0
    if seconds is None or not (len(year) == 4 or short):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    with suppress(ValueError):
        midnight = dt.datetime(century + int(year), _month_number(month), int(day))
        return _microseconds(midnight) + round(seconds * 1e6)
    return None


def parse_formatted_date(text: str, date_format: str) -> float | None:
    """A date in a format of `strptime`, as microseconds since 1970 in UTC, or None.

    As in Java, a month's or a day's name may be short, and ``%L`` is a count of milliseconds.
    """
    if text == EPOCH_MARK:
        return 0
    for month, day in product(("%B", "%b"), ("%A", "%a")):
        form = date_format.replace("%B", month).replace("%A", day).replace("%L", "%f")
        with suppress(ValueError, OverflowError, re.error):
            moment = dt.datetime.strptime(text, form)
            if "%L" in date_format:
                # `strptime` has taken the digits for a fraction, so find how many there were.
                fraction = f"{moment.microsecond:06}"
                runs = [run for run in re.findall(r"\d+", text) if run.ljust(6, "0") == fraction]
                if runs and len(runs[-1]) < 3:
                    moment = moment.replace(microsecond=1000 * int(runs[-1]))
            return _microseconds(moment)
    return None


def _microseconds(moment: dt.datetime) -> int:
    return int((in_utc(moment) - _EPOCH) // dt.timedelta(microseconds=1))


def _month_number(month: str) -> int:
    for number, name in enumerate(_MONTHS.split(), 1):
        if name.startswith(month.lower()):
            return number
    return int(month)


def parser_of(convention: str) -> Parser:
    """A convention is a decimal mark, "clock", a date order, or a format of `strptime`."""
    if convention in DECIMAL_MARKS:
        return partial(parse_number, mark=convention)
    if convention in DATE_ORDERS:
        return partial(parse_date, order=convention)
    if convention == "clock":
        return parse_clock
    return partial(parse_formatted_date, date_format=convention)


def gives_dates(convention: str) -> bool:
    """Whether a convention's numbers are microseconds since 1970."""
    return convention not in (*DECIMAL_MARKS, "clock")


def is_quantity(text: str) -> bool:
    """Whether text is a number, a date or a time under any convention."""
    if text.isascii() and text.isdecimal():
        return True
    return has_digit(text) and any(
        parser_of(c)(text) is not None for c in (*DECIMAL_MARKS, *DATE_ORDERS, "clock")
    )


def currencies_in(values: Sequence[str]) -> list[str]:
    """The currency signs that occur in some amounts."""
    return sorted(set(re.findall("[$€£¥]", "".join(values))))


def has_digit(text: str) -> bool:
    """A quick test that rules out most words."""
    return re.search(r"\d", text) is not None


def is_plain(values: Sequence[str], mark: str) -> bool:
    """Whether text has only the characters of bare numbers with this decimal mark."""
    return not "".join(values).encode().translate(None, f"0123456789eE+-{mark}".encode())


def parse_all(values: Sequence[str], convention: str) -> Array | None:
    """Every value under one convention, or None if any does not follow it."""
    if convention in DECIMAL_MARKS and is_plain(values, convention):
        pointed = values if convention == "." else [text.replace(",", ".") for text in values]
        with suppress(ValueError):
            return np.fromiter(map(float, pointed), np.float64, len(values))
    parsed = list(takewhile(lambda found: found is not None, map(parser_of(convention), values)))
    return np.array(parsed, np.float64) if len(parsed) == len(values) else None


def _looks_grouped(values: Sequence[str], numbers: Array) -> bool:
    """Whether the dots in a column such as 950, 1.000, 1.050 may well mark thousands.

    Decimals are written either all to three places, or without trailing zeros.
    """
    dotted = np.array(["." in text for text in values])
    whole = abs(numbers[~dotted]).max(initial=0)
    padded = any(_pattern(r"\.\d\d0").search(text) for text in values)
    return bool(whole and (padded or whole > abs(numbers[dotted]).max()))


class Parse(NamedTuple):
    """A column's values under one convention."""

    convention: str
    numbers: Array


class Conventions:
    """The decimal mark and the date order of one file, learnt from the values that show them.

    Parameters
    ----------
    decimal, date_order
        What the user or the format says.
    separator
        A file's separator makes one reading of 1.234 or 1,234 the usual one.
    first_rows
        Consulted when in doubt, so that a column reads the same whichever others are read.
    trained
        The style of a model's training file, which decides what this one leaves open.
    """

    def __init__(
        self,
        decimal: str | None,
        date_order: str | None,
        separator: str | None = None,
        first_rows: Sequence[Sequence[str]] = (),
        trained: FileStyle = FileStyle(),  # noqa: B008
    ) -> None:
        # Another separator shows that another program wrote the file, perhaps with another mark.
        is_alike = separator is None or trained.separator == separator
        self._trained = (trained.decimal if is_alike else None, trained.date_order)
        self.marks = (decimal,) if decimal else DECIMAL_MARKS
        self.orders = (date_order,) if date_order else DATE_ORDERS
        self.separator = separator
        self._first_rows = first_rows
        self._shown: set[str] = set()
        self._settled: dict[Hashable, str] = {}

    def candidates(self, column: Hashable, *, numbers: bool, dates: bool) -> tuple[str, ...]:
        """The conventions that a column may follow. Once it has shown one, it must keep to it."""
        if column in self._settled:
            return (self._settled[column],)
        return (*self.marks, "clock") * numbers + self.orders * dates

    def readings(self, values: Sequence[str], candidates: Sequence[str]) -> list[Parse]:
        """The conventions that fit every value. One that fits alone speaks for the file."""
        parsed = ((convention, parse_all(values, convention)) for convention in candidates)
        readings = [Parse(name, numbers) for name, numbers in parsed if numbers is not None]
        if len(readings) == 1:
            self._shown.add(readings[0].convention)
        return readings

    def choose(
        self, column: Hashable, values: Sequence[str], readings: list[Parse]
    ) -> Parse | None:
        """The reading to take, or None if nothing in the file decides between them."""
        first, *others = readings
        if others and all(np.array_equal(first.numbers, other.numbers) for other in others):
            return first
        if others:
            self._consult_first_rows()
        shown = [r for r in readings if not others or r.convention in self._shown]
        if len(shown) != 1:
            shown = [reading for reading in readings if reading.convention in self._trained]
        if len(shown) != 1:
            has_comma = any("," in text for text in values)
            usual = self.separator == "," or (self.separator != ";" and not has_comma)
            if self.separator in _NEUTRAL_SEPARATORS and first.convention == ".":
                usual = usual and not _looks_grouped(values, first.numbers)
            shown = [first] if first.convention == "." and usual else []
        if not shown:
            return None
        self._settled[column] = shown[0].convention
        return shown[0]

    @property
    def followed(self) -> tuple[str | None, str | None]:
        """The decimal mark and the date order, where one was given or has been followed."""
        seen = self._shown.union(self._settled.values())
        mark, order = (
            given if len(given) == 1 else tuple(seen.intersection(given))
            for given in (self.marks, self.orders)
        )
        return mark[0] if len(mark) == 1 else None, order[0] if len(order) == 1 else None

    @property
    def expects_points(self) -> bool:
        """Whether 1.234 can be taken as a decimal without a look at the rest of its column."""
        if len(self.marks) == 1:
            return self.marks == (".",)
        self._consult_first_rows()
        in_doubt = self.separator in (";", *_NEUTRAL_SEPARATORS) or "," in self._trained
        return "," not in self._shown and (not in_doubt or "." in self._shown)

    def _consult_first_rows(self) -> None:
        rows, self._first_rows = self._first_rows, ()
        for cells in zip(*rows, strict=False):
            values = [cell for cell in set(map(str.strip, cells)) if has_digit(cell)]
            if values and not self.readings(values, self.marks):
                self.readings(values, self.orders)


def tidy_cell(cell: str) -> str | None:
    """A cell without its padding, or None if it is unknown."""
    cell = cell.strip().strip("\0")
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return None if cell in ("", "?") else unicodedata.normalize("NFC", cell)


def is_unknown_quantity(cell: str) -> bool:
    """Whether a cell among numbers or dates marks an unknown one."""
    text = cell.strip().lower()
    return text in ("", "?") or text in NUMERIC_UNKNOWNS


def fold(name: str) -> str:
    """Text without the differences that retyping brings: letter case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
