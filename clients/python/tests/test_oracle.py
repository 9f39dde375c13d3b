"""Fields, plans and the results of single episodes."""

import csv
import json
import types

import gymnasium as gym
import msgpack
import numpy as np
import pytest
from support import CRAMPED, SINK, VORTEX, assert_same, assert_same_report, random_actions, run_json

import wakegym
from wakegym.private import program


def straight(obs):
    return np.arctan2(-obs[:, 1].astype(float), -obs[:, 0].astype(float)) / np.pi


def test_the_field_is_what_the_swimmer_feels_and_estimates(keep):
    env = keep(wakegym.Env("Vortex-v0", observe="estimate", flatten=False))
    assert (env.field_channels, env.field_bounds) == (("u", "v", "p"), (1, -2, 8, 2))
    env.reset(seed=3)
    obs, *_, info = env.step([0.2])
    np.testing.assert_allclose(env.field(info["position"])[:2], info["flow"], atol=1e-6)
    np.testing.assert_allclose(env.reconstruction(info["position"])[:2], obs["estimate"], atol=1e-5)
    grid = np.stack(np.meshgrid(np.linspace(1, 8, 30), np.linspace(-2, 2, 20)), -1)
    truth, decoded = env.field(grid), env.reconstruction(grid)
    assert truth.shape == decoded.shape == (20, 30, 3)
    assert np.std(decoded[..., 1] - truth[..., 1]) < 0.5 * np.std(truth[..., 1])
    assert np.isnan(env.field([[0, 0], [1e9, 0]])).all()
    assert env.field(np.zeros((0, 2))).shape == (0, 3)
    for points in [1, 2, 3], "here", None:
        with pytest.raises(ValueError, match="points"):
            env.field(points)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("render_mode", [None, "rgb_array"])
def test_a_batch_gives_the_field_of_the_episode_that_it_shows_and_asking_changes_nothing(keep, mode, render_mode):
    settings = {"num_envs": 3, "autoreset_mode": mode, "render_mode": render_mode, **CRAMPED}
    envs, twin = (keep(gym.make_vec(VORTEX, **settings)) for _ in range(2))
    assert_same(envs.reset(seed=0), twin.reset(seed=0))
    for actions in random_actions(20, 3):
        envs.expert_action()
        result = envs.step(actions)
        assert_same(result, twin.step(actions))
        *_, terminated, truncated, info = result
        gone = (terminated | truncated) & (mode == "NextStep" and render_mode is None)
        felt = envs.field(info["position"]).diagonal()[:2].T
        np.testing.assert_allclose(felt, np.where(gone[:, None], np.nan, info["flow"]), atol=1e-6)


def test_the_expert_earns_the_planners_score(keep):
    for name in "Vortex-v0", "Sink-v0":
        wanted = wakegym.evaluate("planner", name, first_seed=5, episodes=2, per_episode=True)
        envs = keep(wakegym.VectorEnv(name, 2, autoreset_mode="Disabled"))
        envs.reset(seed=5)
        playing, returns = np.ones(2, bool), np.zeros(2)
        while playing.any():
            _, reward, terminated, truncated, _ = envs.step(envs.expert_action(), mask=playing)
            playing, returns = playing & ~terminated & ~truncated, returns + reward
        np.testing.assert_allclose(returns, wanted["returns"], rtol=1e-5)
        assert envs.plan() == [None, None]


def test_a_planner_begins_from_the_present_state_or_says_that_it_cannot(keep):
    env = keep(gym.make(VORTEX))
    env.reset(seed=1)
    env.step(env.unwrapped.expert_action() + np.float32(0.1))
    assert [env.step(action)[-1]["success"] for action in env.unwrapped.plan()][-1]
    env = keep(gym.make(SINK))
    env.reset(seed=1)
    env.step(np.float32([0.123]))
    with pytest.raises(wakegym.ServerError, match="only begin at the start"):
        env.unwrapped.plan()
    with pytest.raises(wakegym.ServerError, match="needs an encoder"):
        env.unwrapped.reconstruction([0.5, 0.5])


