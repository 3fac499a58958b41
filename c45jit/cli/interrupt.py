"""Stopping promptly on Ctrl-C."""

import os
import signal
import socket
import threading
import time
from typing import NoReturn

from c45jit.io.atomic_files import discard_drafts

INTERRUPTED = 128 + signal.SIGINT

_GRACE_SECONDS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"


def exit_interrupted() -> NoReturn:
    """End without Python's shutdown, which threads of polars that still run may crash."""
    discard_drafts()
    os._exit(INTERRUPTED)


def bound_the_wait_for_ctrl_c() -> threading.Event:
    """End the process soon after Ctrl-C, even if KeyboardInterrupt cannot.

    Kernels return to Python often, but LLVM and file readers may not for seconds, and an
    exception raised in one of LLVM's callbacks is dropped. The event tells whether it has come.
    """
    pressed = threading.Event()
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())

    def watch() -> None:
        with receiver, sender:
            while receiver.recv(1) != bytes([signal.SIGINT]):
                pass
            pressed.set()
            time.sleep(_GRACE_SECONDS)
            if os.isatty(2):
                os.write(2, _SHOW_CURSOR)
            exit_interrupted()

    threading.Thread(target=watch, daemon=True).start()
    return pressed
