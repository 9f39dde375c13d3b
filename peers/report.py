"""Medians and ratios, as a Markdown table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from peers.contest import Goal, Result, Side, Work


@dataclass(frozen=True)
class Line:
    """One goal, and how it went. A value is None if its side has no figure, and so then is the ratio."""

    work: str
    unit: str
    ours: float | None
    peer_name: str
    peer: float | None
    ratio: float | None
    goal: float | None


def compare(work: Work, goal: Goal, results: dict[str, Result]) -> Line:
    def figure(side: Side) -> float | None:
        return side.recorded if results[side.name].unavailable else results[side.name].median

    def label(side: Side) -> str:
        result = results[side.name]
        if result.unavailable:
            return f"{side.name} (cannot be imported{'' if side.recorded is None else '; an earlier figure'})"
        return f"{side.name} ({result.setting})" if result.setting else side.name

    title = f"… {goal.variant}" if goal.variant else work.title
    if (ours := figure(goal.ours)) is None:  # make_sb3_vec needs Stable-Baselines3.
        title += " (cannot be imported)"
    figures = [(value, side) for side in goal.peers if (value := figure(side)) is not None]
    if not figures:
        return Line(title, work.unit, ours, "; ".join(map(label, goal.peers)), None, None, goal.ratio)
    value, fastest = max(figures, key=lambda pair: work.speed(pair[0]))
    missing = [side for side in goal.peers if side is not fastest and results[side.name].unavailable]
    ratio = None
    if ours is not None:
        ratio = value / ours if work.unit == "s" else ours / value
    return Line(title, work.unit, ours, "; ".join(map(label, [fastest, *missing])), value, ratio, goal.ratio)


def table(lines: Iterable[Line]) -> str:
    rows = ["| Work | Unit | wakegym | Peer | Its median | Times as fast | Goal |", "|---|---|--:|---|--:|--:|---|"]
    for line in lines:
        ratio, goal = "", "" if line.goal is None else f"{line.goal:g}"
        if line.ratio is not None and math.isfinite(line.ratio):
            ratio = f"{math.floor(100 * line.ratio + 1e-9) / 100:.2f}"  # A near miss must not look like the goal.
            if line.goal is not None:
                goal += ": met" if line.ratio >= line.goal else ": missed"
        cells = (line.work, line.unit, _number(line.ours), line.peer_name, _number(line.peer), ratio, goal)
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def _number(value: float | None) -> str:
    """Rounds to three significant digits."""
    if value is None:
        return ""
    if math.isinf(value):
        return "never"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
