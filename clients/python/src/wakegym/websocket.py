"""A blocking WebSocket, with no thread, event loop, proxy or pings of its own.

It connects a socket to the Sans-I/O layer of the websockets library, which does the handshake, and takes control frames
and fragments. The library's own blocking client reads in a second thread, and that doubles the time of a single
environment's step. A message in one frame bypasses the library, whose parser would take a fifth of that time.
"""

import contextlib
import logging
import math
import re
import weakref
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

import numpy as np
from websockets.client import ClientProtocol
from websockets.datastructures import Headers
from websockets.exceptions import InvalidStatus
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Response
from websockets.protocol import State
from websockets.typing import Subprotocol

from wakegym.dial import Credentials, dial, limit_retries, parse_url
from wakegym.frames import MAX_MESSAGE_BYTES, WHOLE_MESSAGE, client_frame, masks, payload_span
from wakegym.polling import BusyPoll

_Result = TypeVar("_Result")

_SUBPROTOCOL = Subprotocol("wakegym.v1")
_BINARY_FRAMES = (Opcode.BINARY, Opcode.CONT)
_READ_BYTES = 1 << 12  # of the handshake
_BUFFER_BYTES = 1 << 20  # A longer frame gets a buffer of its own.
_REASON_SECONDS = 0.5
# A server is lost after this many waits of a third of its heartbeat. Suspending this process uses up only one.
_WAITS = 7
# At the debug level websockets logs the handshake, and with it the token.
_QUIET = logging.Logger("wakegym.websocket", logging.WARNING)


