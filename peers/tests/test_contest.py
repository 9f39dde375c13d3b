import json
from pathlib import Path

import pytest

from peers import contest, program
from peers.contest import Comparison, Side, Work
from peers.sample import Sample
from peers.worker import Call, Setting, Worker


@pytest.fixture
def turns(monkeypatch):
    """Replaces the workers by ones whose value is their setting's name, and lists their turns."""
    taken, running = [], set()

    class Scripted:
        def __init__(self, call, setting):
            self.call, self.setting = call, setting
            running.add(self)

        def sample(self):
            assert self in running
            taken.append(self.call.function + self.setting.name)
            return Sample(float(self.setting.name))

        def close(self):
            running.remove(self)

    monkeypatch.setattr(contest, "Worker", Scripted)
    yield taken
    assert not running


def work(unit, probe=None):
    peer = Side("peer", Call("p"), (Setting("2"), Setting("3"), Setting("1")), probe)
    return Work("", unit, (Comparison(Side("ours", Call("w"), (Setting("9"),)), (peer,)),))


@pytest.mark.parametrize(("unit", "best"), [("steps/s", 3), ("s", 1)])
def test_the_peer_keeps_its_best_setting_and_the_sides_alternate(turns, unit, best):
    result = contest.run(work(unit), rounds=3)["peer"]
    assert turns == ["w9", "p2", "p3", "p1", "w9", f"p{best}", "w9", f"p{best}"]
    assert (result.setting, result.samples) == (str(best), [Sample(best)] * 3)


def test_a_probe_is_a_rate_and_gives_no_sample(turns):
    assert contest.run(work("s", Call("probe")), rounds=1)["peer"].samples == [Sample(3)]
    assert turns == ["w9", "probe2", "probe3", "probe1", "p3"]


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.mark.usefixtures("importable")
def test_a_peer_that_cannot_be_imported_leaves_the_others_running():
    ours, absent = Side("ours", Call("ours.sac", (8, 200))), Side("absent", Call("no_such_peer.steps"))
    results = contest.run(Work("", "updates/s", (Comparison(ours, (absent,)),)), rounds=2)
    assert [sample.value > 0 for sample in results["ours"].samples] == [True, True]
    assert "no_such_peer" in results["absent"].unavailable


@pytest.mark.usefixtures("importable")
def test_a_measurement_that_fails_is_an_error():
    worker = Worker(Call("ours.sac", (0, 200)), Setting())
    with pytest.raises(RuntimeError, match=r"ours\.sac failed"):
        worker.sample()
    worker.close()


@pytest.mark.parametrize("agent", ["ppo", "sac"])
def test_the_peers_get_the_defaults_that_a_run_reports(agent, tmp_path):
    flags = ("--agent", agent, "--env", "Sink-v0", "--steps", 1, "--hp", "validation_episodes=1")
    used = json.loads(program.wakegym("train", *flags, "--out", tmp_path, "--json"))["settings"]
    listed = program.defaults(agent, "Sink-v0")
    assert program.integers(listed["convs"]) == used["convs"]
    assert [float(listed[name]) for name in ("envs", "learning_rate")] == [used["envs"], used["learning_rate"]]
