"""A batch that takes one request per step, as gymnasium.make_vec returns it."""

import copy
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from wakegym.camera import Camera, render_metadata
from wakegym.failure import checked, uninterrupted
from wakegym.fields import Array, Info, Observation
from wakegym.oracle import VectorOracle
from wakegym.registration import PublicSpec
from wakegym.slots import ReplyArrays, Slots, with_rows
from wakegym.step_limit import batch_limit, calling_maker

# The arguments that a single environment does not take.
_VECTOR_ARGUMENTS = ("num_envs", "vectorization_mode", "autoreset_mode", "render_slots")


class VectorEnv(PublicSpec, VectorOracle, gymnasium.vector.VectorEnv[Observation, ArrayLike, Array]):
    """`num_envs` slots that behave as a SyncVectorEnv of `Env` does. The other arguments are those of `Env`.

    The server resets a slot in the step that ends its episode. For next-step autoreset the slot is then held:
    it returns its final observation, and the next step masks it out and returns the new episode's first.
    With a `render_mode` the server has to keep the finished episode, so a second request begins the new one.
    `render_slots` limits `render` to that many slots, from the first.
    """

    metadata = render_metadata()

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_width: int | None = None,
        render_slots: int | None = None,
        disable_env_checker: bool | None = None,
        **arguments: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise ValueError(f"autoreset_mode must be an AutoresetMode or one of {modes}, not {autoreset_mode!r}")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._camera, self.render_mode = Camera(render_mode, render_width, render_slots), render_mode
        # Whether this client, and not the server, resets a slot whose episode has ended.
        self._resets_late = render_mode is not None and self.autoreset_mode is AutoresetMode.NEXT_STEP
        autoreset = self.autoreset_mode is not AutoresetMode.DISABLED and not self._resets_late
        call = calling_maker()
        limit = batch_limit(max_episode_steps, call)
        self._slots = Slots(env_id, num_envs, arguments, autoreset, limit, call)
        self._batch, self._limit = self._slots.batch, self._slots.limit
        self.description = self._batch.description
        self.metadata = render_metadata(self._batch) | {"autoreset_mode": self.autoreset_mode}
        self.num_envs = self._batch.size
        self.single_observation_space = self._batch.observation.space()
        self.single_action_space = self._batch.action.box()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._every_slot = np.ones(self.num_envs, bool)
        self._held = ~self._every_slot
        # For the held slots: the final observations, and the seeds of the new episodes.
        self._shown = np.zeros((self.num_envs, self._batch.observation.size), np.float32)
        self._waiting_seeds = np.zeros(self.num_envs)

    @uninterrupted
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | Sequence[Mapping[str, Any] | None] | None = None,
        mask: ArrayLike | None = None,
    ) -> tuple[Observation, Info]:
        """Resets the slots that `mask` or ``options["reset_mask"]`` selects, or all.

        One seed s gives slot i the seed s + i. `seed` and `options` may also be lists, with an item for each slot.
        """
        if options is None or isinstance(options, Mapping):
            shared = dict(options or {})
            if mask is not None and "reset_mask" in shared:
                raise ValueError('give either mask or options["reset_mask"], not both')
            mask = shared.pop("reset_mask", mask)
            options = [shared] * self.num_envs if shared else ()
        elif not (
            isinstance(options, Sized)
            and len(options) == self.num_envs
            and all(each is None or isinstance(each, Mapping) for each in options)
        ):
            raise ValueError(f"options must be a dict, None or a list of {self.num_envs} such, not {options!r:.64}")
        selected = self._every_slot if mask is None else self._batch.checked_mask(mask)
        seeds = self._seeds(seed)
        for slot in np.flatnonzero(self._held):
            # Without a seed, the server would skip the episode that it has already begun.
            if seeds[slot] is None and not self._resets_late:
                seeds[slot] = int(self._waiting_seeds[slot])
        arrays = self._slots.reset(seeds, options, selected)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._after_reset(arrays, selected)

    @uninterrupted
    def step(self, actions: ArrayLike, mask: ArrayLike | None = None) -> tuple[Observation, Array, Array, Array, Info]:
        """Steps the slots that the mask selects, or all. The others repeat their observation, with no reward."""
        selected = self._every_slot if mask is None else self._batch.checked_mask(mask)
        next_step, held = self.autoreset_mode is AutoresetMode.NEXT_STEP, self._held
        arrays = self._slots.step(actions, selected & ~held if next_step or mask is not None else None)
        obs, info, failures = arrays.obs, arrays.info, arrays.failures
        if self._resets_late:
            due = held & selected
            reset = self._slots.reset((), (), due) if due.any() else arrays
            obs, info, failures, self._shown = reset.obs, reset.info, reset.failures, reset.obs
        elif next_step:
            if mask is not None:
                obs = with_rows(obs, held & ~selected, self._shown[held & ~selected])
            if len(arrays.final_obs):
                (ended,) = arrays.ended.nonzero()
                obs = self._shown = with_rows(obs, ended, arrays.final_obs)
                info, self._waiting_seeds = with_rows(info, ended, arrays.final_info), info[:, 0]
        if next_step:
            self._held = arrays.ended if mask is None else arrays.ended | (held & ~selected)
        if mask is not None:
            info = np.where(selected[:, None], info, 0)
        infos = self._batch.info.vector_info(info, selected)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and len(arrays.final_obs):
            infos |= self._final_infos(arrays)
        reward, terminated, truncated = arrays.reward.astype(float), arrays.terminated.copy(), arrays.truncated.copy()
        self._release(failures)
        result = self._batch.observation.convert(obs), reward, terminated, truncated, infos
        return checked(result, failures, self.num_envs)

    def render(self) -> tuple[Any, ...] | None:
        """Returns a picture of each slot, as `Env.render` does."""
        return self._camera.frames(self._batch)

    def snapshot(self, mask: ArrayLike | None = None) -> list[bytes | None]:
        """Returns the state of each slot that the mask selects, and None for the others."""
        return self._batch.snapshot(mask)

    @uninterrupted
    def restore(self, snapshots: Sequence[bytes | None]) -> tuple[Observation, Info]:
        """Puts each slot into the state of its snapshot, unless that is None. It returns what `reset` does."""
        return self._after_reset(*self._slots.restore(snapshots))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Returns for each slot what an `Env` has under that name, or returns from that method."""
        if name in ("render", "snapshot"):
            results = tuple(getattr(self, name)(*args, **kwargs) or ())
            return results + (None,) * (self.num_envs - len(results))
        attributes = {
            "observation_space": self.single_observation_space,
            "action_space": self.single_action_space,
            "spec": self._single_spec(),
            "metadata": {key: value for key, value in self.metadata.items() if key != "autoreset_mode"},
            "render_mode": self.render_mode,
            "description": self.description,
        }
        if name not in attributes:
            raise AttributeError(
                f"the slots are on a server, and have {', '.join(attributes)}, render and snapshot, but no {name}"
            )
        return (attributes[name],) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        raise AttributeError(f"cannot set {name}: the slots are on a server, and their options are fixed")

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_batch"):  # Older Gymnasium also closes an environment whose constructor failed.
            self._batch.close()

    def _selected(self, mask: ArrayLike | None) -> Array:
        """Leaves out the held slots in which the server has begun an episode that the caller has not seen yet."""
        selected = super()._selected(mask)
        return selected if self._resets_late else selected & ~self._held

    def _single_spec(self) -> EnvSpec | None:
        spec = copy.copy(self.spec)
        if spec is not None:
            spec.kwargs = {name: value for name, value in spec.kwargs.items() if name not in _VECTOR_ARGUMENTS}
        return spec

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return list(range(int(seed), int(seed) + self.num_envs))
        if not isinstance(seed, Sized) or len(seed) != self.num_envs:
            raise ValueError(f"seed must be an integer, None or a list of {self.num_envs}, not {seed!r:.64}")
        return list(seed)

    def _after_reset(self, arrays: ReplyArrays, started: Array) -> tuple[Observation, Info]:
        self.closed = False
        self._held = self._held & ~started
        obs = with_rows(arrays.obs, self._held, self._shown[self._held])
        if self._resets_late:  # A snapshot may be of a finished episode.
            self._held, self._shown = self._held | (started & ~arrays.active), obs
        info = np.where(started[:, None], arrays.info, 0)
        self._release(arrays.failures)
        result = self._batch.observation.convert(obs), self._batch.info.vector_info(info, started)
        return checked(result, arrays.failures_among(started), self.num_envs)

    def _release(self, failures: Mapping[int, str]) -> None:
        """Stops holding the slots that have failed: no new episode is waiting in them."""
        if failures:
            self._held = self._held.copy()
            self._held[list(failures)] = False

    def _final_infos(self, arrays: ReplyArrays) -> Info:
        ended, final_obs = np.flatnonzero(arrays.ended), np.empty(self.num_envs, object)
        final_obs[ended] = np.fromiter(self._batch.observation.convert_each(arrays.final_obs), object, len(ended))
        return {
            "final_obs": final_obs,
            "_final_obs": arrays.ended.copy(),
            "final_info": self._batch.info.sparse_vector_info(arrays.final_info, arrays.ended),
            "_final_info": arrays.ended.copy(),
        }
