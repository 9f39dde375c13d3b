"""Medians and ratios, as a Markdown table, and the results from which the table in docs/speed.md is written."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from string import ascii_uppercase

from peers.contest import Comparison, Result, Work

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
_START, _END = "<!-- written from peers/results.json -->\n", "<!-- end -->\n"


@dataclass(frozen=True)
class Line:
    """A comparison's cells. One without a figure is empty."""

    work: str
    unit: str
    ours: str
    peer_name: str
    peer: str
    ratio: str


@dataclass(frozen=True)
class Record:
    """How a work went."""

    machine: str
    lines: list[Line]


def compare(work: Work, comparison: Comparison, results: dict[str, Result]) -> Line:
    title = f"… {comparison.variant}" if comparison.variant else work.title
    ours = None if results[comparison.ours.name].unavailable else results[comparison.ours.name].median
    if ours is None:  # make_sb3_vec needs Stable-Baselines3.
        title += " (cannot be imported)"
    names = [side.name for side in comparison.peers]
    if missing := [name for name in names if results[name].unavailable]:  # One of them might be the fastest.
        return Line(title, work.unit, _number(ours), f"{', '.join(missing)} (cannot be imported)", "", "")

    name = max(names, key=lambda name: work.speed(results[name].median))
    fastest, ratio = results[name], ""
    if ours is not None and math.isfinite(
        times := fastest.median / ours if work.unit == "s" else ours / fastest.median
    ):
        ratio = f"{math.floor(100 * times + 1e-9) / 100:.2f}"  # It is never rounded up.
    label = f"{name} ({fastest.setting})" if fastest.setting else name
    return Line(title, work.unit, _number(ours), label, _number(fastest.median), ratio)


def table(records: Mapping[str, Record]) -> str:
    machines = dict(zip(dict.fromkeys(record.machine for record in records.values()), ascii_uppercase, strict=False))
    rows = [
        "| Work | Unit | wakegym | Fastest peer | Its median | Times as fast | Machine |",
        "|---|---|--:|---|--:|--:|---|",
    ]
    for record in records.values():
        rows += [f"| {' | '.join(vars(line).values())} | {machines[record.machine]} |" for line in record.lines]
    return "\n".join([*rows, "", *(f"- Machine {letter}: {machine}." for machine, letter in machines.items())]) + "\n"


def load(results: Path = RESULTS) -> dict[str, Record]:
    stored = json.loads(results.read_text())
    return {name: Record(each["machine"], [Line(**line) for line in each["lines"]]) for name, each in stored.items()}


def save(records: Mapping[str, Record], results: Path = RESULTS, page: Path = PAGE) -> None:
    text = with_table(page.read_text(), records)
    stored = {name: asdict(record) for name, record in records.items()}
    results.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n")
    page.write_text(text)


def with_table(page: str, records: Mapping[str, Record]) -> str:
    """Replaces what lies between the page's markers."""
    before, _, rest = page.partition(_START)
    _, found, after = rest.partition(_END)
    if not found:
        raise ValueError(f"the page needs the line {_START.strip()}, and after it {_END.strip()}")
    return f"{before}{_START}\n{table(records)}\n{_END}{after}"


def _number(value: float | None) -> str:
    """Rounds to three significant digits."""
    if value is None:
        return ""
    if math.isinf(value):
        return "never"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
