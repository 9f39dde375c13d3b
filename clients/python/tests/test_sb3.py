"""The native VecEnv, with make_vec_env's DummyVecEnv of monitored environments as the oracle."""

import numpy as np
import pytest
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize
from support import CRAMPED, DOOMED, EASY, SINK, VORTEX, assert_owned, assert_same, random_actions

import wakegym


def assert_same_play(native, oracle, steps):
    assert_same(native.reset(), oracle.reset())
    ends = 0
    for actions in random_actions(steps, native.num_envs):
        (obs, reward, done, infos), wanted = native.step(actions), oracle.step(actions)
        for slot in np.flatnonzero(done):
            episode, monitored = infos[slot].pop("episode"), wanted[3][slot].pop("episode")
            assert episode == {"r": pytest.approx(monitored["r"], abs=1e-5), "l": monitored["l"], "t": episode["t"]}
            assert_same(native.reset_infos[slot], oracle.reset_infos[slot])
            ends += 1
        assert_same((obs, reward, done, infos), (wanted[0], wanted[1].astype(np.float32), *wanted[2:]))
    assert ends > 0


@pytest.mark.parametrize(
    ("env_id", "arguments"), [(VORTEX, CRAMPED), (VORTEX, CRAMPED | {"max_episode_steps": 4}), (SINK, {"steps": 3})]
)
def test_it_equals_make_vec_env(keep, env_id, arguments):
    native = keep(wakegym.make_sb3_vec(env_id, 4, seed=5, full_info=True, **arguments))
    assert_same_play(native, keep(make_vec_env(env_id, 4, seed=5, env_kwargs=arguments)), 30)


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_subprocesses_play_the_same_episodes(keep, method):
    native = keep(wakegym.make_sb3_vec(VORTEX, 1, seed=5, full_info=True, **CRAMPED))
    settings = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": method}}
    assert_same_play(native, keep(make_vec_env(f"wakegym:{VORTEX}", 1, seed=5, env_kwargs=CRAMPED, **settings)), 10)


def test_only_an_episodes_last_info_has_the_fields(keep):
    venv = keep(wakegym.make_sb3_vec("Vortex-v0", 2, seed=0))
    venv.set_options([DOOMED, {}])
    results = [venv.reset(), venv.step(np.array([[0.5], [0]]))]
    ended, running = results[1][3]
    assert (ended["is_success"], ended["TimeLimit.truncated"], ended["episode"]["l"]) == (False, False, 1)
    assert running == {"TimeLimit.truncated": False}
    assert_owned(results)


def test_snapshots(keep):
    venv = keep(wakegym.make_sb3_vec("Vortex-v0", 2, seed=0))
    obs = venv.reset()
    assert_same(venv.restore(venv.snapshot()[::-1]), obs[::-1])


@pytest.mark.filterwarnings("error::UserWarning")
def test_ppo_sees_episodes_and_successes_through_wrappers(keep, tmp_path):
    venv = VecNormalize(VecFrameStack(keep(wakegym.make_sb3_vec("Vortex-v0", 4, **EASY)), 2))
    model = PPO("MlpPolicy", venv, n_steps=4, batch_size=16, n_epochs=1, seed=0).learn(16)
    assert list(model.ep_success_buffer) == [True] * 16
    assert [episode["l"] for episode in model.ep_info_buffer] == [1] * 16
    venv.save(tmp_path / "statistics")
    returns, _ = evaluate_policy(
        model, VecNormalize.load(tmp_path / "statistics", venv.venv), 4, return_episode_rewards=True
    )
    assert all(90 < raw < 100 for raw in returns)


def test_sac_is_told_of_time_outs(keep):
    model = SAC("MlpPolicy", keep(wakegym.make_sb3_vec("Vortex-v0", max_steps=2)), buffer_size=8, seed=0)
    assert model.learn(4).replay_buffer.timeouts[:4, 0].tolist() == [0, 1, 0, 1]


def test_habits_from_sb3_get_advice(keep):
    with pytest.raises(ValueError, match="num_envs"):
        wakegym.make_sb3_vec(VORTEX, n_envs=4)
    model = PPO("MlpPolicy", keep(wakegym.make_sb3_vec(VORTEX)))
    with pytest.raises(ValueError, match=r"predict, take its \[0\]"):
        wakegym.evaluate(model.predict, VORTEX)
