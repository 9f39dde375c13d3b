"""Gymnasium's Pendulum-v1, as a simulator of the user's: learning it with SAC, and stepping it in other processes."""

import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import gymnasium as gym

import wakegym
from peers import ours, program, stepping, targets
from peers.sample import Sample, Samples, rates
from wakegym.private import program as binary

ID = "Pendulum-v1"
os.environ["WAKEGYM_PYTHON"] = sys.executable


def learn() -> Samples:
    for seed in itertools.count():
        with tempfile.TemporaryDirectory() as run:
            start = time.perf_counter()
            printed = program.wakegym("train", "--gym", ID, "--agent", "sac", "--seed", seed, "--out", run, "--json")
            whole = time.perf_counter() - start
        result = json.loads(printed)
        seconds = result["train_seconds"] if result["mean_return"] > targets.PENDULUM_RETURN else math.inf
        yield Sample(seconds, f"return {result['mean_return']:.0f}, and {whole:.1f} s for the whole command")


def _model(peer: str, seed: int) -> tuple[Any, int]:
    """Returns a peer's SAC with wakegym's settings, and the budget. Its environments are in this process."""
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.logger import Logger

    from peers import sac

    settings = program.defaults("sac", ID, "--gym", ID)
    algorithm, policy = sac.peer(peer, settings["activation"])
    model = algorithm(
        "MlpPolicy",
        make_vec_env(ID, int(settings["envs"]), env_kwargs={"render_mode": None, "disable_env_checker": True}),
        batch_size=int(settings["batch_size"]),
        learning_starts=int(settings["warm_up"]),
        train_freq=1,
        gradient_steps=int(settings["updates_per_step"]),
        **{name: float(settings[name]) for name in ("learning_rate", "tau", "gamma", "target_entropy")},
        policy_kwargs=policy | {"net_arch": program.integers(settings["hidden"])},
        device="cpu",
        seed=seed,
    )
    model.set_logger(Logger(None, []))
    model.learn(model.learning_starts + 2 * model.n_envs, log_interval=None)  # the warm-up, and compilation
    return model, int(settings["steps"])


def _train(model: Any, steps: int) -> int:
    model.learn(steps, log_interval=None, reset_num_timesteps=False)
    return steps


def _test(model: Any) -> float:
    total = 0.0
    with closing(gym.make(ID)) as env:
        for episode in range(targets.PENDULUM_EPISODES):
            (observation, _), truncated = env.reset(seed=targets.FIRST_TEST_SEED + episode), False
            while not truncated:
                observation, reward, _, truncated, _ = env.step(model.predict(observation, deterministic=True)[0])
                total += float(reward)
    return total / targets.PENDULUM_EPISODES


def peer_throughput(peer: str) -> Samples:
    model, _ = _model(peer, 0)
    return rates(lambda: _train(model, 10 * model.n_envs))


def peer_learn(peer: str) -> Samples:
    for seed in itertools.count():
        model, budget = _model(peer, seed)
        start = time.perf_counter()
        _train(model, budget - model.num_timesteps)
        seconds = time.perf_counter() - start
        yield Sample(seconds, f"return {_test(model):.0f}")


def _with_added_time(samples: Samples) -> Samples:
    """Notes how much longer a step takes than in this process."""
    with closing(gym.make(ID, disable_env_checker=True)) as env, closing(samples):
        for sample, alone in zip(samples, stepping.single_rates(env), strict=False):
            yield Sample(sample.value, f"adds {1e6 / sample.value - 1e6 / alone.value:.0f} µs a step")


@contextmanager
def _server() -> Iterator[str]:
    command = [binary(), "serve", "--addr", "127.0.0.1:0", "--exit-with-stdin", "--gym", ID]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        yield server.stdout.readline().split()[-1]


def bridge(slots: int) -> Samples:
    return _with_added_time(ours.benchmark("env/gym", f"Pendulum$/envs={slots}$"))


def served(slots: int) -> Samples:
    with _server() as url:
        yield from _with_added_time(stepping.vector_rates(wakegym.VectorEnv(ID, slots, server=url), slots, True))


def async_vector(slots: int) -> Samples:
    return _with_added_time(stepping.async_vector(slots))
