"""What a measurement gives.

A measurement is a generator. It prepares, compiles and warms up, and then yields one sample for each round.
"""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass

ROUND_SECONDS = 2.0
WARM_UP_SECONDS = 0.5


@dataclass(frozen=True)
class Sample:
    value: float
    note: str = ""
    """Evidence that the work was done properly."""


Samples = Generator[Sample, None, None]


def rates(work: Callable[[], int], note: str = "") -> Samples:
    """Yields how much `work` does in a second. Each call returns how much it did."""

    def rate(seconds: float) -> float:
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            done += work()
        return done / elapsed

    work()  # Whatever is compiled on first use.
    rate(WARM_UP_SECONDS)
    while True:
        yield Sample(rate(ROUND_SECONDS), note)
