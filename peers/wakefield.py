"""How far a velocity field is from the wake at Re 100 that wakegym's solver finds on much finer cells."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from peers import program

Array = Any

_NEAR_CYLINDER = 0.4  # Points whose squared radius is below this are left out.


@cache
def _fields() -> dict[str, Array]:
    # Every side runs in a process of its own, so they share a file, which run.sh removes first.
    file = Path(sys.prefix) / "wakefield.json"
    if not file.exists():
        file.write_text(program.output("go", "run", "peers/wakefield.go"))
    return {name: np.array(values) for name, values in json.loads(file.read_text()).items()}


def points() -> Array:
    """Returns the x and the y of each point."""
    return np.reshape(np.meshgrid(_fields()["x"], _fields()["y"], indexing="ij"), (2, -1))


def error(velocity: Array) -> float:
    """Returns the rms error of u and v at the points, as a vector."""
    in_fluid = (points() ** 2).sum(axis=0) > _NEAR_CYLINDER
    return float(np.sqrt(((velocity - _fields()["finer"]) ** 2).sum(axis=0)[in_fluid].mean()))


def solved_error() -> float:
    return error(_fields()["solved"])
