"""Forks the worker, and stays behind to end whatever it starts.

This runs first, as the leader of a process group, and returns only in the worker. The keeper runs none of the
simulator's code, so it still works when that hangs or crashes. It stops the worker when wakegym's end of standard
input closes, which also happens if wakegym is killed.
"""

import ctypes
import faulthandler
import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

PR_SET_CHILD_SUBREAPER = 36
DUMP_SIGNAL = signal.SIGUSR2  # The worker writes its stack, and dies.
GRACE_SECONDS = 1.0  # between asking a process to end and killing it
STACK_BYTES = 2000


def stop_when_abandoned(worker: int) -> None:
    hangup = select.poll()
    hangup.register(0, select.POLLHUP)
    while not hangup.poll(500):
        pass
    with suppress(ProcessLookupError):
        os.kill(worker, DUMP_SIGNAL)
        time.sleep(GRACE_SECONDS)
        os.kill(worker, signal.SIGKILL)


def has_children() -> bool:
    """Reaps the children that have ended, and tells whether any is left."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False


def children() -> set[int]:
    found = set()
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(status.parent.name))
    return found


def end_orphans() -> None:
    """Ends the worker's descendants, which Linux hands to the keeper even if they have left its group."""
    deadline = time.monotonic() + GRACE_SECONDS
    asked: set[int] = set()
    while has_children():
        late = time.monotonic() > deadline
        for child in children() if late else children() - asked:
            os.kill(child, signal.SIGKILL if late else signal.SIGTERM)
            asked.add(child)
        time.sleep(0.02)


def keep(worker: int, stacks: int) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        threading.Thread(target=stop_when_abandoned, args=(worker,), daemon=True).start()
        while (ended := os.wait())[0] != worker:
            pass
        end_orphans()
        with suppress(BlockingIOError):
            os.write(2, b"\n" + os.read(stacks, STACK_BYTES))
        if (status := os.waitstatus_to_exitcode(ended[1])) > 0:
            print(f"It exited with status {status}.", file=sys.stderr, flush=True)
        elif status < 0 and status != -DUMP_SIGNAL:
            print(f"It got signal {-status} ({signal.strsignal(-status)}).", file=sys.stderr, flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)
        os._exit(1)


def fork() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    stacks, dump = os.pipe()
    os.set_blocking(stacks, False)
    faulthandler.enable(dump, all_threads=False)
    faulthandler.register(DUMP_SIGNAL, dump, all_threads=False, chain=True)
    if worker := os.fork():
        keep(worker, stacks)


if __name__ == "__main__":
    fork()
