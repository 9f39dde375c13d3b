"""Servers that this process starts for itself.

Each exits when its standard input closes, and only this process holds the other
end of that pipe, so no server outlives it, however it dies.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from wakegym.installation import installed_program
from wakegym.simulators import worker_variables

_LOG_TAIL_BYTES = 4000
# In a process group of its own a server survives Ctrl-C, after which a script may well go on. A session of its own,
# which is all that Python 3.10 offers, also has Linux schedule it apart, so that switching to it takes longer.
_OWN_GROUP: dict[str, Any] = {"process_group": 0} if sys.version_info >= (3, 11) else {"start_new_session": True}


def program() -> str:
    """Returns the path of the wakegym program: WAKEGYM_BINARY, or the one installed with this package."""
    return os.environ.get("WAKEGYM_BINARY") or installed_program()


class PrivateServer:
    """A server on a free loopback port. It stops when the last reference to it goes."""

    def __init__(self, command: list[str], variables: Mapping[str, str] | None = None) -> None:
        self.token = secrets.token_urlsafe()
        page_key = secrets.token_urlsafe(16)
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - closed by _stop
        self.process = subprocess.Popen(
            [*command, "--addr", "127.0.0.1:0", "--exit-with-stdin"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **(variables or {}), "WAKEGYM_TOKEN": self.token, "WAKEGYM_PAGE_KEY": page_key},
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **_OWN_GROUP,
        )
        self.stop = weakref.finalize(self, _stop, self.process, self._log, os.getpid())
        assert self.process.stdout is not None
        _, listening, self.url = self.process.stdout.readline().decode().strip().partition("listening on ")
        if not listening:
            cause = self.log_tail()
            self.stop()
            raise ConnectionError(f"the private server did not start: {cause}")
        self.page = f"http{self.url.removeprefix('ws')}/{page_key}/"

    def log_tail(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        return self._log.read().decode(errors="replace").strip()


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    with process, log:  # Leaving closes the pipes and reaps the server.
        if os.getpid() == owner:
            process.kill()


_running: weakref.WeakValueDictionary[object, PrivateServer] = weakref.WeakValueDictionary()
_starting = threading.Lock()  # guards _running, and keeps a fork from copying a pipe that is not in it yet


def shared_server(files: Mapping[str, Path], gyms: Sequence[str] = ()) -> PrivateServer:
    """Returns this process's server with those files (by flags like "--flow=NAME") and simulators. It may start it."""
    command = [program(), "serve", *(f"{flag}={path}" for flag, path in sorted(files.items()))]
    command += [f"--gym={declaration}" for declaration in sorted(gyms)]
    variables = worker_variables() if gyms else {}
    # A server reads its files once, so a file that has been written again needs another server.
    key: tuple[object, ...] = (*command, *(path.stat().st_mtime_ns for _, path in sorted(files.items())))
    key += (Path.cwd(), *variables.values()) if gyms else ()
    with _starting:
        server = _running.get(key)
        if server is None or server.process.poll() is not None:
            server = _running[key] = PrivateServer(command, variables)
        return server


def live_pages() -> list[str]:
    """Returns the address of the live page of each private server that is running. It lets its holder only watch."""
    with _starting:
        return [server.page for server in _running.values() if server.process.poll() is None]


def _close_in_child() -> None:
    """Closes a forked child's copies of the pipes, which would keep the parent's servers alive."""
    for server in list(_running.values()):
        server.stop()
    _running.clear()
    _starting.release()


if sys.platform != "win32":
    os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_close_in_child)
