"""What is made by default of identifiers, amounts held as text, odd targets and letter case."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import c45jit
from c45jit import DataError, Dataset

pytestmark = pytest.mark.filterwarnings("error")

N = 40
SKY = ["sun", "rain"] * (N // 2)
PLAY = ["yes", "no"] * (N // 2)
NAMES = [f"Person {i}" for i in range(N)]


def table(**first):
    return first | {"sky": SKY, "play": PLAY}


def from_csv(columns, **keywords):
    return c45jit.read(io.BytesIO(pl.DataFrame(columns).write_csv().encode()), **keywords)


either_way = pytest.mark.parametrize("make", [Dataset.from_frame, from_csv])


@either_way
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("who", NAMES),
        ("who", [*NAMES[:-2], NAMES[0], None]),
        ("PassengerId", range(500, 500 + 3 * N, 3)),
        ("customer_ID", [2**60 + i for i in range(N)]),
        ("userid", [None, *range(100, 99 + N)]),
    ],
)
def test_an_identifier_is_left_out_and_named(make, name, cells):
    with pytest.warns(UserWarning, match=f'Left out "{name}".*--use'):
        data = make(table(**{name: list(cells)}))
    assert data.schema.attributes[0].kind == "ignore"
    assert data.notes == (f"Left out as identifiers: {name}.",)
    assert make(table(**{name: list(cells)}), ignore=name).notes == ()


@either_way
@pytest.mark.parametrize(
    ("name", "cells", "keywords"),
    [
        ("who", NAMES, {"use": "who"}),
        ("who", NAMES, {"nominal": "who"}),
        ("who", NAMES[: N // 2] * 2, {}),
        ("paid", range(500, 500 + N), {}),
        ("shop_id", [i % 9 for i in range(N)], {}),
        ("id", [i + 0.5 for i in range(N)], {}),
    ],
)
def test_other_columns_are_kept(make, name, cells, keywords):
    assert make(table(**{name: list(cells)}), **keywords).schema.attributes[0].kind != "ignore"


@pytest.mark.parametrize("numbers", [range(N), range(N, 0, -1)])
def test_only_a_files_first_column_is_taken_for_a_row_number(numbers):
    columns = table(day=list(numbers))
    with pytest.warns(UserWarning, match='Left out "day"'):
        assert from_csv(columns).columns[0] is None
    assert from_csv(columns, use="day").columns[0] is not None
    assert from_csv(columns, ignore="sky").columns[0] is not None
    assert from_csv({"sky": SKY} | columns).columns[1] is not None
    assert Dataset.from_frame(columns).columns[0] is not None


def test_a_narrow_first_column_of_a_long_file(tmp_path):
    pixels = np.arange(400).astype(np.uint8)
    pl.DataFrame({"pixel": pixels, "sky": SKY * 10, "play": PLAY * 10}).write_parquet(
        tmp_path / "t"
    )
    assert c45jit.read(tmp_path / "t").notes == ()


def test_a_header_keeps_what_it_declares():
    rows = "".join(f"{i},{i}.5,{play}\n" for i, play in enumerate(PLAY))
    header = "@relation r\n@attribute id numeric\n@attribute b string\n@attribute c {yes,no}\n"
    data = c45jit.read(io.BytesIO(f"{header}@data\n{rows}".encode()))
    assert [each.kind for each in data.schema.attributes] == ["continuous", "nominal"]


def test_a_column_cannot_be_used_and_ignored():
    with pytest.raises(DataError, match="both used and ignored"):
        from_csv(table(who=NAMES), use="who", ignore="who")


def test_test_cases_that_all_differ_still_reach_the_model():
    model = c45jit.train(Dataset.from_frame({"who": NAMES * 5, "play": PLAY * 5}))
    cases = {"who": NAMES, "play": PLAY}
    assert c45jit.evaluate(model, cases).errors == 0
    with pytest.warns(UserWarning, match="Left out"):
        data = Dataset.from_frame(cases)
    assert list(model.predict(data.take(slice(3, 9)))) == PLAY[3:9]


@pytest.mark.parametrize(
    "spell",
    [
        lambda i: f"{i * 1.25}",
        lambda i: f"${i * 99.5:,.2f}",
        lambda i: str(dt.date(2024, 1, 1) + dt.timedelta(i)),
        lambda i: f"2024-01-01T09:{i:02}:00Z",
    ],
)
def test_text_in_a_frame_is_read_as_in_a_file(spell):
    cells = [" ", "NA", None, *map(spell, range(3, N))]
    columns = {"x": cells, "late": ["no"] * 25 + ["yes"] * 15}
    ours, theirs = Dataset.from_frame(pd.DataFrame(columns)), from_csv(columns)
    assert ours.schema.attributes[0].kind == "continuous"
    assert ours.schema == theirs.schema
    np.testing.assert_array_equal(ours.columns[0], theirs.columns[0])
    assert list(c45jit.train(ours).predict(columns)) == columns["late"]
    assert Dataset.from_frame(columns, nominal="x").schema.attributes[0].kind == "nominal"


@pytest.mark.parametrize(
    "cells",
    [
        [str(7000 + i) for i in range(30)],
        [f"{i}.0" for i in range(30)],
        [f"{i:03}.5" for i in range(30)],
        [f"{'$€'[i % 2]}{i}.5" for i in range(30)],
        [*(f"{i}.5" for i in range(29)), "V45"],
        ["1.1", "1.2", "2.1"] * 10,
    ],
)
def test_codes_in_a_frame_stay_codes(cells):
    assert Dataset.from_arrays({"x": cells * 2}, [0, 1] * 30).schema.attributes[0].kind == "nominal"


def test_digits_among_many_texts_are_codes_and_among_few_an_error():
    digits = [str(5000 + i) for i in range(N)]
    many = {"ticket": [*digits, *(f"PC {i}" for i in range(10))] * 2, "y": ["a", "b"] * 50}
    assert len(from_csv(many).schema.attributes[0].values) == 50
    with pytest.raises(DataError, match="is numeric, but"):
        from_csv(many | {"ticket": [*digits, *["n.a.", "lost"] * 5] * 2})


@either_way
@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        (["checked"] * N, "the one value"),
        ([dt.date(2024, 1, 1 + i % 3) for i in range(N)], "holds dates"),
        (list(range(100, 100 + N)), "40 different values in 40 rows"),
    ],
)
def test_an_unlikely_target_must_be_named(make, cells, doubt):
    columns = table() | {"last": cells}
    with pytest.raises(DataError, match=f"{doubt}.*--target"):
        make(columns)
    with pytest.warns(UserWarning, match=doubt):
        assert make(columns, target="last").schema.target == "last"


def test_a_named_pandas_index_is_not_the_default_target(tmp_path):
    frame = pd.DataFrame(
        {"x": np.sqrt(range(9000)), "town": ["a", "b"] * 4500, "play": ["u", "v", "w"] * 3000}
    )
    frame.set_index("town").to_parquet(tmp_path / "t")
    assert c45jit.read(tmp_path / "t").schema.target == "play"
    assert c45jit.read(tmp_path / "t", "town").schema.target == "town"


def test_words_in_two_cases_are_one_value_for_the_model_too(tmp_path):
    columns = {"sky": ["SUN", "Rain", *SKY[2:]], "play": ["Yes", "NO", *PLAY[2:]]}
    data = from_csv(columns)
    assert data.schema.attributes[0].values == ("rain", "sun")
    assert data.schema.classes == ("no", "yes")
    assert 'In play, read "Yes" as "yes"' in " ".join(data.notes)
    c45jit.train(data).save(tmp_path / "m.c45")
    model = c45jit.load(tmp_path / "m.c45")
    assert list(model.predict(columns)) == PLAY
    assert c45jit.evaluate(model, from_csv(columns, schema=model.schema)).errors == 0


def test_an_order_gives_the_spelling():
    data = from_csv(table(), ordered={"sky": ["Rain", "Sun"]})
    assert list(c45jit.train(data).predict({"sky": ["sun", "Rain"]})) == ["yes", "no"]


@pytest.mark.parametrize(
    ("make", "pair", "keywords"),
    [
        (from_csv, ["Aa", "AA"], {}),
        (from_csv, ["AABB", "aabb"], {}),
        (from_csv, ["Yes", "yes"], {"nominal": "x"}),
        (Dataset.from_frame, ["Yes", "yes"], {}),
    ],
)
def test_codes_and_typed_tables_keep_their_case(make, pair, keywords):
    with pytest.warns(UserWarning, match="count as two values"):
        data = make(table(x=pair * (N // 2)), **keywords)
    assert set(data.schema.attributes[0].values) == set(pair)
