"""A batch of slots on a server: the requests of SPEC.md, with Python's values as arguments."""

import math
import operator
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from wakegym.connection import Connection, Meanwhile, Message, ServerError
from wakegym.endpoint import Endpoint
from wakegym.fields import FLOAT32, FLOAT64, Array, InfoLayout, Layout, ObservationLayout
from wakegym.spread import Spread
from wakegym.step_limit import is_given

NAMESPACE = "wakegym/"

_MAX_SEED = 2**53 - 1
_FIRST_HELD_OUT_SEED = 2**52
_TEST_SLOTS = 256  # of an environment that lists none


def _wire_seed(seed: int | None) -> int | None:
    """Returns the seed itself if the protocol can carry it, and otherwise a training seed hashed from it."""
    if seed is None:
        return None
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"a seed must be a non-negative integer or None, not {seed!r}")
    if seed <= _MAX_SEED:
        return operator.index(seed)
    return int(np.random.SeedSequence(int(seed)).generate_state(1, np.uint64)[0]) % _FIRST_HELD_OUT_SEED


def _warn_of_unused_files(arguments: Mapping[str, Any]) -> None:
    """Warns of a registered flow or encoder that no option selects. An encoder named "pir" needs no option."""
    for option in "flow", "encoder":
        names = list(arguments.get(f"{option}s") or ())
        if names and not is_given(option, arguments) and "pir" not in names:
            advice = f"{option}={names[0]!r} chooses it"
            warnings.warn(f"the {option} {names[0]} is registered but not used; {advice}", stacklevel=2)


