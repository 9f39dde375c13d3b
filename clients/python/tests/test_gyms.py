"""`gyms=`, with the same Gymnasium environment in this process as the oracle."""

import gymnasium as gym
import numpy as np
import pytest
from support import random_actions

import wakegym


def make_pendulum():
    return gym.make("Pendulum-v1", g=3.0)


@pytest.fixture(autouse=True)
def _this_interpreter(monkeypatch):
    monkeypatch.delenv("WAKEGYM_PYTHON", raising=False)
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize(
    ("name", "gyms", "make"),
    [
        ("Pendulum-v1", ["Pendulum-v1"], lambda: gym.make("Pendulum-v1")),
        ("Light-v0", {"Light-v0": make_pendulum}, make_pendulum),
    ],
)
def test_a_simulator_runs_in_this_interpreter_with_its_path(keep, name, gyms, make):
    env, own = keep(wakegym.Env(name, gyms=gyms)), keep(make())
    np.testing.assert_array_equal(env.reset(seed=3)[0], own.reset(seed=3)[0])
    for action in random_actions(5):
        np.testing.assert_array_equal(env.step(action)[0], own.step(action)[0])
    for ask in env.plan, env.snapshot, lambda: env.field([0, 0]):
        with pytest.raises(wakegym.ServerError):
            ask()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"gyms": {"Mine-v0": lambda: None}}, ValueError, "top level of a module"),
        ({"gyms": 3}, ValueError, "list of ids"),
        ({"gyms": "Pendulum-v1", "server": "ws://127.0.0.1:1"}, ValueError, "private server"),
        ({"gyms": {"Mine-v0": "no_such_module:make"}}, ConnectionError, "no_such_module"),
    ],
)
def test_a_simulator_that_cannot_run_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        wakegym.Env("Mine-v0", **arguments)
