"""--json, --quiet and --drift."""

import json
from pathlib import Path

import polars as pl
import pytest

import c45jit

CASE = "2024-01-05,?,12000,salaried,owner"


@pytest.fixture(autouse=True)
def model(cli):
    model = c45jit.train(c45jit.read("loans.csv"))
    model.save("m.c45")
    return model


def report(cli, line):
    return json.loads(cli(f"{line} --json"), parse_constant=pytest.fail)


def test_evaluations_are_those_of_the_library(cli, model):
    expected = c45jit.evaluate(model, "loans-test.csv")
    trained = report(cli, "train loans.csv --test loans-test.csv")
    assert "Read 400 rows" in cli.err and trained["data"]["n_rows"] == 400
    assert (trained["unpruned"]["size"], trained["pruned"]["size"]) == (
        model.unpruned.size,
        model.tree.size,
    )
    ruled = report(cli, "rules loans.csv --test loans-test.csv")
    assert len(ruled["rule_set"]["rules"]) == len(model.rules(c45jit.read("loans.csv")))
    for found in (
        report(cli, "evaluate m.c45 loans-test.csv"),
        trained["pruned"]["test"],
        ruled["pruned"]["test"],
    ):
        assert (found["error_rate"], found["recall"]) == (
            expected.error_rate,
            expected.recall.tolist(),
        )
        assert found["confusion"][1] == {
            "actual": "default",
            "predicted": "repaid",
            "weight": expected.confusion[0, 1],
        }


def test_one_case(cli, model):
    assert report(cli, f"ask m.c45 {CASE}")["decisions"] == [
        each._asdict() for each in model.ask(CASE)
    ]
    explained = report(cli, f"explain m.c45 {CASE}")
    assert explained["proba"] == model.explain(CASE).proba.tolist()
    assert explained["leaves"][0]["steps"][0]["condition"] == "employment = salaried"
    rows = cli("explain m.c45 loans.csv --row 3 --row 1 --json").splitlines()
    assert [json.loads(line)["row"] for line in rows] == [3, 1]


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("cv", "means"),
        ("compare --repeats 1 --criteria c45,gini", "ranking"),
        ("sweep --min-cases 9", "best"),
        ("importance", "summary"),
        ("merge", "best"),
    ],
)
def test_experiments(cli, line, finding):
    command, _, options = line.partition(" ")
    found = report(cli, f"{command} loans.csv --folds 2 {options}")
    assert found[finding] and 0 < found["folds"][0]["error"] < 0.5 and found["record"]["folds"] == 2


def test_the_other_reports(cli):
    assert report(cli, "splits m.c45 loans.csv")["winner"] == "employment"
    assert "q" in report(cli, "plugins")["criteria"]["tsallis"]["params"]
    assert report(cli, "predict m.c45 loans.csv -o out.csv")["n_rows"] == 400
    assert "Name a file" in cli("predict m.c45 loans.csv --json", 1)


@pytest.mark.parametrize(
    "line",
    [
        "train loans.csv -o new.c45",
        "predict m.c45 loans.csv",
        "evaluate m.c45 loans.csv",
        "cv loans.csv -o out.txt",
        "export m.c45 -o out.sql",
    ],
)
def test_quiet_leaves_only_the_results(cli, line):
    quiet = cli(f"{line} --quiet")
    assert cli.err == "" and "Read" not in quiet
    assert cli(line).endswith(quiet) and (cli.err or cli.out != quiet)


def test_drift_is_heard_though_quiet(cli):
    pl.read_csv("loans.csv").with_columns(employment=pl.lit("retired")).write_csv("today.csv")
    assert '"retired"' in cli("predict m.c45 today.csv --quiet", 1) and cli.out == ""
    cli("predict m.c45 today.csv --quiet --drift warn -o out.csv")
    assert (
        cli.err.startswith('Warning: today.csv: Column "employment"') and Path("out.csv").exists()
    )


@pytest.mark.parametrize("data", ["parts/a.csv parts/b.csv", "parts/*.csv", "parts"])
@pytest.mark.parametrize(
    "command", ["train", "rules", "cv", "predict m.c45", "evaluate m.c45", "splits m.c45"]
)
def test_a_table_may_come_in_parts(cli, command, data):
    header, *rows = Path("loans.csv").read_text().splitlines(keepends=True)
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("".join([header, *rows[:150]]))
    Path("parts/b.csv").write_text("".join([header, *rows[150:]]))
    assert cli(f"{command} {data} --quiet") == cli(f"{command} loans.csv --quiet")
    assert "- alone" in cli(f"{command} {data} -", 1)
    if command in ("train", "predict m.c45"):
        assert "replace input" in cli(f"{command} {data} -o parts/b.csv", 1)


def test_rejected_rows_are_counted(cli):
    with open("loans.csv", "a") as file:
        file.write("2024-01-05,lots,12000,salaried,owner,repaid\n")
    done = report(cli, "predict m.c45 loans.csv -o out.csv --rejects bad.csv --quiet")
    assert (done["n_rows"], done["n_rejected"]) == (400, 1) and "Set aside 1 row" in cli.err
    assert pl.read_csv("bad.csv")["place"].to_list() == ["line 402"]
