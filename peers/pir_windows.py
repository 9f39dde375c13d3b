"""Batches for training the encoder of Vortex-v0 in JAX, read from the exported wake as package pirenc reads its own.

There the number of sensors varies from 8 to 24 within a batch. JAX compiles each shape, so here batches take turns with
three numbers of the same mean and spread.
"""

import tempfile
from typing import Any, NamedTuple

import numpy as np

from peers import program

Array = Any

SHARDS = 4  # Each has one second set of sensors.
SHARING = 4  # So many windows have their sensors at the same positions.
SENSOR_COUNTS = (16, 10, 22)
_FAULT_RATE = 0.3
_SENSOR_RADIUS = 1
_MOVING_WEIGHT = 0.1
_MODALITIES = np.array([[1, 1, 0], [0, 0, 1], [1, 1, 1]], np.float32)


class Readings(NamedTuple):
    """Groups of windows whose sensors share their positions."""

    positions: Array  # (groups, steps, sensors, 2), with one step for sensors that stay put
    values: Array  # (groups, windows, steps, sensors × channels), standardised
    mask: Array


class Batch(NamedTuple):
    encoded: tuple[Readings, Readings]  # of sensors that stay put, and of those that move
    fitted: Readings  # the second set, for the same windows in the same order
    importance: Array  # (shards, windows, steps, 1): weights in the data loss
    points: Array  # (points, 2): x and y of the residual. Point i lies in window i modulo their number
    weights: Array  # (points, steps): of the steps' coefficients, at the point's time
    slopes: Array  # those weights' rates of change


class Source:
    def __init__(self, header: dict[str, Any], settings: dict[str, str], seed: int) -> None:
        self.settings, self.random = settings, np.random.default_rng(seed)
        self.steps, self.time_step = np.arange(header["window"]), header["time_step"]
        self.low, self.high = (np.array([header["bounds"][axis + end] for axis in "XY"]) for end in "01")
        with tempfile.TemporaryDirectory() as directory:
            program.wakegym("flow", "export", "re100", "--out", f"{directory}/wake.npz")
            with np.load(f"{directory}/wake.npz") as wake:
                self.axes = [wake[name] for name in "tyx"]
                field = np.stack([wake[name] for name in "uvp"], axis=-1)
        self.field = np.nan_to_num((field - header["mean"]) / header["scale"]).astype(np.float32)
        self.period = self.axes[0][-1] - self.axes[0][0]

    def _interpolate(self, *coordinates: Array) -> Array:
        """Returns the channels at each t, y and x."""
        corners = [(0, np.float32(1))]
        for axis, at in zip(self.axes, coordinates, strict=True):
            place = np.interp(at, axis, np.arange(len(axis)))
            first = np.minimum(place.astype(int), len(axis) - 2)
            along = (place - first).astype(np.float32)[..., None]
            ends = (first, 1 - along), (first + 1, along)
            corners = [(index * len(axis) + i, weight * w) for index, weight in corners for i, w in ends]
        nodes = self.field.reshape(-1, self.field.shape[-1])
        return sum(weight * nodes.take(index, axis=0) for index, weight in corners)

    def _read(self, positions: Array, times: Array, mask: Array) -> Readings:
        at = positions[:, None]
        values = self._interpolate(times.reshape(len(at), -1, len(self.steps), 1), at[..., 1], at[..., 0])
        inside = ((self.low <= at) & (at <= self.high)).all(axis=-1, keepdims=True)
        mask = np.broadcast_to(mask * inside, values.shape).astype(np.float32)
        rows = (*values.shape[:3], -1)
        return Readings(positions.astype(np.float32), (mask * values).reshape(rows), mask.reshape(rows))

    def _scatter(self, *shape: int) -> Array:
        return self.random.uniform(self.low, self.high, (*shape, 2))

    def _in_disc(self, *shape: int) -> Array:
        angle = self.random.uniform(0, 2 * np.pi, shape)
        return np.sqrt(self.random.random((*shape, 1))) * np.stack([np.cos(angle), np.sin(angle)], axis=-1)

    def _modalities(self, groups: int, steps: int, sensors: int) -> Array:
        """Each sensor reads what it happens to, but in a quarter of the groups all read the same."""
        kinds = self.random.integers(len(_MODALITIES), size=(groups, SHARING, steps, sensors))
        alike = self.random.random((groups, 1, 1, 1)) < 1 / 4
        return _MODALITIES[np.where(alike, kinds[:, :1, :1, :1], kinds)]

    def draw(self, sensors: int) -> Batch:
        """Returns a batch. A fifth of its windows have moving sensors, a fifth faulty ones, and a few are short."""
        random, steps = self.random, self.steps
        groups, count = int(self.settings["batch_size"]) // SHARING, int(self.settings["pde_points"])
        moving = groups // 5
        still = groups - moving
        times = (random.uniform(0, self.period, (groups, SHARING, 1)) + self.time_step * steps) % self.period
        missing = np.where(random.random(groups) < 1 / 16, random.integers(len(steps), size=groups), 0).repeat(SHARING)
        taken = (steps >= missing[:, None]).reshape(*times.shape, 1, 1)

        fault_rates = _FAULT_RATE * random.uniform(0.5, 1.5, (still, 1, 1, 1, 1))
        fault_rates[moving:] = 0
        working = random.random((still, SHARING, len(steps), sensors, 1)) >= fault_rates
        working = working * taken[:still] * self._modalities(still, 1, sensors)
        stride = _SENSOR_RADIUS * 2 / 3 * random.random((moving, 1, 1, 1)) * self._in_disc(moving, 1, 1)
        path = self._scatter(moving, 1, 1) - steps[::-1, None, None] * stride
        around = path + _SENSOR_RADIUS * self._in_disc(moving, len(steps), sensors)
        encoded = (
            self._read(self._scatter(still, 1, sensors), times[:still], working),
            self._read(around, times[still:], taken[still:] * self._modalities(moving, len(steps), sensors)),
        )
        fitted = self._read(self._scatter(SHARDS, 1, int(self.settings["fitted_readings"])), times, 1)
        importance = taken[..., 0, 0] * (2 + len(steps) * (steps == steps[-1])) / 3
        importance *= sensors / SENSOR_COUNTS[0] * taken.mean(axis=2)[..., 0]
        importance[still:] *= _MOVING_WEIGHT

        # The polynomial through the steps' coefficients gives those at other times.
        at, lagrange = random.uniform(0, steps[-1], (count, 1)), np.linalg.inv(np.vander(steps, increasing=True))
        weights, slopes = at**steps @ lagrange, steps * at ** (steps - 1.0) @ lagrange / self.time_step
        whole = missing[np.arange(count) % len(missing), None] == 0  # Short windows get no residual.
        rest = importance.reshape(SHARDS, -1, len(steps), 1), self._scatter(count), whole * weights, whole * slopes
        return Batch(encoded, fitted, *(array.astype(np.float32) for array in rest))
