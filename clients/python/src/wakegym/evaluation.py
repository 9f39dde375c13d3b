"""Scores on the held-out episodes, as the server computes them."""

import importlib.metadata
import itertools
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from wakegym.batch import Batch
from wakegym.fields import Array, Observation
from wakegym.slots import ReplyArrays

_SUMMARY_KEYS = ("episodes", "mean_return", "mean_steps", "success_rate", "metrics", "first_seed")
_EPISODE_KEYS = ("returns", "steps", "successes", "episode_metrics", "seeds", "drawn")
_PLANNER = "planner"


def _real_rows(arrays: ReplyArrays) -> Array:
    """Returns the observations, with that of a playing slot in each idle one, which may hold nothing but zeros."""
    if arrays.active.all():
        return arrays.obs
    return np.where(arrays.active[:, None], arrays.obs, arrays.obs[arrays.active.argmax()])


class _Planner:
    """Plays the plan that the server gives at the start of each episode."""

    def __init__(self, batch: Batch, effort: int) -> None:
        self._batch, self._effort = batch, effort
        self._rows: dict[int, Iterator[Array]] = {}  # by slot
        self.unreachable: list[int] = []

    def start(self, started: Array, seeds: Array) -> None:
        plans, unreachable = self._batch.plan(started, self._effort)
        self.unreachable += seeds[unreachable].astype(np.int64).tolist()
        for slot, plan in enumerate(plans):
            if plan is not None:
                self._rows[slot] = itertools.chain(plan, itertools.repeat(plan[-1]))

    def __call__(self, observations: Observation) -> Array:
        actions = np.zeros((self._batch.size, self._batch.action.size), np.float32)
        for slot, rows in self._rows.items():
            actions[slot] = next(rows)
        return actions


def evaluate(
    policy: Callable[[Observation], ArrayLike] | Literal["planner"],
    env_id: str,
    *,
    episodes: int | None = None,
    first_seed: int | None = None,
    num_envs: int | None = None,
    on_start: Callable[[Array], object] | None = None,
    per_episode: bool = False,
    against: Literal["planner"] | None = None,
    effort: int | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """Plays each episode once, by default those of ``wakegym eval``, and returns what that prints with ``--json``.

    `policy` maps the observations of `num_envs` slots to their actions; the score does not depend on that number,
    which by default is the environment's own. If an episode fails, ServerError gives its seed and the cause.
    A policy with memory clears it in `on_start`, which is given the mask of the slots whose episode is new.
    `per_episode` adds lists in seed order, which `episode_table` makes into arrays. ``against="planner"`` adds the
    planner's report on the same episodes, at that `effort`, and the gap to it. The other arguments are those of `Env`,
    except `max_episode_steps` and those for rendering.
    """
    if not (callable(policy) or policy == _PLANNER):
        raise ValueError(f'policy must be a function or "{_PLANNER}", not {policy!r:.64}; load_policy reads a file')
    if against not in (None, _PLANNER):
        raise ValueError(f'against must be "{_PLANNER}" or None, not {against!r:.64}')
    if effort is not None and against is None and callable(policy):
        raise ValueError("effort has no effect without the planner")
    seeds = {"episodes": episodes, "first_seed": first_seed}
    with closing(Batch(env_id, "test_slots" if num_envs is None else num_envs, arguments, evaluate=seeds)) as batch:
        level, gap = 1 if effort is None else effort, {}
        if against is not None:  # first, since the environment may have no planner
            with closing(batch.twin()) as twin:
                planned = _play(twin, _Planner(twin, level))
        report = _play(batch, policy if callable(policy) else _Planner(batch, level), on_start)
        if against is not None:
            gap = _gap(report, planned) | {"against": planned if per_episode else _summary(planned)}
    return (report if per_episode else _summary(report)) | gap


def _play(
    batch: Batch, policy: Callable[[Observation], ArrayLike], on_start: Callable[[Array], object] | None = None
) -> dict[str, Any]:
    """Returns the report of an evaluation, with its episodes."""
    arrays, started = ReplyArrays(batch, batch.reset((), ())), np.ones(batch.size, bool)
    while arrays.active.any() and not arrays.failures:
        if on_start is not None and started.any():
            on_start(started & arrays.active)
        if isinstance(policy, _Planner) and started.any():
            policy.start(started & arrays.active, arrays.info[:, 0])
        arrays = ReplyArrays(batch, batch.step(policy(batch.observation.convert(_real_rows(arrays)))))
        started = arrays.ended
    score, options = batch.score(), batch.description["options"]  # refused if an episode has failed
    score["seeds"] = list(range(score["first_seed"], score["first_seed"] + score["episodes"]))
    if "drawn" in score:
        score["drawn"] = {name: _values(options["vary"][name], score["drawn"][name]) for name in sorted(score["drawn"])}
    if names := [metric["name"] for metric in batch.description.get("metrics", ())]:
        score["episode_metrics"] = {name: score["episode_metrics"][name] for name in names}
    report = {
        "wakegym": importlib.metadata.version("wakegym"),
        "policy": getattr(policy, "__name__", type(policy).__name__),
        **{key: score[key] for key in _SUMMARY_KEYS + _EPISODE_KEYS if score.get(key) is not None},
        "env": batch.description["id"],
        "options": options,
        "fingerprint": batch.description["fingerprint"],
        **{key: batch.description[key] for key in ("in_sample", "caveats") if batch.description.get(key)},
    }
    if isinstance(policy, _Planner):
        report["policy"] = _PLANNER
        if "successes" in score:
            report["unreachable_seeds"] = sorted(policy.unreachable)
    return report | {name: mean for name, mean in score.get("metrics", {}).items() if name not in report}


def _values(choices: list[Any], drawn: list[float]) -> list[Any]:
    """Returns what was drawn. The info gives a number or a boolean as itself, and anything else by its index."""
    by_number = {choice if isinstance(choice, int | float) else i: choice for i, choice in enumerate(choices)}
    return [by_number[number] for number in drawn]


def _summary(report: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the episodes, but not a metric that happens to have the name of one of their keys."""
    return {key: value for key, value in report.items() if key not in _EPISODE_KEYS or isinstance(value, float)}


def _gap(score: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Returns the gap that SPEC.md defines, or nothing where it is not defined."""
    if "successes" not in score:
        are_costs = score["mean_return"] <= 0 > other["mean_return"]
        return {"cost_ratio": score["mean_return"] / other["mean_return"]} if are_costs else {}
    ratios = (np.where(score["successes"], score["steps"], np.inf) / other["steps"])[other["successes"]]
    median = float(np.median(ratios)) if len(ratios) else np.inf
    return {"median_arrival_ratio": median} if np.isfinite(median) else {}


def episode_table(report: dict[str, Any]) -> dict[str, Array]:
    """Returns an array for each column of ``wakegym eval --out``, from a report with ``per_episode=True``."""
    if "seeds" not in report:
        raise ValueError("the report has no episodes; call evaluate with per_episode=True")
    columns = {"seed": report["seeds"], "return": report["returns"], "steps": report["steps"]}
    if "successes" in report:
        columns["success"] = report["successes"]
    for name, values in report.get("episode_metrics", {}).items():
        columns[f"metric_{name}" if name in columns else name] = values
    table = {name: np.array(values) for name, values in columns.items()}
    for name, values in report.get("drawn", {}).items():
        ragged = isinstance(values[0], list) and len(set(map(len, values))) > 1
        table[f"vary_{name}"] = np.array(values, object if ragged else None)
    return table
