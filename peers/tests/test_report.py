import math

import pytest

from peers import report, targets
from peers.contest import Comparison, Result, Side, Work
from peers.sample import Sample
from peers.worker import Call
from peers.works import works

OURS, SLOW, FAST = Side("ours", Call("")), Side("slow", Call("")), Side("fast", Call(""))
MISSING = Result(unavailable="No module named 'it'")


def measured(*values, setting=""):
    return Result([Sample(value) for value in values], setting)


def record(unit, machine="one", **results):
    comparison = Comparison(OURS, tuple(side for side in (SLOW, FAST) if side.name in results))
    return report.Record(machine, [report.compare(Work("Work", unit, (comparison,)), comparison, results)])


def row(unit, **results):
    return report.table({"work": record(unit, **results)}).splitlines()[2]


def test_a_rate_is_compared_with_the_highest_median():
    found = row("/s", ours=measured(1, 12345, 99999), slow=measured(1, 2, 9e9), fast=measured(5000, setting="lazy"))
    assert found == "| Work | /s | 12,300 | fast (lazy) | 5,000 | 2.46 | A |"


def test_a_time_is_compared_with_the_lowest_median():
    found = row("s", ours=measured(2), slow=measured(1, math.inf, math.inf), fast=measured(9, 10, math.inf))
    assert found == "| Work | s | 2.00 | fast | 10.0 | 5.00 | A |"


def test_a_ratio_is_not_rounded_up():
    assert row("/s", ours=measured(2.999), fast=measured(1)).endswith("| 2.99 | A |")


def test_a_run_that_never_arrives_says_so():
    assert row("s", ours=measured(math.inf), fast=measured(5)).endswith("| never | fast | 5.00 | 0.00 | A |")
    assert row("s", ours=measured(5), fast=measured(math.inf)).endswith("| never |  | A |")


def test_a_row_with_a_missing_peer_names_it_and_has_no_figure_for_the_others():
    found = row("/s", ours=measured(50), slow=measured(1), fast=MISSING)
    assert found == "| Work | /s | 50.0 | fast (cannot be imported) |  |  | A |"


def test_a_side_of_ours_that_needs_a_missing_library_has_no_figure():
    assert row("/s", ours=MISSING, fast=measured(5)) == "| Work (cannot be imported) | /s |  | fast | 5.00 |  | A |"


def test_saving_keeps_each_works_machine_and_the_rest_of_the_page(tmp_path):
    results, page = tmp_path / "results.json", tmp_path / "speed.md"
    page.write_text("Before\n<!-- written from peers/results.json -->\nstale\n<!-- end -->\nAfter\n")
    records = {name: record("s", name, ours=measured(1), fast=measured(2)) for name in ("old", "new")}
    report.save(records, results, page)
    assert report.load(results) == records
    assert "stale" not in page.read_text()
    assert page.read_text().startswith("Before\n")
    assert page.read_text().endswith("| B |\n\n- Machine A: old.\n- Machine B: new.\n\n<!-- end -->\nAfter\n")

    page.write_text("No markers\n")
    with pytest.raises(ValueError, match="needs the line"):
        report.save(records, results, page)


def test_the_page_shows_the_saved_results_and_describes_every_work():
    page, records, known = report.PAGE.read_text(), report.load(), works(2)
    assert report.with_table(page, records) == page
    for name, saved in records.items():
        assert (saved.lines[0].work, len(saved.lines)) == (known[name].title, len(known[name].comparisons))
    assert [name for name in known if f"`{name}`" not in page] == []


def test_a_wake_outside_its_tolerances_is_flagged():
    assert (
        targets.judge_wake(0.169, 1.43, 0.3, 0.05) == "St 0.169, Cd 1.43 (out of tolerance), Cl 0.3, field error 0.050"
    )
