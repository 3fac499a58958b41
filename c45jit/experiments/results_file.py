"""The file from which an experiment resumes: a line of JSON is added for each finished task."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from c45jit.errors import OptionError
from c45jit.io.atomic_files import StrPath, check_writable

_HEADER = b'{"c45jit results": 1}\n'


class ResultsFile:
    """Scores by key. Nothing in the file is ever overwritten, so experiments can share one."""

    def __init__(self, path: StrPath) -> None:
        check_writable(path)
        self.path = Path(os.path.expanduser(path))
        self.scores: dict[str, list[list[float]]] = {}
        with open(self.path, "a+b") as file:
            file.seek(0)
            header = file.read(len(_HEADER))
            if not header:
                file.write(_HEADER)
            elif header.rstrip() != _HEADER.rstrip():
                raise OptionError(
                    f"{os.fspath(path)} is not a results file of c45jit, and is left as it is. "
                    "Choose another name."
                )
            else:
                for line in file:
                    with suppress(ValueError, TypeError):  # an interruption can cut a line short
                        self.scores.update(json.loads(line))

    def add(self, scores: Mapping[str, list[list[float]]]) -> None:
        """Append a line. Its break comes first, which sets it apart from any line cut short."""
        with open(self.path, "ab") as file:
            file.write(b"\n" + json.dumps(scores, separators=(",", ":")).encode())
