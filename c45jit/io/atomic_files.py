"""Writing a file so that it appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

StrPath = str | os.PathLike[str]
File = StrPath | IO[bytes]

_drafts: set[Path] = set()


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without an error.

    Until then an earlier file stays whole, even if the process is killed or the disk fills up.
    Its permissions, and symbolic links to it, carry over.
    """
    path = os.path.expanduser(path)
    check_writable(path)
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device holds nothing to protect, and must not be replaced by a file.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".c45jit-{os.urandom(8).hex()}.tmp")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, draft, str(draft)):
            error.filename = path
        raise
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """Remove the unfinished files of a process that is about to end without unwinding."""
    for draft in _drafts.copy():
        with suppress(OSError):
            draft.unlink()


def check_writable(path: StrPath) -> None:
    """Raise the OSError that writing to `path` is bound to meet, before work is spent on it."""
    target = Path(os.path.expanduser(path))
    with suppress(FileNotFoundError, NotADirectoryError):
        target.stat()  # reports a loop of links, which `resolve` turns into a RuntimeError
    folder = target.resolve().parent
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "this is a folder, not a file", os.fspath(path))
    if not target.exists() and not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", os.fspath(path))
    if not os.access(target if target.exists() else folder, os.W_OK):
        raise PermissionError(errno.EACCES, "no permission to write here", os.fspath(path))
