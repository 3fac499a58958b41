import datetime as dt
import gzip
import lzma
import re

import pyarrow as pa
import pytest

from c45jit import DataError, OptionError, read

pytestmark = pytest.mark.usefixtures("either_splitter")

CLEAN = """\
city,income,rate,joined,status
Zürich,1200,0.5,2024-01-15,good
São Paulo,53000.5,1.25,2023-02-03,bad
Zürich,-7,?,2022-12-30,good
Oslo,1234567,12.125,2024-05-06,bad
"""
EXPECTED = {
    "city": ["Zürich", "São Paulo", "Zürich", "Oslo"],
    "income": [1200, 53000.5, -7, 1234567],
    "rate": [0.5, 1.25, None, 12.125],
    "joined": [19737, 19391, 19356, 19849],
    "status": ["good", "bad", "good", "bad"],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(template):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", template, CLEAN)


def with_incomes(text, *incomes):
    for plain, income in zip(["1200", "53000.5", "1234567"], incomes, strict=True):
        text = re.sub(plain, income, text)
    return text


RESAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "xz": lzma.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("good\n", "good\r"),
    "no last newline": CLEAN.rstrip(),
    "sep line": "sep=;\r\n" + EUROPEAN,
    "title": "Loans, all regions\n\n" + CLEAN,
    "padded title": "Loans,,,,\nExported,2024-01-01,,,\n,,,,\n" + CLEAN,
    "totals": CLEAN + "Total,1288760.5,13.875,,4\n",
    "blank rows": "\n" + CLEAN.replace("good\n", "good\n\n  \n") + "\n\n",
    "bare separators": CLEAN.replace("good\n", "good\n,,,,\n") + ',,,,\n"", ,,,\n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on cases": CLEAN.replace("d\n", "d,\n"),
    "trailing separator on header": CLEAN.replace("\n", ",\n", 1),
    "row index": re.sub("(?m)^(?=.)", lambda m: f"{m.start() or ''},", CLEAN),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quotes and spaces": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
    "thousands commas": with_incomes(CLEAN, '"1,200"', '"53,000.5"', '"1,234,567"'),
    "thousands points": with_incomes(EUROPEAN, "1.200", "53.000,5", "1.234.567"),
    "thousands spaces": with_incomes(EUROPEAN, "1\xa0200", "53 000,5", "1\u202f234\u202f567"),
    "currency": with_incomes(CLEAN, "$1200", '"$53,000.50"', "$ 1234567").replace("-7", "($7)"),
    "percent": CLEAN.replace(",0.5", ",50%").replace("1.25", "125%"),
    "minus sign": CLEAN.replace("-7", "−7"),
    "exponent": CLEAN.replace("1200", "1.2E+03"),
    "day first": with_dates(r"\3/\2/\1"),
    "month first": with_dates(r"\2/\3/\1"),
    "dots": with_dates(r"\3.\2.\1"),
    "year first": with_dates(r"\1/\2/\3 0:00"),
    "month names": CLEAN.replace("2024-01-15", "15-Jan-24").replace("2024-05-06", '"May 6, 2024"'),
    **{
        f"unknown as {word!r}": CLEAN.replace("?", word)
        for word in ["", "NA", "N/A", "NaN", "null"]
    },
}


@pytest.mark.filterwarnings("ignore:.*(bare separators|row of totals)")
@pytest.mark.parametrize("change", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(change, saved, cells):
    clean = read(saved(CLEAN, "clean.csv"))
    path = saved(RESAVED[change])
    data = read(path)
    assert cells(data) == EXPECTED
    assert data.schema.attributes[-4:] == clean.schema.attributes
    assert cells(read(path, schema=clean.schema)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", ["优秀", "良好"]),
        ("gb18030", ["北京", "上海"]),
        ("cp1252", ["Köln", "München"]),
        ("cp1252", ["España", "sí"]),
        ("utf-16", ["上", "é"]),
        ("utf-8", ["{é}", "±§¶"]),
        ("utf-8", ["Ã©", "charset=cp1252"]),
    ],
)
def test_a_column_of_words_shows_the_encoding(encoding, words, saved, cells):
    text = "n,x,y\n" + "".join(f"{i},{words[i % 2]},{i % 3}\n" for i in range(300))
    data = read(saved(text.encode(encoding)))
    assert (cells(data)["x"], data.file_encoding) == (words * 150, encoding)


