"""Runs a measurement in a process of its own, which sleeps between rounds.

Libraries read their thread settings when they are imported, and must not share a process with their rivals.
"""

import importlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

from peers.sample import Sample


@dataclass(frozen=True)
class Call:
    """A measurement, named as "module.function" within this package, and its arguments."""

    function: str
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Setting:
    """One way to run a program."""

    name: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    one_core: bool = False


class UnavailableError(Exception):
    """A measurement needs a library that cannot be imported."""


class Worker:
    def __init__(self, call: Call, setting: Setting) -> None:
        self.call, self.setting = call, setting
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, json.dumps([call.function, call.arguments, setting.one_core])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | setting.variables,
            text=True,
        )

    def sample(self) -> Sample:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"{self.call.function} failed")
        reply = json.loads(line)
        if "unavailable" in reply:
            raise UnavailableError(reply["unavailable"])
        return Sample(**reply)

    def close(self) -> None:
        self._process.communicate()


def _serve(function: str, arguments: list[Any], one_core: bool) -> None:
    """Answers each line of standard input with a sample. Nothing is imported before the first."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Libraries may print.
    if one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    module, name = function.split(".")
    samples = None
    for _ in sys.stdin:
        try:
            samples = samples or getattr(importlib.import_module(f"peers.{module}"), name)(*arguments)
            reply = vars(next(samples))
        except ImportError as error:
            reply = {"unavailable": str(error)}
        print(json.dumps(reply), file=replies, flush=True)
    if samples is not None:
        samples.close()


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
