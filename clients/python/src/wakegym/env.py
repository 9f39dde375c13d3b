"""One environment, as gymnasium.make returns it."""

import struct
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from wakegym.batch import Batch
from wakegym.camera import Camera, render_metadata
from wakegym.connection import Message
from wakegym.failure import checked, failures_in, uninterrupted
from wakegym.fields import FLOAT32, Info, Observation
from wakegym.oracle import Oracle
from wakegym.registration import PublicSpec
from wakegym.step_limit import calling_maker, steps_to_allow, time_limit

_REWARD = struct.Struct("<f")


class Env(PublicSpec, Oracle, gymnasium.Env[Observation, ArrayLike]):
    """The environment with that id, which need not be registered.

    The other arguments are `server`, `token`, `ca_file`, `encoders`, `flows`, `gyms`, `flatten` and the environment's
    options. With ``render_mode="rgb_array"``, `render` returns a picture that is `render_width` pixels wide.
    """

    metadata = render_metadata()

    def __init__(
        self, env_id: str, render_mode: str | None = None, render_width: int | None = None, **arguments: Any
    ) -> None:
        self._camera = Camera(render_mode, render_width)
        call = calling_maker()
        self._batch = Batch(env_id, 1, arguments, steps_to_allow(time_limit(call), arguments, call), autoreset=False)
        self.render_mode, self.metadata = render_mode, render_metadata(self._batch)
        self.description = self._batch.description
        self.observation_space = self._batch.observation.space()
        self.action_space = self._batch.action.box()

    @uninterrupted
    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        reply = self._batch.reset([seed], [options])
        super().reset(seed=None if seed is None else int(seed))
        return checked(self._observe(reply), failures_in(reply), 1)

    @uninterrupted
    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        reply = self._batch.step(action)
        obs, info = self._observe(reply)
        (reward,) = _REWARD.unpack(reply["reward"])
        result = obs, reward, reply["terminated"] == b"\1", reply["truncated"] == b"\1", info
        return checked(result, failures_in(reply), 1) if "failures" in reply else result

    def render(self) -> Any:
        """Returns the episode so far as uint8 of shape (height, width, 3)."""
        frames = self._camera.frames(self._batch)
        return frames[0] if frames else None

    def snapshot(self) -> bytes:
        """Returns the state of the episode, for any slot of any server with the same options."""
        (snapshot,) = self._batch.snapshot()
        assert snapshot is not None
        return snapshot

    @uninterrupted
    def restore(self, snapshot: bytes) -> tuple[Observation, Info]:
        """Returns to the state of a snapshot."""
        return self._observe(self._batch.restore([snapshot]))

    def close(self) -> None:
        self._batch.close()

    def _observe(self, reply: Message) -> tuple[Observation, Info]:
        obs = np.frombuffer(reply["obs"], FLOAT32)
        return self._batch.observation.convert(obs), self._batch.info.convert(reply["info"])
