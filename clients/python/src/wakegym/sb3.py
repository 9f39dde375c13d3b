"""A batch as a Stable-Baselines3 VecEnv."""

import functools
import itertools
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from wakegym.camera import Camera, render_metadata
from wakegym.failure import checked, uninterrupted
from wakegym.fields import Array, Info, Observation, set_each
from wakegym.oracle import VectorOracle
from wakegym.slots import ReplyArrays, Slots


class SB3VecEnv(VectorOracle, VecEnv):
    """`num_envs` slots that behave as `make_vec_env` of `Env` does. The other arguments are those of `Env`.

    Building a dict of fields for every slot takes longer than the step, so an info
    has the environment's fields only at the end of an episode, unless `full_info` is set.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        full_info: bool = False,
        render_mode: str | None = None,
        render_width: int | None = None,
        render_slots: int | None = None,
        **arguments: Any,
    ) -> None:
        if "n_envs" in arguments:
            raise ValueError("the number of slots is num_envs here, as in Gymnasium, and not n_envs")
        self._camera = Camera(render_mode, render_width, render_slots)
        self._slots = Slots(env_id, num_envs, arguments, True, max_episode_steps)
        self._batch = self._slots.batch
        self.description = self._batch.description
        self.render_mode = render_mode
        # The info with which each slot's episode began, and whether `reset_infos` lacks it.
        self._first_info = np.zeros((self._batch.size, self._batch.info.size))
        self._unlisted = np.zeros(self._batch.size, bool)
        super().__init__(self._batch.size, self._batch.observation.space(), self._batch.action.box())
        self.metadata = render_metadata(self._batch)
        self._full_info = full_info
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._made_at = time.monotonic()
        self.seed(None if seed is None else int(seed))
        if seed is not None:
            self.action_space.seed(int(seed))

    @property
    def reset_infos(self) -> list[Info]:
        """Returns the info of each slot's last reset. The dicts are built on demand, because few callers read them."""
        slots = self._unlisted.nonzero()[0]
        for slot, info in zip(slots.tolist(), self._batch.info.convert_each(self._first_info[slots]), strict=True):
            self._reset_infos[slot] = info
        self._unlisted[:] = False
        return self._reset_infos

    @reset_infos.setter
    def reset_infos(self, infos: list[Info]) -> None:
        self._reset_infos, self._unlisted[:] = infos, False

    @uninterrupted
    def reset(self) -> Observation:
        arrays = self._slots.reset(self._seeds, self._options)
        self._reset_seeds()
        self._reset_options()
        return checked(self._after_reset(arrays, np.ones(self.num_envs, bool)), arrays.failures, self.num_envs)

    @uninterrupted
    def reset_slots(self, mask: ArrayLike) -> Observation:
        """Begins new episodes in the slots that the mask selects, such as failed ones. Returns every observation."""
        started = np.asarray(mask)
        arrays = self._slots.reset((), (), started)
        return checked(self._after_reset(arrays, started), arrays.failures_among(started), self.num_envs)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    @uninterrupted
    def step_wait(self) -> VecEnvStepReturn:
        arrays = self._slots.step(self._actions, None, None if self._full_info else self._make_plain_infos)
        self._returns += arrays.reward
        self._lengths += 1
        if self._full_info:
            infos = self._batch.info.convert_each(arrays.info)
            set_each(infos, "TimeLimit.truncated", itertools.repeat(False))
        else:
            infos = self._plain_infos.copy()
        ended, now = arrays.ended.nonzero()[0], time.monotonic() - self._made_at
        for slot, info, obs, truncated, total, length in zip(
            ended.tolist(),
            self._batch.info.convert_each(arrays.final_info),
            self._batch.observation.convert_each(arrays.final_obs),
            arrays.truncated[ended].tolist(),
            self._returns[ended].tolist(),
            self._lengths[ended].tolist(),
            strict=True,
        ):
            info["terminal_observation"] = obs
            info["TimeLimit.truncated"] = truncated
            info["episode"] = {"r": total, "l": length, "t": now}
            infos[slot] = info
        result = self._after_reset(arrays, arrays.ended), arrays.reward.copy(), arrays.ended, infos
        return checked(result, arrays.failures, self.num_envs)

    def get_images(self) -> Sequence[Array | None]:
        return list(self._camera.frames(self._batch) or [None] * self.num_envs)

    def snapshot(self, mask: ArrayLike | None = None) -> list[bytes | None]:
        """See `wakegym.VectorEnv.snapshot`."""
        return self._batch.snapshot(mask)

    @uninterrupted
    def restore(self, snapshots: Sequence[bytes | None]) -> Observation:
        """See `wakegym.VectorEnv.restore`. The "episode" info of a restored slot counts from here."""
        return self._after_reset(*self._slots.restore(snapshots))

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name}: the slots are on a server, and their options are fixed")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise AttributeError(f"cannot call {method_name}: the slots are on a server; make_vec_env gives Python objects")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Returns True for Monitor only, because the infos have its "episode" key."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    @functools.cached_property
    def _plain_infos(self) -> list[Info]:
        return [{}] * self.num_envs

    def _make_plain_infos(self) -> None:
        """Makes the infos of a step that ends no episode. Freeing an old one for each spares the garbage collector."""
        infos = self._plain_infos
        for slot in range(self.num_envs):
            infos[slot] = {"TimeLimit.truncated": False}

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the last infos, to which a caller may have added anything."""
        return {name: value for name, value in vars(self).items() if name != "_plain_infos"}

    def _after_reset(self, arrays: ReplyArrays, started: Array) -> Observation:
        slots = started.nonzero()[0]
        self._returns[slots] = self._lengths[slots] = 0
        self._first_info[slots], self._unlisted[slots] = arrays.info.take(slots, 0), True
        return self._batch.observation.convert(arrays.obs)
