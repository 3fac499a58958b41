"""The disk cache, tried with small kernels in a copy of the package, each run a new process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import c45jit
from c45jit.kernels.compiler.cache import FAMILIES

CALLEE = """
from c45jit.kernels.compiler import inlined

@inlined
def step() -> int:
    return 1
"""
CALLER = """
from c45jit.kernels.common.callee import step
from c45jit.kernels.compiler import kernel

@kernel
def following(n: int) -> int:
    return n + step()
"""
LISTENING = """
import os
from c45jit._util.progress import listening
if barred := os.environ.get("BARRED"):  # permissions do not bind root
    os.access = lambda path, mode: not str(path).startswith(barred)
with listening(lambda stage, _: print(stage)):
"""
KERNEL = "    from c45jit.kernels.growth.caller import following; print(following(40))"
CRITERION = """
    import c45jit
    print(c45jit.Criterion("mine", lambda table, unknown, params: {}).score([[1]]))
"""


@pytest.fixture
def site(tmp_path):
    package = tmp_path / "c45jit"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(c45jit.__file__).parent, package, ignore=ignored)
    (package / "kernels/common/callee.py").write_text(CALLEE)
    (package / "kernels/growth/caller.py").write_text(CALLER)
    return tmp_path


def run(site, code=KERNEL, **variables):
    if not (script := site / "script.py").exists() or script.read_text() != LISTENING + code:
        script.write_text(LISTENING + code)
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA")}
    environment |= {"NUMBA_CACHE_DIR": str(site / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, script], env=environment | variables, capture_output=True, text=True
    )
    return done.stdout.split() if done.returncode == 0 else done.stderr


def cached(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_an_edit_to_a_callee_in_another_folder_gives_fresh_code_and_clears_the_old(site):
    assert run(site) == ["compiling", "41"]
    assert run(site) == ["41"]
    (before,) = cached(site / "cache")
    (site / "c45jit/kernels/common/callee.py").write_text(CALLEE.replace("return 1", "return 2"))
    assert run(site) == ["compiling", "42"]
    assert len(cached(site / "cache")) == 1 and not before.parent.exists()


def test_a_damaged_file_is_replaced(site):
    run(site)
    (path,) = cached(site / "cache")
    whole = path.read_bytes()
    half = len(whole) // 2
    for damaged in (whole[:half], whole[:half] + bytes(64) + whole[half + 64 :], bytes(len(whole))):
        assert damaged != whole
        path.write_bytes(damaged)
        assert run(site) == ["compiling", "41"]
    assert run(site) == ["41"]


def test_a_read_only_cache_is_read_and_what_it_lacks_goes_to_the_next_folder(site):
    run(site)
    before, barred = cached(site / "cache"), {"BARRED": str(site / "cache")}
    assert run(site, **barred) == ["41"]
    assert run(site, CRITERION.format(1.5), **barred) == ["compiling", "1.5"]
    assert run(site, CRITERION.format(1.5), **barred) == ["1.5"]
    assert cached(site / "cache") == before


def test_processors_and_bounds_checks_each_have_their_own_code(site):
    kinds = [{}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_BOUNDSCHECK": "1"}]
    assert [run(site, **kind) for kind in kinds] == [["compiling", "41"]] * 3
    assert [run(site, **kind) for kind in kinds] == [["41"]] * 3
    first, *others = cached(site / "cache")
    for other in others:  # a file under another's name is not trusted either
        other.write_bytes(first.read_bytes())
    assert sorted(len(run(site, **kind)) for kind in kinds) == [1, 2, 2]


def test_code_for_a_family_of_processors_serves_those_that_have_its_features(site):
    assert run(site, NUMBA_CPU_NAME="generic") == ["compiling", "41"]
    assert run(site) == ["41"]


@pytest.mark.skipif("x86-64-v3" not in FAMILIES, reason="only x86 has such families")
def test_but_not_those_that_lack_one(site):
    run(site, NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES=FAMILIES["x86-64-v3"])
    assert run(site, NUMBA_CPU_FEATURES="+sse2,-avx2") == ["compiling", "41"]


def test_a_notebook_is_told_once(site):
    code = (
        "    pass\nimport sys; sys.modules['ipykernel'] = sys; sys.stderr = sys.stdout\nif True:\n"
    )
    assert run(site, code + KERNEL + CRITERION.format(1)).count("Compiling") == 1


def test_an_edited_criterion_replaces_its_old_code(site):
    for score in ("1.5", "2.5"):
        assert run(site, CRITERION.format(score)) == ["compiling", score]
    assert len(cached(site / "cache")) == 1


@pytest.mark.parametrize("code", [KERNEL, CRITERION.format(1)], ids=["kernel", "criterion"])
def test_disabling_the_jit_is_refused_clearly(site, code):
    assert "C45Error: NUMBA_DISABLE_JIT is set" in run(site, code, NUMBA_DISABLE_JIT="1")


RENAMED = """
    from numba.core.codegen import CPUCodeLibrary as base
    old, new = "_finalize_final_module", "_finish"
    setattr(base, new, getattr(base, old))
    delattr(base, old)
    for method in vars(base).values():
        if code := getattr(method, "__code__", None):
            names = tuple(new if name == old else name for name in code.co_names)
            method.__code__ = code.replace(co_names=names)
    from c45jit.kernels.compiler import decorators
    print(decorators._CAN_SKIP)
"""


def test_a_numba_without_an_overridden_method_takes_the_ordinary_path(site):
    assert run(site, RENAMED + KERNEL) == ["False", "compiling", "41"]
