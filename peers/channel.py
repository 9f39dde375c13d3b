"""Cylinder-v0 at Re 100 as a Gymnasium environment on another program's solver, and the checks of such a solver."""

import hashlib
import json
import math
import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from peers.sample import Samples, rates

Array = Any

REYNOLDS = 100
INLET, BOTTOM, TOP = -2.0, -2.0, 2.1
RADIUS, JET_HALF_ANGLE = 0.5, math.radians(5)
JET_FLOW_RATE = 0.1  # at the action 1
STEP_TIME, LAG = 0.25, 0.0475
ACTUATORS = ("jets", "rotation")
PROBES = np.array(
    [(x, y) for x in (0.75, *np.arange(1, 5, 0.5)) for y in np.arange(-1.5, 2, 0.5)]
    + [(x, y) for x in (-0.25, 0, 0.25, 0.5) for y in (-1.5, -1, 1, 1.5)]
    + [(r * math.cos(angle), r * math.sin(angle)) for r in (0.7, 1) for angle in np.radians(range(0, 360, 10))]
)

# Featflow's values for the free flow, and the relative error that wakegym's own solver is allowed.
_FREE_FLOW = {"largest Cd": (3.2274, 0.01), "largest Cl": (0.9866, 0.03), "St": (0.3018, 0.015)}
_RESPONSE_TOLERANCES = {"drag": 0.06, "lift": 0.2}


def inflow(y: Any) -> Any:
    return 6 * (y - BOTTOM) * (TOP - y) / (TOP - BOTTOM) ** 2


class Solver(Protocol):
    """A flow that advances in ticks, of which a whole number make a control step."""

    ticks: int
    state: Array

    def tick(self, jets: float, rotation: float) -> Array:
        """Advances until the actuators have these values, from −1 to 1, and returns Cd and Cl."""

    def pressures(self) -> Array:
        """Returns the pressure at each probe."""


class FreeFlow(NamedTuple):
    """The periodic flow without actuation."""

    state: Array  # as the lift rises through zero
    period: float
    mean_drag: float
    largest_drag: float
    largest_lift: float


def develop(solver: Solver) -> FreeFlow:
    """Runs the solver until two periods in a row have the same forces."""
    for rotation in np.sin(np.linspace(0, 2 * np.pi, 12 * solver.ticks)):  # This starts the shedding at once.
        solver.tick(0, rotation)
    forces, rise, largest = [solver.tick(0, 0)], 0.0, np.zeros(2)
    for tick in range(round(200 / STEP_TIME) * solver.ticks):
        before = solver.state.copy() if -0.5 < forces[-1][1] < 0 else None
        forces.append(solver.tick(0, 0))
        if not np.isfinite(forces[-1]).all():
            break
        if before is not None and forces[-1][1] >= 0:
            share = float(forces[-2][1] / (forces[-2][1] - forces[-1][1]))
            period, rise = (tick + share - rise) * STEP_TIME / solver.ticks, tick + share
            previous, largest = largest, np.max(forces, axis=0)
            if np.allclose(largest, previous, rtol=0, atol=1e-3):
                state = before + share * (solver.state - before)
                return FreeFlow(state, period, float(np.mean(forces[1:], axis=0)[0]), *largest.tolist())
            forces = forces[-1:]
    raise RuntimeError("the free flow does not become periodic")


