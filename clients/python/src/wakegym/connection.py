"""Requests and their replies, as msgpack maps over one WebSocket."""

import itertools
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgpack
import numpy as np

from wakegym.dial import Credentials, shown
from wakegym.private import PrivateServer
from wakegym.websocket import WebSocket

Message = dict[str, Any]
Meanwhile = Callable[[], None] | None

# What msgpack adds to the snapshots of a restore: at most this much for its keys, and for each snapshot.
_KEY_BYTES, _BIN_HEADER_BYTES = 64, 5

INTERRUPTED = "an earlier request was interrupted, so the state of its episodes is unknown"
_LATER_REQUESTS = ("field", "plan")  # which a server of an older release does not know


class ServerError(Exception):
    """A request that the server refused. It changed no state. `code` is one of the error codes in SPEC.md."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Connection:
    """Sends one request at a time. `failure` is None while the connection works, and then says why it does not."""

    def __init__(self, url: str, credentials: Credentials, private: PrivateServer | None = None) -> None:
        self.url = shown(url)
        try:
            # A private server's host is this one, so it cannot die unnoticed.
            self._websocket = WebSocket(url, credentials, patient=private is not None)
        except OSError as error:
            raise ConnectionError(f"cannot connect to the server at {self.url}: {error}") from None
        self._private = private  # runs for as long as a connection refers to it
        self._packer = msgpack.Packer(default=_to_builtin)
        self.failure: str | None = None
        _connections.add(self)

    def request(self, message: Message, meanwhile: Meanwhile = None) -> Message:
        """Returns the server's reply, or raises its refusal. It calls `meanwhile` while the server works."""
        self.send(message)
        if meanwhile is not None:
            meanwhile()
        return self.receive()

    def send(self, message: Message) -> None:
        """Sends a request, whose reply `receive` must take next. A restore that no frame holds goes in parts."""
        if message["op"] == "restore" and "part" not in message:
            *earlier, message = _parts(message, self._websocket.max_frame_bytes)
            for part in earlier:
                self.request(part)
        if self.failure is not None:
            raise ConnectionError(f"{self.failure}; reset every slot to go on")
        frame = self._packer.pack(message)
        limit = self._websocket.max_frame_bytes
        if limit is not None and len(frame) > limit:
            cause = f"a request of {len(frame)} bytes is above the server's limit of {limit:.0f} (max_frame_bytes)"
            raise ServerError(cause, "limit_exceeded")
        # This stays set if KeyboardInterrupt, or any other exception, interrupts the request.
        self.failure, self._asked = INTERRUPTED, message["op"]
        try:
            self._websocket.send(frame)
        except OSError as error:
            raise self.abort(f"was lost: {error}") from None

    def receive(self) -> Message:
        try:
            reply: Message = msgpack.unpackb(self._websocket.receive())
            refusal = reply.get("error")
        except OSError as error:
            raise self.abort(f"was lost: {error}") from None
        except (ValueError, AttributeError):
            raise self.abort("breaks the protocol: its reply is not a msgpack map") from None
        self.failure = None
        if refusal is None:
            return reply
        if refusal["code"] == "internal":
            raise self.abort(f"ended the session: {refusal['message']}")
        if refusal["code"] == "bad_request" and self._asked in _LATER_REQUESTS:
            cause = f"does not know the request {self._asked}, and may be of an older release"
            raise ServerError(f"the server at {self.url} {cause}: {refusal['message']}", "unsupported")
        raise ServerError(refusal["message"], refusal["code"])

    def abort(self, cause: str) -> ConnectionError:
        """Closes the connection, and returns a ConnectionError that names the server and the cause."""
        failure = f"the server at {self.url} {cause}"
        log = self._private.log_tail() if self._private else ""
        self._drop(failure)
        return ConnectionError(f"{failure}\nIts log ends:\n{log}" if log else failure)

    def close(self) -> None:
        """Ends the connection, and with it the server's session."""
        if self.failure is None:
            self._websocket.send_close()
        self._drop("the environment is closed")

    def _drop(self, failure: str) -> None:
        self.failure = failure
        self._websocket.close_socket()
        self._private = None


def _parts(restore: Message, frame_bytes: float | None) -> Iterator[Message]:
    """Yields requests that each fit a frame, and that together do what the restore does."""
    snapshots = restore["snapshots"]
    starts, used = [0], 0
    for slot, snapshot in enumerate(snapshots):
        if frame_bytes is not None and isinstance(snapshot, bytes | bytearray | memoryview):
            size = len(snapshot) + _BIN_HEADER_BYTES
            if used > 0 and used + size > frame_bytes - _KEY_BYTES - len(snapshots):
                starts.append(slot)
                used = 0
            used += size
    if len(starts) == 1:
        yield restore
        return
    for part, (start, end) in enumerate(itertools.pairwise([*starts, len(snapshots)])):
        own = [None] * start + snapshots[start:end] + [None] * (len(snapshots) - end)
        yield restore | {"snapshots": own, "part": part, "parts": len(starts)}


def _to_builtin(value: object) -> object:
    """Converts NumPy's values, ranges and mappings for msgpack, and refuses all other unknown types."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    # Not a TypeError: gymnasium.make would add its arguments to the message, the token among them.
    raise ValueError(f"{value!r:.64} cannot be sent; an option is a boolean, a number, a string or a list of numbers")


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


def _close_in_child() -> None:
    """Closes a forked child's copies of the sockets, so that it cannot take its parent's replies."""
    for connection in list(_connections):
        connection._drop("the environment's episodes stayed with the process from which this one was forked")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_in_child)
