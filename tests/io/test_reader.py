"""Reading under a model's schema, streams, and properties of all the formats."""

import csv
import gzip
import io
import multiprocessing
import os
import random
import warnings
import zipfile

import openpyxl
import polars as pl
import pytest

from c45jit import DataError, Dataset, read
from c45jit.io.reader import open_source, read_batches
from c45jit.io.schema_reader import SchemaReader
from c45jit.io.source import Request
from c45jit.io.text import batches

TRAINING = "zip,x,ok,y\n007,1.5,true,a\n7,2.5,false,b\n"


@pytest.fixture
def schema(saved):
    return read(saved(TRAINING, "training.csv"), nominal="zip").schema


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation


@pytest.mark.usefixtures("either_splitter")
class TestUnderASchema:
    @pytest.mark.parametrize(
        "content",
        [
            "zip,x,ok\n7,3,true\n007,?,false\n",
            "OK,extra,X ,Zip\nTRUE,n1,3,7.0\nFALSE,5,NA,007\n",
            "zip,x,ok,y\n7,3,true,?\n007,,false,\n",
            "7,3,true\n007,?,false\n",
        ],
    )
    def test_without_labels(self, content, schema, saved, cells):
        data = read(saved(content), schema=schema)
        assert data.schema is schema
        assert cells(data) == {"zip": ["7", "007"], "x": [3, None], "ok": ["true", "false"]}

    def test_one_row_without_a_header(self, schema, saved, cells):
        data = read(saved("7,3,true,b"), schema=schema)
        assert cells(data) == {"zip": ["7"], "x": [3], "ok": ["true"], "y": ["b"]}

    def test_no_rows(self, schema, saved, cells):
        assert cells(read(saved("zip,x,ok\n"), schema=schema)) == {"zip": [], "x": [], "ok": []}

    def test_no_row_is_dropped(self, schema, saved):
        path = saved("x,y\n1,b\n2,\n3,new\n")
        with pytest.warns(UserWarning, match="1 of 3 rows have no"):
            data = read(path, schema=schema)
        assert data.schema.classes == ("a", "b", "new")
        assert (data.labels[[0, 2]].tolist(), data.weights.tolist()) == ([1, 2], [1, 0, 1])
        assert read(path, schema=schema, labelled=False).labels is None

    def test_only_the_needed_columns_count(self, schema, saved, cells):
        path = saved("x,ok\nbroken,true\n")
        assert cells(read(path, schema=schema, needed=[2])) == {"ok": ["true"]}
        assert len(read(path, schema=schema, needed=[])) == 1
        with pytest.raises(DataError, match='no column "zip"'):
            read(path, schema=schema, needed=[0])

    def test_a_column_that_is_not_needed_still_shows_the_decimal_mark(self, schema, saved, cells):
        path = saved("x;other\n1.234;0,5\n")
        assert cells(read(path, schema=schema, needed=[1])) == {"x": [1234]}

    def test_an_empty_line_of_a_single_column_is_a_case(self, schema, saved, cells):
        assert cells(read(saved("x\n1\n\n2\n"), schema=schema)) == {"x": [1, None, 2]}

    def test_a_row_of_bare_separators_is_pointed_out(self, schema, saved):
        with pytest.warns(UserWarning, match="line 3.*bare separators"):
            assert len(read(saved("x,ok\n1,true\n,\n2,true\n,\n"), schema=schema)) == 2

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("zip,x,ok\n7,high,true\n", 'line 2: column "x" is numeric'),
            ("p,q,r\n7,3,true\n", 'no column "zip"'),
            ("7,3\n7,4\n", "found 2 columns, but the model has 3"),
            ("1,7,3,true\n2,7,3,true\n", "should hold the classes"),
        ],
    )
    def test_faults(self, content, message, schema, saved):
        with pytest.raises(DataError, match=message):
            read(saved(content), schema=schema)

    def test_a_model_from_a_frame(self, saved, cells):
        frame = {"k": [1, 2], "ok": [True, False], "s": [" u", "v"], "y": [True, False]}
        schema = Dataset.from_frame(frame, nominal="k").schema
        path = saved("k,ok,s,y\n1.0,True, u,True\n2,False,v,False\n")
        assert cells(read(path, schema=schema)) == frame

    def test_the_target_is_where_it_was_in_training(self, saved, cells):
        path = saved("a,1.5,2\nb,2.5,3\na,3.5,4\n")
        data = read(path, target=0)
        assert cells(read(path, schema=data.schema)) == cells(data)


