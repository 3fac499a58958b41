"""The package and the example plugin, installed outside the checkout as users install them."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from c45jit._util.progress import COMPILING

ROOT = Path(__file__).parents[1]
LOANS = ROOT / "examples" / "loans.csv"


def run(*command, **keywords):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def install(source, site):
    """Install one package into a folder. Its dependencies are those of the running Python."""
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, source)
    return site


def train(site, **variables):
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA")}
    environment |= {"PYTHONPATH": str(site), **variables}
    done = run(site / "bin" / "c45jit", "train", LOANS, env=environment, cwd=site.parent)
    assert "employment = salaried" in done.stdout
    return done


def assert_compiled_nothing(done, cache):
    assert [path for path in cache.rglob("*-*/*/*-*") if path.is_file()]
    assert done.stderr == ""


def make_read_only(site):
    # Permissions do not bind root, but a file in the way of each cache folder does.
    for folder in {path.parent for path in site.rglob("*.py")}:
        (folder / "__pycache__").touch()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_from_a_wheel_four_first_runs_at_once_leave_a_whole_cache(wheel, tmp_path):
    site = install(wheel, tmp_path / "site")
    with ThreadPoolExecutor(4) as pool:
        first_runs = list(pool.map(train, [site] * 4))
    assert max(done.stderr.count(COMPILING) for done in first_runs) == 1
    assert_compiled_nothing(train(site), site)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_from_a_git_url_a_read_only_install_uses_the_users_cache(tmp_path):
    repository, cache = tmp_path / "repository", tmp_path / "cache"
    shutil.copytree(ROOT / "c45jit", repository / "c45jit")
    for name in (".gitignore", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *command)
    site = install(f"git+{repository.as_uri()}", tmp_path / "site")
    make_read_only(site)
    assert COMPILING in train(site, XDG_CACHE_HOME=str(cache)).stderr
    assert_compiled_nothing(train(site, XDG_CACHE_HOME=str(cache)), cache)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_it_runs_with_nowhere_to_cache(wheel, tmp_path):
    site = install(wheel, tmp_path / "site")
    make_read_only(site)
    (tmp_path / "file").touch()
    messages = train(site, XDG_CACHE_HOME=str(tmp_path / "file")).stderr
    assert messages.count("every run will compile again. Set NUMBA_CACHE_DIR") == 1


TREES = """
import json, sys
import c45jit

data = c45jit.read(sys.argv[1])
built_in = c45jit.train(data, pruning="none")
grown = c45jit.train(data, criterion="majority_gain", pruning="none:collapse=true")
pruned = c45jit.train(data, criterion="majority_gain", pruning="min_saving:errors=5")
pruned.save(sys.argv[2])
tree = grown.tree
print(json.dumps({
    "texts": [model.to_text(pruned=False) for model in (built_in, grown, pruned)] + [str(pruned)],
    "root_score": tree.score[0],
    "root_gain": (tree.dist[tree.parent == 0].max(axis=1).sum() - tree.dist[0].max()) / len(data),
    "predictions": pruned.predict(data).tolist(),
}))
"""


def test_the_example_plugin_changes_the_tree_and_is_not_needed_to_predict(tmp_path):
    site, model = install(ROOT / "examples" / "plugin", tmp_path / "site"), tmp_path / "m.c45"
    with_plugin = {"env": os.environ | {"PYTHONPATH": str(site)}, "cwd": ROOT}
    command = [sys.executable, "-m", "c45jit"]
    listed = run(*command, "plugins", **with_plugin).stdout
    assert "majority_gain" in listed and "min_saving:errors=3" in listed

    found = json.loads(run(sys.executable, "-c", TREES, LOANS, model, **with_plugin).stdout)
    built_in, grown, before_pruning, pruned = found["texts"]
    assert found["root_score"] == pytest.approx(found["root_gain"])
    assert built_in != grown == before_pruning
    assert 1 < pruned.count("\n") < grown.count("\n")

    predicted = run(*command, "predict", model, LOANS, cwd=ROOT).stdout.splitlines()
    assert predicted[1:] == found["predictions"]
