"""Steps per second from Python, with random actions that are drawn beforehand."""

import os
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import wakegym
from peers.sample import Samples, rates


def random_actions(*shape: int) -> list[NDArray[np.float32]]:
    return list(np.random.default_rng(0).uniform(-1, 1, (64, *shape)).astype(np.float32))


def vector_rates(envs: Any, slots: int, resets_take_a_step: bool) -> Samples:
    actions = random_actions(slots, 1)

    def steps() -> int:
        transitions = slots * len(actions)
        for action in actions:
            _, _, terminated, truncated, _ = envs.step(action)
            if resets_take_a_step:  # Such a step is no transition.
                transitions -= int(np.count_nonzero(terminated | truncated))
        return transitions

    with closing(envs):
        envs.reset()
        yield from rates(steps)


def vector(slots: int, mode: str, env_id: str = "Vortex-v0") -> Samples:
    return vector_rates(gym.make_vec(f"wakegym/{env_id}", slots, autoreset_mode=mode), slots, mode == "NextStep")


def envpool(slots: int) -> Samples:
    import envpool

    threads = int(os.environ["ENVPOOL_THREADS"])
    return vector_rates(envpool.make_gymnasium("Pendulum-v1", num_envs=slots, num_threads=threads), slots, True)


def async_vector(slots: int = 1) -> Samples:
    envs = gym.make_vec("Pendulum-v1", slots, vectorization_mode="async", disable_env_checker=True)
    return vector_rates(envs, slots, resets_take_a_step=True)


def sb3_vector(slots: int, env_id: str = "Vortex-v0") -> Samples:
    actions = random_actions(slots, 1)
    with closing(wakegym.make_sb3_vec(env_id, slots, seed=0)) as venv:
        venv.reset()
        yield from rates(lambda: sum(len(venv.step(action)[1]) for action in actions))


def single(env_id: str = "Vortex-v0") -> Samples:
    return single_rates(gym.make(f"wakegym/{env_id}"))


def single_apart() -> Samples:
    """Steps on one core, with the server on another."""
    ours, theirs = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, [theirs])  # which the server inherits
    samples = single()
    os.sched_setaffinity(0, [ours])
    return samples


def single_rates(env: Any) -> Samples:
    actions = random_actions(1)

    def steps() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    with closing(env):
        env.reset(seed=0)
        yield from rates(steps)
