"""The client's own framing against that of the websockets library, and its busy poll."""

import contextlib
import itertools
import socket
import sys
import threading

import numpy as np
import pytest
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from wakegym import polling
from wakegym.dial import Credentials
from wakegym.frames import client_frame, masks
from wakegym.websocket import WebSocket

LENGTHS = [0, 1, 125, 126, 127, 65_535, 65_536, 200_000]  # about the changes of the header's size


def message(length):
    return np.random.default_rng(length).bytes(length)


def server_frame(data, opcode=Opcode.BINARY, fin=True):
    return Frame(opcode, data, fin).serialize(mask=False)


@pytest.fixture
def connect(cleanup):
    """Returns a client whose server sends these bytes right behind its handshake, and then no more."""

    def start(wire):
        def serve():
            stream, protocol = cleanup.enter_context(listener.accept()[0]), ServerProtocol(subprotocols=["wakegym.v1"])
            protocol.receive_data(stream.recv(4096))
            protocol.send_response(protocol.accept(*protocol.events_received()))
            with contextlib.suppress(OSError):  # The test may be over, and have closed both ends.
                stream.sendall(b"".join([*protocol.data_to_send(), wire]))
                stream.shutdown(socket.SHUT_WR)

        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=serve, daemon=True).start()
        client = WebSocket(f"ws://127.0.0.1:{listener.getsockname()[1]}", Credentials(""))
        cleanup.callback(client.close_socket)
        return client

    return start


def test_the_library_reads_what_is_sent():
    server, keys = ServerProtocol(state=State.OPEN, max_size=None), list(itertools.islice(masks(), 1000))
    assert len(set(keys)) > 990
    for length, mask in zip(LENGTHS, keys, strict=False):
        frame = client_frame(message(length), mask)
        assert len(frame) == len(Frame(Opcode.BINARY, message(length)).serialize(mask=True))
        server.receive_data(frame)
        assert server.events_received() == [Frame(Opcode.BINARY, message(length))]


@pytest.mark.parametrize("read_bytes", [1, 3, 7, 130, 1 << 16])
def test_messages_arrive_however_the_stream_is_cut(connect, monkeypatch, read_bytes):
    recv_into = socket.socket.recv_into
    monkeypatch.setattr(socket.socket, "recv_into", lambda stream, room: recv_into(stream, room[:read_bytes]))
    monkeypatch.setattr("wakegym.websocket._BUFFER_BYTES", 1 << 16)
    pong, wanted = server_frame(b"", Opcode.PONG), [message(length) for length in LENGTHS]
    fragments = [server_frame(data, fin=False) + pong + server_frame(data, Opcode.CONT) for data in wanted]
    client = connect(pong.join([*map(server_frame, wanted), *fragments]))
    received = [bytes(client.receive()) for _ in range(2 * len(wanted))]
    assert received == wanted + [2 * data for data in wanted]


@pytest.mark.parametrize("kept", [0, 1, 3, 4, 100])
def test_a_stream_that_ends_within_a_frame(connect, kept):
    with pytest.raises(ConnectionError, match="the connection ended"):
        connect(server_frame(message(200))[:kept]).receive()


def test_a_whole_message_among_the_fragments_of_another(connect):
    with pytest.raises(ConnectionError, match="invalid frame"):
        connect(server_frame(b"", fin=False) + server_frame(b"a")).receive()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux polls")
def test_the_busy_poll_backs_off_and_takes_nothing(cleanup, monkeypatch):
    ours, theirs = map(cleanup.enter_context, socket.socketpair())
    poll, clock = polling.BusyPoll(ours), itertools.count()
    monkeypatch.setattr(polling, "perf_counter", lambda: next(clock))
    for _ in range(1000):
        poll.wait(0)
    assert next(clock) == 2 * 9  # Each try reads the clock twice.
    theirs.send(b"a")
    for _ in range(1000):
        poll.wait(0)
    assert ours.recv(2) == b"a"
