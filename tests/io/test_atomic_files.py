import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from c45jit.io.atomic_files import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"earlier")
    return path


def test_the_file_changes_only_at_the_end(earlier):
    with atomic_write(earlier) as file:
        file.write(b"later")
        file.flush()
        assert earlier.read_bytes() == b"earlier"
    assert earlier.read_bytes() == b"later"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failure_leaves_the_earlier_file_and_no_other(earlier, error):
    with pytest.raises(type(error)), atomic_write(earlier) as file:
        file.write(b"half")
        raise error
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]
    assert getattr(error, "filename", str(earlier)) == str(earlier)


def test_sudden_death_leaves_the_earlier_file(earlier):
    script = """if True:
        import os, sys
        from c45jit.io.atomic_files import atomic_write
        with atomic_write(sys.argv[1]) as file:
            file.write(b"half")
            file.flush()
            os._exit(9)
    """
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_bytes() == b"earlier"


@pytest.mark.parametrize("name", ["absent/out", "."])
def test_an_impossible_path_is_named(tmp_path, name):
    with pytest.raises(OSError, match="folder") as caught, atomic_write(tmp_path / name):
        pass
    assert caught.value.filename == str(tmp_path / name)


@posix_only
def test_links_and_permissions_carry_over(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link")
    link.symlink_to(earlier)
    with atomic_write(link) as file:
        file.write(b"later")
    assert link.is_symlink()
    assert earlier.read_bytes() == b"later"
    assert earlier.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        with atomic_write(pipe) as file:
            file.write(b"through")
    assert received.result() == b"through"
    assert pipe.is_fifo()


def test_a_loop_of_links_is_an_ordinary_error(tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="loop") as caught, atomic_write(loop):
        pass
    assert caught.value.errno == errno.ELOOP
