"""The endings of C4.5's files, which belong together by sharing a stem."""

import os
from pathlib import Path

NAMES_SUFFIXES = (".names", ".nam")
DATA_SUFFIXES = (".data", ".dat")
TEST_SUFFIXES = (".test", ".tes")
CASES_SUFFIXES = (*DATA_SUFFIXES, *TEST_SUFFIXES, ".cases")
# Each pruned tree's ending, and that of its unpruned ones.
UNPRUNED_SUFFIX = {".tree": ".unpruned", ".tre": ".unp"}
TREE_SUFFIXES = (*UNPRUNED_SUFFIX, *UNPRUNED_SUFFIX.values())


def find_beside(stem: Path, suffixes: tuple[str, ...]) -> Path | None:
    """The file with this stem and one of these endings, in either letter case or gzipped."""
    for suffix in suffixes:
        for ending in (suffix, suffix.upper(), f"{suffix}.gz"):
            if os.path.isfile(name := f"{stem}{ending}"):
                return Path(name)
    return None


def unpruned_beside(tree_path: str) -> Path | None:
    """The file of unpruned trees that goes with a pruned tree's, if there is one."""
    stem, suffix = os.path.splitext(tree_path)
    partner = UNPRUNED_SUFFIX.get(suffix.lower())
    return None if partner is None else find_beside(Path(stem), (partner,))
