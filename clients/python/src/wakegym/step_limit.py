"""Gymnasium's `max_episode_steps`, reconciled with the server's own limit, the option `max_steps`.

`gymnasium.make` tells an environment nothing of `max_episode_steps`, and wraps it in a TimeLimit from the spec whatever
the environment's options say. It has no hook for either, so this module reads the arguments of its call.
"""

import sys
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

_MAKERS = gymnasium.make.__code__, gymnasium.make_vec.__code__


class Call(NamedTuple):
    """A call of `gymnasium.make` or `make_vec`: the arguments that it names, and the spec that supplies the rest."""

    named: Mapping[str, Any]
    spec: EnvSpec | None


def calling_maker() -> Call | None:
    """Returns the call of Gymnasium's that has called the caller of this function, if there is one."""
    frame = sys._getframe(1).f_back
    if frame is None or frame.f_code not in _MAKERS:
        return None
    limit = frame.f_locals.get("max_episode_steps")
    named = frame.f_locals["kwargs"] | ({} if limit is None else {"max_episode_steps": limit})
    return Call(named, frame.f_locals.get("env_spec"))


def checked_limit(limit: object) -> int | None:
    """Returns `max_episode_steps`, or None where it sets no limit, which Gymnasium also writes as -1."""
    if limit is None or limit == -1:
        return None
    if not (isinstance(limit, int | np.integer) and limit > 0):
        raise ValueError(f"max_episode_steps must be a positive integer or None, not {limit!r}")
    return int(limit)


def is_given(option: str, options: Mapping[str, Any]) -> bool:
    """Returns whether an option is set or varied."""
    return option in options or (isinstance(options.get("vary"), Mapping) and option in options["vary"])


def steps_to_allow(limit: int | None, options: Mapping[str, Any], call: Call | None) -> int | None:
    """Returns the length to which episodes must be able to run: the limit, unless `max_steps` was given beside it."""
    if "max_steps" not in options and is_given("max_steps", options):
        return None  # It varies, and so cannot be raised.
    overrides_spec = call is not None and "max_episode_steps" in call.named and "max_steps" not in call.named
    return limit if overrides_spec or "max_steps" not in options else None


def time_limit(call: Call | None) -> int | None:
    """Returns the limit of the TimeLimit that `gymnasium.make` is about to put around an environment."""
    if call is None or "max_episode_steps" in call.named or call.spec is None:
        return checked_limit(call and call.named.get("max_episode_steps"))
    if isinstance(call.spec, Spec):
        return call.spec.limit_for(call)
    limit, wanted = call.spec.max_episode_steps, call.named.get("max_steps")
    # A spec that was read from JSON. In `make_vec`'s workers it has no kwargs, and the call has them all.
    if call.spec.kwargs and limit is not None and isinstance(wanted, int | np.integer) and wanted > limit:
        raise ValueError(f"the spec would end episodes at {limit} steps; give max_episode_steps={wanted} instead")
    return limit


def batch_limit(limit: int | None, call: Call | None) -> int | None:
    """Returns the limit that `gymnasium.make_vec` has passed on, unless its call replaces a plain spec's."""
    if call is None or isinstance(call.spec, Spec) or "max_episode_steps" in call.named:
        return limit
    return None if "max_steps" in call.named and call.spec and call.spec.max_episode_steps else limit


class Spec(EnvSpec):
    """A spec that states the server's limit, as scripts expect, but does not impose it on a new environment."""

    server_limit: int | None = None

    def limit_for(self, call: Call) -> int | None:
        """Returns `max_episode_steps`, unless the server's limit is the same, or the call replaces that."""
        replaced = call.named.get("max_steps", self.server_limit) != self.server_limit
        return None if replaced or self._limit == self.server_limit else self._limit

    @property
    def max_episode_steps(self) -> int | None:
        call = calling_maker()
        return self._limit if call is None else self.limit_for(call)

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        self._limit = limit

    def __eq__(self, other: object) -> bool:
        names = [field.name for field in fields(self)]
        return isinstance(other, EnvSpec) and all(getattr(self, name) == getattr(other, name) for name in names)
