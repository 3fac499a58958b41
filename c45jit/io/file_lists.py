"""Which files a list, a glob or a folder stands for."""

import glob
import os
import re
from collections.abc import Sequence
from typing import Any

from c45jit.errors import DataError
from c45jit.io.atomic_files import File, StrPath
from c45jit.io.release8.stems import NAMES_SUFFIXES

Files = File | Sequence[StrPath]


def members_of(path: Any) -> list[str] | None:
    """The files of a list, a glob or a folder, in order. None if it is one file or a stream."""
    if isinstance(path, list | tuple):
        if not path or not all(isinstance(each, str | os.PathLike) for each in path):
            return None
        return [name for each in path for name in members_of(each) or [os.path.expanduser(each)]]
    if not isinstance(path, str | os.PathLike):
        return None
    name = os.path.expanduser(path)
    if os.path.isdir(name):
        if os.path.isdir(os.path.join(name, "_delta_log")):
            raise DataError(f"{name} is a Delta table, whose files hold old rows too. Export it.")
        # As in Hive, what starts with _ or . is not data.
        below = glob.glob("**", root_dir=name, recursive=True)
        data = (each for each in below if not re.search(r"(?:^|[/\\])_[^=/\\]*(?:$|[/\\])", each))
        found = [os.path.join(name, each) for each in data if not each.endswith(NAMES_SUFFIXES)]
        found = [each for each in found if os.path.isfile(each) and os.path.getsize(each)]
    elif not os.path.exists(name) and glob.escape(name) != name:
        found = glob.glob(name, recursive=True)
    else:
        return None
    if not found:
        raise DataError(f"{name}: there is no data file here. Check the name.")
    found.sort(key=lambda each: re.sub(r"\d+", lambda number: number[0].zfill(20), each))
    # A glob may match folders, and with ** their files too.
    return list(dict.fromkeys(members_of(found) or ()))
