"""One WebSocket that carries msgpack requests and their replies.

It drives the sans-I/O layer of websockets over a blocking socket. That takes half
the time of the library's threaded client, and has no pings, proxies or event loop.
"""

import contextlib
import logging
import os
import socket
import ssl
import sys
import weakref
from typing import Any

import msgpack
import numpy as np
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidStatus, InvalidURI
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import Event, State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI, parse_uri

from wakegym.private import PrivateServer

Message = dict[str, Any]

_SUBPROTOCOL = Subprotocol("wakegym.v1")
_DIAL_SECONDS = 10
# A request may take any time, so there is no timeout. Keepalive finds a dead host in about half a minute.
_KEEPALIVE = {"TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}
# At the debug level websockets logs the handshake, and with it the token.
_QUIET = logging.Logger("wakegym.connection", logging.WARNING)


class ServerError(Exception):
    """A request that the server refused. It changed no state. `code` is one of the error codes in SPEC.md."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Connection:
    """Carries one request at a time. `fault` says why it can carry no more, and is None until then."""

    def __init__(self, url: str, token: str, ca_file: str, private: PrivateServer | None = None) -> None:
        try:
            address = parse_uri(url)
        except (InvalidURI, ValueError):
            raise ValueError(f"{url!r} is not a server's URL, which is like ws://127.0.0.1:8765") from None
        self._url = url
        self._private = private
        self._protocol = ClientProtocol(address, subprotocols=[_SUBPROTOCOL], max_size=None, logger=_QUIET)
        self._packer = msgpack.Packer(default=_plain)
        self._buffer = memoryview(bytearray(1 << 18))
        self.fault: str | None = None
        tls = _tls_context(ca_file) if address.secure else None
        try:
            self._socket = _dial(address, tls)
            self._release = weakref.finalize(self, self._socket.close)
            _connections.add(self)
            self._shake_hands(token)
        except OSError as error:
            raise ConnectionError(f"cannot connect to the server at {url}: {error}") from None

    def request(self, message: Message) -> Message:
        """Returns the server's reply, or raises its refusal."""
        if self.fault is not None:
            raise ConnectionError(self.fault)
        frame = self._packer.pack(message)
        # This stays if an exception, such as KeyboardInterrupt, leaves the stream between two messages' ends.
        self.fault = "an earlier request was interrupted, so the state of its episodes is unknown"
        try:
            self._protocol.send_binary(frame)
            reply = msgpack.unpackb(self._read_message())
            refusal = reply.get("error")
        except OSError as error:
            raise self.give_up(f"was lost: {error}") from None
        except (ValueError, AttributeError):
            raise self.give_up("breaks the protocol: its reply is not a msgpack map") from None
        self.fault = None
        if refusal is None:
            return reply  # type: ignore[no-any-return]
        if refusal["code"] == "internal":
            raise self.give_up(f"ended the session: {refusal['message']}")
        raise ServerError(refusal["message"], refusal["code"])

    def give_up(self, cause: str) -> ConnectionError:
        """Closes the connection, and returns the error that blames the server."""
        fault = f"the server at {self._url} {cause}"
        log = self._private.log_tail() if self._private else ""
        self._drop(fault)
        return ConnectionError(f"{fault}\nIts log ends:\n{log}" if log else fault)

    def close(self) -> None:
        """Ends the connection, and with it the server's session."""
        if self.fault is None and self._protocol.state is State.OPEN:
            with contextlib.suppress(OSError):  # The farewell is a courtesy.
                self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
                self._flush()
        self._drop("the environment is closed")

    def _drop(self, fault: str) -> None:
        self.fault = fault
        self._release()
        self._private = None

    def _shake_hands(self, token: str) -> None:
        request = self._protocol.connect()
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        self._protocol.send_request(request)
        # A refusal's body may end only with the stream, so the end is no error here.
        while self._protocol.state is State.CONNECTING and self._protocol.handshake_exc is None:
            self._receive()
        failure = self._protocol.handshake_exc
        if isinstance(failure, InvalidStatus):
            status, body = failure.response.status_code, bytes(failure.response.body or b"")
            if status == 401:
                problem = "the token is wrong" if token else "it needs a token"
                raise ConnectionError(f"{problem}; pass token= or set WAKEGYM_TOKEN")
            raise ConnectionError(f"HTTP {status}: {body[:200].decode(errors='replace').strip()}")
        if failure is not None or self._protocol.subprotocol != _SUBPROTOCOL:
            raise ConnectionError(f"it does not speak {_SUBPROTOCOL} over WebSocket")
        self._socket.settimeout(None)

    def _read_message(self) -> bytes:
        parts = []
        while self._protocol.state is State.OPEN:
            finished = False
            for frame in self._receive():
                if isinstance(frame, Frame) and frame.opcode in DATA_OPCODES:
                    parts.append(frame.data)
                    finished = frame.fin
            if finished:
                return b"".join(parts)
        raise ConnectionError(f"it closed the connection: {self._protocol.close_rcvd or 'no reason given'}")

    def _receive(self) -> list[Event]:
        """Sends what is waiting, a pong perhaps, and blocks until more bytes or their end arrive."""
        self._flush()
        if count := self._socket.recv_into(self._buffer):
            self._protocol.receive_data(self._buffer[:count])  # type: ignore[arg-type]
        else:
            self._protocol.receive_eof()
        return self._protocol.events_received()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._socket.sendall(data)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    # Not a TypeError: gymnasium.make would add its arguments to the message, the token among them.
    raise ValueError(f"{value!r:.64} cannot be sent; an option is a boolean, a number, a string or a list of numbers")


def _tls_context(ca_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise ValueError(f"cannot read certificates from the CA file {ca_file}: {error}") from None
    return context


def _dial(address: WebSocketURI, tls: ssl.SSLContext | None) -> socket.socket:
    stream = socket.create_connection((address.host, address.port), _DIAL_SECONDS)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        stream.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return tls.wrap_socket(stream, server_hostname=address.host) if tls else stream


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


def _disown() -> None:
    """Closes a forked child's copies of the sockets, so that it cannot take its parent's replies."""
    for connection in list(_connections):
        connection._drop("the environment's episodes stayed with the process from which this one was forked")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
