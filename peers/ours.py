"""wakegym's side of the comparisons that do not go through Python, with default settings and threads."""

import csv
import itertools
import json
import math
import re
import subprocess
import tempfile
import time
from pathlib import Path

from peers import program, targets, wakefield
from peers.sample import ROUND_SECONDS, Sample, Samples
from wakegym.private import program as binary


def _curve(run: Path) -> list[dict[str, str]]:
    file = run / "metrics.csv"
    whole_lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return list(csv.DictReader(whole_lines))


def _training_rates(counter: str, *flags: object) -> Samples:
    """Yields how fast a column of metrics.csv rises after the first fifth of a run, which is the warm-up."""
    for seed in itertools.count():
        with tempfile.TemporaryDirectory() as run:
            validation = ("--hp", "validations=5", "--hp", "validation_episodes=1")
            program.wakegym("train", *flags, *validation, "--seed", seed, "--out", run)
            _, first, *_, last = _curve(Path(run))
        yield Sample((int(last[counter]) - int(first[counter])) / (float(last["seconds"]) - float(first["seconds"])))


def sac(width: int, steps: int) -> Samples:
    flags = ("--hidden", f"{width},{width}", "--batch-size", targets.SAC_BATCH, "--hp", "updates_per_step=1")
    return _training_rates("updates", "--agent", "sac", "--envs", 1, "--steps", steps, *flags)


def ppo_throughput(env_id: str) -> Samples:
    settings = program.defaults("ppo", env_id)
    return _training_rates("steps", "--env", env_id, "--steps", 20 * int(settings["envs"]) * int(settings["rollout"]))


def ppo_time_to_target() -> Samples:
    validations = int(program.defaults("ppo", "Vortex-v0")["steps"]) // targets.VALIDATION_SPACING
    flags = ["--hp", f"validations={validations}", "--hp", f"validation_episodes={targets.VALIDATION_EPISODES}"]
    for seed in itertools.count():
        with tempfile.TemporaryDirectory() as run:
            command = [binary(), "train", *flags, "--seed", str(seed), "--out", run]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                sample = _await_target(process, Path(run))
                process.kill()
        yield sample


def _await_target(process: subprocess.Popen[bytes], run: Path) -> Sample:
    while True:
        time.sleep(0.2)
        status = process.poll()
        for point in _curve(run):
            if float(point["success_rate"]) >= targets.SUCCESS_RATE:
                return targets.reached(float(point["seconds"]), int(point["steps"]))
        if status == 0:
            return Sample(math.inf, "never")
        if status is not None:
            raise RuntimeError(f"{process.args!r} failed")


def benchmark(package: str, name: str) -> Samples:
    """Yields the steps per second that a Go benchmark reports."""
    flags = ("-tags", "clients", "-run", "^$", "-bench", f"^Benchmark{name}", "-benchtime", f"{ROUND_SECONDS}s")
    while True:
        (rate,) = re.findall(r"(\S+) steps/s", program.output("go", "test", *flags, f"./{package}"))
        yield Sample(float(rate))


def flow_solve() -> Samples:
    while True:
        with tempfile.TemporaryDirectory() as directory:
            start = time.perf_counter()
            printed = program.wakegym("flow", "solve", "--re", 100, "--out", f"{directory}/wake.flow", "--json")
            seconds = time.perf_counter() - start
        wake = json.loads(printed)
        shedding = wake["strouhal"], wake["mean_drag"], wake["lift_amplitude"]
        yield Sample(seconds, targets.judge_wake(*shedding, wakefield.solved_error()))
