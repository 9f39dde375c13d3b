"""Holds one Gymnasium environment, and answers wakegym's requests to make, reset, step and render it.

A request or a reply is a byte that tells its kind, the length of its body, and the body. Numbers are little-endian.
They travel on what were standard input and output, which the simulator never sees.
"""

from __future__ import annotations

import hashlib
import importlib
import inspect
import json
import math
import os
import resource
import struct
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import load_env_creator

GREETING = b"\0wakegym worker\n"
HEADER = struct.Struct("<cI")
OUTCOME = struct.Struct("<d??I")  # reward, terminated, truncated, and the count of the info's scalars
DONE, RAISED, REFUSED_VALUE = b"k", b"e", b"v"
LARGEST_BOUND = 1e30  # Some environments write the largest float32 for infinity.
SCALARS = (bool, int, float, np.bool_, np.integer, np.floating)


class MisfitError(Exception):
    """The environment is not of the kind that wakegym takes. A traceback would show only this file."""


class Leaf(NamedTuple):
    """A space that holds no others, and the keys that lead to it."""

    path: tuple[Any, ...]
    space: Any

    @property
    def name(self) -> str:
        return "_".join(map(str, self.path))

    def describe(self, role: str) -> str:
        return f"the {role}" + "".join(f"[{key!r}]" for key in self.path)


def leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[Leaf]:
    if not isinstance(space, (spaces.Dict, spaces.Tuple)):
        yield Leaf(path, space)
        return
    for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
        yield from leaves(part, (*path, key))


def unsupported(leaf: Leaf, role: str, needed: str) -> MisfitError:
    name, package = type(leaf.space).__name__, type(leaf.space).__module__.partition(".")[0]
    shown = f"{leaf.space!r:.200}" if package == "gymnasium" else f"a {name} of the package {package}"
    return MisfitError(f"the space of {leaf.describe(role)} is {shown}, and wakegym needs {needed}")


def observation_field(leaf: Leaf) -> dict[str, Any]:
    if isinstance(leaf.space, spaces.Box):
        return {"name": leaf.name, "shape": leaf.space.shape}
    if isinstance(leaf.space, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)):
        return {"name": leaf.name, "shape": [int(spaces.flatdim(leaf.space))], "flags": True}
    raise unsupported(leaf, "observation", "Gymnasium's Box, Discrete, MultiDiscrete or MultiBinary")


def action_field(leaf: Leaf) -> dict[str, Any]:
    box = leaf.space
    if not isinstance(box, spaces.Box) or not np.issubdtype(box.dtype, np.floating):
        raise unsupported(leaf, "action", "a Gymnasium Box of real numbers")
    low, high = box.low.astype(float).ravel(), box.high.astype(float).ravel()
    if not np.all((low > -LARGEST_BOUND) & (low < high) & (high < LARGEST_BOUND)):
        raise unsupported(leaf, "action", "finite bounds on each element, with low below high")
    return {"name": leaf.name, "shape": box.shape, "low": low.tolist(), "high": high.tolist()}


def flatten(leaf: Leaf, observation: Any) -> bytes:
    for key in leaf.path:
        try:
            observation = observation[key]
        except (LookupError, TypeError):
            raise MisfitError(f"{leaf.describe('observation')} is missing") from None
    space, value = leaf.space, np.asarray(observation, "<f4")
    if value.shape != space.shape and value.squeeze().shape != tuple(n for n in space.shape if n != 1):
        raise MisfitError(f"{leaf.describe('observation')} has the shape {value.shape}, and its space {space.shape}")
    if not isinstance(space, spaces.Box):
        whole = value.reshape(space.shape).astype(space.dtype)
        if not (np.array_equal(whole.ravel(), value.ravel()) and space.contains(whole)):
            raise MisfitError(f"{leaf.describe('observation')} is {observation!r:.200}, which is not in {space}")
        value = np.asarray(spaces.flatten(space, whole), "<f4")
    return value.tobytes()


def scalar(value: Any) -> float | None:
    """Returns a real number, or the only one in an array or a tensor; and None for anything else."""
    if isinstance(value, SCALARS):
        return float(value)
    if hasattr(value, "item") and math.prod(getattr(value, "shape", (0,))) == 1:
        return float(only) if isinstance(only := value.item(), SCALARS) else None
    return None


def import_module(name: str) -> Any:
    if name.endswith(".py"):
        sys.path.insert(0, str(Path(sys.path[0], name).parent))
        name = Path(name).stem
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise MisfitError(f"{sys.executable} finds no module {name}, in {sys.path[0]} or elsewhere") from None


def may_draw(creator: Any) -> bool:
    """Tells whether the function or class that makes the environment may take render_mode="rgb_array"."""
    parameters = inspect.signature(creator).parameters.values()
    named = any(p.name == "render_mode" for p in parameters)
    if modes := getattr(creator, "metadata", {}).get("render_modes"):
        return "rgb_array" in modes and (named or any(p.kind is p.VAR_KEYWORD for p in parameters))
    return named


def call(creator: Any, make: Callable[..., Any]) -> Any:
    """Makes the environment with pictures if it can: many take a render_mode only to refuse each one."""
    if not may_draw(creator):
        return make()
    try:
        return make(render_mode="rgb_array")
    except Exception:
        with suppress(Exception):
            return make()
        raise


def create(env_id: str, module: Any, function: str) -> Any:
    if function:
        if not callable(creator := getattr(module, function, None)):
            raise MisfitError(f"the module {module.__name__} has no function {function}")
        return call(creator, creator)
    try:
        entry = gymnasium.spec(env_id).entry_point
    except gymnasium.error.Error as error:
        raise MisfitError(f"{error} For an environment of your own, give {env_id}=module:function") from None
    creator = load_env_creator(entry) if isinstance(entry, str) else entry
    return call(creator, partial(gymnasium.make, env_id, disable_env_checker=True))


