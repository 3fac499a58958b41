import errno
import io
import os
import re
from itertools import groupby
from pathlib import Path

import pytest

import c45jit
from c45jit.classic import _round_line
from c45jit.cli.app import run
from c45jit.growth.windowing import Round
from helpers.release8 import SETS, copy_project, preorder, recorded, recorded_text

FLAGS = {"default": "", "gain": "-g", "subsets": "-s", "m10c10": "-m 10 -c 10", "soft": "-p"}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line, *more, status=0, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert run([*line.split(), *more]) == status, capsys.readouterr().err
        out, call.err = capsys.readouterr()
        return call.err if status else out

    return call


@pytest.fixture
def project(tmp_path):
    (tmp_path / "p.names").write_text("no, yes.\nsky: clear, grey.\nheat: continuous.\n")
    rows = [f"clear,{heat},{'yes' if heat < 5 else 'no'}\n" for heat in range(-5, 10)]
    for suffix in ("data", "test"):
        (tmp_path / f"p.{suffix}").write_text("".join(rows) + "grey,1,no\n" * 20)


def shape(root):
    """What must be equal for two trees to be the same."""
    return [
        (node.get("attribute"), node.get("subsets"), f"{node.get('threshold', 0):g}")
        if "children" in node
        else node["items"] > 0 and node["label"]
        for node in preorder(root)
    ]


def differ_by_a_departure(ours, theirs):
    """An empty leaf shows its parent's label, and float64 may round a last digit otherwise."""
    if ours.endswith(" (0.0)") and theirs.endswith(" (0.0)"):
        return ours.rpartition(":")[0] == theirs.rpartition(":")[0]
    ours, theirs = (re.split(r"(\d+\.\d+)", line) for line in (ours, theirs))
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) < 1.01 * 10 ** -max(len(x.partition(".")[2]) for x in (a, b))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


@pytest.mark.parametrize("run_name", FLAGS)
def test_the_recorded_reports(corpus, tmp_path, cli, run_name):
    n_compared = n_identical = 0
    for name in SETS:
        theirs = recorded(corpus, name, run_name)
        ours = recorded(corpus, name, f"{run_name.replace('soft', 'default')}.expected")
        if any(shape(ours[key]) != shape(theirs[key]) for key in ("unpruned", "pruned")):
            continue
        copy_project(corpus, name, tmp_path)
        texts = [cli(f"classic -f {name} -u {FLAGS[run_name]}")]
        texts.append(recorded_text(corpus, name, f"{run_name}.txt"))
        if ours["test_predictions"] != theirs["test_predictions"]:  # at an empty or a tied leaf
            texts = [text.partition("Evaluation on test")[0] for text in texts]
        printed, expected = (text.split("\n")[2:] for text in texts)
        for line, recorded_line in zip(printed, expected, strict=True):
            assert line == recorded_line or differ_by_a_departure(line, recorded_line), name
        n_compared += 1
        n_identical += printed == expected
    assert n_compared >= 30 and n_identical >= n_compared - 4


def test_the_layout_of_windowing(corpus, tmp_path, cli):
    def layout(text):
        """Each kind of line with its width, leaving out the trees and the numbers."""
        text = re.sub(r"(.*Decision Tree:|Subtree .*)\n\n(.+\n)+\n\n", "", text)
        lines = text.replace("   <<", "").partition("Options")[2].split("\n")
        return [kind for kind, _ in groupby((re.sub(r"[ \d]", "", x), len(x)) for x in lines)]

    copy_project(corpus, "vote", tmp_path)
    expected = recorded_text(corpus, "vote", "window3.txt")
    assert layout(cli("classic -f vote -u -t 3")) == layout(expected)
    assert _round_line(2, Round(13, 72, 228, 6, 7)) in expected


@pytest.mark.parametrize("seed", range(3))
def test_the_best_trial_is_saved_and_loaded(corpus, tmp_path, cli, seed):
    copy_project(corpus, "crx", tmp_path)
    printed = cli(f"classic -fcrx -t4 -w 50 -i 9 -sp --random-state {seed}")
    sizes = re.search(r"\t *(\d+) .*?\) +(\d+) .*<<", printed).groups()
    model = c45jit.load("crx.tree")
    assert (model.unpruned.size, model.tree.size) == tuple(map(int, sizes))
    assert model.tree.bounds is not None and re.search(r"\n  1 +\d+ +50 +440 ", printed)


