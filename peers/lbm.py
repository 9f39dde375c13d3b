"""The wake of a cylinder at Re 100, by lbmpy's generated D2Q9 kernels in float32."""

import os
import time
from typing import Any, NamedTuple

import numpy as np
import pystencils as ps
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_update_rule
from lbmpy.boundaries import QuadraticBounceBack
from lbmpy.boundaries.boundaryhandling import LatticeBoltzmannBoundaryHandling
from pystencils.timeloop import TimeLoop
from scipy.ndimage import map_coordinates

from peers import targets, wakefield
from peers.sample import Sample, Samples

Array = Any

_REYNOLDS = 100
_MEASURED_TIME = 14  # Enough to hold a whole period, wherever it starts.
_LONGEST_PERIOD, _PHASE_SPACING = 6.3, 0.02


class Case(NamedTuple):
    """Lengths are in diameters, and times in diameters per free-stream speed."""

    cells: int  # per diameter
    speed: float  # of the free stream, in cells per step
    upstream: float
    downstream: float
    half_width: float
    duration: float


# The cheapest cases found that cover the window of wakegym's flows and stay within a share of the tolerances, also
# when run for longer. The single-relaxation method is the fastest, and was no less accurate than lbmpy's others.
_CASES = {
    "coarse": (Case(cells=7, speed=0.15, upstream=9, downstream=15.5, half_width=7, duration=22), 1.0),
    "fine": (Case(cells=13, speed=0.13, upstream=17, downstream=15.5, half_width=14, duration=36), 0.25),
    # The case that came nearest to the accuracy of wakegym's field.
    "finest": (Case(cells=20, speed=0.07, upstream=24, downstream=20, half_width=22, duration=36), 0.25),
}


