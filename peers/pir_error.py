"""The time in which an encoder of Vortex-v0 is trained to a given error, on either side.

The learning rate falls to zero over a run, so a longer run is a new one. Only the run that is reported is timed.
"""

import itertools
import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from peers import program, targets
from peers.sample import Sample, Samples

Training = Callable[[int, int, Path], float]
"""Trains for some steps from a seed, writes the encoder to a file, and returns the seconds that training took."""

_GROWTH = 2 ** (1 / 6)
_FIRST_STEPS, _MOST_STEPS = 2000, 20_000


def error(encoder: Path) -> float:
    return float(json.loads(program.wakegym("pir", "eval", "--json", encoder))["error_velocity"])


def shortest_runs(train: Training) -> Samples:
    """Yields for each seed the time of a run that reaches the error, where the next shorter one does not."""

    def attempt(steps: float, seed: int) -> Sample | None:
        with tempfile.TemporaryDirectory() as directory:
            encoder = Path(directory, "encoder.safetensors")
            seconds = train(round(steps), seed, encoder)
            reached = error(encoder)
        return Sample(seconds, f"{reached:.4f} in {steps:,.0f} steps") if reached <= targets.ENCODER_ERROR else None

    steps: float = _FIRST_STEPS
    for seed in itertools.count():
        found = attempt(steps, seed)
        while found and (shorter := attempt(steps / _GROWTH, seed)):
            found, steps = shorter, steps / _GROWTH
        while not found and steps < _MOST_STEPS:
            steps *= _GROWTH
            found = attempt(steps, seed)
        yield found or Sample(math.inf, "never")


def ours() -> Samples:
    def train(steps: int, seed: int, encoder: Path) -> float:
        flags = (*targets.MUON_FLAGS, "--steps", steps)
        printed = program.wakegym("pir", "train", *flags, "--seed", seed, "--out", encoder, "--json")
        return float(json.loads(printed)["train_seconds"])

    return shortest_runs(train)
