"""What differs between databases: how to write names and constants, and how to read a cell."""

import json
import math
import re
from collections.abc import Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any

from c45jit.errors import ExportError

# SQL text cannot hold NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_SCALE = 2.0**200
# A CASE tries its values one by one. For more than this many, a look-up in a table is faster.
_MOST_IN_A_CASE = 64
# Counted from March, so that the leap day comes last.
_DAYS_BEFORE_MONTH = tuple(accumulate((0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31)))
_DAYS_BEFORE_1970 = 719_469


class SqlDialect:
    """SQL that both SQLite and DuckDB read exactly. It gathers the `tables` that it looks up.

    They share few functions, so it keeps to casts, text functions and arithmetic.
    """

    databases = "SQLite and DuckDB"
    most_columns = 1990  # SQLite's limit, less those that the query adds
    name_rule = "ignores case"
    position, trim = "instr", "trim"

    def __init__(self) -> None:
        self.tables: list[tuple[str, list[str]]] = []

    def name_key(self, name: str) -> bytes:
        """What tells names apart. The case of ASCII letters alone is folded, as `bytes` does."""
        return name.encode(errors="surrogatepass").lower()

    def literal(self, value: object) -> str:
        """A text, a number or a boolean."""
        if isinstance(value, float):
            return self.double(value)
        if isinstance(value, int):
            return str(value).upper()
        text = str(value)
        if _UNWRITABLE.search(text):
            raise ExportError(
                f"SQL cannot spell {text!r}. Rename that class, or export to python or json."
            )
        return self.string(text)

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def escaped(self, text: str) -> str:
        """Text in printable characters alone."""
        return f"{self.string(json.dumps(text))} ->> '$'"

    def double(self, number: float) -> str:
        """A float64, to the last bit. Without an exponent DuckDB would read a decimal."""
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        if number.is_integer() and abs(number) < 1e15:
            return f"{number:.0f}e0"
        if abs(number) < 1e-280:  # SQLite misreads the last bit of such numbers
            return f"({number * _SCALE:.17e} * {1 / _SCALE:.17e})"
        return f"{number:.17e}"  # and of some in their shortest form

    def share(self, number: float) -> str:
        """A float64 whose last bit does not matter."""
        return repr(number) if "e" in repr(number) else f"{repr(number).removesuffix('.0')}e0"

    def bound(self, number: float) -> str:
        """A number to compare a double with, as people write it if no database misreads that."""
        text = repr(number).removesuffix(".0")
        is_short = re.fullmatch(r"-?[\d.]{1,15}", text)
        # SQLite rounds twice, which goes wrong only near the midpoint of two doubles.
        if is_short and abs(Fraction(text) - Fraction(number)) < 0.49 * math.ulp(number):
            return text
        return self.double(number)

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) || ''"  # the || sheds a collation such as NOCASE

    def is_number(self, cell: str) -> str:
        """Whether a cell's type is one of numbers or booleans."""
        others = ("text", "blob", "VARC", "ENUM", "DATE", "TIME", "UUID", "BLOB")
        return f"substr(typeof({cell}), 1, 4) NOT IN {others}"

    def is_float32(self, cell: str) -> str:
        return f"typeof({cell}) = 'FLOAT'"

    def is_boolean(self, cell: str) -> str:
        return f"typeof({cell}) = 'BOOLEAN'"

    def number(self, cell: str) -> str:
        """The double of a cell for which `is_number` holds."""
        return self.parsed(cell)

    def parsed(self, text: str) -> str:
        return f"CAST({text} AS DOUBLE)"

    def spells_number(self, text: str) -> str:
        """SQLite casts any word to 0. DuckDB stops at one by itself."""
        return f"{text} = {self.parsed(text)}"

    def lowered(self, text: str, letters: Mapping[str, str]) -> str:
        """Text in lower case. SQLite knows only ASCII, and nests few calls, hence the loop."""
        if not letters:
            return f"lower({text})"
        old, new = (self.string("".join(each)) for each in (letters, letters.values()))
        return (
            f"(WITH RECURSIVE step(i, word) AS (SELECT 1, {text} UNION ALL SELECT i + 1, "
            f"replace(word, substr({old}, i, 1), substr({new}, i, 1)) FROM step "
            f"WHERE i <= {len(letters)}) SELECT lower(word) FROM step WHERE i > {len(letters)})"
        )

    def stop(self, message: str) -> str:
        """A query cannot raise an error, but both databases quote a faulty JSON path in theirs."""
        return f"json_extract('{{}}', '$ ' || {message})"

    def look_up(self, expression: str, results: Mapping[Any, str]) -> str:
        """The result for an expression's value, or else NULL."""
        if not all(str(key).isprintable() for key in results):
            expression = f"hex({expression})"
            results = {
                key.encode(errors="surrogatepass").hex().upper(): result
                for key, result in results.items()
            }
        if len(results) <= _MOST_IN_A_CASE:
            return self._case(expression, results)
        name = f"c45_values{len(self.tables)}"
        rows = [f"{self.literal(key)},{result}" for key, result in results.items()]
        self.tables.append((f"{name}(value, code)", rows))
        return f"(SELECT {name}.code FROM {name} WHERE {name}.value = {expression})"

    def _case(self, expression: str, results: Mapping[Any, str]) -> str:
        cases = " ".join(f"WHEN {self.literal(key)} THEN {each}" for key, each in results.items())
        return f"CASE {expression} {cases} END" if cases else "NULL"

    def iso_text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT)"

    def moment(self, text: str, unit: str) -> str:
        """Days or microseconds since 1970 in UTC, from ISO text."""
        month = digits(text, 6)
        year = f"({digits(text, 1, 4)} - CAST({month} < 3 AS INTEGER))"
        leaps = [f"({year} - {year} % {period}) / {period}" for period in (4, 100, 400)]
        before = (f"WHEN {(i + 2) % 12 + 1} THEN {n}" for i, n in enumerate(_DAYS_BEFORE_MONTH))
        days = (
            f"365e0 * {year} + {leaps[0]} - {leaps[1]} + {leaps[2]} "
            f"+ CASE {month} {' '.join(before)} END + {digits(text, 9)} - {_DAYS_BEFORE_1970}"
        )
        zone = f"ltrim(substr({text}, 12), '0123456789:. ')"
        time = f"trim(replace(substr({text}, 12), {zone}, ''))"
        clock = f"replace(replace({time}, ':', ''), '.', '') || '000000000000'"
        offset = f"replace(substr({zone}, 2), ':', '') || '0000'"
        minutes = (
            f"60 * {digits(clock, 1)} + {digits(clock, 3)} "
            f"+ CASE WHEN {zone} LIKE '-%' THEN 1 ELSE -1 END "
            f"* (60 * {digits(offset, 1)} + {digits(offset, 3)})"
        )
        if unit == "date":
            # The zone may move the day by one. The half minute keeps `round` off its ties.
            return f"round({days} + ({minutes} - 719.5) / 1440e0)"
        seconds = f"(({days}) * 1440 + {minutes}) * 60 + {digits(clock, 5)}"
        return f"({seconds}) * 1e6 + {digits(clock, 7, 6)}"


