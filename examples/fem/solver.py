"""Cylinder-v0 in the finite-element solver of peers/, for wakegym's --gym. See docs/simulators.md."""

import sys
from typing import Any

import gymnasium as gym
import numpy as np

from peers.channel import Channel


class Scored(gym.Wrapper[Any, Any, Any, Any]):
    """Adds the scores of Cylinder-v0 to the info: means over the second half of the episode."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self.metadata = {"scores": ["drag_reduction", "mean_lift"]}
        self.free_drag = channel.free.mean_drag
        self.forces: list[tuple[float, float]] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.forces.clear()
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.forces.append((info["drag"], info["lift"]))
        drag, lift = np.mean(self.forces[len(self.forces) // 2 :], axis=0)
        info |= {"drag_reduction": 1 - drag / self.free_drag, "mean_lift": lift}
        return observation, reward, terminated, truncated, info


def make(mesh: str, actuator: str) -> gym.Env[Any, Any]:
    from peers import channel_fem  # It needs NGSolve and SciPy.

    # The limit is left to TimeLimit, so that wakegym's option max_steps can change it.
    channel = channel_fem.make(mesh, actuator=actuator, max_steps=sys.maxsize)
    return gym.wrappers.TimeLimit(Scored(channel), 80)


def jets() -> gym.Env[Any, Any]:
    return make("fine", "jets")


def rotation() -> gym.Env[Any, Any]:
    return make("fine", "rotation")


def coarse_jets() -> gym.Env[Any, Any]:
    """Five times as fast, and about as accurate as Cylinder-v0's own default grid."""
    return make("coarse", "jets")
