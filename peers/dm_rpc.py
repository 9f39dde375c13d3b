"""dm_env_rpc's own client, stepping a task that computes nothing, in another process over loopback gRPC."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import grpc
import numpy as np
from dm_env_rpc.v1 import connection, dm_env_adaptor, dm_env_rpc_pb2_grpc, tensor_utils
from dm_env_rpc.v1 import dm_env_rpc_pb2 as messages

from peers.sample import Samples, rates
from peers.stepping import random_actions


class _Trivial(dm_env_rpc_pb2_grpc.EnvironmentServicer):
    """Has the fields of Vortex-v0. Every step gets the same reply, which is built once, and no episode ends."""

    def Process(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:  # noqa: N802 - gRPC's name
        def spec(name: str, *shape: int) -> Any:
            return messages.TensorSpec(name=name, shape=shape, dtype=messages.FLOAT)

        specs = {"actions": {1: spec("heading", 1)}, "observations": {1: spec("state", 4), 2: spec("reward")}}
        values = {1: tensor_utils.pack_tensor(np.zeros(4, np.float32)), 2: tensor_utils.pack_tensor(np.float32(0))}
        bodies = {
            "join_world": {"specs": specs},
            "reset": {"specs": specs},
            "step": {"state": messages.RUNNING, "observations": values},
            "leave_world": {},
        }
        replies = {kind: messages.EnvironmentResponse(**{kind: body}) for kind, body in bodies.items()}
        for request in requests:
            yield replies[request.WhichOneof("payload")]


def steps() -> Samples:
    command, actions = [sys.executable, "-m", __name__], random_actions(1)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        address = f"127.0.0.1:{int(server.stdout.readline())}"
        with (
            grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel,
            closing(dm_env_adaptor.join_world(connection.Connection(channel), "", {}, nested_tensors=False)) as env,
        ):
            env.reset()
            yield from rates(lambda: len([env.step({"heading": action}) for action in actions]))


def _serve() -> None:
    """Prints its port, and serves until standard input closes."""
    server = grpc.server(ThreadPoolExecutor(1))
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(_Trivial(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    sys.stdin.read()
    server.stop(0).wait()


if __name__ == "__main__":
    _serve()