class PostgreSQL(SqlDialect):
    """It checks types before it runs, so every cell goes through text, which any type becomes."""

    databases = "PostgreSQL"
    most_columns = 1590
    name_rule = "keeps only 63 bytes of a name"
    position, trim = "strpos", "btrim"

    def name_key(self, name: str) -> bytes:
        return name.encode(errors="surrogatepass")[:63].decode(errors="ignore").encode()

    def string(self, text: str) -> str:
        # What a backslash means in plain quotes depends on a setting.
        is_plain = text.isprintable() and "\\" not in text
        return super().string(text) if is_plain else self.escaped(text)

    def escaped(self, text: str) -> str:
        return "E" + super().string("".join(map(_escape, text)))

    def double(self, number: float) -> str:
        return f"'{number!r}'::float8"

    share = double

    def bound(self, number: float) -> str:
        return self.double(number) if math.isinf(number) else repr(number).removesuffix(".0")

    def text(self, cell: str) -> str:
        return f'{cell}::text COLLATE "C"'

    def is_number(self, cell: str) -> str:
        return f"pg_typeof({cell}) = ANY('{{int2,int4,int8,real,float8,numeric,bool}}'::regtype[])"

    def is_float32(self, cell: str) -> str:
        return f"pg_typeof({cell}) = 'real'::regtype"

    def is_boolean(self, cell: str) -> str:
        return f"pg_typeof({cell}) = 'bool'::regtype"

    def number(self, cell: str) -> str:
        return (
            f"CASE WHEN {self.is_float32(cell)} THEN {cell}::text::real "
            f"WHEN {self.is_boolean(cell)} THEN {cell}::text::bool::int "
            f"ELSE {cell}::text::float8 END"
        )

    def parsed(self, text: str) -> str:
        return f"({text})::float8"

    def spells_number(self, text: str) -> str:
        return f"{text} ~* '^[-+]?([0-9.]+(e[-+]?[0-9]+)?|inf|infinity)$'"

    def lowered(self, text: str, letters: Mapping[str, str]) -> str:
        old, new = (self.string("".join(each)) for each in (letters, letters.values()))
        return f"lower(translate({text}, {old}, {new}))" if letters else f"lower({text})"

    def stop(self, message: str) -> str:
        """The cast of this to an integer fails, and the error quotes it."""
        return message

    def look_up(self, expression: str, results: Mapping[Any, str]) -> str:
        # No cell can hold what no query can.
        results = {key: each for key, each in results.items() if not _UNWRITABLE.search(str(key))}
        are_codes = all(isinstance(key, str) and each.isdigit() for key, each in results.items())
        if len(results) <= _MOST_IN_A_CASE or not are_codes:
            return self._case(expression, results)
        # It would scan a table of values for each row, but it bisects the keys of an object.
        codes = self.string(json.dumps(results, ensure_ascii=False))
        return f"({codes}::jsonb ->> ({expression}))::int"

    def iso_text(self, cell: str) -> str:
        return f"to_jsonb({cell}) #>> '{{}}'"  # a cast would follow the session's DateStyle

    def moment(self, text: str, unit: str) -> str:
        seconds = (
            f"CASE WHEN substr({text}, 11) ~ '[-+Z]' THEN extract(epoch FROM {text}::timestamptz) "
            f"ELSE extract(epoch FROM {text}::timestamp) END"
        )
        return self.parsed(f"floor({seconds} / 86400)" if unit == "date" else f"{seconds} * 1e6")


def identifier(name: str) -> str:
    """The quoted name of a table or a column."""
    if not name or _UNWRITABLE.search(name):
        raise ExportError(f"SQL cannot name a table or a column {name!r}. Give it another name.")
    return '"' + name.replace('"', '""') + '"'


def digits(text: str, start: int, length: int = 2) -> str:
    """The whole number at a place in a text."""
    return f"CAST(substr({text}, {start}, {length}) AS INTEGER)"


def _escape(letter: str) -> str:
    if letter.isprintable() and letter != "\\":
        return letter
    return f"\\u{ord(letter):04x}" if letter <= "\uffff" else f"\\U{ord(letter):08x}"
