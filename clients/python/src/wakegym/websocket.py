"""A blocking WebSocket, with no thread, event loop, proxy or pings of its own.

The websockets library does the handshake and the masking. The frames' headers
(RFC 6455, section 5.2) are written and read here, because the library's parser
would add a quarter to what a single environment's step costs in Python.
"""

import contextlib
import io
import logging
import os
import socket
import ssl
import struct
import sys
import weakref

import numpy as np
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidStatus, InvalidURI
from websockets.frames import apply_mask  # type: ignore[attr-defined]
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI, parse_uri

_SUBPROTOCOL = Subprotocol("wakegym.v1")
_DIAL_SECONDS = 10
_BUFFER_BYTES = 1 << 16
_MAX_MESSAGE_BYTES = 2**31 - 1
# A request may take any time, so there is no timeout. Keepalive finds a dead host in about half a minute.
_KEEPALIVE = {"TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}
# At the debug level websockets logs the handshake, and with it the token.
_QUIET = logging.Logger("wakegym.websocket", logging.WARNING)

_CONTINUATION, _BINARY, _CLOSE, _PING, _PONG = 0x0, 0x2, 0x8, 0x9, 0xA
_FINAL = _MASKED = 0x80
_NORMAL_CLOSURE = (1000).to_bytes(2, "big")


class WebSocket:
    """Sends and receives binary messages. Any failure to do so is an OSError."""

    def __init__(self, url: str, token: str, ca_file: str) -> None:
        try:
            address = parse_uri(url)
        except (InvalidURI, ValueError):
            raise ValueError(f"{url!r} is not a server's URL, which is like ws://127.0.0.1:8765") from None
        self.socket = _dial(address, _tls_context(ca_file) if address.secure else None)
        raw = self.socket.makefile("rb", 0)
        self._reader = io.BufferedReader(raw, _BUFFER_BYTES)
        self._room = np.empty(0, np.uint8)
        # Closes this process's descriptor, and tells the server nothing.
        self.release = weakref.finalize(self, _release, raw, self.socket)
        self._shake_hands(address, token)
        self.socket.settimeout(None)

    def send(self, payload: bytes, opcode: int = _BINARY) -> None:
        size, key = len(payload), os.urandom(4)
        if size < 126:
            header = struct.pack("!BB4s", _FINAL | opcode, _MASKED | size, key)
        elif size < 1 << 16:
            header = struct.pack("!BBH4s", _FINAL | opcode, _MASKED | 126, size, key)
        else:
            header = struct.pack("!BBQ4s", _FINAL | opcode, _MASKED | 127, size, key)
        self.socket.sendall(header + apply_mask(payload, key))

    def receive(self) -> bytes | memoryview:
        """Returns the next message, which is valid until the next call."""
        parts: list[bytes] = []
        room = _MAX_MESSAGE_BYTES
        while True:
            flags, size = self._read(2)
            if size & _MASKED:
                raise ConnectionError("it sent a masked frame")
            if size >= 126:
                size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
            if (room := room - size) < 0:
                raise ConnectionError(f"it sent a message of more than {_MAX_MESSAGE_BYTES} bytes")
            if flags == _FINAL | _BINARY and not parts:
                return self._read(size) if size < _BUFFER_BYTES else self._read_long(size)
            opcode, payload = flags & ~_FINAL, self._read(size)
            if opcode != (_CONTINUATION if parts else _BINARY):
                self._handle_control(opcode, payload)
                continue
            parts.append(payload)
            if flags & _FINAL:
                return b"".join(parts)

    def say_goodbye(self) -> None:
        with contextlib.suppress(OSError):  # It is only a courtesy.
            self.send(_NORMAL_CLOSURE, _CLOSE)

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise ConnectionError("the connection ended")
        return data

    def _read_long(self, size: int) -> memoryview:
        """Reads into memory that is kept, because a new block costs a page fault for every few kilobytes."""
        if not size <= len(self._room) <= 4 * size:
            self._room = np.empty(size + size // 4, np.uint8)
        data = self._room[:size].data
        if self._reader.readinto(data) < size:
            raise ConnectionError("the connection ended")
        return data

    def _handle_control(self, opcode: int, payload: bytes) -> None:
        if opcode == _PING:
            self.send(payload, _PONG)
        elif opcode == _CLOSE:
            self.say_goodbye()
            raise ConnectionError(
                f"it closed the connection: {payload[2:].decode(errors='replace') or 'no reason given'}"
            )
        elif opcode != _PONG:
            raise ConnectionError(f"it sent a frame of type {opcode:#x} in place of a binary message")

    def _shake_hands(self, address: WebSocketURI, token: str) -> None:
        protocol = ClientProtocol(address, subprotocols=[_SUBPROTOCOL], logger=_QUIET)
        request = protocol.connect()
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        protocol.send_request(request)
        self.socket.sendall(b"".join(protocol.data_to_send()))
        # Reading by lines leaves the first frame, which may follow at once, in the buffer.
        while protocol.state is State.CONNECTING and protocol.handshake_exc is None:
            if line := self._reader.readline(1 << 12):
                protocol.receive_data(line)
            else:
                protocol.receive_eof()
        if isinstance(protocol.handshake_exc, InvalidStatus):
            refusal = protocol.handshake_exc.response
            if refusal.status_code == 401:
                problem = "the token is wrong" if token else "it needs a token"
                raise ConnectionError(f"{problem}; pass token= or set WAKEGYM_TOKEN")
            reason = bytes(refusal.body or b"")[:200].decode(errors="replace").strip()
            raise ConnectionError(f"HTTP {refusal.status_code}: {reason}")
        if protocol.state is not State.OPEN or protocol.subprotocol != _SUBPROTOCOL:
            raise ConnectionError(f"it does not speak {_SUBPROTOCOL} over WebSocket")


def _release(raw: io.RawIOBase, stream: socket.socket) -> None:
    raw.close()
    stream.close()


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
