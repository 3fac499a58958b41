import gzip
import re

import pytest

from c45jit import Attribute, DataError, read

pytestmark = pytest.mark.usefixtures("either_splitter")

NAMES = "yes, no.\n\nsky: sun, light rain, snow.\nid: ignore.\nheat: continuous.\nk: discrete 3.\n"
DATA = "sun,1,-999,z,no\nlight rain,2,?,b,yes\n?,3,0.1,z,yes\n"
EXPECTED = {
    "sky": ["sun", "light rain", None],
    "heat": [-999, None, 0.1],
    "k": ["z", "b", "z"],
    "class": ["no", "yes", "yes"],
}


def test_the_names_file_declares_the_schema(saved):
    saved(NAMES, "t.names")
    schema = read(saved(DATA, "t.data")).schema
    assert schema.classes == ("yes", "no")
    assert schema.attributes == (
        Attribute("sky", "nominal", ("sun", "light rain", "snow")),
        Attribute("id", "ignore"),
        Attribute("heat", "continuous"),
        Attribute("k", "nominal", ("b", "z")),
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "| about: this, that\n" + text.replace("\n", " | note\\\n") + "| end",
        lambda text: text.replace(".\n", "\n"),
        lambda text: text.replace(".\n", "\n").replace("\n", ".\n").replace("\n.", "\n").rstrip(),
        lambda text: text.replace(",", " ,\t").replace("light rain", "light   rain"),
        lambda text: text.replace("sun", "s\\un"),
        lambda text: text.replace(", ", ",\n   ").replace("ignore.\n", "ignore. "),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_retyped_pair_reads_as_the_clean_one(change, saved, cells):
    saved(change(NAMES), "t.names")
    assert cells(read(saved(change(DATA), "t.data"))) == EXPECTED


@pytest.mark.parametrize("change", [(",", ";"), (",", "\t"), ("\n", ",\n")])
def test_cases_saved_by_a_spreadsheet(change, saved, cells):
    saved(NAMES, "t.names")
    assert cells(read(saved(DATA.replace(*change), "t.data"))) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        DATA.replace(",", ";").replace(".", ","),
        "sun;1,5;-999,0;z;no\nlight rain;2;?;b;yes\n?;3;0,1;z;yes\n",
        re.sub(r"[^,\n]+", r'"\g<0>"', DATA),
    ],
)
def test_decimal_commas_and_quotes_from_a_spreadsheet(text, saved, cells):
    saved(NAMES, "t.names")
    assert cells(read(saved(text, "t.data"))) == EXPECTED


def test_declared_quotes_are_letters(saved, cells):
    saved('"a", "b".\nx: "u", "v".\n', "t.names")
    assert cells(read(saved('"u","b"\n', "t.data"))) == {"x": ['"u"'], "class": ['"b"']}


def test_escapes(saved, cells):
    saved("a\\., b\\|c.\nt\\:x: 1\\,5, \\?, x\\\\, 2.5, é\\é.\n", "t.names")
    data = read(saved("1\\,5,a\\..\n\\?,b\\|c\nx\\\\,a\\.\n2.5,a\\.\néé,a\\.\n", "t.data"))
    assert cells(data)["t:x"] == ["1,5", "?", "x\\", "2.5", "éé"]
    assert data.schema.classes == ("a.", "b|c")


@pytest.mark.parametrize(
    ("names", "data", "given"),
    [
        ("t.nam", "t.dat", "t.dat"),
        ("t.nam", "t.tes", "t.tes"),
        ("T.NAM", "T.DAT", "T.DAT"),
        ("t.names", "t.data.gz", "t.data.gz"),
        ("t.v2.names", "t.v2.data", "t.v2"),
        ("t.names", "t.data", "t.names"),
    ],
)
def test_file_names(names, data, given, saved, cells):
    saved(NAMES, names)
    path = saved(gzip.compress(DATA.encode()) if data.endswith("gz") else DATA, data)
    assert cells(read(path.with_name(given))) == EXPECTED


@pytest.mark.parametrize(
    ("names", "data", "message"),
    [
        (NAMES, DATA.replace("2,?,", "2,"), r"t\.data, line 2: this row has 4 cells, but t\.names"),
        (NAMES, DATA.replace("light rain", "hail"), 'line 2: column "sky" has "hail".*declared'),
        (NAMES, "| c\n" + DATA.replace("0.1", "0.1x"), 'line 4: column "heat" is numeric'),
        (NAMES, DATA.replace("no", "maybe"), 'line 1: column "class" has "maybe"'),
        (NAMES, DATA + "sun,4,1,c,no\nsun,4,1,a,no\n", "line 5: .*discrete 3"),
        (NAMES, "| nothing\n", "no cases"),
        (NAMES.replace("continuous", "continous"), DATA, r't\.names, line 5: "continous" is not a'),
        (NAMES.replace("id:", "id"), DATA, "line 4: expected"),
        (NAMES.replace("id:", "sky:"), DATA, 'line 4: "sky" is declared twice'),
        (NAMES.replace("snow", "sun"), DATA, "line 3: .*repeated"),
        ("Source: Iris\n", DATA, "line 1: .*starts with its classes"),
        ("yes, no.\n", DATA, "no attributes"),
    ],
)
def test_faults(names, data, message, saved):
    saved(names, "t.names")
    with pytest.raises(DataError, match=message):
        read(saved(data, "t.data"))


def test_without_a_names_file(saved):
    path = saved(DATA, "t.data")
    with pytest.raises(DataError, match=r"no t\.names beside it"):
        read(path)
    assert len(read(path, header=False)) == 3


@pytest.mark.parametrize("name", ["t.test", "other.test"])
@pytest.mark.parametrize("label", ["", ",no"])
def test_cases_for_a_model(name, label, saved, cells):
    saved(NAMES, "t.names")
    schema = read(saved(DATA, "t.data")).schema
    data = read(saved(f"hail,9,2.5,b{label}.\n", name), schema=schema)
    assert data.schema is schema
    labels = {"class": ["no"]} if label else {}
    assert cells(data) == {"sky": [None], "heat": [2.5], "k": ["b"], **labels}


def test_overrides(saved, cells):
    saved(NAMES, "t.names")
    data = read(saved(DATA, "t.data"), "k", nominal="heat", ignore="sky", weight="id")
    assert cells(data) == {
        **{k: EXPECTED[k] for k in ("k", "class")},
        "heat": ["-999", None, "0.1"],
    }
    assert data.weights.tolist() == [1, 2, 3]
