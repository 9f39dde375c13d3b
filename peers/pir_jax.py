"""The training step of package pirenc on Vortex-v0, in jitted JAX.

It starts from the weights of the built-in encoder, so the networks have the same shapes, and its losses on real
readings are small only if they compute the same functions.
"""

import json
import math
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors import safe_open

from peers import program
from peers.sample import Samples, rates

Array = Any
Layers = list[tuple[Array, Array]]

_BATCHES = 16
_BASIS_PERIOD = 1.25
_CYLINDER_RADIUS = 0.5
_LARGEST_LOSS = 0.02  # Untrained networks have a data loss of about 2.


class Batch(NamedTuple):
    still: Array  # (windows, sensors, 2): sensors that stay put share their features among the steps
    moving: Array  # (windows, steps, sensors, 2)
    values: Array  # (windows, steps, sensors, channels), standardised; the windows with still sensors come first
    mask: Array
    fitted: Array  # (windows, readings, 3): x, y and t of the data loss
    fitted_values: Array
    fitted_mask: Array
    points: Array  # (points, 3): x, y and t of the residual. Point i lies in window i modulo their number


def _mlp(layers: Layers, x: Array) -> Array:
    rows = x.reshape(-1, x.shape[-1])
    for weight, bias in layers[:-1]:
        rows = jnp.tanh(rows @ weight + bias)
    weight, bias = layers[-1]
    return (rows @ weight + bias).reshape(*x.shape[:-1], -1)


def _mlp_jet(layers: Layers, jet: Array) -> Array:
    """Carries a value, its derivatives along x, y and t, and its Laplacian, in one product per layer."""
    for i, (weight, bias) in enumerate(layers):
        value, dx, dy, dt, laplacian = jnp.split(jet @ weight, 5)
        value += bias
        if i < len(layers) - 1:
            value = jnp.tanh(value)
            slope = 1 - value * value
            laplacian = slope * (laplacian - 2 * value * (dx * dx + dy * dy))
            dx, dy, dt = slope * dx, slope * dy, slope * dt
        jet = jnp.concatenate([value, dx, dy, dt, laplacian])
    return jnp.split(jet, 5)


