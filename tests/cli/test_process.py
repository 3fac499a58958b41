"""What only a whole process shows: imports, pipes, the terminal and Ctrl-C."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")

ROOT = Path(__file__).parents[2]
LOANS = ROOT / "examples" / "loans.csv"
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"

# The real command, with a pruner that reports progress and then never ends.
ENDLESS = """
import contextlib, sys, time
import c45jit, c45jit.cli, c45jit._util.progress

def endless(tree, context, deaf):
    while True:
        with contextlib.suppress(*[KeyboardInterrupt] * int(deaf)):
            c45jit._util.progress.report("pruning", 0.42)
            time.sleep(0.2)

@c45jit.hookimpl
def c45jit_pruners():
    return [c45jit.Pruner("endless", endless, params={"deaf": 0})]

c45jit.register(sys.modules[__name__])
c45jit.cli.main()
"""


def imported_by(*arguments):
    command = [sys.executable, "-v", "-m", "c45jit", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    return {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}


def test_only_what_a_command_needs_is_imported():
    assert "numpy" not in imported_by("--help")
    assert "numba" not in imported_by("train", "--help")
    modules = imported_by("train", LOANS)
    assert "c45jit.cli.commands.train" in modules
    assert not modules & {"sklearn", "pandas", "c45jit.cli.commands.predict"}


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "c45jit", "plugins"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=ROOT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("deaf", [0, 1])
def test_a_terminal_shows_progress_and_ctrl_c_stops_the_work(tmp_path, deaf):
    screen, terminal = pty.openpty()
    arguments = ["train", LOANS, "--pruning", f"endless:deaf={deaf}", "-o", tmp_path / "m.c45"]
    process = subprocess.Popen(
        [sys.executable, "-c", ENDLESS, *arguments],
        stdout=terminal,
        stderr=terminal,
        cwd=ROOT,
        env=os.environ | {"TERM": "xterm"},
        # A test run in the background inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        shown = b""
        while b"42%" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(screen, 4096):
                shown += more
    finally:
        process.kill()
        os.close(screen)
    assert b"Traceback" not in shown
    assert shown.rfind(SHOW_CURSOR) > shown.rfind(HIDE_CURSOR)
    assert not list(tmp_path.iterdir())
