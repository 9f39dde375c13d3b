"""The argument `gyms`: Gymnasium environments for a private server to run."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping

Gyms = str | Iterable[str] | Mapping[str, str | Callable[..., object] | None]


def declarations(gyms: Gyms | None) -> list[str]:
    """Returns the value of each flag --gym: "ID", or "ID=module:function"."""
    if isinstance(gyms, Mapping):
        return [name if maker is None else f"{name}={_path_of(maker)}" for name, maker in gyms.items()]
    listed = list(gyms) if isinstance(gyms, Iterable) and not isinstance(gyms, str) else [gyms] * (gyms is not None)
    if not all(isinstance(each, str) for each in listed):
        raise ValueError(f'gyms must be a list of ids, or a dict from ids to "module:function", not {gyms!r:.64}')
    return [str(each) for each in listed]


def _path_of(maker: str | Callable[..., object]) -> str:
    if isinstance(maker, str):
        return maker
    module, name = getattr(maker, "__module__", "__main__"), getattr(maker, "__qualname__", "")
    if module == "__main__" or not name.isidentifier():
        raise ValueError(f"gyms: other processes cannot import {maker!r:.64}; define it at the top level of a module")
    return f"{module}:{name}"


def worker_variables() -> dict[str, str]:
    """Returns the variables with which a server's workers import what this process can, unless the user has chosen."""
    if chosen := os.environ.get("WAKEGYM_PYTHON"):
        return {"WAKEGYM_PYTHON": chosen}
    return {"WAKEGYM_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(path or os.curdir for path in sys.path)}