@pytest.mark.usefixtures("short_blocks")
class TestStreams:
    CONTENT = "x,ok,id\n" + "".join(f"{i},true,n{i}\n" for i in range(2000))

    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    def test_batches_from_a_pipe(self, pack, schema):
        pipe = io.BufferedReader(Pipe(pack(self.CONTENT.encode())))
        batches = list(read_batches(pipe, schema, [1]))
        assert len(batches) > 3
        assert [x for batch in batches for x in batch.columns[1]] == list(range(2000))

    def test_batches_of_parquet(self, schema, tmp_path):
        pl.read_csv(self.CONTENT.encode()).write_parquet(tmp_path / "t.parquet")
        batches = list(read_batches(tmp_path / "t.parquet", schema, [1, 2]))
        assert [x for batch in batches for x in batch.columns[1]] == list(range(2000))
        assert {code for batch in batches for code in batch.columns[2]} == {1}

    def test_a_whole_pipe(self):
        assert len(read(Pipe(self.CONTENT.encode()), "ok")) == 2000

    def test_batches_keep_to_one_convention(self, schema, saved):
        path = saved("x;ok\n" + "1,5;true\n" * 2000 + "1.500;true\n" * 2000)
        numbers = {x for batch in read_batches(path, schema, [1]) for x in batch.columns[1]}
        assert numbers == {1.5, 1500}

    def test_a_long_and_a_short_row_do_not_cancel_out(self, schema, saved):
        path = saved(self.CONTENT + "1,true,a,b\n1,true\n")
        with pytest.raises(DataError, match="line 2002"):
            list(read_batches(path, schema, [1]))


WORDS = [
    "u",
    "a b",
    "a,b",
    "it's",
    'q"q',
    "x;y",
    "p|q",
    "t:t",
    "b\\s",
    "a % b",
    "end.",
    "{é}",
    "优",
]


def random_table(rng):
    n_rows = rng.randint(2, 40)
    draws = [
        lambda: rng.choice(WORDS),
        lambda: rng.randint(-(10**9), 10**9),
        lambda: float(f"{rng.gauss(0, 1) * 10 ** rng.randint(-30, 30):.12g}"),
    ]
    table = {}
    for position in range(rng.randint(1, 5)):
        draw = rng.choice(draws)
        table[f"c {position}"] = [
            draw(),
            *(draw() if rng.random() < 0.8 else None for _ in range(n_rows)),
        ]
    table["class"] = rng.choices(WORDS, k=n_rows + 1)
    return table


def rows_of(table, spell):
    return "".join(
        ",".join("?" if c is None else spell(c) if isinstance(c, str) else repr(c) for c in row)
        + "\n"
        for row in zip(*table.values(), strict=True)
    )


def write_csv(table, folder, rng):
    with open(folder / "t.csv", "w", newline="", encoding=rng.choice(["utf-8", "utf-16"])) as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(file, delimiter=rng.choice(",;\t"), quoting=quoting)
        writer.writerows([table, *zip(*table.values(), strict=True)])
    return folder / "t.csv"


def write_c45(table, folder, rng):
    def spell(word):
        return "".join("\\" * (character in ",:|.\\") + character for character in word)

    words = ", ".join(map(spell, WORDS))
    kinds = {n: words if isinstance(c[0], str) else "continuous" for n, c in table.items()}
    lines = [kinds.pop("class"), *(f"{name}: {kind}" for name, kind in kinds.items())]
    (folder / "t.names").write_bytes(".\n".join(lines).encode())
    (folder / "t.data").write_bytes(rows_of(table, spell).encode())
    return folder / "t.data"


def write_arff(table, folder, rng):
    words = "{" + ",".join(map(repr, WORDS)) + "}"
    header = "".join(
        f"@attribute {name!r} {words if isinstance(column[0], str) else 'numeric'}\n"
        for name, column in table.items()
    )
    rows = rows_of(table, repr).replace("\n", ",{2}\n", 1)
    (folder / "t.arff").write_bytes(f"@relation r\n{header}@data\n{rows}".encode())
    return folder / "t.arff"


def write_xlsx(table, folder, rng):
    book = openpyxl.Workbook()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def write_parquet(table, folder, rng):
    pl.DataFrame(table).write_parquet(folder / "t.parquet")
    return folder / "t.parquet"