def cached_free_flow(solver: Solver, case: tuple[float, ...]) -> FreeFlow:
    """Returns the free flow of a new solver, from the user's cache if the case, the grid and this code are the same."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    key = hashlib.sha256(sources + repr(case).encode() + solver.state.tobytes()).hexdigest()[:16]
    file = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wakegym-peers", f"{key}.npz")
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), file.open("rb") as stream:
        saved = np.load(stream)
        return FreeFlow(saved["state"], *saved["figures"].tolist())
    free = develop(solver)
    with suppress(OSError):  # Without a cache, each start only takes longer.
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as partial:
            np.savez(partial, state=free.state, figures=free[1:])
        Path(partial.name).replace(file)
    return free


class Channel(gym.Env[Array, Array]):
    """Its options, observation, reward and info are those of Cylinder-v0."""

    def __init__(
        self,
        solver: Solver,
        free: FreeFlow,
        actuator: str = "jets",
        max_steps: int = 80,
        sensor_noise: float = 0.03,
        lift_cost: float = 0.2,
    ) -> None:
        if actuator not in ACTUATORS:
            raise ValueError(f"the actuator must be jets or rotation, not {actuator!r}")
        self.solver, self.free, self.actuator = solver, free, actuator
        self.max_steps, self.sensor_noise, self.lift_cost = max_steps, sensor_noise, lift_cost
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (len(PROBES) + 1,))
        self.action_space = gym.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts in the free flow. The option `phase` is the share of a period since the lift rose through zero."""
        super().reset(seed=seed)
        phase = (options or {}).get("phase", self.np_random.random())
        self.solver.state[...] = self.free.state
        for _ in range(round(phase % 1 * self.free.period / STEP_TIME * self.solver.ticks)):
            self.solver.tick(0, 0)
        self.control, self.steps = 0.0, 0
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        command, ticks = np.clip(action, -1, 1).item(), self.solver.ticks
        decay, forces = math.exp(-STEP_TIME / ticks / LAG), np.zeros(2)
        for _ in range(ticks):
            self.control = command + decay * (self.control - command)
            forces += self.solver.tick(*((self.control, 0) if self.actuator == "jets" else (0, self.control)))
        drag, lift = (forces / ticks).tolist()
        if not math.isfinite(drag + lift):
            raise RuntimeError("the flow has diverged")
        self.steps += 1
        reward = self.free.mean_drag - drag - self.lift_cost * abs(lift)
        return self._observe(), reward, False, self.steps >= self.max_steps, {"drag": drag, "lift": lift}

    def _observe(self) -> Array:
        pressures = self.solver.pressures()
        noise = self.np_random.normal(0, self.sensor_noise, len(pressures))
        return np.append(pressures - pressures.mean() + noise, self.control).astype(np.float32)


def _responses() -> list[dict[str, Any]]:
    folder = os.environ.get("WAKEGYM_REFERENCE")
    return list(json.loads(Path(folder, "cylinder_responses.json").read_text()).values()) if folder else []


def checks(solver: Solver, free: FreeFlow) -> dict[str, tuple[float, bool]]:
    """Returns the value of each check, and whether it passes. The two of the responses need WAKEGYM_REFERENCE."""
    values = zip(_FREE_FLOW.items(), (free.largest_drag, free.largest_lift, 1 / free.period), strict=True)
    results = {name: (value, abs(value / wanted - 1) <= tolerance) for (name, (wanted, tolerance)), value in values}
    errors = []
    for response in _responses():
        env = Channel(solver, free, response["actuator"])
        env.reset(options={"phase": 0})
        infos = [env.step(action)[-1] for action in response["actions"]]
        errors.append([np.subtract([info[key] for info in infos], response[key]) for key in _RESPONSE_TOLERANCES])
    if errors:
        worst = np.sqrt(np.square(errors).mean(axis=2)).max(axis=0).tolist()
        for (key, tolerance), error in zip(_RESPONSE_TOLERANCES.items(), worst, strict=True):
            results[f"rms error of the {key}"] = (error, error <= tolerance)
    return results


def verdict(solver: Solver, free: FreeFlow) -> str:
    """Lists the checks' values, and flags any that fails."""
    results = checks(solver, free).items()
    return ", ".join(f"{name} {value:.4f}{'' if good else ' (out of tolerance)'}" for name, (value, good) in results)


def steps(env: Channel) -> Samples:
    """Yields control steps a second, with random actions on the jets. Resets are not timed."""
    note, random = verdict(env.solver, env.free), np.random.default_rng(0)
    env.reset(seed=0)
    return rates(lambda: len([env.step(action) for action in random.uniform(-1, 1, 8)]), note)
