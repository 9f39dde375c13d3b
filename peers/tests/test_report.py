import math

from peers import report, targets
from peers.contest import Goal, Result, Side, Work
from peers.sample import Sample
from peers.worker import Call

OURS, SLOW, FAST = Side("ours", Call("")), Side("slow", Call(""), recorded=20), Side("fast", Call(""))
MISSING = Result(unavailable="No module named 'it'")


def measured(*values, setting=""):
    return Result([Sample(value) for value in values], setting)


def row(unit, ratio, **results):
    goal = Goal(OURS, tuple(side for side in (SLOW, FAST) if side.name in results), ratio)
    return report.table([report.compare(Work("Work", unit, (goal,)), goal, results)]).splitlines()[-1]


def test_a_rate_is_compared_with_the_highest_median():
    found = row("/s", 2, ours=measured(1, 12345, 99999), slow=measured(1, 2, 9e9), fast=measured(5000, setting="lazy"))
    assert found == "| Work | /s | 12,300 | fast (lazy) | 5,000 | 2.46 | 2: met |"


def test_a_time_is_compared_with_the_lowest_median():
    found = row("s", 6, ours=measured(2), slow=measured(1, math.inf, math.inf), fast=measured(9, 10, math.inf))
    assert found == "| Work | s | 2.00 | fast | 10.0 | 5.00 | 6: missed |"


def test_a_near_miss_is_not_rounded_up_to_the_goal():
    assert row("/s", 3, ours=measured(2.999), fast=measured(1)).endswith("| 2.99 | 3: missed |")


def test_a_run_that_never_arrives_meets_no_goal():
    assert row("s", 3, ours=measured(math.inf), fast=measured(5)).endswith("| never | fast | 5.00 | 0.00 | 3: missed |")
    assert row("s", 3, ours=measured(5), fast=measured(math.inf)).endswith("| never |  | 3 |")


def test_a_missing_peer_is_named_and_its_earlier_figure_stands_in():
    found = row("/s", 2, ours=measured(50), slow=MISSING, fast=MISSING)
    assert "| slow (cannot be imported; an earlier figure); fast (cannot be imported) | 20.0 | 2.50 |" in found
    assert row("/s", 2, ours=measured(50), fast=MISSING).endswith("| fast (cannot be imported) |  |  | 2 |")


def test_a_side_of_ours_that_needs_a_missing_library_has_no_figure():
    found = row("/s", 2, ours=MISSING, fast=measured(5))
    assert found == "| Work (cannot be imported) | /s |  | fast | 5.00 |  | 2 |"


def test_a_wake_outside_its_tolerances_is_flagged():
    assert (
        targets.judge_wake(0.169, 1.43, 0.3, 0.05) == "St 0.169, Cd 1.43 (out of tolerance), Cl 0.3, field error 0.050"
    )
