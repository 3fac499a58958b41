import pytest

import c45jit
from c45jit.io.output_checks import check_output


def test_a_tree_files_partner_counts_as_an_input(tmp_path):
    for name in ("golf.tree", "golf.unpruned", "golf.data"):
        (tmp_path / name).touch()
    with pytest.raises(c45jit.OptionError, match="replace input"):
        check_output(tmp_path / "golf.unpruned", tmp_path / "golf.tree")
    check_output(tmp_path / "golf.unpruned", tmp_path / "golf.data")


def test_a_tilde_is_the_home_folder_for_writing_as_for_reading(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "cases.csv").write_text("x,y\n" + "1,a\n5,b\n" * 4)
    data = c45jit.read("~/cases.csv")
    model = c45jit.train(data)
    model.save("~/model.c45")
    assert str(c45jit.load("~/model.c45")) == str(model)
    c45jit.cv(data, folds=2, results="~/results")
    assert {path.name for path in tmp_path.iterdir()} >= {"model.c45", "results"}
    with pytest.raises(c45jit.OptionError, match="replace input"):
        check_output("~/cases.csv", tmp_path / "cases.csv")
