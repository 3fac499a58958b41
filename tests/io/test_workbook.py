import datetime as dt

import openpyxl
import pytest

from c45jit import DataError, read


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def test_a_sheet_as_people_fill_it(workbook, cells):
    rows = [
        [None, "Loans"],
        [],
        [None, "x", "typed", "day", "ok", "zip", "y"],
        [None, 1.5, "2.5", dt.date(1970, 1, 3), True, "007", 10],
        [],
        [None, "#N/A", 1.234, None, False, 7, 2],
    ]
    assert cells(read(workbook(loans=rows), nominal="zip")) == {
        "x": [1.5, None],
        "typed": [2.5, 1.234],
        "day": [2, None],
        "ok": ["true", "false"],
        "zip": ["007", "7"],
        "y": [10, 2],
    }


def test_choosing_a_sheet(workbook):
    path = workbook(one=[["x", "y"], [1, "a"]], two=[["z", "y"], [1, "a"]])
    with pytest.warns(UserWarning, match='read the sheet "one".*--sheet'):
        assert read(path).schema.names == ("x",)
    assert read(path, sheet="two").schema.names == read(path, sheet=2).schema.names == ("z",)
    with pytest.raises(DataError, match=r'no sheet "three".*"one", "two"'):
        read(path, sheet="three")


def test_a_cover_sheet_is_passed_over(workbook):
    path = workbook(cover=[["Exported today"]], cases=[["x", "y"], *[[1, "a"], [2, "b"]] * 5])
    with pytest.warns(UserWarning, match='read the sheet "cases"'):
        assert len(read(path)) == 10


def test_a_column_that_is_not_needed_still_shows_the_decimal_mark(workbook, cells):
    path = workbook(s=[["x", "z", "y"], ["1.234", "0,5", "a"]])
    assert cells(read(path, schema=read(path).schema, needed=[0]))["x"] == [1234]


def test_an_error_cell_is_named_with_its_row(workbook):
    with pytest.raises(DataError, match=r'row 5: column "x" is numeric.*#DIV/0!'):
        read(workbook(s=[[], ["x", "y"], [1, "a"], [2, "b"], ["#DIV/0!", "a"]]))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short"])
def test_a_damaged_workbook(content, saved):
    with pytest.raises(DataError, match="cannot open the workbook"):
        read(saved(content, "t.xlsx"))


def test_formulas_without_results_are_refused(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["x", "twice", "y"], [1, "=2*A2", "a"], [2, "=2*A3", "b"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(DataError, match="cell B2: this formula has no stored result"):
        read(tmp_path / "t.xlsx")
    assert len(read(tmp_path / "t.xlsx", ignore="twice")) == 2


def edited(path, edit):
    book = openpyxl.load_workbook(path)
    edit(book["s"])
    book.save(path)
    return path


def test_stored_numbers_are_not_parsed_again(workbook, cells):
    rows = [[1.125, 1.125, "1,5", "a"], [None, "#N/A", "1.500", "b"]]
    found = cells(read(workbook(s=[["x", "w", "z", "y"], *rows])))
    assert (found["x"], found["w"], found["z"]) == ([1.125, None], [1.125, None], [1.5, 1500])


def test_merged_cells_hold_their_value_in_every_row(workbook, cells):
    path = workbook(s=[["k", "x", "y"], ["u", 1, "a"], [None, 2, "a"], [None, 3, "b"]])
    assert cells(read(edited(path, lambda s: s.merge_cells("A2:A3"))))["k"] == ["u", "u", None]


def test_a_formula_on_another_sheet_does_no_harm(workbook):
    path = workbook(s=[["x", "y"], [1, "a"], [None, "b"]], notes=[[], [], ["=1+1"]])
    assert len(read(path, sheet="s")) == 2


def test_a_far_cell_is_named(workbook):
    path = edited(workbook(s=[["x", "y"], [1, "a"]]), lambda s: s.cell(6000, 16384, " "))
    with pytest.raises(DataError, match="cell XFD6000"):
        read(path)