@pytest.mark.usefixtures("either_splitter")
@pytest.mark.parametrize("write", [write_csv, write_c45, write_arff, write_xlsx, write_parquet])
def test_tables_survive_a_round_trip(write, tmp_path, cells):
    for seed in range(20):
        rng = random.Random(seed)
        table = random_table(rng)
        path = write(table, tmp_path, rng)
        data = read(path, "class")
        assert cells(data) == table, seed
        assert cells(read(path, schema=data.schema)) == table, seed


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        scrap = rng.choice(
            [b"", rng.randbytes(1), bytes([rng.choice(b",.;:|\\?\"'{}%@ \t\r\n\0e-9")])]
        )
        content[start : start + rng.choice([0, 0, 1, 1, 5, 200])] = scrap
    return bytes(content)


def outcome(path, cells, **options):
    """The cells of a file, which must form a valid Dataset, or the message that refuses it."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            data = read(path, **options)
    except DataError as error:
        assert path.stem in str(error)
        return str(error)
    assert data.labels is None or (data.labels >= 0).all()
    return cells(data)


@pytest.mark.parametrize("write", [write_csv, write_c45, write_arff])
def test_mutated_text_gives_an_error_or_a_table_and_both_splitters_agree(
    write, tmp_path, cells, monkeypatch, seeds=range(150)
):
    kinds = set()
    for seed in seeds:
        rng = random.Random(seed)
        path = write(random_table(rng), tmp_path, rng)
        schema = read(path, "class").schema if seed % 3 == 0 else None
        victim = rng.choice([path, path, *tmp_path.glob("*.names")])
        victim.write_bytes(mutated(victim.read_bytes(), rng))
        plain = outcome(path, cells, schema=schema)
        with monkeypatch.context() as patch:
            patch.setattr(batches, "SMALL_BYTES", 0)
            assert outcome(path, cells, schema=schema) == plain, seed
        kinds.add(type(plain))
    assert kinds == {str, dict}


def repacked(path, compression):
    """A workbook's bytes without the time of its writing, which would differ from run to run."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            if name != "docProps/core.xml":
                new.writestr(zipfile.ZipInfo(name), old.read(name), compression)
    return buffer.getvalue()


def test_mutated_workbooks_give_an_error_or_a_table(tmp_path, cells):
    rng = random.Random(0)
    path = write_xlsx(random_table(rng), tmp_path, rng)
    content, kinds = repacked(path, zipfile.ZIP_DEFLATED), set()
    for _ in range(100):
        path.write_bytes(mutated(content, rng))
        kinds.add(type(outcome(path, cells)))
    assert str in kinds


def test_a_workbook_with_an_altered_cell_is_refused(tmp_path):
    path = write_xlsx({"x": [12345, 2], "y": ["a", "b"]}, tmp_path, None)
    path.write_bytes(content := repacked(path, zipfile.ZIP_STORED))
    assert read(path).columns[0].tolist() == [12345, 2]
    path.write_bytes(content.replace(b"12345", b"92345"))
    with pytest.raises(DataError, match="damaged"):
        read(path)


def sifted(path, schema):
    """The numbers, the kept first column and the rejected rows of a file."""
    rejected, numbers, kept = [], [], []
    request = Request(str(path), schema, streaming=True, reject=lambda *row: rejected.append(row))
    with open_source(path, request) as source:
        reader = SchemaReader(source, request, schema, [1], labelled=False)
        for batch in source.batches(reader.roles, [0]):
            numbers += reader.convert(batch).columns[1].tolist()
            kept += list(batch.kept[0])
    return numbers, kept, sorted(rejected)


@pytest.mark.usefixtures("either_splitter")
def test_rows_that_cannot_be_read_may_be_rejected(schema, saved):
    path = saved("id,x\np,1\nq,high\n\nr\ns,2\nt,3,4\nu,low\nv,5\nTotal,99\n")
    numbers, kept, rejected = sifted(path, schema)
    assert (numbers, kept) == ([1, 2, 5], ["p", "s", "v"])
    assert [row[:2] for row in rejected] == [
        ("line 10", ["Total", "99"]),
        ("line 3", ["q", "high"]),
        ("line 5", ["r"]),
        ("line 7", ["t", "3", "4"]),
        ("line 8", ["u", "low"]),
    ]
    assert rejected[-1][2] == 'column "x" is numeric, but this row has "low".'


