"""A batch's replies as NumPy arrays, and the client's own `max_episode_steps`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wakegym.batch import Batch
from wakegym.connection import Meanwhile, Message
from wakegym.failure import failures_in
from wakegym.fields import FLOAT32, FLOAT64, Array, void_rows
from wakegym.step_limit import Call, checked_limit, steps_to_allow


class ReplyArrays:
    """Read-only views of a reply, with one row per slot. The final_ arrays have a row per slot that has ended."""

    def __init__(self, batch: Batch, reply: Message) -> None:
        self.obs: Array = np.frombuffer(reply["obs"], FLOAT32).reshape(-1, batch.observation.size)
        self.info: Array = np.frombuffer(reply["info"], FLOAT64).reshape(-1, batch.info.size)
        self.final_obs: Array = np.frombuffer(reply["final_obs"], FLOAT32).reshape(-1, batch.observation.size)
        self.final_info: Array = np.frombuffer(reply["final_info"], FLOAT64).reshape(-1, batch.info.size)
        self.reward: Array = np.frombuffer(reply["reward"], FLOAT32)
        self.terminated: Array = np.frombuffer(reply["terminated"], bool)
        self.truncated: Array = np.frombuffer(reply["truncated"], bool)
        self.active: Array = np.frombuffer(reply["active"], bool)
        self.ended: Array = self.terminated | self.truncated
        self.failures = failures_in(reply)

    def failures_among(self, mask: Array) -> dict[int, str]:
        """Returns the failures of the slots that the mask selects."""
        return {slot: cause for slot, cause in self.failures.items() if mask[slot]}


def with_rows(table: Array, slots: Array, rows: Array) -> Array:
    """Returns a copy of the table in which `rows` replace those that a mask or indices select."""
    table = table.copy()
    void_rows(table)[slots] = void_rows(rows)
    return table


class Slots:
    """Steps a batch, and truncates each episode after `limit` steps unless the server has ended it by then."""

    def __init__(
        self,
        env_id: str,
        size: int,
        arguments: Mapping[str, Any],
        autoreset: bool,
        limit: int | None,
        call: Call | None = None,
    ) -> None:
        limit = checked_limit(limit)
        self.batch = Batch(env_id, size, arguments, steps_to_allow(limit, arguments, call), autoreset=autoreset)
        self._autoreset = autoreset
        self._limit = limit if limit is not None and limit < self.batch.description["max_steps"] else None
        self._elapsed = np.zeros(self.batch.size, int)

    @property
    def limit(self) -> int | None:
        """Returns the limit, if it is sooner than the server's."""
        return self._limit

    def reset(
        self, seeds: Sequence[int | None], options: Sequence[Mapping[str, Any] | None], mask: Array | None = None
    ) -> ReplyArrays:
        reply = self.batch.reset(seeds, options, mask)
        self._elapsed[... if mask is None else mask] = 0
        return ReplyArrays(self.batch, reply)

    def restore(self, snapshots: Sequence[bytes | None]) -> tuple[ReplyArrays, Array]:
        """Returns the arrays, and the mask of the slots that were restored."""
        reply = self.batch.restore(snapshots)
        restored = np.array([snapshot is not None for snapshot in snapshots])
        self._elapsed[restored] = 0
        return ReplyArrays(self.batch, reply), restored

    def step(self, actions: ArrayLike, mask: Array | None = None, meanwhile: Meanwhile = None) -> ReplyArrays:
        arrays = ReplyArrays(self.batch, self.batch.step(actions, mask, meanwhile))
        if self._limit is not None:
            self._elapsed += 1 if mask is None else mask
            self._truncate(arrays, (self._elapsed >= self._limit) & (True if mask is None else mask))
        return arrays

    def _truncate(self, arrays: ReplyArrays, over_limit: Array) -> None:
        """Truncates the episodes that are over the limit, as the server would have if the limit were its own."""
        self._elapsed[arrays.ended] = 0
        cut = over_limit & ~arrays.ended & arrays.active
        if not cut.any():
            return
        ended = arrays.ended | cut
        arrays.final_obs = with_rows(arrays.obs, arrays.ended, arrays.final_obs)[ended]
        arrays.final_info = with_rows(arrays.info, arrays.ended, arrays.final_info)[ended]
        arrays.truncated, arrays.ended = arrays.truncated | cut, ended
        if self._autoreset:
            after_reset = self.reset((), (), cut)
            arrays.obs, arrays.info, arrays.failures = after_reset.obs, after_reset.info, after_reset.failures
