import shutil
import struct

import numpy as np
import pytest

import c45jit
from helpers.release8 import copy_project, recorded

SAMPLES = ["crx.soft", "golf.default", "hypo.default", "labor-neg.default", "soybean.subsets"]


def place(corpus, sample, folder):
    name = sample.partition(".")[0]
    copy_project(corpus, name, folder)
    for suffix in ("tree", "unpruned"):
        shutil.copyfile(corpus / "_binary" / f"{sample}.{suffix}", folder / f"{name}.{suffix}")
    return folder / name


@pytest.fixture
def open_project(tmp_path):
    """A project with `discrete N` attributes, whose subsets take more than a byte."""
    rng = np.random.default_rng(0)
    rows = zip(*rng.integers(0, [[11], [3], [50]], (3, 400)), strict=True)
    (tmp_path / "p.names").write_text(
        "no, yes.\nid: ignore.\nkind: discrete 40.\nsize: discrete 3.\nx: continuous.\n"
    )
    (tmp_path / "p.data").write_text(
        "".join(
            f"0,k{k},{s},{x / 10},{'yes' if k % 3 + x / 20 > 2 else 'no'}\n" for k, s, x in rows
        )
    )
    return tmp_path / "p"


@pytest.mark.parametrize("sample", SAMPLES)
def test_release_8s_files_load_predict_and_are_written_again(corpus, tmp_path, sample):
    stem, expected = place(corpus, sample, tmp_path), recorded(corpus, *sample.split("."))
    model, evaluation = c45jit.load(f"{stem}.tree"), expected["evaluation"]["test"]
    test = c45jit.read(f"{stem}.test", schema=model.schema)
    assert model.predict_indices(test).tolist() == expected["test_predictions"]
    assert (model.predict_indices(test, False) != test.labels).sum() == evaluation[
        "unpruned_errors"
    ]
    assert model.tree.size == evaluation["pruned_size"]
    assert model.estimate == pytest.approx(evaluation["estimate_percent"], abs=0.05)
    assert c45jit.load(f"{stem}.unpruned").tree.size == evaluation["unpruned_size"]

    for path in (*tmp_path.glob("*.tree"), *tmp_path.glob("*.unpruned")):
        path.unlink()
    model.save_classic(stem)
    for suffix in ("tree", "unpruned"):
        original = (corpus / "_binary" / f"{sample}.{suffix}").read_bytes()
        assert stem.with_suffix(f".{suffix}").read_bytes() == original
    model.save(tmp_path / "own.tree")
    assert c45jit.load(tmp_path / "own.tree").to_text() == model.to_text()


@pytest.mark.parametrize("options", [{}, {"subsets": True, "soft_thresholds": True}], ids=str)
def test_our_trees_come_back(open_project, options):
    data = c45jit.read(open_project)
    model = c45jit.train(data, **options)
    model.save_classic(open_project)
    loaded = c45jit.load(f"{open_project}.tree")
    assert bool(len(loaded.tree.subsets)) == bool(options)
    assert loaded.schema.attributes[1] == data.schema.attributes[1]
    for pruned in (True, False):
        np.testing.assert_allclose(
            loaded.predict_intervals(data, pruned), model.predict_intervals(data, pruned), atol=1e-5
        )
    ending = struct.pack("=h2x" + "i2s" * 3, 3, 2, b"0\0", 2, b"1\0", 2, b"2\0")
    assert open_project.with_suffix(".tree").read_bytes().endswith(ending)


@pytest.mark.filterwarnings("error")
def test_damaged_files_are_refused_or_safe(open_project):
    data, path = c45jit.read(open_project), open_project.with_suffix(".tree")
    c45jit.train(data, subsets=True, soft_thresholds=True).save_classic(open_project)
    open_project.with_suffix(".unpruned").unlink()
    whole, rng, n_refused = path.read_bytes(), np.random.default_rng(0), 0
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        with pytest.raises(c45jit.ModelFileError, match=r"p\.tree is not a whole"):
            c45jit.load(path)
    for _ in range(600):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=2)] = rng.choice([0, 1, 2, 3, 127, 128, 255], 2)
        path.write_bytes(damaged.tobytes())
        try:
            model = c45jit.load(path)
        except c45jit.ModelFileError:
            n_refused += 1
        else:
            assert np.isfinite(model.predict_intervals(data)).all()
            assert model.to_text() and model.ask({}) and len(model.predict(data)) == len(data)
    assert 0 < n_refused < 600


def test_the_names_must_be_there_and_fit(open_project):
    model, names = c45jit.train(c45jit.read(open_project)), open_project.with_suffix(".names")
    model.save_classic(open_project)
    names.write_text(names.read_text().replace("yes.", "yes, maybe."))
    with pytest.raises(c45jit.ModelFileError, match="has changed"):
        c45jit.load(f"{open_project}.tree")
    with pytest.raises(c45jit.DataError, match="does not declare this model"):
        model.save_classic(open_project)
    names.unlink()
    with pytest.raises(c45jit.ModelFileError, match=r"beside it, as .*p\.names"):
        c45jit.load(f"{open_project}.tree")