class WebSocket:
    """Sends and receives binary messages. Any failure to do so is an OSError.

    `max_frame_bytes` is None unless the server has announced it. `patient` waits for a silent server for ever.
    """

    def __init__(self, url: str, credentials: Credentials, patient: bool = False) -> None:
        address = parse_url(url)
        self.socket = dial(address, credentials)
        # Closes this process's descriptor, and tells the server nothing.
        self.close_socket = weakref.finalize(self, self.socket.close)
        self._protocol = ClientProtocol(address, subprotocols=[_SUBPROTOCOL], max_size=MAX_MESSAGE_BYTES, logger=_QUIET)
        self._poll, self._masks = BusyPoll(self.socket), masks()
        self._buffer = _new_buffer(_BUFFER_BYTES)
        self._sent_bytes = 0  # of the last message
        self._unread = b""  # what has arrived beyond the last frame
        self._waits = 1  # the timeouts in a row that make a failure
        headers = self._handshake(credentials.token).headers
        self.max_frame_bytes = _announced(headers, "Wakegym-Max-Frame-Bytes", 1, math.inf)
        heartbeat = _announced(headers, "Wakegym-Heartbeat", 0.05, 86400)
        if heartbeat is None:
            limit_retries(self.socket)
        self._waits = _WAITS
        self.socket.settimeout(None if heartbeat is None or patient else heartbeat / 3)

    def send(self, message: bytes) -> None:
        self._sent_bytes = len(message)
        try:
            self._write(client_frame(message, next(self._masks)))
        except ConnectionError:
            self.receive()  # This raises the reason, if the server left a close frame.
            raise

    def receive(self) -> bytes | memoryview:
        """Returns the next message, which is valid until the next call."""
        parts: list[Any] = []
        while True:
            data, start, end = self._read_frame()
            if data[0] == WHOLE_MESSAGE and not parts:
                return data[start:end]
            self._protocol.receive_data(bytes(data[:end]))
            if self._protocol.parser_exc or self._protocol.close_rcvd:
                raise self._closed()
            (frame,) = self._protocol.events_received()
            assert isinstance(frame, Frame)
            if frame.opcode in _BINARY_FRAMES:
                parts.append(frame.data)
                if frame.fin:
                    return b"".join(parts)
            elif frame.opcode is Opcode.PING:
                self._flush()  # the pong
            elif frame.opcode is Opcode.TEXT:
                raise ConnectionError("it sent text in place of a binary message")

    def send_close(self) -> None:
        """Sends a close frame, or the answer to the server's, if the server can still be reached."""
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
        self._waits = 1
        with contextlib.suppress(OSError):
            self._flush()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._write(data)

    def _write(self, data: bytes) -> None:
        sent = self._wait_for(self.socket.send, data) if data else 0
        while sent < len(data):
            sent += self._wait_for(self.socket.send, memoryview(data)[sent:])

    def _read_frame(self) -> tuple[memoryview, int, int]:
        """Returns a buffer that begins with the next frame, and where its payload starts and ends."""
        buffer, filled = self._buffer, len(self._unread)
        if filled:
            buffer[:filled] = self._unread
        else:
            self._poll.wait(self._sent_bytes)
            filled = self._wait_for(self.socket.recv_into, buffer)
        while (span := payload_span(buffer, filled)) is None:
            filled += self._read_more(buffer[filled:])
        start, end = span
        if end > len(buffer):
            buffer = _new_buffer(end)
            buffer[:filled] = self._buffer[:filled]
        while filled < end:
            filled += self._read_more(buffer[filled:])
        self._unread = bytes(buffer[end:filled]) if filled > end else b""
        return buffer, start, end

    def _read_more(self, room: memoryview) -> int:
        if not (count := self._wait_for(self.socket.recv_into, room)):
            raise ConnectionError("the connection ended")
        return count

    def _wait_for(self, call: Callable[[Any], _Result], argument: object) -> _Result:
        """Calls a method of the socket until it succeeds, or the server has been silent for too long."""
        waits = 0
        while True:
            try:
                return call(argument)
            except TimeoutError as error:
                waits += 1
                if error.errno is not None:  # The system has given up.
                    raise
                if waits == self._waits:
                    seconds = waits * (self.socket.gettimeout() or 0)
                    raise TimeoutError(f"it has given no sign of life for {seconds:.3g} s") from None

    def _closed(self) -> ConnectionError:
        """Finishes closing the connection, and returns why it is closed."""
        self.send_close()
        if close := self._protocol.close_rcvd:
            too_big = close.code == CloseCode.MESSAGE_TOO_BIG
            reason = close.reason or ("a request is above its max_frame_bytes" if too_big else "no reason given")
            return ConnectionError(f"it closed the connection: {reason} (code {close.code})")
        return ConnectionError(f"it sent an invalid frame: {self._protocol.parser_exc}")

    def _handshake(self, token: str) -> Response:
        protocol = self._protocol
        request = protocol.connect()
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        protocol.send_request(request)
        self._flush()
        start = self._wait_for(self.socket.recv, _READ_BYTES)
        if refusal := re.match(rb"HTTP/1\.[01] (?!101)(\d{3})", start):
            raise self._refusal(int(refusal[1]), start, token)
        self._read_response(start)
        if isinstance(protocol.handshake_exc, InvalidStatus):
            raise self._refusal(protocol.handshake_exc.response.status_code, b"", token)
        if protocol.state is not State.OPEN or protocol.subprotocol != _SUBPROTOCOL:
            raise ConnectionError(f"it does not speak {_SUBPROTOCOL} over WebSocket")
        (response,) = protocol.events_received()
        assert isinstance(response, Response)
        return response

    def _read_response(self, start: bytes) -> None:
        """Gives the library a line at a time, so that it gets no part of a frame."""
        self._unread = start
        while self._protocol.state is State.CONNECTING and self._protocol.handshake_exc is None:
            data = self._unread or self._wait_for(self.socket.recv, _READ_BYTES)
            if not data:
                self._protocol.receive_eof()
                return
            line, newline, self._unread = data.partition(b"\n")
            self._protocol.receive_data(line + newline)

    def _refusal(self, status: int, start: bytes, token: str) -> ConnectionError:
        """Returns the error for a refused handshake, with as much of the reason as comes promptly."""
        if status == HTTPStatus.UNAUTHORIZED:
            problem = "the token is wrong" if token else "it needs a token"
            return ConnectionError(f"{problem}; pass token= or set WAKEGYM_TOKEN")
        if start:
            self.socket.settimeout(_REASON_SECONDS)
            try:
                self._read_response(start.replace(b"HTTP/1.0", b"HTTP/1.1", 1))  # The library reads only 1.1.
            except OSError:
                self._protocol.receive_eof()
        failure = self._protocol.handshake_exc
        body = bytes(failure.response.body or b"") if isinstance(failure, InvalidStatus) else b""
        reason = body.decode(errors="replace").strip()
        return ConnectionError(f"HTTP {status}: {reason.replace(token, '[token]') if token else reason:.200}")


def _new_buffer(size: int) -> memoryview:
    """Returns a buffer that, unlike a bytearray, takes memory only as it is filled."""
    return np.empty(size, np.uint8).data


def _announced(headers: Headers, name: str, least: float, most: float) -> float | None:
    """Returns the number in a header, or None if there is none in that range."""
    try:
        number = float(headers[name])
    except (LookupError, ValueError):
        return None
    return number if least <= number <= most else None
