"""Workbooks: xlsx, and the other formats that calamine reads (xls, xlsb, ods)."""

import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from c45jit._util.words import quoted
from c45jit.data.columns import Column, Numbers
from c45jit.data.notation import Conventions
from c45jit.io.source import Batch, ColumnRoles, Kept, Request, Source, text_column
from c45jit.io.text.header import find_header
from c45jit.io.text.records import sample
from c45jit.io.text.totals import is_total

# A cell with a formula and no result. With t="str", the result is empty text.
_UNCALCULATED = (
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_FILLED = rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><[fvi]'
# calamine stores every place from a sheet's first cell to its last. This many take 130 MB.
_MANY_PLACES = 2**22


def open_workbook(stream: IO[bytes], request: Request) -> Source:
    """Open one sheet of a workbook."""
    _refuse_damaged(stream, request)
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), stream, request)
        grid = sheet.to_python(preserve_errors=True)
    except CalamineError as error:
        raise request.error(f"cannot open the workbook ({error}). Save it again as xlsx.") from None
    first_row = sheet.start[0] + 1 if sheet.start else 1
    numbered = [(n, row) for n, row in enumerate(grid, first_row) if not all(map(_is_blank, row))]
    rows = sample((n, list(map(_text, row))) for n, row in numbered)
    header = find_header(rows, request, "row")
    _fill_merged(sheet, dict(numbered[header.n_rows :]))
    body = (list(map(_text, row)) for _, row in numbered[header.n_rows : -1])
    number, last = numbered[-1]
    if len(numbered) > header.n_rows and is_total(
        list(map(_text, last)), body, f"row {number}", request
    ):
        del numbered[-1]
    numbers = [number for number, _ in numbered[header.n_rows :]]
    cells = list(zip(*(row for _, row in numbered[header.n_rows :]), strict=True))
    for column in cells[header.n_columns :]:
        for number, cell in zip(numbers, column, strict=True):
            if not _is_blank(cell):
                raise request.error(
                    f"{quoted(_text(cell))} is to the right of the table. Name its column, or "
                    "remove it.",
                    f"row {number}",
                )

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        if numbers:
            left = sheet.start[1]
            if gapped := [i for i in plan if "" in cells[i]]:
                blanks = {
                    (left + i, number)
                    for i in gapped
                    for number, cell in zip(numbers, cells[i], strict=True)
                    if cell == ""
                }
                _refuse_uncalculated(_sheet_xml(stream, sheet.name), blanks, request)
            columns = {
                i: _column(cells[i], role in ("nominal", "date")) for i, role in plan.items()
            }
            texts = [list(map(_text, cells[i])) for i in kept]
            yield Batch(
                len(numbers),
                columns,
                lambda row: f"row {numbers[row]}",
                kept=texts,
                cells=lambda row: [_text(column[row]) for column in cells[: header.n_columns]],
            )

    # Only what was typed as text can show a decimal mark or a date order.
    first_rows = (row for _, row in numbered[header.n_rows : len(rows)])
    cases = [[cell if isinstance(cell, str) else "" for cell in row] for row in first_rows]
    conventions = Conventions(request.decimal, request.date_order, None, cases, request.style)
    return Source(header.n_columns, header.names, batches, conventions, header.declared)


def _refuse_damaged(stream: IO[bytes], request: Request) -> None:
    """calamine does not look at the checksums, and would read altered cells."""
    try:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                if name := archive.testzip():
                    raise zipfile.BadZipFile(f"a wrong checksum for {name}")
    except Exception as error:  # zipfile raises many kinds
        raise request.error(f"the workbook is damaged ({error}). Get another copy of it.") from None
    stream.seek(0)


