"""WebSocket frames (RFC 6455, section 5.2), as far as it takes to send and receive a binary message in one frame."""

import os
import struct
from collections.abc import Iterator

try:
    from websockets.speedups import apply_mask
except ImportError:  # The library has been installed without its C extension.
    from websockets.utils import apply_mask

WHOLE_MESSAGE = 0x82
"""The first byte of a frame that holds all of a binary message."""
MAX_MESSAGE_BYTES = 2**31 - 1

_MASKED = 0x80
# The seven bits of a length have these values if it follows in 16 or in 64 bits.
_LENGTH_16, _LENGTH_64 = 126, 127
_SHORT, _MEDIUM, _LONG = struct.Struct("!BB4s"), struct.Struct("!BBH4s"), struct.Struct("!BBQ4s")


def masks() -> Iterator[bytes]:
    """Yields unpredictable masks. It draws many at a time, because each draw is a system call."""
    while True:
        yield from struct.unpack("4s" * 256, os.urandom(4 * 256))


def client_frame(message: bytes, mask: bytes) -> bytes:
    """Returns the frame in which a client sends a binary message."""
    length = len(message)
    if length < _LENGTH_16:
        header = _SHORT.pack(WHOLE_MESSAGE, _MASKED | length, mask)
    elif length < 1 << 16:
        header = _MEDIUM.pack(WHOLE_MESSAGE, _MASKED | _LENGTH_16, length, mask)
    else:
        header = _LONG.pack(WHOLE_MESSAGE, _MASKED | _LENGTH_64, length, mask)
    return header + apply_mask(message, mask)


def payload_span(buffer: memoryview, filled: int) -> tuple[int, int] | None:
    """Returns the start and end of the payload of a server's frame, or None if its header goes beyond `filled`."""
    if filled < 2:
        return None
    length = buffer[1]
    if length < _LENGTH_16:
        return 2, 2 + length
    if length == _LENGTH_16:
        return None if filled < 4 else (4, 4 + (buffer[2] << 8 | buffer[3]))
    if length & _MASKED:
        raise ConnectionError("it sent an invalid frame: incorrect masking")
    if filled < 10:
        return None
    length = int.from_bytes(buffer[2:10], "big")
    if length > MAX_MESSAGE_BYTES:
        raise ConnectionError(f"it sent an invalid frame: a length of {length} exceeds limit {MAX_MESSAGE_BYTES}")
    return 10, 10 + length
