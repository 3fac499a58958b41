"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import c45jit

PACKAGE = Path(c45jit.__file__).parent
SOURCES = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for path, source in SOURCES.items():
        for name in re.findall(r"^class _?(\w+)", source, re.M):
            homes[name].append(path)
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_two_files_have_one_name_only_if_one_is_the_kernels_or_the_command_of_the_other():
    names = [
        path.name
        for path in SOURCES
        if path.parts[0] != "kernels" and path.parent.name != "commands" and path.stem != "__init__"
    ]
    kernels = [path.name for path in SOURCES if path.parts[0] == "kernels"]
    assert {name for name in names if names.count(name) > 1} == set()
    assert {name for name in kernels if kernels.count(name) > 1} == {"__init__.py"}


def test_only_the_compiler_package_reaches_into_numba():
    pattern = r"(?:from|import) (?:numba\.|llvmlite)|numba\.(?:core|np|misc|_)"
    users = {path.parent.as_posix() for path, text in SOURCES.items() if re.search(pattern, text)}
    assert users == {"kernels/compiler"}


def test_the_benchmarks_use_only_public_names():
    used = set()
    for path in BENCHMARKS.rglob("*.py"):
        source = path.read_text("utf-8")
        used.update(re.findall(r"\bc45jit\.([A-Za-z]\w*)", source))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module == "c45jit":
                used.update(each.name for each in node.names)
    assert {"train", "plugins"} <= used <= {*c45jit.__all__, "plugins"}