def _choose_sheet(workbook: CalamineWorkbook, stream: IO[bytes], request: Request) -> Any:
    names, wanted = workbook.sheet_names, request.sheet

    def load(name: str) -> Any:
        _refuse_far_cells(_sheet_xml(stream, name), name, request)
        return workbook.get_sheet_by_name(name)

    if wanted is not None:
        by_name = {str(position): name for position, name in enumerate(names)} | {
            n: n for n in names
        }
        if str(wanted) not in by_name:
            listed = ", ".join(map(quoted, names))
            raise request.error(f"there is no sheet {quoted(wanted)}. The sheets are {listed}.")
        return load(by_name[str(wanted)])
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(load, visible) if sheet.height]
    if not sheets:
        raise request.error("the workbook is empty.")
    # A cover or a page of notes is tiny beside the table.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    first = next(sheet for sheet in sheets if 10 * sheet.height * sheet.width >= largest)
    if len(sheets) > 1:
        other = next(sheet for sheet in sheets if sheet is not first)
        warnings.warn(
            f"{request.name}: read the sheet {quoted(first.name)}. For another, such as "
            f"{quoted(other.name)}, add --sheet (sheet= in Python).",
            stacklevel=2,
        )
    return first


def _sheet_xml(stream: IO[bytes], name: str) -> bytes:
    """The text of a sheet of an xlsx file. Other formats give none."""
    with (
        suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError),
        zipfile.ZipFile(stream) as archive,
    ):
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        ids = [
            v for s in sheets if s.get("name") == name for k, v in s.items() if k.endswith("}id")
        ]
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
            if link.get("Id") in ids:
                return archive.read("xl/" + link.attrib["Target"].removeprefix("/xl/"))
    return b""


def _column_index(letters: bytes) -> int:
    return reduce(lambda n, letter: 26 * n + letter - ord("A") + 1, letters, 0) - 1


def _refuse_far_cells(xml: bytes, name: str, request: Request) -> None:
    cells = re.findall(_FILLED, xml)
    if not cells:
        return
    widest = max({letters for letters, _ in cells}, key=_column_index)
    width, height = _column_index(widest) + 1, int(cells[-1][1])
    if width * height > max(_MANY_PLACES, 100 * len(cells)):
        far = next(cell for cell in cells if cell[0] == widest) if width > 256 else cells[-1]
        raise request.error(
            f"this cell of the sheet {quoted(name)} is far from the others, and reading up to it "
            "would take too much memory. Delete it, even if it looks empty.",
            f"cell {b''.join(far).decode()}",
        )


def _fill_merged(sheet: Any, rows: dict[int, list[Any]]) -> None:
    """A merged range is stored in its first cell, but shows its value in all."""
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if top + 1 in rows and 0 <= (start := left - sheet.start[1]) < sheet.width:
                stop = min(right + 1 - sheet.start[1], sheet.width)
                for number in filter(rows.__contains__, range(top + 1, bottom + 2)):
                    rows[number][start:stop] = [rows[top + 1][start]] * (stop - start)


def _refuse_uncalculated(xml: bytes, blanks: set[tuple[int, int]], request: Request) -> None:
    """Libraries write formulas without their results, and calamine gives those as blanks."""
    for letters, row in re.findall(_UNCALCULATED, xml) if b"<f" in xml else ():
        if (_column_index(letters), int(row)) in blanks:
            raise request.error(
                "this formula has no stored result. Open the workbook in a spreadsheet "
                "program and save it, so that its formulas are calculated.",
                f"cell {letters.decode()}{int(row)}",
            )


def _column(cells: Sequence[Any], as_text: bool) -> Column:
    if as_text:
        return text_column(list(map(_text, cells)))
    if {type(cell) for cell in cells if cell != ""} <= {float, int}:
        return Numbers(np.array([np.nan if cell == "" else cell for cell in cells], np.float64))
    # A fourth decimal keeps a stored 1.125 from being taken for thousands.
    return text_column(
        [re.sub(r"\.\d{3}$", r"\g<0>0", _text(c)) if type(c) is float else _text(c) for c in cells]
    )


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _text(cell: Any) -> str:
    """A cell as a clean CSV file would have it."""
    if isinstance(cell, dt.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
