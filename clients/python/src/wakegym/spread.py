"""One batch on several servers, which answer as one would."""

import contextlib
import itertools
import numbers
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wakegym.connection import INTERRUPTED, Connection, Meanwhile, Message, ServerError
from wakegym.fields import FLOAT32, Layout

_FIRST_TEST_SEED, _TEST_EPISODES = 2**52 + 2**51, 1000
_PER_SLOT_KEYS = ("mask", "seeds", "options", "snapshots")
_BATCH_KEYS = ("obs", "reward", "terminated", "truncated", "active", "info", "final_obs", "final_info")


class _Part(NamedTuple):
    """The run of slots that one server has, and the request that made them."""

    connection: Connection
    connect: Callable[[], Connection]
    make: Message
    slots: range

    def refusal(self, error: ServerError) -> ServerError:
        """Returns a refusal that names the server, and numbers slots as the whole batch does."""
        message = re.sub(r"\bslot (\d+)\b", lambda found: f"slot {self.slots.start + int(found[1])}", str(error))
        return ServerError(f"{self.connection.url}: {message}", error.code)


class Spread:
    """Does what a Connection does, with a run of the slots on each server. They all work at the same time.

    A refusal must change nothing on any of them, so a request is checked before any part of it is performed.
    """

    def __init__(self, connects: Sequence[Callable[[], Connection]]) -> None:
        self._failure: str | None = None
        with contextlib.ExitStack() as opened:
            self._parts = [
                _Part(opened.enter_context(contextlib.closing(connect())), connect, {}, range(0))
                for connect in connects
            ]
            opened.pop_all()

    @property
    def failure(self) -> str | None:
        return self._failure or next(filter(None, (part.connection.failure for part in self._parts)), None)

    @failure.setter
    def failure(self, cause: str | None) -> None:
        self._failure = cause

    def request(self, message: Message, meanwhile: Meanwhile = None) -> Message:
        if self.failure is not None:
            raise ConnectionError(f"{self.failure}; reset every slot to go on")
        match message["op"]:
            case "list":
                return self._ask(self._parts, itertools.repeat(message))[0]
            case "make":
                return self._make(message)
            case "reset" | "step" | "restore":
                return self._change(message, meanwhile)
            case "render":
                part = self._part_of(message["slot"])
                return self._ask([part], [message | {"slot": message["slot"] - part.slots.start}])[0]
            case "score":
                return self._score()
        replies = self._ask(self._parts, self._split(message))
        keys = replies[0].keys() & {"snapshots", "values", "plans", "unreachable"}
        joined = replies[0] | {key: _joined(replies, key) for key in keys}
        if bounds := [reply["bounds"] for reply in replies if "bounds" in reply]:
            joined["bounds"] = [*np.min(bounds, 0)[:2].tolist(), *np.max(bounds, 0)[2:].tolist()]
        return joined

    def abort(self, cause: str) -> ConnectionError:
        return self._end(f"one of the servers at {', '.join(part.connection.url for part in self._parts)} {cause}")

    def close(self) -> None:
        for part in self._parts:
            part.connection.close()

    def _end(self, failure: str) -> ConnectionError:
        self.close()
        self._failure = failure
        return ConnectionError(failure)

    def _part_of(self, slot: int) -> _Part:
        return next((part for part in self._parts if slot in part.slots), self._parts[-1])

    def _ask(
        self, parts: Sequence[_Part], messages: Any, changes: bool = False, meanwhile: Meanwhile = None
    ) -> list[Message]:
        """Sends each part its message before it awaits any reply, and raises the first refusal after all have come."""
        sent, replies = [], []
        refusals: list[Exception] = []
        self._failure = INTERRUPTED
        try:
            for part, message in zip(parts, messages, strict=False):
                try:
                    part.connection.send(message)
                    sent.append(part)
                except (ServerError, ValueError) as error:
                    refusals.append(part.refusal(error) if isinstance(error, ServerError) else error)
                    break
            if meanwhile is not None:
                meanwhile()
            for part in sent:
                try:
                    replies.append(part.connection.receive())
                except ServerError as error:
                    refusals.append(part.refusal(error))
        except ConnectionError as error:
            raise self._end(str(error)) from None
        if refusals and replies and changes:
            raise self._end(f"only some of the servers performed a request, and this one did not: {refusals[0]}")
        self._failure = None
        if refusals:
            raise refusals[0]
        return replies

    def _make(self, message: Message) -> Message:
        size, evaluate = message["num_envs"], message.get("evaluate")
        counts, first_seed = [size], _FIRST_TEST_SEED
        if evaluate is not None:
            listings = self.request({"op": "list"})["envs"]
            standard = next((each.get("test_episodes") for each in listings if each["id"] == message["env"]), None)
            counts.append((standard or _TEST_EPISODES) if evaluate["episodes"] is None else evaluate["episodes"])
            first_seed = first_seed if evaluate["first_seed"] is None else evaluate["first_seed"]
        if not (all(_is_whole(count) and count > 0 for count in counts) and _is_whole(first_seed)):
            self._ask(self._parts[:1], [message])  # for its refusal
            raise ValueError(f"the numbers of slots and episodes must be positive integers, not {counts}")
        used = int(min(len(self._parts), *counts))
        for i, part in enumerate(self._parts):
            # A server for which no slot is left still has to agree with the others.
            slots, make = range(0), message | {"num_envs": 1, "evaluate": None}
            if i < used:
                slots = _share(i, used, int(size))
                make["num_envs"] = len(slots)
            if i < used and evaluate is not None:
                episodes = _share(i, used, int(counts[1]))
                make["evaluate"] = {"first_seed": int(first_seed) + episodes.start, "episodes": len(episodes)}
            self._parts[i] = part._replace(make=make, slots=slots)
        specs = self._ask(self._parts, [part.make for part in self._parts])
        for part, spec in zip(self._parts, specs, strict=True):
            if spec["fingerprint"] != specs[0]["fingerprint"]:
                raise self._end(
                    f"the servers do not have the same {spec['id']}: its fingerprint is {specs[0]['fingerprint']} at "
                    f"{self._parts[0].connection.url}, and {spec['fingerprint']} at {part.connection.url}; "
                    "give them the same release, flows, encoders and simulators"
                )
        for part in self._parts[used:]:
            part.connection.close()
        del self._parts[used:]
        self._evaluating, self._action_size = evaluate is not None, Layout(specs[0]["action"]).size
        self._active = np.zeros(int(size), bool)
        self._failed: list[int] = []
        return specs[0] | {"num_envs": int(size)}

    def _split(self, message: Message) -> list[Message]:
        size = len(self._active)
        widths = {key: 1 for key in _PER_SLOT_KEYS if message.get(key) is not None}
        if "actions" in message:
            widths["actions"] = FLOAT32.itemsize * self._action_size
        for key, width in widths.items():
            if len(message[key]) != size * width:
                raise ServerError(f"{key}: the length is wrong for {size} slots", "bad_shape")
        return [
            message | {key: message[key][part.slots.start * n : part.slots.stop * n] for key, n in widths.items()}
            for part in self._parts
        ]

    def _change(self, message: Message, meanwhile: Meanwhile) -> Message:
        if message["op"] == "step" and message.get("mask") is None and self._evaluating and self._active.any():
            message = message | {"mask": self._active.tobytes()}  # A server that has finished would refuse None.
        messages = self._split(message)
        if message["op"] == "step":
            self._check_step(message, messages)
        elif message["op"] == "restore":
            self._try_restore(messages)
        elif any(message.get("options") or ()):  # A server checks those of slots that are not selected too.
            self._ask(self._parts, [each | {"mask": bytes(len(each["options"]))} for each in messages])
        replies = self._ask(self._parts, messages, changes=True, meanwhile=meanwhile)
        joined = {key: b"".join(reply.get(key, b"") for reply in replies) for key in _BATCH_KEYS}
        failures = [
            {"slot": part.slots.start + failure["slot"], "message": f"{part.connection.url}: {failure['message']}"}
            for part, reply in zip(self._parts, replies, strict=True)
            for failure in reply.get("failures", ())
        ]
        self._active, self._failed = np.frombuffer(joined["active"], bool), [failure["slot"] for failure in failures]
        return {**joined, "failures": failures} if failures else joined

    def _check_step(self, message: Message, messages: Sequence[Message]) -> None:
        """Asks only the server of a slot that cannot be stepped, if there is one, for its refusal."""
        finite = np.isfinite(np.frombuffer(message["actions"], FLOAT32)).reshape(len(self._active), -1).all(1)
        faulty = ~(self._active & finite)
        if message.get("mask") is not None:
            faulty &= np.frombuffer(message["mask"], bool)
        if faulty.any():
            part = self._part_of(int(faulty.argmax()))
            self._ask([part], [messages[self._parts.index(part)]])
            raise self._end(f"the server at {part.connection.url} has taken a step that it should have refused")

    def _try_restore(self, messages: Sequence[Message]) -> None:
        """Restores batches of their own, since only a server can tell whether a snapshot is sound."""
        for part, message in zip(self._parts, messages, strict=True):
            if any(snapshot is not None for snapshot in message["snapshots"]):
                try:
                    with contextlib.closing(part.connect()) as trial:
                        trial.request(part.make)
                        trial.request(message)
                except ServerError as error:
                    if error.code != "limit_exceeded":
                        raise part.refusal(error) from None
                except ConnectionError:
                    pass  # The server has no room for a trial, or the restore itself will find it lost.

    def _score(self) -> Message:
        if self._failed:  # That server's refusal has the cause, and the others' only a count.
            self._ask([self._part_of(self._failed[0])], [{"op": "score"}])
        scores = self._ask(self._parts, itertools.repeat({"op": "score"}))
        first = scores[0]
        score = first | {key: _joined(scores, key) for key in first.keys() & {"returns", "steps", "successes"}}
        for key in first.keys() & {"episode_metrics", "drawn"}:
            score[key] = {name: _joined([each[key] for each in scores], name) for name in first[key]}
        for mean, key in ("mean_return", "returns"), ("mean_steps", "steps"), ("success_rate", "successes"):
            if key in score:
                score[mean] = _mean(score[key])
        if "episode_metrics" in score:
            score["metrics"] = {name: _mean(values) for name, values in score["episode_metrics"].items()}
        return score | {"episodes": len(score["returns"])}


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and float(value).is_integer()


def _share(index: int, count: int, total: int) -> range:
    """Returns one of `count` runs that cover the total. The first are the longest."""
    start, stop = (i * (total // count) + min(i, total % count) for i in (index, index + 1))
    return range(start, stop)


def _joined(replies: Sequence[Message], key: str) -> Any:
    values = [reply[key] for reply in replies]
    return b"".join(values) if isinstance(values[0], bytes) else list(itertools.chain.from_iterable(values))


def _mean(values: Sequence[float]) -> float:
    """Sums in order, as a server does, so that the mean has the same bits."""
    return float(np.cumsum(values, dtype=float)[-1]) / len(values)