class Batch:
    """Owns the connection. If that has failed or been closed, a request that resets every slot opens another.

    `arguments` holds `flatten`, the arguments of `Endpoint` and the environment's options.
    `settings` holds further keys of the request "make". The size "test_slots" is that of the environment's test.
    If episodes would be truncated before `least_steps`, the option `max_steps` is raised to that.
    """

    changes = 0
    """How many requests have been begun that change the episodes."""
    raised_max_steps: int | None = None
    """The option `max_steps`, if `least_steps` has raised it."""
    _active = b""  # of the last reply

    def __init__(
        self,
        env_id: str,
        size: int | Literal["test_slots"],
        arguments: Mapping[str, Any],
        least_steps: int | None = None,
        **settings: Any,
    ) -> None:
        options = dict(arguments)
        flatten = options.pop("flatten", None)
        self._endpoint = Endpoint(**{name: options.pop(name, None) for name in Endpoint.ARGUMENTS})
        _warn_of_unused_files(arguments)
        env_id = str(env_id).removeprefix("wakegym:").removeprefix(NAMESPACE)
        self._make: Message = {"op": "make", "env": env_id, "num_envs": size, "options": options, **settings}
        self._connection, self.description = self._open()
        if least_steps is not None and least_steps > self.description["max_steps"]:
            self._lengthen(least_steps)
        self._begun = False
        self.size: int = self.description["num_envs"]
        history = "history" in self.description["options"]
        self.observation = ObservationLayout(self.description["observation"], flatten, history)
        self.action = Layout(self.description["action"])
        self.info = InfoLayout(self.description["info"])
        self._reply_bytes = (4 * self.size * self.observation.size, 8 * self.size * self.info.size, 4 * self.size)

    def reset(
        self, seeds: Sequence[int | None], options: Sequence[Mapping[str, Any] | None], mask: Array | None = None
    ) -> Message:
        request: Message = {"op": "reset"}
        if any(seed is not None for seed in seeds):
            request["seeds"] = [_wire_seed(seed) for seed in seeds]
        if any(given is not None for given in options):
            request["options"] = [None if given is None else dict(given) for given in options]
        if mask is not None:
            request["mask"] = self._mask_bytes(mask)
        return self._start_episodes(request, every_slot=mask is None or bool(mask.all()))

    def step(self, actions: ArrayLike, mask: Array | None = None, meanwhile: Meanwhile = None) -> Message:
        try:
            rows = np.asarray(actions, FLOAT32)
        except ValueError as cause:
            advice = "; if they come from a model's predict, take its [0]" if isinstance(actions, tuple) else ""
            raise ValueError(
                f"actions must be an array of the shape {(self.size, self.action.size)}{advice}"
            ) from cause
        if self.size > 1 and rows.shape[:1] != (self.size,):
            raise ValueError(f"actions must have the shape {(self.size, self.action.size)}, not {rows.shape}")
        request = {"op": "step", "actions": rows.tobytes()}
        if mask is not None:
            request["mask"] = mask.tobytes()
        return self._request_arrays(request, meanwhile)

    def snapshot(self, mask: ArrayLike | None = None) -> list[bytes | None]:
        return list(self._connection.request({"op": "snapshot", "mask": self._mask_bytes(mask)})["snapshots"])

    def restore(self, snapshots: Sequence[bytes | None]) -> Message:
        if isinstance(snapshots, bytes):
            raise ValueError(f"restore takes a list of {self.size} snapshots, with None for each slot to leave alone")
        return self._start_episodes({"op": "restore", "snapshots": list(snapshots)}, every_slot=None not in snapshots)

    def render(self, slot: int, width: int | None) -> Array:
        reply = self._connection.request({"op": "render", "slot": slot, "width": width})
        shape = (reply.get("height", 0), reply.get("width", 0), 3)
        pixels = np.frombuffer(reply.get("image", b""), np.uint8)
        if not 0 < pixels.size == math.prod(shape):
            raise self._connection.abort(f"breaks the protocol: a picture of shape {shape} has {pixels.size} bytes")
        return pixels.reshape(shape).copy()

    def can_render(self) -> bool:
        """Returns whether the environment has pictures. Before the first reset, only the error code differs."""
        try:
            self.render(0, None)
        except ServerError as refusal:
            return refusal.code != "no_picture"
        return True

    def field(self, source: str, points: ArrayLike, mask: Array) -> Array:
        """Returns the values with the shape (slots, ..., channels), and NaN in the slots that are not selected."""
        try:
            xy = np.asarray(points, FLOAT64)
        except (TypeError, ValueError):
            raise ValueError(f"points must be an array of numbers, not {points!r:.64}") from None
        if xy.shape[-1:] != (2,):
            raise ValueError(f"points must have x and y along their last axis, but their shape is {xy.shape}")
        request = {"op": "field", "source": source, "points": xy.tobytes(), "mask": mask.tobytes()}
        reply = self._connection.request(request)
        shape = (*xy.shape[:-1], len(reply.get("channels", ())))
        if not shape[-1] or len(reply.get("values", b"")) != FLOAT32.itemsize * mask.sum() * math.prod(shape):
            raise self._connection.abort("breaks the protocol: its field has no channels, or the wrong size")
        values = np.full((self.size, *shape), np.nan, np.float32)
        values[mask] = np.frombuffer(reply["values"], FLOAT32).reshape(mask.sum(), *shape)
        return values

    def field_layout(self) -> Message:
        """Returns the channels, and the bounds around the slots' episodes if each has one."""
        try:
            return self._connection.request({"op": "field"})
        except ServerError:
            return self._connection.request({"op": "field", "mask": bytes(self.size)})

    def plan(self, mask: Array, effort: int) -> tuple[list[Array | None], Array]:
        """Returns the actions of each selected slot, and the mask of those in which the planner cannot succeed."""
        reply = self._connection.request({"op": "plan", "effort": effort, "mask": mask.tobytes()})
        plans, row_bytes = reply.get("plans", ()), FLOAT32.itemsize * self.action.size
        whole = [bool(plan) and len(plan) % row_bytes == 0 for plan in plans]
        if whole != mask.tolist() or len(reply.get("unreachable", b"")) != self.size:
            raise self._connection.abort("breaks the protocol: its plans are not rows of actions for the slots asked")
        rows = [np.frombuffer(plan, FLOAT32).reshape(-1, self.action.size).copy() if plan else None for plan in plans]
        return rows, np.frombuffer(reply["unreachable"], bool)

    @property
    def active(self) -> Array:
        """Returns the mask of the slots that can be stepped. Before the first reset it is all, so as to be refused."""
        return np.frombuffer(self._active, bool) if self._begun else np.ones(self.size, bool)

    def score(self) -> Message:
        return self._connection.request({"op": "score"})

    def twin(self) -> "Batch":
        """Returns a new batch with the same settings, on a connection of its own."""
        twin = object.__new__(Batch)
        vars(twin).update(vars(self))
        twin._reopen()
        return twin

    def close(self) -> None:
        self._connection.close()

    def abandon(self) -> None:
        """Refuses all further requests but those that begin every episode anew."""
        if self._connection.failure is None:
            self._connection.failure = "an earlier call was interrupted, and its result is lost"

    def checked_mask(self, mask: ArrayLike) -> Array:
        flags = np.asarray(mask)
        if flags.dtype != bool or flags.shape != (self.size,):
            raise ValueError(f"a mask must be {self.size} booleans, not {flags.dtype} of shape {flags.shape}")
        return flags

    def _mask_bytes(self, mask: ArrayLike | None) -> bytes | None:
        return None if mask is None else self.checked_mask(mask).tobytes()

    def _listing(self, connection: Connection | Spread) -> Message:
        listings = connection.request({"op": "list"})["envs"]
        return next((listing for listing in listings if listing["id"] == self._make["env"]), {})

    def _lengthen(self, steps: int) -> None:
        """Makes the batch again with a greater `max_steps`, if the environment has that option."""
        for option in self._listing(self._connection).get("options", ()):
            if option["name"] == "max_steps":
                self.raised_max_steps = int(min(steps, option.get("max") or steps))
                self._make["options"]["max_steps"] = self.raised_max_steps
                with closing(self._connection):  # It may be all that keeps a private server running.
                    self._connection, self.description = self._open()

    def _open(self) -> tuple[Connection | Spread, Message]:
        connection = self._endpoint.connect()
        try:
            if self._make["num_envs"] == "test_slots":
                self._make["num_envs"] = self._listing(connection).get("test_slots", _TEST_SLOTS)
            return connection, connection.request(self._make)
        except (ServerError, ValueError):
            connection.close()
            raise

    def _reopen(self) -> None:
        self._connection, description = self._open()
        self._begun = False
        if description["fingerprint"] != self.description["fingerprint"]:
            raise self._connection.abort(f"now has another {description['id']}: its fingerprint has changed")

    def _start_episodes(self, request: Message, every_slot: bool) -> Message:
        if every_slot and self._connection.failure is not None:
            stale = self._connection  # kept open so far, as it may be all that keeps a private server running
            self._reopen()
            stale.close()
        reply = self._request_arrays(request)
        self._begun = True
        return reply

    def _request_arrays(self, request: Message, meanwhile: Meanwhile = None) -> Message:
        self.changes += 1
        reply = self._connection.request(request, meanwhile)
        found = (len(reply.get("obs", b"")), len(reply.get("info", b"")), len(reply.get("reward", b"")))
        if found != self._reply_bytes:
            cause = f"obs, info and reward have {found} bytes, not {self._reply_bytes}"
            raise self._connection.abort(f"breaks the protocol: {cause}")
        self._active = reply["active"]
        return reply

    def __getstate__(self) -> tuple[dict[str, Any], list[bytes | None]]:
        """Returns the state for a copy or a pickle, with snapshots in place of the connection."""
        attributes = {name: value for name, value in vars(self).items() if name != "_connection"}
        return attributes, self.snapshot() if self._begun and self._connection.failure is None else []

    def __setstate__(self, state: tuple[dict[str, Any], list[bytes | None]]) -> None:
        attributes, snapshots = state
        vars(self).update(attributes)
        self._reopen()
        if snapshots:
            self.restore(snapshots)
