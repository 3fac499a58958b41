import sys
from pathlib import Path

import pytest

import c45jit


@pytest.fixture
def command(cli):
    cli("train loans.csv -o loans.c45")
    return cli


@pytest.mark.parametrize(
    "kind, file", [("sql", "t.sql"), ("python", "t.py"), ("onnx", "t.onnx"), ("json", "t.JSON")]
)
def test_the_files_name_says_the_kind(command, kind, file):
    command(f"export loans.c45 -o {file}")
    expected = c45jit.load("loans.c45").export(kind)
    assert Path(file).read_bytes() == (expected if kind == "onnx" else expected.encode())


def test_options_reach_the_export(command):
    printed = command("export loans.c45 --to sql --table loans --key id --unpruned")
    model = c45jit.load("loans.c45")
    assert printed == model.export("sql", pruned=False, table="loans", key="id")
    assert printed != model.export("sql", table="loans", key="id")


def test_a_rule_set_with_the_options_of_each_kind(command):
    command("rules loans.csv -o rules.c45")
    rules = c45jit.load("rules.c45")
    printed = command("export rules.c45 --to sql --dialect postgresql --readable")
    assert printed == rules.export("sql", dialect="postgresql", readable=True)
    command("export rules.c45 -o t.onnx --float32")
    assert Path("t.onnx").read_bytes() == rules.export("onnx", float32=True) != rules.export("onnx")
    assert "no unpruned tree" in command("export rules.c45 -o t.sql --unpruned", 1)


def test_refusals_leave_files_alone(command):
    Path("t.sql").write_text("earlier")
    assert "--to: sql, python, onnx, json" in command("export loans.c45", 1)
    assert "would replace input" in command("export loans.c45 --to json -o loans.c45", 1)
    assert "column of the result" in command("export loans.c45 -o t.sql --key prediction", 1)
    assert "belong to the sql export" in command("export loans.c45 -o t.py --readable", 1)
    assert Path("t.sql").read_text() == "earlier"


def test_a_terminal_gets_only_text(command, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "not text" in command("export loans.c45 --to onnx", 1)
    assert "steer a terminal" in command("export loans.c45 --to sql --table \x1b[2J", 1)
    assert "AS prediction" in command("export loans.c45 --to sql")


def test_a_rule_set_is_explained_from_a_line_or_a_file(command):
    command("rules loans.csv -o rules.c45")
    rules, line = c45jit.load("rules.c45"), "?,52000,?,unemployed,?"
    assert command(f"explain rules.c45 {line}") == f"{rules.explain(line)}\n"
    second = c45jit.read("loans.csv", schema=rules.schema).take([1])
    assert str(rules.explain(second)) in command("explain rules.c45 loans.csv --row 2")