def source_digest(*modules: Any) -> str:
    files = (Path(file) for module in modules if (file := getattr(module, "__file__", None)))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).hexdigest()


class Worker:
    env: Any = None

    def make(self, body: bytes) -> bytes:
        request = json.loads(body)
        sys.path.insert(0, request["dir"])
        module = import_module(request["module"]) if request["module"] else None
        env = create(request["id"], module, request["function"])
        needed = ("observation_space", "action_space", "reset", "step")
        if isinstance(env, gymnasium.vector.VectorEnv) or not all(hasattr(env, name) for name in needed):
            raise MisfitError(f"it made {env!r:.200}, and wakegym needs one environment, with {', '.join(needed)}")
        # wakegym counts the steps, so that its option max_steps can also lengthen an episode.
        limits = [getattr(getattr(env, "spec", None), "max_episode_steps", None)]
        while isinstance(env, gymnasium.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
            env = env.env
        self.env, self.action_space = env, env.action_space
        self.leaves = list(leaves(env.observation_space))
        actions = [action_field(leaf) for leaf in leaves(env.action_space)]
        self.low, self.high = (np.array([x for field in actions for x in field[side]]) for side in ("low", "high"))
        metadata, mode = getattr(env, "metadata", {}), getattr(env, "render_mode", None)
        inner = inspect.getmodule(type(getattr(env, "unwrapped", env)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        description = {
            "observation": [observation_field(leaf) for leaf in self.leaves],
            "action": actions,
            "max_steps": min((int(limit) for limit in limits if limit and limit > 0), default=0),
            "scores": list(metadata.get("scores", ())),
            "source": source_digest(module, inner),
            "draws": mode == "rgb_array" or (mode is None and "rgb_array" in metadata.get("render_modes", ())),
            "bytes": peak if sys.platform == "darwin" else peak * 1024,
        }
        return json.dumps(description).encode()

    def reset(self, body: bytes) -> bytes:
        result = self.env.reset(seed=int.from_bytes(body, "little"))
        if not (isinstance(result, (tuple, list)) and len(result) == 2 and isinstance(result[1], (dict, type(None)))):
            raise MisfitError("reset must return an observation and an info")
        return self.encode(result[0], 0.0, False, False, result[1])

    def step(self, body: bytes) -> bytes:
        action = np.minimum(np.maximum(np.frombuffer(body, "<f4"), self.low), self.high)
        result = self.env.step(spaces.unflatten(self.action_space, action))
        if not (isinstance(result, (tuple, list)) and len(result) == 5):
            raise MisfitError("step must return an observation, a reward, terminated, truncated and an info")
        return self.encode(*result)

    def encode(self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any) -> bytes:
        """Returns the outcome, the observation, the info's scalars, and their keys."""
        if (number := scalar(reward)) is None:
            raise MisfitError(f"the reward is {reward!r:.200}, and not one number")
        parts = [flatten(leaf, observation) for leaf in self.leaves]
        count = 0
        if info:
            scalars = {str(key).replace("\0", ""): x for key, value in info.items() if (x := scalar(value)) is not None}
            count = len(scalars)
            parts += struct.pack(f"<{count}d", *scalars.values()), "\0".join(scalars).encode(errors="replace")
        return OUTCOME.pack(number, terminated, truncated, count) + b"".join(parts)

    def render(self, _: bytes) -> bytes:
        """Returns the height, the width, and rows of RGBA."""
        inner = getattr(self.env, "unwrapped", self.env)
        mode = getattr(inner, "render_mode", None)
        if mode is None:  # It lists the mode, and was made without it.
            inner.render_mode = "rgb_array"
        try:
            frame = np.asarray(self.env.render())
        finally:
            if mode is None:
                inner.render_mode = None
        if frame.ndim == 2:
            frame = frame[..., None]
        if frame.ndim != 3 or frame.shape[2] not in (1, 3, 4) or frame.size == 0:
            raise MisfitError(f"render returned the shape {frame.shape}, and not (height, width, 3)")
        if frame.dtype.kind in "fb" and np.nanmax(frame) <= 1:
            frame = frame * 255.0
        pixels = np.full((*frame.shape[:2], 4), 255, np.uint8)
        pixels[..., :3] = np.nan_to_num(frame[..., :3]).clip(0, 255)
        return struct.pack("<II", *frame.shape[:2]) + pixels.tobytes()


def explain(error: BaseException) -> str:
    if isinstance(error, MisfitError):
        return str(error)
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return "it raised an exception\n" + "".join(traceback.format_exception(type(error), error, frames))


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    worker = Worker()
    methods = {b"m": worker.make, b"r": worker.reset, b"s": worker.step, b"p": worker.render}
    while header := requests.read(HEADER.size):
        kind, length = HEADER.unpack(header)
        if kind not in methods:
            break
        try:
            kind, body = DONE, methods[kind](requests.read(length))
        except BaseException as error:  # A solver may well call sys.exit.
            kind = REFUSED_VALUE if isinstance(error, (ValueError, OverflowError, TypeError)) else RAISED
            body = explain(error).encode(errors="replace")
        replies.write(HEADER.pack(kind, len(body)) + body)
        replies.flush()
    if hasattr(worker.env, "close"):
        worker.env.close()


if __name__ == "__main__":
    sys.argv = ["wakegym"]  # The simulator may parse its arguments.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
        replies.write(GREETING)
        replies.flush()
        serve(requests, replies)