class Wake:
    """The ghost cells round the domain hold the free stream's equilibrium, which costs nothing and lets sound out."""

    def __init__(self, case: Case) -> None:
        self.case, stencil = case, LBStencil(Stencil.D2Q9)
        size = (round((case.upstream + case.downstream) * case.cells), 2 * round(case.half_width * case.cells))
        self.centre = np.array([round(case.upstream * case.cells), size[1] / 2])
        self.directions = np.array(stencil.stencil_entries)
        self.opposite = np.array([stencil.index(entry) for entry in stencil.inverse_stencil_entries])

        self.data = ps.create_data_handling(size)
        source, target = (self.data.add_array(name, 9, np.float32, layout="fzyx") for name in ("f", "next"))
        rate = 1 / (3 * case.speed * case.cells / _REYNOLDS + 0.5)
        rule = create_lb_update_rule(
            lbm_config=LBMConfig(stencil=stencil, method=Method.SRT, relaxation_rate=rate),
            lbm_optimisation=LBMOptimisation(symbolic_field=source, symbolic_temporary_field=target, cse_global=True),
        )
        self.weights = np.array(rule.method.weights, float)
        config = ps.CreateKernelConfig(target=ps.Target.auto_cpu(), default_dtype="float32", ghost_layers=1)
        config.cpu.openmp.enable = os.environ.get("OMP_NUM_THREADS") != "1"
        config.cpu.vectorize.enable = True
        config.cpu.vectorize.assume_inner_stride_one = True
        kernel = ps.create_kernel(rule, config).compile()

        cylinder = QuadraticBounceBack(rate, init_wall_distance=self._measure_links, data_type="float32")
        boundary = LatticeBoltzmannBoundaryHandling(rule.method, self.data, "f", default_dtype="float32")
        boundary.set_boundary(cylinder, mask_callback=lambda x, y: self._squared_radius(x, y) < 0.25)
        self.loop = TimeLoop(steps=2)
        for _ in range(2):
            boundary.add_fixed_steps(self.loop)
            self.loop.add_call(kernel, {name: self.data.cpu_arrays[name] for name in ("f", "next")})
            self.data.swap("f", "next")

    def _squared_radius(self, x: Array, y: Array) -> Array:
        return ((x - self.centre[0]) ** 2 + (y - self.centre[1]) ** 2) / self.case.cells**2

    def _measure_links(self, boundary_data: Any, **_: Any) -> None:
        """Sets where each link meets the cylinder, and notes which populations travel along it."""
        links = boundary_data.index_array
        cells, along = np.stack([links["x"], links["y"]], axis=1), self.directions[links["dir"]]
        self.links, self.leaving = along.astype(np.float32), (*cells.T, links["dir"].copy())
        self.entering = (*(cells + along).T, self.opposite[links["dir"]])
        start = cells - 0.5 - self.centre
        a, b, c = (along**2).sum(1), (along * start).sum(1), (start**2).sum(1) - self.case.cells**2 / 4
        links["q"] = (-b - np.sqrt(b * b - a * c)) / a

    def _start(self) -> None:
        """Sets potential flow, which makes little sound, and a rough vortex street, which soon becomes the true one."""
        case, f = self.case, self.data.cpu_arrays["f"]
        x, y = ((np.arange(f.shape[axis], dtype=np.float32) - 0.5 - self.centre[axis]) / case.cells for axis in (0, 1))
        z = (x[:, None] + 1j * y).astype(np.complex64)
        z[abs(z) < 0.5] = 0.5
        behind = np.maximum(z.real, 0)
        deficit = np.tanh(3 * behind) * np.exp(-behind / 4 - 2.5 * z.imag**2)
        waves = 1.2 * np.tanh(behind / 2) * np.sin(2 * np.pi * behind / 5) * np.exp(-0.5 * z.imag**2)
        flow = np.conj(1 - 0.25 / z**2) * (1 - deficit) + 1j * waves
        flow[[0, -1]] = flow[:, [0, -1]] = 1
        u, v = case.speed * flow.real, case.speed * flow.imag
        rest = 1.5 * (case.speed**2 - 2 * (u * u + v * v))  # With Bernoulli's pressure.
        for i, ((cx, cy), weight) in enumerate(zip(self.directions.tolist(), self.weights.tolist(), strict=True)):
            along = cx * u + cy * v
            f[..., i] = weight * (3 * along + 4.5 * along * along + rest)
        self.data.cpu_arrays["next"][...] = f

    def _force(self) -> Array:
        """Returns the drag and lift coefficients, from the momentum that the links exchange."""
        f = self.data.cpu_arrays["next"]  # What the last step read.
        return (f[self.leaving] + f[self.entering]) @ self.links / (0.5 * self.case.speed**2 * self.case.cells)

    def shedding(self) -> tuple[float, float, float]:
        """Runs from the start, and returns the last whole period's Strouhal number, mean drag and lift amplitude."""
        steps_per_time = self.case.cells / self.case.speed
        stride = 2 * round(steps_per_time / 16)
        self._start()
        self.loop.run(2 * round((self.case.duration - _MEASURED_TIME) * steps_per_time / 2))
        forces = []
        for _ in range(round(_MEASURED_TIME * steps_per_time / stride)):
            self.loop.run(stride)
            forces.append(self._force())
        drag, lift = np.transpose(forces)
        rises = np.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))[-2:]
        first, last = rises + lift[rises] / (lift[rises] - lift[rises + 1])
        period = slice(*rises)
        return steps_per_time / (stride * (last - first)), drag[period].mean(), np.ptp(lift[period]) / 2

    def field_error(self) -> float:
        """Runs on for a period, and returns the error of the velocity at the phase that fits best."""
        case, errors = self.case, []
        at = wakefield.points() * case.cells + 0.5 + self.centre[:, None]
        steps_per_time = case.cells / case.speed
        stride = 2 * max(1, round(_PHASE_SPACING * steps_per_time / 2))
        for _ in range(round(_LONGEST_PERIOD * steps_per_time / stride)):
            self.loop.run(stride)
            f = self.data.cpu_arrays["f"]
            populations = [map_coordinates(f[..., i], at, order=1, mode="nearest") for i in range(f.shape[-1])]
            errors.append(wakefield.error(self.directions.T @ populations / case.speed))
        return min(errors)


def solve(accuracy: str) -> Samples:
    case, share = _CASES[accuracy]
    wake = Wake(case)
    while True:
        start = time.perf_counter()
        shedding = wake.shedding()
        seconds = time.perf_counter() - start
        yield Sample(seconds, targets.judge_wake(*shedding, wake.field_error(), share))