class _Problem:
    def __init__(self, header: dict[str, Any], settings: dict[str, str]) -> None:
        self.settings, self.window, self.time_step = settings, header["window"], header["time_step"]
        self.mean, self.scale = np.array(header["mean"], np.float32), np.array(header["scale"], np.float32)
        self.low, self.high = (np.array([header["bounds"][axis + end] for axis in "XY"]) for end in "01")
        self.harmonics, self.viscosity = header["harmonics"], 1 / float(header["physics"]["Reynolds number"])

    def basis(self, at: Array) -> Array:
        """Returns the Fourier features of the x and y that begin the last axis."""
        extents, parts = self.high - self.low, []
        for axis, extent in enumerate(extents.tolist()):
            offset = at[..., axis, None] - float(self.low[axis] + extent / 2)
            k = jnp.arange(1, 1 + math.ceil(self.harmonics * extent / extents.max() - 1e-9))
            angle = 2 * math.pi / (_BASIS_PERIOD * extent) * k * offset
            waves = jnp.stack([jnp.cos(angle), jnp.sin(angle)], axis=-1) / jnp.sqrt(k)[:, None]
            parts += [3 / extent * offset, waves.reshape(*at.shape[:-1], -1)]
        return jnp.concatenate(parts, axis=-1)

    def query(self, at: Array) -> Array:
        """Returns the part of the decoder's input that follows z."""
        return jnp.concatenate([1 + 2 / (self.window * self.time_step) * at[..., 2:], self.basis(at)], axis=-1)

    def encode(self, nets: dict[str, Layers], batch: Batch) -> Array:
        present = batch.mask / jnp.maximum(batch.mask.sum(axis=2, keepdims=True), 1)
        weights = jnp.stack([present * batch.values, present], axis=-1).reshape(*present.shape[:3], -1)
        split = len(batch.still)
        still = jnp.einsum("wtsc,wsf->wtcf", weights[:split], _mlp(nets["place"], self.basis(batch.still)))
        moving = jnp.einsum("wtsc,wtsf->wtcf", weights[split:], _mlp(nets["place"], self.basis(batch.moving)))
        pooled = jnp.concatenate([still, moving]).reshape(*present.shape[:2], -1)
        return _mlp(nets["head"], _mlp(nets["step"], pooled).reshape(len(present), -1))

    def residual(self, decoder: Layers, z: Array, points: Array) -> Array:
        def along(axis: int, function: Any) -> Any:
            direction = jnp.zeros_like(points).at[:, axis].set(1)
            return lambda at: jax.jvp(function, (at,), (direction,))[1]

        z = z[np.arange(len(points)) % len(z)]
        laplacian = sum(along(axis, along(axis, self.query))(points) for axis in (0, 1))
        queries = [self.query(points), *(along(axis, self.query)(points) for axis in range(3)), laplacian]
        jet = jnp.concatenate([jnp.pad(z, ((0, 4 * len(z)), (0, 0))), jnp.concatenate(queries)], axis=1)
        field, dx, dy, dt, laplacian = (self.scale * part for part in _mlp_jet(decoder, jet))
        u, v, _ = (field + self.mean).T
        transport = dt + u[:, None] * dx + v[:, None] * dy - self.viscosity * laplacian
        squares = (transport[:, 0] + dx[:, 2]) ** 2 + (transport[:, 1] + dy[:, 2]) ** 2 + (dx[:, 0] + dy[:, 1]) ** 2
        weight = (1 - _CYLINDER_RADIUS**2 / (points[:, :2] ** 2).sum(axis=1)) ** 2
        return self.time_step**2 / (self.scale**2).mean() * (weight**2 * squares).mean()

    def loss(self, nets: dict[str, Layers], batch: Batch) -> tuple[Array, tuple[Array, Array]]:
        z = self.encode(nets, batch)
        repeated = jnp.repeat(z[:, None], batch.fitted.shape[1], axis=1)
        decoded = _mlp(nets["decoder"], jnp.concatenate([repeated, self.query(batch.fitted)], axis=-1))
        data = ((batch.fitted_mask * (decoded - batch.fitted_values)) ** 2).sum(axis=-1).mean()
        residual = self.residual(nets["decoder"], jax.lax.stop_gradient(z), batch.points)
        return data + float(self.settings["pde_weight"]) * residual, (data, residual)

    def draw(self, random: np.random.Generator) -> Batch:
        """Returns windows of real readings. As in wakegym's training, the sensors move in a third of them."""
        windows, points = int(self.settings["batch_size"]), int(self.settings["pde_points"])
        still, moving = _read("irregular", windows - windows // 3, random), _read("surrounding", windows // 3, random)
        positions, values, mask = (np.concatenate([still[k], moving[k]]) for k in ("positions", "readings", "mask"))
        values = mask * (values - self.mean) / self.scale

        sensors = positions.shape[2]
        order = np.argsort(random.random((windows, self.window * sensors)), axis=1)
        step, sensor = np.divmod(order[:, : int(self.settings["fitted_readings"])], sensors)
        chosen = np.arange(windows)[:, None], step, sensor
        fitted = np.dstack([positions[chosen], (step + 1 - self.window) * self.time_step])
        earliest = (1 - self.window) * self.time_step
        inside = random.uniform([*self.low, earliest], [*self.high, 0], (points, 3))
        arrays = still["positions"][:, 0], moving["positions"], values, mask, fitted, values[chosen], mask[chosen]
        return Batch(*(jnp.asarray(array, jnp.float32) for array in (*arrays, inside)))


def _read(layout: str, windows: int, random: np.random.Generator) -> Any:
    with closing(gym.make_vec("wakegym/Vortex-v0", windows, observe="sensors", sensors=layout, flatten=False)) as envs:
        return envs.reset(seed=int(random.integers(2**32)))[0]


def _built_in_encoder() -> tuple[dict[str, Any], dict[str, Layers]]:
    nets: dict[str, Layers] = {}
    with safe_open(program.CHECKOUT / "scenario/encoders/Vortex-v0-pir.safetensors", "numpy") as file:
        for layer in sorted({name.rpartition(".")[0] for name in file.keys()}):  # noqa: SIM118 - it is no dict
            weight, bias = (jnp.asarray(file.get_tensor(f"{layer}.{part}")) for part in ("weight", "bias"))
            nets.setdefault(layer.partition(".")[0], []).append((weight, bias))
        return json.loads(file.metadata()["header"]), nets


def steps() -> Samples:
    header, nets = _built_in_encoder()
    problem, random = _Problem(header, program.defaults("pir", "Vortex-v0")), np.random.default_rng(0)
    batches = [problem.draw(random) for _ in range(_BATCHES)]
    _, (data, residual) = jax.jit(problem.loss)(nets, batches[0])
    note = f"data loss {data:.2g} and residual {residual:.2g} with the built-in weights"
    if not max(data, residual) < _LARGEST_LOSS:
        raise RuntimeError(f"JAX does not compute what package pirenc does: {note}")
    adam = optax.adam(1e-4)
    state = nets, adam.init(nets)

    @partial(jax.jit, donate_argnums=0)
    def step(state: Any, batch: Batch) -> Any:
        nets, moments = state
        gradients, _ = jax.grad(problem.loss, has_aux=True)(nets, batch)
        updates, moments = adam.update(gradients, moments)
        return optax.apply_updates(nets, updates), moments

    def train() -> int:
        nonlocal state
        for batch in batches:
            state = step(state, batch)
        jax.block_until_ready(state)
        return len(batches)

    return rates(train, note)