@pytest.mark.parametrize(("write", "place"), [(write_parquet, "row 2"), (write_xlsx, "row 3")])
def test_rows_of_other_formats_may_be_rejected(write, place, schema, tmp_path):
    path = write({"id": ["p", "q", "r"], "x": ["1", "high", "2"]}, tmp_path, None)
    numbers, kept, [rejected] = sifted(path, schema)
    assert (numbers, kept, rejected[:2]) == ([1, 2], ["p", "r"], (place, ["q", "high"]))
    assert sifted([path], schema)[2][0][0] == f"{path}, {place}"


@pytest.mark.usefixtures("either_splitter")
@pytest.mark.parametrize(
    ("training", "options", "later", "expected"),
    [
        ("x,y\n25/01/1970,a\n", {}, "x\n02/01/1970\n", [1]),
        ("x,y\n01/25/1970,a\n", {}, "x\n02/01/1970\n", [31]),
        ("x,y\n01/25/1970,a\n", {}, "x\n02/01/1970\n13/01/1970\n", [1, 12]),
        ("x;y\n1,5;a\n", {}, "x;y\n1.234;a\n", [1234]),
        ("x;y\n1,5;a\n", {}, "x\n1,234\n2\n", [1.234, 2]),
        ("x;y\n1,5;a\n", {}, "x,y\n1.234,a\n", [1.234]),
        ("x;y\n1;a\n", {"decimal": "."}, "x;y\n1.234;a\n", [1.234]),
        ("x:y\n1:a\n", {"separator": ":"}, "x:y\n2:a\n", [2]),
        ("u,a\nv,b\n", {"header": False}, "new,other\nu,a\n", [None, "u"]),
        ("x,y\nu,a\nv,b\n", {"header": True}, "x,y\nv,a\n", ["v"]),
    ],
)
def test_a_later_file_is_read_as_the_training_file(
    training, options, later, expected, saved, cells
):
    suffix = ".data" if options.get("header") else ".csv"
    schema = read(saved(training, f"first{suffix}"), **options).schema
    found = cells(read(saved(later, f"later{suffix}"), schema=schema))
    assert found[schema.names[0]] == expected


def test_cases_beside_a_description_are_csv(saved):
    saved("1. Title: Flowers\n\n2. Sources:\n   (a) Creator: a botanist\n", "t.names")
    assert len(read(saved("5.1,setosa\n7.0,other\n4.9,setosa\n", "t.data"))) == 3


@pytest.mark.usefixtures("either_splitter")
def test_a_row_index_is_not_taken_for_the_first_attribute(saved, cells):
    schema = Dataset.from_frame({"a": [5, 9], "b": [0, 1], "y": [0, 1]}).schema
    path = saved("".join(f"{1000 + i},{i * i},{i % 2}\n" for i in range(6)))
    with pytest.raises(DataError, match="--target x0 or x2"):
        read(path, schema=schema)
    assert cells(read(path, "x0", schema=schema, labelled=False))["a"] == [0, 1, 4, 9, 16, 25]


def test_a_pipe_that_claims_to_be_seekable():
    class AsOnWindows(io.BufferedReader):
        def seekable(self):
            return True

    reading, writing = os.pipe()
    os.write(writing, TRAINING.encode())
    os.close(writing)
    with AsOnWindows(io.FileIO(reading)) as pipe:
        assert len(read(pipe)) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.usefixtures("short_blocks")
def test_reading_in_a_forked_worker(saved, tmp_path):
    text = saved("x,y\n" + "1,a\n2,b\n" * 5000)
    parquet = write_parquet({"x": [1], "y": ["a"]}, tmp_path, None)
    assert len(read(text)) == 10_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert len(pool.apply_async(read, [text]).get(30)) == 10_000
        with pytest.raises(DataError, match="spawn"):
            pool.apply_async(read, [parquet]).get(30)


@pytest.mark.usefixtures("short_blocks")
def test_a_table_too_large_for_memory_is_refused_early(saved, monkeypatch):
    monkeypatch.setattr("c45jit.data.limits._SMALL_TABLE_BYTES", 0)
    monkeypatch.setattr("c45jit.data.limits.memory_limits", lambda: (20_000, float("inf")))
    with pytest.raises(DataError, match="memory allowed"):
        read(saved("x,y\n" + "1,a\n" * 50_000 + "never reached\n"))