def test_a_named_encoding(saved, cells):
    path = saved("город,y\nМосква,a\n".encode("koi8-r"))
    assert cells(read(path, encoding="koi8-r"))["город"] == ["Москва"]
    with pytest.raises(DataError, match="--encoding"):
        read(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.25", "n.a."), r'line 3: column "rate" is numeric.*--unknown "n\.a\."'),
        (CLEAN.replace("2023-02-03", "2023-02-30"), 'line 3: column "joined" holds dates'),
        (CLEAN.replace("Zürich", '"Zü\nrich"').replace("12.125", "x"), 'line 7: column "rate"'),
        (CLEAN.replace("\nOslo", "\n\nOslo").replace("12.125", "x"), 'line 6: column "rate"'),
        (CLEAN.replace("\n", "\n,EUR,%,,\n", 1), "line 2: .*units"),
        (CLEAN.replace(",1.25", ""), "line 3: this row has 4 cells, but the header has 5"),
        (CLEAN.replace("1.25", "1,25"), "line 3: this row has 6 cells"),
        (CLEAN.replace(",1.25", "").replace("12.125", "1,2"), "line 3: this row has 4 cells"),
        (CLEAN.replace("good", '"good', 1), "line 2: cannot split.*quoted"),
        (CLEAN + "Total,99,99,,4\n", "line 6: .*totals"),
        ("k,y\nu,a\nv,a\nk,y\nu,a\n", "line 4: this row repeats the header"),
        ("x;y\n1.234;a\n12;b\n", 'line 2: .*"1.234".*--decimal'),
        ("x\ty\n12\ta\n1,234\tb\n", 'line 3: .*"1,234".*--decimal'),
        ("x;y\n1,5;a\n2,5;a\n2.5;b\n", 'line 4: column "x" is numeric'),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", 'line 2: .*"01/02/2024".*--date-order'),
        ("x,y\n$1,a\n€1,b\n", "line 3: .*one currency"),
        ("x,y\n9007199254740992,a\n9007199254740993,b\n", '"x" has integers so large'),
        (f"x,y\n{10**30},a\n{10**30 + 1},b\n", '"x" has integers so large'),
        ("x,y\n" + "".join(f"{i},{i}.5\n" for i in range(30)), "looks continuous"),
        ("x,x,y\n1,2,a\n", '2 columns are named "x"'),
        ("x\n1\n", "only one column"),
        ("x,y\n", "no cases"),
        ("x y\n1 a\n2 b c\n3 a\n", "line 3: this row has 3 cells"),
        ("", "empty"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
)
def test_a_fault_or_an_ambiguity_is_named(text, message, saved):
    with pytest.raises(DataError, match=rf"t\.csv.*{message}"):
        read(saved(text))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x;y\n1.234;a\n", {"decimal": ","}, [1234]),
        ("x;y\n1.234;a\n", {"decimal": "."}, [1.234]),
        ("x;z;y\n1.234;0,5;a\n", {}, [1234]),
        ("x;z;y\n1.234;0.5;a\n", {}, [1.234]),
        ('x,y\n"1,234",a\n', {}, [1234]),
        ('x,z,y\n"1,234","0,5",a\n', {}, [1.234]),
        ("x,y\n02/01/1970,a\n", {"date_order": "mdy"}, [31]),
        ("x,z,y\n02/01/1970,13/01/1970,a\n", {}, [1]),
        ("x,y\n1970-01-01T02:00:01+02:00,a\n1/1/1970 12:00:02 AM,a\n", {}, [1e6, 2e6]),
        ("x,y\n0:01:30,a\n1:00 pm,a\n", {}, [90, 46800]),
        ("x,y\n1,a\nn.a.,a\n-999.0,a\n", {"unknown": ["n.a.", "-999"]}, [1, None, None]),
        ("x,y\n1,a\n-999,a\n", {"unknown": -999}, [1, None]),
        ("x,y\ninf,a\n-Infinity,a\n1,a\n", {}, [float("inf"), float("-inf"), 1]),
        ("x,y\nNA,a\nNone,a\nEU,a\n,a\n?,a\n", {}, ["NA", "None", "EU", None, None]),
        ("x,y\n007,a\n7,a\n", {"nominal": "x"}, ["007", "7"]),
        ("x,y\nTRUE,a\nFalse,a\ntrue,a\n", {}, ["true", "false", "true"]),
        ("x,y\n" + "2,a\n4,a\nmore,a\n" * 3, {}, ["2", "4", "more"] * 3),
        ("x,y\nA1,a\nB2,a\n33,a\n", {}, ["A1", "B2", "33"]),
        ('x,y\n"a,""b""\r\nc",a\n5" disk,a\n', {}, ['a,"b"\nc', '5" disk']),
        ("x,y\nx^2,a\n", {}, ["x^2"]),
        ("x y\n1 a\n", {"separator": " "}, [1]),
        ('  x   y\n1,5   "a b" \n 10   c\n', {}, [1.5, 10]),
        ("x;z,w;y\n1;2,5;a\n3;4,5;b\n", {}, [1, 3]),
    ],
)
def test_values(text, options, expected, saved, cells):
    assert cells(read(saved(text), **options))["x"] == expected


