"""Training the encoder of Vortex-v0 in jitted JAX, on batches that are made beforehand."""

import hashlib
import json
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors import safe_open
from safetensors.numpy import save_file

from peers import pir_error, program, targets
from peers.pir_jax import Array, Nets, Problem
from peers.pir_windows import SENSOR_COUNTS, Batch, Source
from peers.sample import Samples, rates

_LARGEST_LOSS = 0.03  # Untrained networks have a data loss of about 3.
_BATCHES = 999  # A run goes through them more than once.
_WARM_UP = 0.02


class _Setup:
    """Takes the shapes and the scaling from an encoder that wakegym trains briefly.

    Its losses here are small only if both sides compute the same functions of the same readings.
    """

    def __init__(self, batches: int) -> None:
        self.nets: Nets = {}
        with tempfile.TemporaryDirectory() as directory:
            path = f"{directory}/encoder.safetensors"
            program.wakegym("pir", "train", "--steps", 500, *targets.MUON_FLAGS, "--out", path)
            with safe_open(path, "numpy") as file:
                self.metadata = {key: text for key, text in file.metadata().items() if key != "sha256"}
                for layer in sorted({name.rpartition(".")[0] for name in file.keys()}):  # noqa: SIM118 - it is no dict
                    weight, bias = (jnp.asarray(file.get_tensor(f"{layer}.{part}")) for part in ("weight", "bias"))
                    self.nets.setdefault(layer.partition(".")[0], []).append((weight, bias))
        header, settings = json.loads(self.metadata["header"]), program.defaults("pir", "Vortex-v0")
        self.problem, source = Problem(header, settings), Source(header, settings, seed=0)
        self.batches = [jax.device_put(source.draw(count)) for count in islice(cycle(SENSOR_COUNTS), batches)]
        _, (data, residual) = jax.jit(self.problem.loss)(self.nets, self.batches[0])
        self.note = f"data loss {data:.2g} and residual {residual:.2g} with wakegym's weights"
        if not max(data, residual) < _LARGEST_LOSS:
            raise RuntimeError(f"JAX does not compute what package pirenc does: {self.note}")

    def save(self, nets: Nets, path: Path) -> None:
        """Writes an encoder that wakegym can read, with the checksum of package nn."""
        tensors = {
            f"{name}.dense{i}.{part}": np.asarray(array)
            for name, layers in nets.items()
            for i, layer in enumerate(layers)
            for part, array in zip(("weight", "bias"), layer, strict=True)
        }
        checksum = hashlib.sha256()
        for key, text in sorted(self.metadata.items()):
            checksum.update(f"metadata {len(key)}:{key} {len(text.encode())}:{text}\n".encode())
        for name, array in sorted(tensors.items()):
            checksum.update(f"tensor {len(name)}:{name} [{' '.join(map(str, array.shape))}]\n".encode())
            checksum.update(array.tobytes())
        save_file(tensors, path, self.metadata | {"sha256": checksum.hexdigest()})


def _compile(setup: _Setup, optimiser: Any) -> Any:
    """Returns the step of an optimiser whose own learning rate is 1."""

    @partial(jax.jit, donate_argnums=0)
    def step(state: Any, batch: Batch, rate: Array) -> Any:
        nets, moments = state
        gradients, _ = jax.grad(setup.problem.loss, has_aux=True)(nets, batch)
        updates, moments = optimiser.update(gradients, moments, nets)
        return optax.tree.add_scale(nets, rate, updates), moments

    return step


def _optimiser(name: str) -> Any:
    return optax.adam(1.0) if name == "Adam" else optax.chain(optax.clip_by_global_norm(1.0), optax.contrib.muon(1.0))


def steps(name: str) -> Samples:
    """Yields the rate of steps with "Adam" or "Muon"."""
    setup, optimiser = _Setup(batches=15), _optimiser(name)
    step, state = _compile(setup, optimiser), (setup.nets, optimiser.init(setup.nets))

    def train() -> int:
        nonlocal state
        for batch in setup.batches:
            state = step(state, batch, 1e-4)
        jax.block_until_ready(state)
        return len(setup.batches)

    return rates(train, setup.note)


def time_to_error() -> Samples:
    setup, optimiser = _Setup(_BATCHES), _optimiser("Muon")
    step = _compile(setup, optimiser)

    def run(steps: int, seed: int) -> tuple[Nets, float]:
        nets = setup.problem.untrained(setup.nets, seed)
        state = jax.block_until_ready((nets, optimiser.init(nets)))
        start = time.perf_counter()
        for i in range(steps):
            done = (i + 0.5) / steps
            rate = targets.MUON_RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            state = step(state, setup.batches[i % len(setup.batches)], rate)
        return jax.block_until_ready(state)[0], time.perf_counter() - start

    def train(steps: int, seed: int, encoder: Path) -> float:
        nets, seconds = run(steps, seed)
        setup.save(nets, encoder)
        return seconds

    run(2 * len(SENSOR_COUNTS), 0)  # This compiles.
    return pir_error.shortest_runs(train)
