import pytest

from c45jit import DataError, read

pytestmark = pytest.mark.usefixtures("either_splitter")

HEADER = """\
% It's a comment
@RELATION 'a test'

@attribute 'the key' {plain, '?', 'a,b', 'it\\'s', "5 %",
    ' ',}
@ATTRIBUTE\tx\tREAL [0, 9] % another
@attribute note string
@attribute y{no,yes}
@data
"""


def test_quotes_and_escapes(saved, cells):
    rows = "'?',1,b,no\n?,?,'a\\tb',yes,\n% c\n\n'a,b' '2.5'\t\"\" no\n'it\\'s', 3, ?, yes % d\n"
    data = read(saved((HEADER + rows).replace("\n", "\r\n").encode("utf-8-sig"), "t.arff"))
    assert data.schema.attributes[0].values == ("plain", "?", "a,b", "it's", "5 %", " ")
    assert cells(data) == {
        "the key": ["?", None, "a,b", "it's"],
        "x": [1, None, 2.5, 3],
        "note": ["b", "a\tb", "", None],
        "y": ["no", "yes", "no", "yes"],
    }
    assert data.weights is None


def test_sparse_rows_and_weights(saved, cells):
    rows = "{0 'a,b', 3 yes}\n{}, {0.5}\n{ 1 ?, 2 n }\nplain,4,n,yes,{3}\n"
    data = read(saved(HEADER + rows, "t.arff"))
    assert cells(data) == {
        "the key": ["a,b", "plain", "plain", "plain"],
        "x": [0, 0, None, 4],
        "note": [None, None, "n", "n"],
        "y": ["yes", "no", "no", "yes"],
    }
    assert data.weights.tolist() == [1, 0.5, 1, 3]


@pytest.mark.parametrize(
    ("declared", "cell", "unit", "number"),
    [
        ("", "1970-01-01T00:00:02", "datetime", 2e6),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', '"1970-01-01 00:00:02.500"', "datetime", 2.5e6),
        ("MM/dd/yyyy", "02/01/1970", "date", 31),
        ("yyyyMMdd", "19700103", "date", 2),
        ("\"d MMM yy 'at' h a\"", "'1 Jan 70 at 1 AM'", "datetime", 3600e6),
    ],
)
def test_dates(declared, cell, unit, number, saved, cells):
    text = f"@relation r\n@attribute t date {declared}\n@attribute y {{a}}\n@data\n{cell},a\n{{}}"
    data = read(saved(text, "t.txt"))
    assert data.schema.attributes[0].unit == unit
    assert cells(data)["t"] == [number, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "plain,1,n,no\nother,1,n,no\n", 'line 11: column "the key" has "other"'),
        (HEADER + "plain,1,no\n", "line 10: this row has 3 cells"),
        (HEADER + "plain,one,n,no\n", 'line 10: column "x" is numeric'),
        (HEADER + "{4 no}\n", "line 10: .*sparse"),
        (HEADER + "{1 1, 1 2}\n", "line 10: .*sparse"),
        (HEADER + "plain,1,n,no,{-1}\n", "line 10: .*weight"),
        (HEADER.replace("string", "relational"), 'line 7: .*"relational"'),
        (HEADER.replace("note", "x"), 'line 7: "x" is declared twice'),
        (HEADER.replace("string", "date") + "plain,1,soon,no\n", 'line 10: .*"note" holds dates'),
        (HEADER.replace("@data", ""), "@data"),
        (HEADER, "no cases"),
    ],
)
def test_faults(text, message, saved):
    with pytest.raises(DataError, match=message):
        read(saved(text, "t.arff"))


@pytest.mark.parametrize(
    ("form", "text", "expected"),
    [
        ("yyyy HH:mm:ss.S", "1970 00:00:01.5", 1_005_000),
        ("yyyy HH:mm:ss.S", "1970 00:00:01.500", 1_500_000),
        ("EEE d MMM yyyy", "Friday 2 January 1970", 1),
        ("d MMMM yyyy", "1 Feb 1970", 31),
    ],
)
def test_date_patterns_are_those_of_java(form, text, expected, saved):
    header = f'@relation r\n@attribute t date "{form}"\n@attribute y {{a}}\n@data\n'
    assert read(saved(f'{header}"{text}",a\n', "t.arff")).columns[0].tolist() == [expected]
