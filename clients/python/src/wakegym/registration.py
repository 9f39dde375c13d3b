"""Entries in Gymnasium's registry."""

from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from wakegym.batch import NAMESPACE, Batch


def register(env_id: str, **defaults: Any) -> None:
    """Makes a server's environment known to Gymnasium as ``wakegym/<env_id>``, with default arguments."""
    if "token" in defaults:
        raise ValueError("the registry is no place for a token; give it to gymnasium.make, or set WAKEGYM_TOKEN")
    gymnasium.register(
        NAMESPACE + env_id.removeprefix(NAMESPACE),
        entry_point="wakegym:Env",
        vector_entry_point="wakegym:VectorEnv",
        kwargs={"env_id": env_id, **defaults},
    )


class PublicSpec:
    """Amends the spec that Gymnasium assigns: scripts log it, and read the step limit from it."""

    _batch: Batch
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            kwargs = {name: value for name, value in spec.kwargs.items() if name != "token"}
            spec = replace(spec, kwargs=kwargs, max_episode_steps=self._batch.description["max_steps"])
        self._spec = spec
