import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import c45jit
from c45jit.cli.app import run
from helpers import awkward

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Run a command beside the example tables and their model; return its output or its error."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    c45jit.train(c45jit.read("loans.csv")).save("m.c45")

    def command(*arguments, status=0):
        assert run(arguments) == status, capsys.readouterr().err
        return capsys.readouterr()[bool(status)]

    return command


def test_show_prints_or_writes(call):
    model = c45jit.load("m.c45")
    assert call("show", "m.c45") == f"{model}\n"
    assert call("show", "m.c45", "--unpruned") == f"{model.to_text(False)}\n"
    expected = {
        "t.svg": model.plot(depth=1).to_svg(),
        "t.dot": model.to_dot(depth=1),
        "t.html": model.to_html(depth=1),
        "t.txt": f"{model.to_text(depth=1)}\n",
    }
    for name, text in expected.items():
        assert call("show", "m.c45", "--depth", "1", "-o", name) == ""
        assert Path(name).read_text(encoding="utf-8") == text


def test_the_picture_in_the_readme_is_what_its_command_makes(call):
    call("show", "m.c45", "--depth", "3", "-o", "tree.svg")
    assert Path("tree.svg").read_bytes() == (EXAMPLES.parent / "docs" / "loans.svg").read_bytes()


def test_show_rules(call):
    call("rules", "loans.csv", "-o", "r.c45")
    assert call("show", "r.c45").startswith("Rule 1")
    call("show", "r.c45", "-o", "r.html")
    assert "Otherwise" in Path("r.html").read_text(encoding="utf-8")
    assert "rule set" in call("show", "r.c45", "-o", "r.png", status=1)


def test_show_refuses(call):
    assert ".svg, .pdf, .png" in call("show", "m.c45", "-o", "t.bmp", status=1)
    assert "would replace" in call("show", "m.c45", "-o", "m.c45", status=1)
    assert "for pictures" in call("show", "m.c45", "--direction", "right", status=1)
    assert "0 or more" in call("show", "m.c45", "--depth=-1", status=1)


def test_explain_a_line_or_the_rows_of_a_table(call):
    model, line = c45jit.load("m.c45"), Path("loans-test.csv").read_text().splitlines()[2]
    assert f"Row 2\n{call('explain', 'm.c45', line)}" == call(
        "explain", "m.c45", "loans-test.csv", "--row", "2"
    )
    labels = re.findall(r"^Prediction: (\w+)", call("explain", "m.c45", "loans-test.csv"), re.M)
    assert labels == model.predict(c45jit.read("loans-test.csv", schema=model.schema)).tolist()
    assert "has 200 rows" in call("explain", "m.c45", "loans-test.csv", "--row", "0", status=1)
    assert "absent.csv" in call("explain", "m.c45", "absent.csv", status=1)


def test_names_stay_text_in_the_terminal(call):
    pl.DataFrame(awkward.marked_up_table()).write_csv("marked.csv")
    outputs = call("train", "marked.csv", "-o", "m.c45"), call("show", "m.c45")
    for output in (*outputs, call("explain", "m.c45", "?")):
        assert all(f"{awkward.COLUMN} = {value}" in output for value in awkward.VALUES)
        assert all(label in output for label in awkward.CLASSES)


@pytest.mark.parametrize("unpruned", [False, True])
def test_the_evaluation_table_counts_the_errors_of_predict(call, unpruned):
    table = pl.read_csv("loans-test.csv", try_parse_dates=True)
    table = table.with_columns(pl.when(pl.int_range(200) % 3 > 0).then("employment").name.keep())
    table.write_csv("blanks.csv")
    output = call("train", "loans.csv", "--test", "blanks.csv", *["--unpruned"] * unpruned)
    model, truth = c45jit.load("m.c45"), table["status"].to_numpy()
    labels = model.predict(table, pruned=not unpruned)
    line = re.search(rf"{'Before' if unpruned else 'After'} pruning.*", output).group()
    assert int(re.findall(r"(\d+) \(", line)[1]) == (labels != truth).sum()
    matrix = [[int(n) for n in row.split()[:2]] for row in output.splitlines()[-2:]]
    classes = model.classes
    assert matrix == [[((truth == t) & (labels == p)).sum() for p in classes] for t in classes]