@pytest.mark.parametrize(
    ("name", "baseline", "policy", "options", "gap"),
    [
        ("Vortex-v0", "straight", straight, {"swim_speed": 1.5}, "median_arrival_ratio"),
        ("Vortex-v0", "straight", straight, {"max_steps": 9}, None),
        ("Sink-v0", "planner", "planner", {}, "cost_ratio"),
    ],
)
def test_the_gap_to_the_planner_is_that_of_eval(tmp_path, monkeypatch, name, baseline, policy, options, gap):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    flags = [f"--set={option}={value}" for option, value in options.items()]
    command = f"eval --env {name} --policy {baseline} --against planner --episodes 6 --json"
    wanted = run_json(program(), *command.split(), *flags)
    found = wakegym.evaluate(policy, name, against="planner", episodes=6, num_envs=4, **options)
    assert found["against"] == wanted["against"]
    assert_same_report(found, wanted)
    assert gap in found or (gap is None and found["against"]["unreachable_seeds"])


def test_the_table_of_episodes_is_that_of_eval(tmp_path):
    command = "eval --policy straight --episodes 9 --vary flow=re100,re400 --vary swim_speed=1,2 --json --out"
    run_json(program(), *command.split(), tmp_path / "episodes.csv")
    rows = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))
    vary = {"flow": ("re100", "re400"), "swim_speed": np.array([1, 2])}
    report = wakegym.evaluate(straight, "Vortex-v0", episodes=9, vary=vary, per_episode=True)
    table = wakegym.episode_table(json.loads(json.dumps(report)))
    assert list(table) == list(rows[0])[2:]
    assert table.pop("vary_flow").tolist() == [row["vary_flow"] for row in rows]
    assert table.pop("seed").tolist() == [int(row["seed"]) for row in rows]
    for name, column in table.items():
        np.testing.assert_allclose(column, [float(row[name]) for row in rows], rtol=1e-3)


@pytest.mark.parametrize("speeds", [[1, 2], (1.0, np.float32(2)), np.array([1, 2]), range(1, 3)])
def test_every_entry_point_varies_options(keep, speeds):
    vary = types.MappingProxyType({"swim_speed": speeds})
    assert wakegym.evaluate(straight, "Vortex-v0", episodes=1, vary=vary)["options"] == {"vary": {"swim_speed": [1, 2]}}
    vary = {"swim_speed": speeds, "max_steps": [3, 4], "start_disc": np.array([[4, -1, 0.1], [5, -1, 0.1]])}
    env = keep(gym.make(VORTEX, vary=vary, max_episode_steps=50))
    again = keep(gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())))
    drawn = [again.reset(seed=seed)[1]["vary_swim_speed"] for seed in range(8)]
    assert set(drawn) == {1, 2}
    assert keep(gym.make_vec(VORTEX, 8, vary=vary)).reset(seed=0)[1]["vary_swim_speed"].tolist() == drawn
    venv = keep(wakegym.make_sb3_vec("Vortex-v0", 8, seed=0, vary=vary))
    venv.reset()
    assert [info["vary_swim_speed"] for info in venv.reset_infos] == drawn
    assert venv.field([3, 0]).shape == (8, 3)


def test_a_server_that_predates_the_requests_gives_a_clear_error(relay, keep):
    relay.edit_request = lambda request: request | {"op": "other"} if request["op"] in ("field", "plan") else request
    env = keep(wakegym.Env("Vortex-v0", server=relay.url))
    env.reset(seed=0)
    for ask in env.plan, lambda: env.field([3, 0]):
        with pytest.raises(wakegym.ServerError, match="older release") as refusal:
            ask()
        assert refusal.value.code == "unsupported"
    env.step([0])


def test_a_field_of_the_wrong_size_is_not_used(relay, keep):
    env = keep(wakegym.Env("Vortex-v0", server=relay.url))
    env.reset(seed=0)
    relay.deliver = lambda client, frame: client.send(msgpack.packb(msgpack.unpackb(frame) | {"values": b"1234"}))
    with pytest.raises(ConnectionError, match="breaks the protocol"):
        env.field([3, 0])
