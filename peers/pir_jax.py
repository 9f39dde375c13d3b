"""The networks and the loss of package pirenc on Vortex-v0, in JAX."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers.pir_windows import SHARDS, SHARING, Batch, Readings

Array = Any
Layers = list[tuple[Array, Array]]
Nets = dict[str, Layers]

_BASIS_PERIOD = 1.25
_CYLINDER_RADIUS = 0.5
_STEP_WEIGHT = 8


def _mlp(layers: Layers, x: Array) -> Array:
    rows = x.reshape(-1, x.shape[-1])
    for weight, bias in layers[:-1]:
        rows = jnp.tanh(rows @ weight + bias)
    weight, bias = layers[-1]
    return (rows @ weight + bias).reshape(*x.shape[:-1], -1)


def _mlp_jet(layers: Layers, jet: Array) -> Array:
    """Carries a value, its derivatives along x and y, and its Laplacian, in one product per layer."""
    for i, (weight, bias) in enumerate(layers):
        value, dx, dy, laplacian = jnp.split(jet @ weight, 4)
        value += bias
        if i < len(layers) - 1:
            value = jnp.tanh(value)
            slope = 1 - value * value
            laplacian = slope * (laplacian - 2 * value * (dx * dx + dy * dy))
            dx, dy = slope * dx, slope * dy
        jet = jnp.concatenate([value, dx, dy, laplacian])
    return jnp.split(jet, 4)


def _decode(modes: Array, coefficients: Array) -> Array:
    """Returns the sums of the modes, with a row for each step of each window of each group."""
    if modes.shape[1] == 1:
        return jnp.einsum("grm,gwtm->gwtr", modes[:, 0], coefficients)
    return jnp.einsum("gtrm,gwtm->gwtr", modes, coefficients)


def _project(modes: Array, values: Array) -> Array:
    """Returns the transpose of _decode, with a row for each window."""
    if modes.shape[1] == 1:
        projected = jnp.einsum("grm,gwtr->gwtm", modes[:, 0], values)
    else:
        projected = jnp.einsum("gtrm,gwtr->gwtm", modes, values)
    return projected.reshape(-1, *projected.shape[2:])


class Problem:
    def __init__(self, header: dict[str, Any], settings: dict[str, str]) -> None:
        self.settings, self.window, self.time_step = settings, header["window"], header["time_step"]
        self.latent, self.modes, self.rounds = header["latent"], header["modes"], header["rounds"]
        self.mean, self.scale = np.array(header["mean"], np.float32), np.array(header["scale"], np.float32)
        self.low, self.high = (np.array([header["bounds"][axis + end] for axis in "XY"]) for end in "01")
        self.harmonics, self.viscosity = header["harmonics"], 1 / float(header["physics"]["Reynolds number"])

    def untrained(self, like: Nets, seed: int) -> Nets:
        """Returns networks of the same shapes, with first weights as wakegym draws them."""
        random, nets = np.random.default_rng(seed), {}

        def layer(shape: tuple[int, int], gain: float) -> tuple[Array, Array]:
            columns = np.linalg.qr(random.normal(size=(max(shape), min(shape))))[0]
            return jnp.asarray(gain * (columns if columns.shape == shape else columns.T)), jnp.zeros(shape[1])

        for name, (*hidden, (last, _)) in like.items():
            nets[name] = [layer(weight.shape, math.sqrt(2)) for weight, _ in hidden]
            nets[name].append(layer(last.shape, 0.3 if name.startswith("round") else 1))
        each_step_is_z = jnp.tile(jnp.eye(self.latent, self.modes), self.window)
        return nets | {"coefficients": [(each_step_is_z, jnp.zeros(self.window * self.modes))]}

    def basis(self, at: Array) -> Array:
        """Returns the Fourier features of the x and y along the last axis."""
        extents, parts = self.high - self.low, []
        for axis, extent in enumerate(extents.tolist()):
            offset = at[..., axis, None] - float(self.low[axis] + extent / 2)
            k = jnp.arange(1, 1 + math.ceil(self.harmonics * extent / extents.max() - 1e-9))
            angle = 2 * math.pi / (_BASIS_PERIOD * extent) * k * offset
            waves = jnp.stack([jnp.cos(angle), jnp.sin(angle)], axis=-1) / jnp.sqrt(k)[:, None]
            parts += [3 / extent * offset, waves.reshape(*at.shape[:-1], -1)]
        return jnp.concatenate(parts, axis=-1)

    def modes_at(self, nets: Nets, readings: Readings) -> Array:
        return _mlp(nets["modes"], self.basis(readings.positions)).reshape(
            *readings.positions.shape[:2], -1, self.modes
        )

    def coefficients(self, nets: Nets, z: Array) -> Array:
        return _mlp(nets["coefficients"], z).reshape(-1, self.window, self.modes)

    def encode(self, nets: Nets, parts: tuple[Readings, Readings]) -> Array:
        modes = [self.modes_at(nets, part) for part in parts]
        weights = [_STEP_WEIGHT * part.mask / jnp.maximum(part.mask.sum(axis=-1, keepdims=True), 1) for part in parts]

        def project(values: list[Array]) -> Array:
            return jnp.concatenate([_project(m, w * v) for m, w, v in zip(modes, weights, values, strict=True)])

        state = jnp.pad(project([1, 1]).mean(axis=1), ((0, 0), (self.latent, 0)))
        misfits = [-part.values for part in parts]
        for i in range(self.rounds):
            if i > 0:
                split = jnp.split(self.coefficients(nets, state[:, : self.latent]), [len(parts[0].mask) * SHARING])
                misfits = [
                    _decode(m, c.reshape(-1, SHARING, self.window, self.modes)) - part.values
                    for m, c, part in zip(modes, split, parts, strict=True)
                ]
            summary = _mlp(nets["summary"], project(misfits).reshape(len(state), -1))
            state += _mlp(nets[f"round{i}"], jnp.concatenate([state, summary], axis=1))
        return state[:, : self.latent]

    def residual(self, net: Layers, coefficients: Array, batch: Batch) -> Array:
        points = batch.points

        def along(axis: int, function: Any) -> Any:
            direction = jnp.zeros_like(points).at[:, axis].set(1)
            return lambda at: jax.jvp(function, (at,), (direction,))[1]

        curvature = sum(along(axis, along(axis, self.basis))(points) for axis in (0, 1))
        jet = jnp.concatenate([self.basis(points), *(along(axis, self.basis)(points) for axis in (0, 1)), curvature])
        modes = [part.reshape(len(points), -1, self.modes) for part in _mlp_jet(net, jet)]
        coefficients = coefficients[np.arange(len(points)) % len(coefficients)]
        now, rates = ((w[..., None] * coefficients).sum(axis=1, keepdims=True) for w in (batch.weights, batch.slopes))
        field, dx, dy, laplacian = (self.scale * (part * now).sum(axis=-1) for part in modes)
        dt = self.scale * (modes[0] * rates).sum(axis=-1)
        u, v, _ = (field + self.mean).T
        transport = dt + u[:, None] * dx + v[:, None] * dy - self.viscosity * laplacian
        squares = (transport[:, 0] + dx[:, 2]) ** 2 + (transport[:, 1] + dy[:, 2]) ** 2 + (dx[:, 0] + dy[:, 1]) ** 2
        weight = (1 - _CYLINDER_RADIUS**2 / (points**2).sum(axis=1)) ** 2
        return self.time_step**2 / (self.scale**2).mean() * (weight**2 * squares).mean()

    def loss(self, nets: Nets, batch: Batch) -> tuple[Array, tuple[Array, Array]]:
        coefficients, fitted = self.coefficients(nets, self.encode(nets, batch.encoded)), batch.fitted
        decoded = _decode(self.modes_at(nets, fitted), coefficients.reshape(SHARDS, -1, self.window, self.modes))
        data = len(self.scale) * (batch.importance * (fitted.mask * (decoded - fitted.values)) ** 2).mean()
        residual = self.residual(nets["modes"], jax.lax.stop_gradient(coefficients), batch)
        return data + float(self.settings["pde_weight"]) * residual, (data, residual)
