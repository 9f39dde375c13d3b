"""A go-between in front of a real server, through which a test watches or disturbs the traffic."""

import contextlib
import threading

import msgpack
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve


class Relay:
    def __init__(self, upstream):
        self.exchanges = []  # of a request and its reply
        self.edit_request = lambda request: request
        self.deliver = lambda client, frame: client.send(frame)
        self._upstream = upstream
        self._settings = {"subprotocols": ["wakegym.v1"], "max_size": None, "compression": None}
        self._server = serve(self._forward, "127.0.0.1", 0, **self._settings)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def _forward(self, client):
        with connect(self._upstream, proxy=None, **self._settings) as server, contextlib.suppress(ConnectionClosed):
            for frame in client:
                request = self.edit_request(msgpack.unpackb(frame))
                server.send(msgpack.packb(request))
                reply = server.recv()
                self.exchanges.append((request, msgpack.unpackb(reply)))
                self.deliver(client, reply)
