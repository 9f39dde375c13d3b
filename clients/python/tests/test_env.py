import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import DOOMED, EASY, SINK, VORTEX, assert_owned, assert_same, random_actions

import wakegym


def test_a_step_has_pythons_types(keep):
    env = keep(gym.make(VORTEX, **EASY))
    obs, info = env.reset(seed=7, options={"start": (4.5, -1), "target": np.array([4.0, 1.5])})
    assert obs[:2].tolist() == [-0.5, 2.5]
    assert info["position"].tolist() == [4.5, -1]
    assert (info["seed"], info["is_success"]) == (7, False)
    _, reward, terminated, truncated, info = env.step(0.5)
    assert [type(x) for x in (reward, terminated, truncated, info["seed"], info["success"])] == [
        float,
        bool,
        bool,
        int,
        bool,
    ]
    assert (terminated, truncated, info["success"], info["is_success"]) == (True, False, True, True)


def test_an_image_makes_a_dict_that_flattens_to_the_flat_observation(keep):
    named, flat = keep(gym.make(SINK)), keep(gym.make(SINK, flatten=True))
    assert [(name, box.shape) for name, box in named.observation_space.items()] == [("field", (32, 32)), ("time", (1,))]
    flattened = gym.wrappers.FlattenObservation(named)
    assert flattened.observation_space == flat.observation_space
    assert_same(flattened.reset(seed=1), flat.reset(seed=1))


@pytest.mark.parametrize("env_id", [VORTEX, SINK])
def test_arrays_belong_to_the_caller(keep, env_id):
    env = keep(gym.make(env_id))
    assert_owned([env.reset(seed=0), env.step([0]), env.step([0]), env.unwrapped.restore(env.unwrapped.snapshot())])


@pytest.mark.parametrize("limit", [{"max_episode_steps": 3}, {"max_steps": 3}])
def test_either_limit_truncates(keep, limit):
    env = keep(gym.make(VORTEX, render_mode=None, **limit))
    env.reset(seed=0)
    assert [env.step([0])[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]
    assert env.spec.max_episode_steps == 3


def test_a_wrapped_environment_is_made_again_from_its_spec(keep):
    env = keep(gym.wrappers.RecordEpisodeStatistics(gym.wrappers.ClipAction(gym.make(VORTEX, observe="phase", **EASY))))
    again = keep(gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())))
    assert_same(again.reset(seed=3), env.reset(seed=3))
    assert again.step(np.zeros(1))[4]["episode"]["l"] == 1


def test_seeds_of_any_size(keep):
    env = keep(gym.make(VORTEX))
    for seed in (0, np.int64(5), 2**53 - 1):
        assert env.reset(seed=seed)[1]["seed"] == seed
    large = [2**53, np.uint64(2**63), 2**64, 2**64 + 1, 2**200]
    hashed = [env.reset(seed=seed)[1]["seed"] for seed in large]
    assert hashed == [env.reset(seed=seed)[1]["seed"] for seed in large]
    assert len({0, 1, *hashed}) == 2 + len(large)
    assert max(hashed) < 2**52


def test_numpy_values_are_options(keep):
    plain = {"swim_speed": 0.5, "max_steps": 7, "observe": "phase", "arena": [1, -2, 7, 2]}
    numpy = {
        "swim_speed": np.float32(0.5),
        "max_steps": np.int8(7),
        "observe": np.str_("phase"),
        "arena": np.array([1, -2, 7, 2]),
    }
    assert keep(gym.make(VORTEX, **numpy)).unwrapped.description["options"] == plain


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"swim_sped": 1}, wakegym.ServerError, 'nearest is "swim_speed"'),
        ({"swim_speed": -1}, wakegym.ServerError, "swim_speed must be a number from 0"),
        ({"env_id": "Vortex-v9"}, wakegym.ServerError, 'unknown environment "Vortex-v9"'),
        ({"swim_speed": {1}}, ValueError, "cannot be sent"),
        ({"max_steps": 2**70}, ValueError, "cannot be sent"),
        ({"flatten": "no"}, ValueError, "flatten must be"),
        ({"server": "127.0.0.1:8765"}, ValueError, "not a server's URL"),
        ({"server": 8765}, ValueError, "server must be a URL"),
        ({"encoders": "mine.safetensors"}, ValueError, "encoders must be a dict"),
        ({"encoders": {"mine": "absent.safetensors"}}, FileNotFoundError, "absent.safetensors"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        gym.make(VORTEX, **arguments)


def test_a_refusal_changes_nothing(keep):
    env, twin = keep(gym.make(VORTEX)), keep(gym.make(VORTEX))
    assert_same(env.reset(seed=0), twin.reset(seed=0))
    for action, code in (([np.nan], "bad_value"), ([0, 0], "bad_shape")):
        with pytest.raises(wakegym.ServerError, match="actions") as refusal:
            env.step(action)
        assert pickle.loads(pickle.dumps(refusal.value)).code == code
    with pytest.raises(wakegym.ServerError, match='nearest is "start"'):
        env.reset(options={"strat": [4, 1]})
    with pytest.raises(ValueError, match="non-negative integer"):
        env.reset(seed=-1)
    assert_same(env.step([0]), twin.step([0]))


def test_a_finished_episode_cannot_be_stepped(keep):
    env = keep(gym.make(VORTEX))
    env.reset(seed=0, options=DOOMED)
    assert env.step([0.5])[2]
    with pytest.raises(wakegym.ServerError, match="finished its episode"):
        env.step([0.5])


@pytest.mark.parametrize("env_id", [VORTEX, SINK])
def test_a_snapshot_restores_in_another_server(keep, serve, env_id):
    env, other = keep(wakegym.Env(env_id)), keep(wakegym.Env(env_id, server=serve()[0]))
    env.reset(seed=4)
    obs, *_, info = env.step([-0.3])
    assert_same(other.restore(env.snapshot()), (obs, info))
    for action in random_actions(3):
        assert_same(other.step(action), env.step(action))
    assert_same(other.reset(), env.reset())


def test_damaged_and_foreign_snapshots_are_refused(keep):
    env, faster = keep(wakegym.Env(VORTEX)), keep(wakegym.Env(VORTEX, swim_speed=1))
    env.reset(seed=0)
    snapshot = env.snapshot()
    with pytest.raises(wakegym.ServerError, match="damaged"):
        env.restore(snapshot[:-1])
    with pytest.raises(wakegym.ServerError, match="other settings"):
        faster.restore(snapshot)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_state(keep, clone):
    env = keep(gym.make(VORTEX))
    assert_same(keep(clone(env)).reset(seed=0), env.reset(seed=0))
    env.step([0.1])
    assert_same(keep(clone(env)).step([0.2]), env.step([0.2]))
