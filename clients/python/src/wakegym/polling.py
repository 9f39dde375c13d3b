"""Waiting for a reply without sleeping."""

import select
import socket
import ssl
import sys
from time import perf_counter

# A prompt server replies within the first time, and the second for each byte of the request, but at most the third.
# Slots that are so quick are stepped on one core, so polling takes none from the server.
_SECONDS, _SECONDS_PER_BYTE, _MOST_SECONDS = 100e-6, 40e-9, 400e-6
_MAX_BACKOFF = 1023


class BusyPoll:
    """Polls a socket briefly before its reader blocks, because waking another core takes longer than a small step.

    It backs off from a server that is slow, far away or on the same core. It works on Linux, and without TLS.
    """

    def __init__(self, stream: socket.socket) -> None:
        self._backoff = self._skip = 0
        self._poll = None
        if sys.platform == "linux" and not isinstance(stream, ssl.SSLSocket):
            self._poll = select.poll()
            self._poll.register(stream, select.POLLIN)

    def wait(self, request_bytes: int) -> None:
        """Returns when the socket is readable or the server has turned out to be slow, or at once while backing off."""
        if self._skip:
            self._skip -= 1
        # A reply that is there already is no success: a server on the same core may have run in this thread's place.
        elif self._poll is not None and not self._poll.poll(0):
            deadline = perf_counter() + min(_SECONDS + _SECONDS_PER_BYTE * request_bytes, _MOST_SECONDS)
            while not self._poll.poll(0):
                if perf_counter() > deadline:
                    self._skip = self._backoff = min(2 * self._backoff + 1, _MAX_BACKOFF)
                    return
            self._backoff = self._backoff * 7 // 8  # About five successes make up for one failure.
