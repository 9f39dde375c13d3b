"""The environment on a solver with known answers, and the real solvers where they are installed."""

from contextlib import closing

import numpy as np
import pytest

import wakegym
from examples.fem.solver import Scored
from peers import channel

PERIOD = 3.3


class Oscillator:
    """Its lift is a sine. The jets take away from its drag, and the rotation adds to its lift."""

    ticks = 50

    def __init__(self):
        self.state, self.calls = np.zeros(1), 0

    def tick(self, jets, rotation):
        self.state += channel.STEP_TIME / self.ticks
        self.calls += 1
        return np.array([3 - jets, np.sin(2 * np.pi * self.state[0] / PERIOD) + rotation])

    def pressures(self):
        return 7 + channel.PROBES[:, 0]


def oscillating(**options):
    return channel.Channel(Oscillator(), channel.develop(Oscillator()), **options)


def test_the_free_flow_starts_as_the_lift_rises():
    free = channel.develop(Oscillator())
    assert free[1:] == pytest.approx((PERIOD, 3, 3, 1), rel=1e-4)
    assert np.exp(2j * np.pi * free.state[0] / PERIOD) == pytest.approx(1, abs=1e-4)


def test_a_step_lags_the_action_and_averages_the_forces():
    env = oscillating(sensor_noise=0, max_steps=2)
    env.reset(options={"phase": 0.5})
    obs, reward, _, truncated, info = env.step(np.array([5.0]))
    reached, angle = -np.expm1(-0.25 / 0.0475), 2 * np.pi * 0.25 / PERIOD
    assert obs == pytest.approx([*(channel.PROBES[:, 0] - channel.PROBES[:, 0].mean()), reached], abs=1e-6)
    assert info == pytest.approx({"drag": 2 + reached * 0.0475 / 0.25, "lift": (np.cos(angle) - 1) / angle}, abs=0.011)
    assert reward == pytest.approx(3 - info["drag"] + 0.2 * info["lift"])
    assert (truncated, env.step(0)[3]) == (False, True)


@pytest.mark.parametrize(("actuator", "reduction", "lift"), [("jets", 0.1, 0), ("rotation", 0, 0.3)])
def test_the_score_covers_the_second_half(actuator, reduction, lift):
    env, scores = Scored(oscillating(actuator=actuator)), []
    for phase in (0, 0.5):  # The free lift of one cancels the other's.
        env.reset(options={"phase": phase})
        *_, info = [env.step(0.3 if step > 5 else -1)[-1] for step in range(20)]
        scores.append([info[name] for name in env.metadata["scores"]])
    assert np.mean(scores, axis=0) == pytest.approx([reduction, lift], abs=1e-4)


def test_the_cache_serves_the_same_case_and_survives_damage(tmp_path, monkeypatch):
    def develops(case):
        solver = Oscillator()
        assert channel.cached_free_flow(solver, case).period == pytest.approx(PERIOD)
        return solver.calls > 0

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [develops((1,)), develops((1,)), develops((2,))] == [True, False, True]
    for file in tmp_path.glob("*/*"):
        file.write_bytes(file.read_bytes()[:100])
    assert [develops((1,)), develops((1,))] == [True, False]


@pytest.mark.parametrize("actuator", channel.ACTUATORS)
@pytest.mark.parametrize("module", ["channel_fem", "channel_lbm"])
def test_a_solver_passes_the_checks_and_observes_what_wakegym_does(module, actuator, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    env = pytest.importorskip(f"peers.{module}").make(actuator=actuator, sensor_noise=0)
    assert "out of tolerance" not in channel.verdict(env.solver, env.free)
    with closing(wakegym.Env("Cylinder-v0", actuator=actuator, sensor_noise=0)) as ours:
        actions = 0.5 * np.sin(np.arange(12, dtype=np.float32)[:, None] / 2)
        theirs, wanted = (
            np.array([side.reset(options={"phase": 0.25})[0], *(side.step(action)[0] for action in actions)])
            for side in (env, ours)
        )
    assert np.std(theirs - wanted) < 0.15 * np.std(wanted)
    np.testing.assert_allclose(theirs[:, -1], wanted[:, -1], atol=1e-3)