def test_a_stray_word_among_few_levels_is_still_an_error(saved):
    with pytest.raises(DataError, match="line 42"):
        read(saved("x,y\n" + "0,a\n1,b\n" * 20 + "n.a.,a\n"))


def test_values_that_look_alike_stay_apart_with_a_warning(saved, cells):
    path = saved("x,y\nyes.,a\nyes ,b\nno,b\n")
    with pytest.warns(UserWarning, match='both "yes" and "yes."'):
        data = read(path)
    assert cells(data)["x"] == cells(read(path, schema=data.schema))["x"] == ["yes.", "yes", "no"]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2", "2.0"], (2, 10)),
        (["0.5", "1"], (0.5, 1.0)),
        (["01", "1"], ("01", "1")),
        (["1.1", "1.10"], ("1.1", "1.10")),
        (["TRUE", "FALSE"], ("FALSE", "TRUE")),
        (["None", "Some"], ("None", "Some")),
    ],
)
def test_labels(labels, classes, saved):
    path = saved("x,y\n" + "".join(f"1,{label}\n" for label in labels))
    data = read(path)
    assert repr(data.schema.classes) == repr(classes)
    assert read(path, schema=data.schema).labels.tolist() == data.labels.tolist()


def test_many_fractional_labels_are_refused_unless_they_are_codes(saved):
    path = saved("x,y\n" + "".join(f"{i},${i}.50\n" for i in range(30)))
    with pytest.raises(DataError, match="looks continuous"):
        read(path)
    with pytest.warns(UserWarning, match="30 different values"):
        assert "$7.50" in read(path, "y", nominal="y").schema.classes


def test_rows_without_a_label_are_dropped_and_counted(saved, cells):
    with pytest.warns(UserWarning, match="Dropped 3 of 5"):
        data = read(saved("x,y\n1,0\n2,\n3,?\n4,NA\n5,1\n"))
    assert cells(data) == {"x": [1, 5], "y": [0, 1]}


def test_roles(saved, cells):
    path = saved("y,id,zip,w,x\na,n1,02134,2.5,1\nb,7,10001,1,2\n")
    data = read(path, "y", nominal=["zip"], ignore=["id"], weight="w")
    assert cells(data) == {"zip": ["02134", "10001"], "x": [1, 2], "y": ["a", "b"]}
    assert data.weights.tolist() == [2.5, 1]


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("1.5,u,a\n2.5,v,b\n3.5,u,a\n", ("x0", "x1"), 3),
        ("u,p,a\nv,q,b\nu,q,a\n", ("x0", "x1"), 3),
        ("1.5,7,0\n2.5,3,1\n", ("x0", "x1"), 2),
        ("1,5;2,5;a\n3,5;4,5;a\n", ("x0", "x1"), 2),
        ("?,,a\n2.5,v,b\n3.5,u,a\n", ("x0", "x1"), 3),
        ("k,m,y\nu,p,a\nv,q,b\n", ("k", "m"), 2),
        ("0,1,y\n1.5,7,a\n2.5,3,a\n", ("0", "1"), 2),
        ("2019,2020,y\n1.5,7,0\n2.5,3,1\n", ("2019", "2020"), 2),
        ("smoker,age,bmi,y\nsmoker,30,21,a\nno,40,22,a\n", ("smoker", "age", "bmi"), 2),
    ],
)
def test_a_header_is_detected(text, names, n_rows, saved):
    data = read(saved(text))
    assert (data.schema.names, len(data)) == (names, n_rows)


