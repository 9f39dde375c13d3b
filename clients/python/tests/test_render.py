import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RenderCollection
from support import CRAMPED, SINK, VORTEX, assert_owned, assert_same, random_actions

import wakegym

SMALL = {"render_mode": "rgb_array", "render_width": 64}


def test_a_frame_is_rgb_and_follows_the_episode(keep):
    env = keep(RenderCollection(gym.make(SINK, render_mode="rgb_array", steps=2)))
    env.reset(seed=1)
    for action in random_actions(2):
        env.step(action)
    frames = env.render()
    assert [(frame.shape, frame.dtype) for frame in frames] == [((480, 480, 3), np.uint8)] * 3
    assert len({frame.tobytes() for frame in frames}) == 3
    assert env.metadata["render_fps"] == 10
    assert_owned(frames)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("limit", [{}, {"max_episode_steps": 3}])
def test_a_batch_steps_and_draws_as_single_environments_do(keep, mode, limit):
    arguments = SMALL | CRAMPED | limit
    ours = keep(gym.make_vec(VORTEX, 3, autoreset_mode=mode, **arguments))
    theirs = keep(gym.make_vec(VORTEX, 3, "sync", {"autoreset_mode": gym.vector.AutoresetMode(mode)}, **arguments))
    assert_same(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    for actions in random_actions(20, 3):
        assert_same(ours.step(actions)[:2], theirs.step(actions)[:2])
        assert_same(ours.render(), theirs.render())
    assert_same(ours.reset()[0], theirs.reset()[0])


def test_a_finished_episode_that_is_restored_gives_way_to_the_next(keep):
    envs = keep(gym.make_vec(SINK, 1, steps=1, **SMALL))
    envs.reset(seed=0)
    envs.step([[0]])
    finished, following = envs.snapshot(), envs.step([[0]])
    envs.restore(finished)
    assert_same(envs.step([[0]]), following)


def test_stable_baselines3_tiles_the_slots_asked_for(keep):
    venv = keep(wakegym.make_sb3_vec("Sink-v0", 9, seed=0, render_slots=4, **SMALL))
    venv.reset()
    env = keep(gym.make(SINK, **SMALL))
    env.reset(seed=3)
    assert venv.render().shape == (128, 128, 3)
    assert_same(venv.render()[64:, 64:], env.render())
    assert venv.metadata["render_fps"] == 10


def test_mistakes_are_named(keep):
    with pytest.raises(ValueError, match="render_mode must be"):
        wakegym.Env("Sink-v0", render_mode="ansi")
    with pytest.raises(ValueError, match="no effect"):
        wakegym.Env("Sink-v0", render_width=100)
    with pytest.raises(ValueError, match="render_slots must be"):
        wakegym.VectorEnv("Sink-v0", render_slots=0, **SMALL)
    with pytest.raises(wakegym.ServerError, match="width must be from 64"):
        keep(wakegym.Env("Sink-v0", render_mode="rgb_array", render_width=5)).render()
    with pytest.warns(UserWarning, match="draws nothing"):
        assert keep(wakegym.Env("Sink-v0")).render() is None
