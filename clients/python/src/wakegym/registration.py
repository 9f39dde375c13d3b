"""Entries in Gymnasium's registry."""

import os
from collections.abc import Mapping
from dataclasses import fields
from enum import Enum
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from wakegym.batch import NAMESPACE, Batch
from wakegym.step_limit import Spec


def register(env_id: str, max_episode_steps: int | None = None, **defaults: Any) -> None:
    """Makes a server's environment known to Gymnasium as ``wakegym/<env_id>``, with default arguments."""
    if "token" in defaults:
        raise ValueError("the registry is no place for a token; give it to gymnasium.make, or set WAKEGYM_TOKEN")
    gymnasium.register(
        NAMESPACE + env_id.removeprefix(NAMESPACE),
        entry_point="wakegym:Env",
        vector_entry_point="wakegym:VectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"env_id": env_id, **defaults},
    )


class PublicSpec:
    """Amends the spec that Gymnasium assigns: scripts log it, and read the step limit from it."""

    _batch: Batch
    _spec: EnvSpec | None = None
    _limit: int | None = None  # the client's own, where that is sooner than the server's

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            raised = self._batch.raised_max_steps
            kwargs = spec.kwargs | ({"max_steps": raised} if raised else {})
            spec = Spec(**{field.name: getattr(spec, field.name) for field in fields(spec) if field.init})
            spec.kwargs = _plain({name: kwargs[name] for name in kwargs if name not in ("token", "max_episode_steps")})
            spec.server_limit = self._batch.description["max_steps"]
            spec.max_episode_steps = self._limit or spec.server_limit
        self._spec = spec


def _plain(value: Any) -> Any:
    """Returns an argument in types that `EnvSpec.to_json` can write."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return (tuple if isinstance(value, tuple) else list)(_plain(item) for item in value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.value if isinstance(value, Enum) else value
