"""SQL that reads a table's cells as numbers and values, with NULL for an unknown one.

A column may have any type, so each expression asks what it has.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from c45jit._util.words import shown
from c45jit.data.cell_matching import index_by
from c45jit.data.columns import TIME_DTYPES
from c45jit.data.notation import NUMERIC_UNKNOWNS
from c45jit.export.description import Feature, combination_codes
from c45jit.export.spellings import Markers, Spellings, as_float32, holds_doubles, is_double
from c45jit.export.sql_dialects import SqlDialect, digits, identifier
from c45jit.schema import Attribute, Schema

# DuckDB loads a CSV column of such words as BOOLEAN.
_TRUTH_WORDS = dict.fromkeys(("t", "y", "yes"), "true") | dict.fromkeys(("f", "n", "no"), "false")
_LINE = "\n      "


def cell_of(column: Attribute) -> str:
    """The table's name keeps SQLite from taking the name of an absent column for text."""
    return f"given.{identifier(column.name)}"


class CellReader:
    """Writes an expression for each feature, on the tables ``given`` and ``c45_text``."""

    def __init__(self, sql: SqlDialect, schema: Schema) -> None:
        self.sql, self.markers = sql, Markers(schema)

    def read(self, feature: Feature, results: Sequence[str] | None = None) -> str:
        """The feature's number or code. `results` has what to give in place of each code."""
        column = feature.columns[0]
        if feature.combinations:
            codes = " || ',' || ".join(map(self._value, feature.columns))
            return self._look_up(codes, combination_codes(feature), results)
        if feature.is_nominal:
            return self._value(column, results)
        if column.unit in TIME_DTYPES:
            return self._moment(column)
        return self._seconds(column) if column.unit == "time" else self._number(column)

    def _look_up(self, key: str, codes: Mapping[Any, int], results: Sequence[str] | None) -> str:
        named = {each: results[code] if results else str(code) for each, code in codes.items()}
        return self.sql.look_up(key, named)

    def _value(self, column: Attribute, results: Sequence[str] | None = None) -> str:
        sql, cell, spellings = self.sql, cell_of(column), Spellings(column, self.markers)
        text = sql.iso_text(cell) if spellings.has_dates else sql.text(cell)
        trimmed = self._trimmed(column)
        key, letters = trimmed, {}
        for old, new in spellings.letters.items():
            if len(new) == 1:
                letters[old] = new
            else:  # ß is ss
                key = f"replace({key}, {sql.literal(old)}, {sql.literal(new)})"
        key = sql.lowered(key, letters)
        if any(map(str.isdigit, spellings.loose)):
            is_code = f"{trimmed} <> '' AND ltrim({trimmed}, '0123456789') = ''"
            key = f"CASE WHEN {is_code} THEN '0' || ltrim({trimmed}, '0') ELSE {key} END"
        typed = self._typed_tables(column, spellings)
        tables = [(trimmed, spellings.stripped), (key, spellings.loose), *typed]
        tries = [self._look_up(each, codes, results) for each, codes in tables if codes]
        # Only inside a CASE is DuckDB sure to leave these until the exact value has failed.
        is_known = f"{cell} IS NOT NULL"
        if self.markers.texts:
            is_known = f"{trimmed} NOT IN {self._list(self.markers.texts)}"
        if not any(
            isinstance(value, int | float) for value in (*spellings.numbers, *column.values)
        ):
            stop = self._unknown_or_stop(column, "text (load it as VARCHAR)")
            # As a key, the stop takes on the type of the results.
            never = self._look_up(stop, {0: 0}, results) if results else stop
            tries.append(f"CASE WHEN {sql.is_number(cell)} THEN {never} END")
        exact = self._look_up(text, spellings.exact, results)
        if not tries:
            return exact
        looser = f"coalesce({f',{_LINE}  '.join(tries)})" if tries[1:] else tries[0]
        return f"coalesce({exact},{_LINE}CASE WHEN {is_known} THEN {looser} END)"

    def _typed_tables(
        self, column: Attribute, spellings: Spellings
    ) -> list[tuple[str, Mapping[Any, int]]]:
        """The keys and codes for cells that are numbers or booleans."""
        sql, cell = self.sql, cell_of(column)
        # Integers too large for a double match as text.
        numbers = {float(n): code for n, code in spellings.numbers.items() if is_double(n)}
        number = f"CASE WHEN {sql.is_number(cell)} THEN {sql.number(cell)} END"
        truths = index_by(lambda value: _TRUTH_WORDS.get(str(value).lower()), column.values)
        truths.pop(None, None)
        return [
            (self._number(column) if holds_doubles(column) else number, numbers),
            (f"CASE WHEN {sql.is_boolean(cell)} THEN {sql.text(cell)} END", truths),
        ]

    def _number(self, column: Attribute) -> str:
        sql, cell, trimmed = self.sql, cell_of(column), self._trimmed(column)
        markers = self.markers.numbers
        typed = self._unless_marked(sql.number(cell), markers)
        if (rounded := list(map(as_float32, markers))) != markers:
            in_float32 = self._unless_marked(sql.number(cell), rounded)
            typed = f"CASE WHEN {sql.is_float32(cell)} THEN {in_float32} ELSE {typed} END"
        return (
            f"CASE WHEN {sql.is_number(cell)} THEN {typed}"
            f"{_LINE}WHEN {self._is_unknown(column)} THEN NULL"
            f"{_LINE}WHEN {sql.spells_number(trimmed)} "
            f"THEN {self._unless_marked(sql.parsed(trimmed), markers)}"
            f"{_LINE}ELSE {self._stop(column, 'a number')} END"
        )

    def _unless_marked(self, number: str, markers: list[float]) -> str:
        # DuckDB and PostgreSQL hold NaN to be greater than infinity.
        is_known = f"{number} <= {self.sql.double(math.inf)}"
        if markers:
            is_known += f" AND {number} NOT IN ({', '.join(map(self.sql.bound, markers))})"
        return f"CASE WHEN {is_known} THEN {number} END"

    def _seconds(self, column: Attribute) -> str:
        """Seconds since midnight, from a time of day or as they are."""
        trimmed = self._trimmed(column)
        colon = f"{self.sql.position}({trimmed}, ':')"
        clock = f"substr('0' || {trimmed}, {colon} - 1)"
        seconds = self.sql.parsed(f"'0' || substr({clock}, 7)")
        return (
            f"CASE WHEN {colon} IN (2, 3) AND ltrim({trimmed}, '0123456789:.') = '' "
            f"AND NOT ({self._is_unknown(column)})"
            f"{_LINE}THEN 3600 * {digits(clock, 1)} + 60 * {digits(clock, 4)} + {seconds}"
            f"{_LINE}ELSE {self._number(column)} END"
        )

    def _moment(self, column: Attribute) -> str:
        text = f"trim({self.sql.iso_text(cell_of(column))})"
        is_date, wanted = f"{text} LIKE '____-__-__%'", "a date like 2024-12-31"
        if column.zone not in (None, "UTC"):
            is_date += f" AND ltrim(substr({text}, 12), '0123456789:. ') <> ''"
            wanted = "a time with its zone"
        if self.markers.texts:
            markers = self._list(self.markers.texts)
            is_date += f" AND {self.sql.trim}({text}, c45_text.blanks) NOT IN {markers}"
        return (
            f"CASE WHEN {is_date}{_LINE}THEN {self.sql.moment(text, column.unit)}"
            f"{_LINE}ELSE {self._unknown_or_stop(column, wanted)} END"
        )

    def _trimmed(self, column: Attribute) -> str:
        return f"{self.sql.trim}({self.sql.text(cell_of(column))}, c45_text.blanks)"

    def _is_unknown(self, column: Attribute) -> str:
        trimmed = self._trimmed(column)
        words = self._list(["", "?", *sorted(NUMERIC_UNKNOWNS)])
        marked = f" OR {trimmed} IN {self._list(self.markers.texts)}" if self.markers.texts else ""
        return f"lower(coalesce({trimmed}, '')) IN {words}{marked}"

    def _unknown_or_stop(self, column: Attribute, expected: str) -> str:
        return f"CASE WHEN NOT ({self._is_unknown(column)}) THEN {self._stop(column, expected)} END"

    def _stop(self, column: Attribute, expected: str) -> str:
        said = self.sql.literal(
            f"column {shown(column.name)} must hold {expected} or NULL, but has "
        )
        return f"CAST({self.sql.stop(f'{said} || {self.sql.text(cell_of(column))}')} AS INTEGER)"

    def _list(self, texts: Iterable[str]) -> str:
        return f"({', '.join(map(self.sql.literal, texts))})"
