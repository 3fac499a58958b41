"""Measurements that need a process of their own, or the operating system's help."""

import ctypes
import gc
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import c45jit

HOME = str(Path(c45jit.__file__).parents[1])  # in a checkout it may not be installed
FIRST_USE = """
import sys, time
sys.path.append({root!r})
from benchmarks.inputs import floats
from benchmarks.user_criteria import USER_CRITERIA, make_all_new
table = floats(200, 4)
table.fit()
make_all_new()
start = time.perf_counter()
table.fit(criterion=USER_CRITERIA[{kind!r}]())
print(time.perf_counter() - start)
"""


def python(*arguments, **environment):
    """Run this interpreter, and return what it prints."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def command(*arguments, **environment):
    return python("-m", "c45jit", *arguments, **environment)


def first_command_ever(*arguments):
    with TemporaryDirectory() as empty:
        return command(*arguments, NUMBA_CACHE_DIR=empty)


def seconds_to_compile(kind):
    """What the first use of a new criterion costs a process that has the kernels loaded."""
    return float(python("-c", FIRST_USE.format(root=str(Path(__file__).parents[1]), kind=kind)))


def extra_peak_bytes(call):
    """How far resident memory rises during a second call. Needs Linux with glibc."""

    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    call()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = status("VmRSS")
    result = call()  # noqa: F841 (held, so that it is counted)
    return status("VmHWM") - before
