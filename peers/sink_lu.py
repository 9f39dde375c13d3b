"""Sink-v0 with its default options, by SciPy's sparse LU.

Central differences on 64 × 64 cells and two second-order implicit sub-steps meet the tolerance of the task's returns;
32 × 32 cells do not. One factorisation serves a whole episode.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

import wakegym  # noqa: F401 - it registers the environments
from peers.sample import Samples, rates

Array = Any

_CELLS, _SUB_STEPS = 64, 2
_STEPS, _TIME_STEP, _DIFFUSIVITY = 25, 0.02, 0.5
_H, _DT = 1 / _CELLS, _TIME_STEP / _SUB_STEPS
_EDGES = np.linspace(0, 1, _CELLS + 1)
_CENTRES = _EDGES[:-1] + _H / 2


def _peak(centre: float, width: float) -> Array:
    """Returns the mean of exp(−|x − centre| / width) over each cell."""
    offset = _EDGES - centre
    return np.diff(np.sign(offset) * -np.expm1(-np.abs(offset) / width)) * width / _H


def _differences(last_ghost: float) -> tuple[Any, Any]:
    """Returns d/dx and d²/dx², given ghost cells of −1 times the first cell and `last_ghost` times the last."""
    padded = sparse.eye_array(_CELLS + 2, _CELLS, k=-1, format="lil")
    padded[0, 0], padded[-1, -1] = -1, last_ghost
    padded = padded.tocsr()
    return (padded[2:] - padded[:-2]) / (2 * _H), (padded[2:] - 2 * padded[1:-1] + padded[:-2]) / _H**2


class Sink:
    """The field is indexed [y][x]."""

    def __init__(self) -> None:
        (dx, dxx), (dy, dyy), same = _differences(1), _differences(-1), sparse.eye_array(_CELLS)
        self.along_x, self.along_y = sparse.kron(same, dx, "csr"), sparse.kron(dy, same, "csr")
        diffusion = _DIFFUSIVITY * (sparse.kron(same, dxx, "csr") + sparse.kron(dyy, same, "csr"))
        self.without_stream = sparse.eye_array(_CELLS**2) * 1.5 / _DT - diffusion
        self.sink_across = -2.5 * _peak(0.5, 0.025)

    def reset(self, source: Sequence[float], phi: float) -> Array:
        s = np.tile(np.sin(2 * np.pi * (_CENTRES - phi)), _CELLS)[:, None]
        matrix = self.without_stream + self.along_x * np.sqrt(12.5**2 - 0.75**2 * s * s) + self.along_y * (-12.5 * s)
        # The fastest of SuperLU's orderings and modes. The matrix is diagonally dominant, so it needs no pivots.
        # Transposed solves take a third less time, so the transpose is factorised.
        self.lu = splu(
            matrix.astype(np.float32).T.tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=1,
            options={"SymmetricMode": True},
        )
        self.u = self.before = np.zeros(_CELLS**2, np.float32)
        self.forcing = np.zeros(_CELLS**2, np.float32)
        return self._advance(500 * np.outer(_peak(source[1], 0.01), _peak(source[0], 0.01)))[0]

    def step(self, action: float) -> tuple[Array, float]:
        return self._advance(np.outer(_peak((min(max(action, -1), 1) + 1) / 2, 0.05), self.sink_across))

    def _advance(self, added: Array) -> tuple[Array, float]:
        """Takes BDF2 sub-steps, and returns the observation and the reward."""
        added = added.astype(np.float32).ravel()
        self.forcing += added
        # The field's rate jumps with the forcing. Giving the past the new rate keeps the scheme second-order.
        self.before = self.before - _DT * added
        for _ in range(_SUB_STEPS):
            known = (2 * self.u - 0.5 * self.before) / _DT + self.forcing
            self.before, self.u = self.u, self.lu.solve(known, trans="T")
        field = self.u.reshape(_CELLS, _CELLS)
        rows, polluted = field[::2] + field[1::2], np.maximum(field[:, 3 * _CELLS // 4 :], 0)
        return (rows[:, ::2] + rows[:, 1::2]) / 4, -1e7 * _TIME_STEP * _H**2 * float(np.vdot(polluted, polluted))


def worst_disagreement(episodes: int) -> float:
    """Returns the largest gap to wakegym's return on a fine grid, in tolerances of 1 % + 0.1."""
    sink, random, worst = Sink(), np.random.default_rng(0), 0.0
    with closing(gym.make("wakegym/Sink-v0", grid=128)) as env:
        for seed in range(episodes):
            _, info = env.reset(seed=seed)
            sink.reset(info["source"], float(info["phi"]))
            actions = random.uniform(-1, 1, (_STEPS, 1)).astype(np.float32)
            ours = sum(float(env.step(action)[1]) for action in actions)
            theirs = sum(sink.step(action.item())[1] for action in actions)
            worst = max(worst, abs(theirs - ours) / (0.01 * abs(ours) + 0.1))
    return worst


def steps() -> Samples:
    episodes = 16
    worst = worst_disagreement(episodes)
    note = f"{episodes} returns are within {worst:.2f} tolerances of wakegym's at `grid=128`"
    if not worst <= 1:
        raise RuntimeError(f"SciPy and wakegym disagree: {note}")
    sink, random = Sink(), np.random.default_rng(0)

    def episode() -> int:
        sink.reset((random.uniform(0.1, 0.25), random.uniform(0.1, 0.9)), random.uniform(-0.3, 0))
        return len([sink.step(action) for action in random.uniform(-1, 1, _STEPS).tolist()])

    return rates(episode, note)
