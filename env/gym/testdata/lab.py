"""Simulators that behave as real ones do. They leave their traces in this file's folder."""

import ctypes
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces

HERE = Path(__file__).parent
Step = tuple[Any, Any, Any, Any, dict[str, Any]]


def trace(kind: str, pid: int) -> None:
    (HERE / f"{kind}-{pid}").touch()


class Plain(gym.Env[Any, Any]):
    """Observes its step and a number drawn by the seed. It ends itself after five steps."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"]}  # type: ignore[misc]
    observation_space: Any = spaces.Box(-np.inf, np.inf, (2,))
    action_space: Any = spaces.Box(-1, 1, (1,))

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        trace("worker", os.getpid())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.seed, self.steps, self.drawn = seed or 0, 0, self.np_random.random()
        return self.observe(), {}

    def observe(self) -> Any:
        return [self.steps, self.drawn]

    def step(self, action: Any) -> Step:
        self.steps += 1
        return self.observe(), 1.0, False, self.steps >= 5, {"seed": self.seed}

    def render(self) -> Any:
        if self.steps == 2:
            raise RuntimeError("no display")
        assert self.render_mode == "rgb_array"
        return np.full((3, 4, 3), [10 * self.steps, 0, 255], np.uint8)

    def close(self) -> None:
        trace("closed", os.getpid())


def limited(render_mode: None = None) -> Any:
    assert render_mode is None
    return gym.wrappers.TimeLimit(Plain(), 3)


class Nested(Plain):
    metadata: ClassVar[dict[str, Any]] = {"scores": ["effort", "is_success"]}  # type: ignore[misc]
    observation_space = spaces.Dict(
        echo=spaces.Box(0, 0.01, (2, 2), np.float64),
        state=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2), spaces.MultiDiscrete([2, 2])]),
    )
    action_space = spaces.Box(np.array([[0, -2], [0.1, 5]]), np.array([[0.1, 2], [0.3, 6]]), dtype=np.float64)
    action: Any = np.zeros((2, 2))

    def observe(self) -> Any:
        return {"state": (1, [0, 1], np.array([1, 0])), "echo": self.action}

    def step(self, action: Any) -> Step:
        assert self.action_space.contains(action), action
        assert action.dtype == np.float64
        self.action, self.steps = action, self.steps + 1
        info = {"drag": np.float32(1.5), "count": np.array([7]), "name": "x", "field": np.ones(3), "gap": np.nan}
        if self.steps == 2 and self.seed == 0:
            info |= {"effort": 4, "is_success": np.True_}
        return self.observe(), np.array([0.25]), np.bool_(self.steps == 2), False, info


class Legacy(Plain):
    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        np.random.seed(seed)  # noqa: NPY002
        return super().reset(seed=seed)


class Modulo(Plain):
    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return super().reset(seed=(seed or 0) % 2**32)


class Loud(Plain):
    def step(self, action: Any) -> Step:
        assert sys.stdin.read() == ""
        print("\0k" * 500_000)
        os.write(2, b"\xff" * 100_000)
        libc = ctypes.CDLL(None)
        libc.puts(b"from C")
        libc.fflush(None)
        subprocess.run("cat; echo from a child", shell=True, check=True)
        return super().step(action)


class Meeting(Plain):
    """Its step returns only when as many workers as its seed says are in theirs."""

    def step(self, action: Any) -> Step:
        if self.seed < 100:
            trace("waiting", os.getpid())
            while len(list(HERE.glob("waiting-*"))) < self.seed:
                time.sleep(0.01)
        return super().step(action)


class Faulty(Plain):
    """The seed chooses a fault. It has a child that has left its session, and ignores SIGTERM if the seed is 7."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        script = "trap '' TERM; " * (seed == 7) + "exec sleep 600"
        trace("child", subprocess.Popen(["sh", "-c", script], start_new_session=True).pid)
        return super().reset(seed=seed)

    def step(self, action: Any) -> Step:
        observation, reward, *rest = super().step(action)
        match self.seed:
            case 1:
                print("residual 1e30 \x1b[2J")
                raise RuntimeError("the solver diverged")
            case 2:
                observation[1] = np.nan
            case 3:
                reward = np.inf
            case 4:
                observation = [1, 2, 3]
            case 5:
                ctypes.string_at(0)
            case 6:
                os._exit(3)
            case 7:
                trace("hanging", os.getpid())
                ctypes.PyDLL(None).sleep(600)  # This keeps the interpreter's lock.
            case 8:
                sys.exit("no licence")
            case 9:
                return observation, reward, False, {}  # type: ignore[return-value]
        return observation, reward, *rest  # type: ignore[return-value]


class Flaky(Plain):
    """It never repeats an episode, and the first worker that takes a hundredth step dies in it."""

    total = 0

    def step(self, action: Any) -> Step:
        self.drawn, self.total = random.random(), self.total + 1
        if self.total == 100 and not list(HERE.glob("died-*")):
            trace("died", os.getpid())
            os._exit(1)
        return super().step(action)


def with_spaces(**changed: Any) -> Any:
    return type("Changed", (Plain,), changed)


discrete = with_spaces(action_space=spaces.Tuple([Plain.action_space, spaces.Discrete(2)]))
unbounded = with_spaces(action_space=spaces.Box(0, np.inf, (1,)))
text = with_spaces(observation_space=spaces.Dict(log=spaces.Text(5)))