@pytest.mark.parametrize(
    "text", ["0,1,2\n5,7,0\n6,3,1\n", "1.5,7,rare\n2.5,3,a\n3.5,4,a\n", "x,7,a\n2.5,3,a\n3.5,4,a\n"]
)
def test_a_doubtful_header_is_refused(text, saved):
    path = saved(text)
    with pytest.raises(DataError, match=r"line 1: .*--no-header"):
        read(path)
    assert len(read(path, header=True)) == 2
    assert len(read(path, header=False, ignore=0)) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"separator": "::"},
        {"decimal": ";"},
        {"date_order": "x"},
        {"format": "json"},
    ],
)
def test_bad_options(options, saved):
    with pytest.raises(OptionError):
        read(saved(CLEAN), **options)


@pytest.mark.usefixtures("either_splitter")
@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("step", [1, 50])
def test_dots_that_may_mark_thousands_are_refused(saved, cells, separator, step):
    def file_of(numbers):
        rows = (f"{text}{separator}{'ab'[i % 2]}\n" for i, text in enumerate(numbers))
        return saved(f"x{separator}y\n" + "".join(rows))

    numbers = range(100, 3000, step)
    path = file_of(f"{number:,}".replace(",", ".") for number in numbers)
    with pytest.raises(DataError, match="--decimal"):
        read(path)
    assert cells(read(path, decimal=","))["x"] == list(numbers)
    for decimals in (["1.000", "2.950"], ["0", "1.250"], ["2", "1.234", "3.456"], ["950", "0.125"]):
        assert cells(read(file_of(decimals)))["x"] == list(map(float, decimals))


@pytest.mark.usefixtures("either_splitter")
@pytest.mark.filterwarnings("error::UserWarning")
def test_rows_between_stray_quotes_are_not_lost(saved, cells):
    rest = "5,u,a\n5,u,b\n" * 10
    with pytest.warns(UserWarning, match="lines 2 and 5: took a stray quote"):
        data = read(saved('x,z,y\n1,"abc,a\n2,u,b\n3,u,b\n4,5 in",b\n' + rest))
    assert cells(data)["z"][:4] == ['"abc', "u", "u", '5 in"']
    for cell in ("two, short\nlines", "Main St, Apt A\nSalem, Oregon"):
        assert cells(read(saved(f'x,z,y\n1,"{cell}",a\n' + rest)))["z"][0] == cell
    with pytest.raises(DataError, match="line 2: a quoted cell runs on to line 4"):
        read(saved('z,y\n"abc,a\nu,b\nv",b\n'))


@pytest.mark.parametrize(
    "spelling",
    ["%d%b%Y", "%d%b%y:00:00:00", "%a %d %b %Y", "%A, %B %d, %Y", "%a, %d %b %Y 00:00 GMT"],
)
def test_dates_may_be_packed_or_have_a_weekday(saved, cells, spelling):
    days = [dt.date(2024, 1, 1), dt.date(2024, 3, 2)]
    path = saved("x;y\n" + "".join(f"{day:{spelling}};a\n" for day in days))
    assert cells(read(path))["x"] == [19723, 19784]


@pytest.mark.parametrize("n_plain", [200, 3000])
@pytest.mark.parametrize("words", ["男", "是 否", "高 中 低"])
def test_few_chinese_characters_are_never_read_as_western(words, n_plain, saved, cells):
    rows = "".join(f"{word},a\nOslo,b\n" for word in words.split())
    path = saved(("x,y\n" + "Oslo,a\n" * n_plain + rows).encode("gbk"))
    with pytest.raises(DataError, match="--encoding gb18030"):
        read(path)
    assert set(cells(read(path, encoding="gb18030"))["x"]) == {"Oslo", *words.split()}


@pytest.mark.parametrize("word", ["Köln", "it’s", "café", "£5 off"])
def test_one_western_word_is_enough(word, saved, cells):
    path = saved(f"x,y\nOslo,a\n{word},a\nOslo,b\n".encode("cp1252"))
    assert cells(read(path))["x"][1] == word
