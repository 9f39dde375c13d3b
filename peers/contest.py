"""Finds each side's best setting, and then lets the sides take turns."""

import statistics
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from peers.sample import Sample
from peers.worker import Call, Setting, UnavailableError, Worker


@dataclass(frozen=True)
class Side:
    name: str
    call: Call
    settings: tuple[Setting, ...] = (Setting(),)
    probe: Call | None = None
    """A rate by which to choose the setting, if the measurement itself is too long or too noisy."""


@dataclass(frozen=True)
class Comparison:
    """A line of the table: our side against the fastest of some peers."""

    ours: Side
    peers: tuple[Side, ...]
    variant: str = ""
    """How this line of the table differs from the work's first."""


@dataclass(frozen=True)
class Work:
    title: str
    unit: str
    comparisons: tuple[Comparison, ...]
    rounds: int = 3

    @property
    def sides(self) -> list[Side]:
        return list({side.name: side for each in self.comparisons for side in (each.ours, *each.peers)}.values())

    def speed(self, value: float) -> float:
        """Turns a value into one for which more is better."""
        return 1 / value if self.unit == "s" else value


@dataclass
class Result:
    samples: list[Sample] = field(default_factory=list)
    setting: str = ""
    unavailable: str = ""

    @property
    def median(self) -> float:
        return statistics.median(sample.value for sample in self.samples)


def run(work: Work, rounds: int) -> dict[str, Result]:
    """Returns the result of each side, by name."""
    results = {side.name: Result() for side in work.sides}
    probed: dict[Call, Setting] = {}
    with ExitStack() as stack:
        workers = {}
        for side in work.sides:
            result = results[side.name]
            try:
                if side.probe is None:
                    worker, first = _fastest(side, side.call, work.speed)
                    result.samples.append(first)
                else:
                    if side.probe not in probed:
                        probe, _ = _fastest(side, side.probe, lambda rate: rate)
                        probe.close()
                        probed[side.probe] = probe.setting
                    worker = Worker(side.call, probed[side.probe])
            except UnavailableError as error:
                result.unavailable = str(error)
                continue
            stack.callback(worker.close)
            workers[side.name], result.setting = worker, worker.setting.name
        for done in range(rounds):
            for name, worker in workers.items():
                if len(results[name].samples) == done:
                    results[name].samples.append(_sample(name, worker))
    return results


def _fastest(side: Side, call: Call, speed: Callable[[float], float]) -> tuple[Worker, Sample]:
    """Takes a sample with each setting, and returns the best with its worker, which the caller must close."""
    with ExitStack() as stack:
        tried = []
        for setting in side.settings:
            worker = Worker(call, setting)
            stack.callback(worker.close)
            tried.append((worker, _sample(side.name, worker)))
        stack.pop_all()
    tried.sort(key=lambda pair: speed(pair[1].value))
    for worker, _ in tried[:-1]:
        worker.close()
    return tried[-1]


def _sample(name: str, worker: Worker) -> Sample:
    sample = worker.sample()
    print(f"  {name:<34}{worker.setting.name:<28}{sample.value:>14,.2f}  {sample.note}", file=sys.stderr, flush=True)
    return sample