@pytest.mark.parametrize("spelled", [str.lower, str.upper])
def test_short_endings(tmp_path, project, cli, spelled):
    expected = cli("classic -f p -u").replace("p.data", spelled("q.dat")).replace("<p>", "<q>")
    for suffix in ("names", "data", "test"):
        content = (tmp_path / f"p.{suffix}").read_bytes().replace(b"\n", b"\r\n")
        (tmp_path / spelled(f"q.{suffix[:3]}")).write_bytes(content)
    assert cli(f"classic -f {spelled('q')} -u").replace("<Q>", "<q>") == expected
    for long, short in (("p.tree", "q.tre"), ("p.unpruned", "q.unp")):
        assert (tmp_path / spelled(short)).read_bytes() == (tmp_path / long).read_bytes()
    assert cli("predict", spelled("q.tre"), spelled("q.tes")) == cli("predict p.tree p.test")


@pytest.mark.parametrize("fault", ["no test", "bad test", "bad data", "option", "disk", "folder"])
def test_old_trees_survive_a_failed_run(tmp_path, project, cli, monkeypatch, fault):
    def fill_the_disk(*arguments, pruned):
        if not pruned:
            raise OSError(errno.ENOSPC, "No space left on device")
        return b"new"

    for suffix in ("tree", "unpruned"):
        (tmp_path / f"p.{suffix}").write_bytes(b"old")
    if fault == "no test":
        os.remove("p.test")
    elif fault.startswith("bad"):
        (tmp_path / f"p.{fault[4:]}").write_text("clear,1,no\nclear,warm,no\n")
    elif fault == "disk":
        monkeypatch.setattr("c45jit.io.release8.project.encode_tree", fill_the_disk)
    elif fault == "folder":
        os.remove("p.unpruned")
        os.mkdir("p.unpruned")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("classic -f p -u -c", "0" if fault == "option" else "25", status=1)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_stem_with_an_ending(project, cli):
    assert "The stem has no ending: p." in cli("classic -f p.data", status=1)


def test_the_saved_tree_is_the_reported_one_beyond_float32(tmp_path, cli):
    (tmp_path / "t.names").write_text("a, b.\ntime: continuous.\n")
    rows = "1700000000,a\n" * 20 + "1700000030,b\n" * 10 + "1800000000,b\n" * 10
    (tmp_path / "t.data").write_text(rows)
    printed = cli("classic -f t")
    assert "rounded to float32" in cli.err
    model, data = c45jit.load("t.tree"), c45jit.read("t.data")
    assert f"{(model.predict_indices(data) != data.labels).sum()}(25.0%)" in printed


def test_ask_with_a_case(project, cli):
    cli("classic -f p")
    assert cli("ask p.tree clear,-3,") == "Decision:\n\tyes  CF = 1.00  [ 0.87 - 1.00 ]\n"
    assert cli("ask p.tree clear,-3 --unpruned") == "Decision:\n\tyes\n"
    assert "2 attributes: sky, heat" in cli("ask p.tree -3", status=1)


def test_ask_puts_only_the_questions_needed(project, cli):
    cli("classic -f p")
    assert "\tno" in cli("ask p.tree", typed="grey\n") and cli.err == "sky (clear, grey): \n"
    assert "\tyes  CF = 0.75" in cli("ask p.tree", typed="clear\r\n1 - 5\r\n")
    assert 'ended before "heat"' in cli("ask p.tree", typed="clear\n", status=1)
    assert 'no value "blue"' in cli("ask p.tree", typed="blue\ngrey\n", status=1)


def test_a_terminal_is_asked_again(project, cli, monkeypatch, capsys):
    cli("classic -f p")
    keyboard = io.StringIO("blue\ngrey\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    assert run(["ask", "p.tree"]) == 0
    out, err = capsys.readouterr()
    assert err.count("sky (clear, grey): ") == 2 and "\tno" in out


def test_commands_use_the_unpruned_tree(cli):
    loans = str(Path(__file__).parents[2] / "examples" / "loans.csv")
    printed = cli("train -o m.c45 --confidence 0.001 --unpruned", loans)
    model, data = c45jit.load("m.c45"), c45jit.read(loans)
    assert model.to_text(pruned=False) in printed and "by the unpruned tree" in printed
    labels = cli("predict --unpruned m.c45", loans).split()[1:]
    assert labels == model.predict(data, pruned=False).tolist() != model.predict(data).tolist()
