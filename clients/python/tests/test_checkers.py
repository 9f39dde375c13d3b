"""Gymnasium's and Stable-Baselines3's own checks, on everything that the server lists."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env as gymnasium_check
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as sb3_check

import wakegym

LISTINGS = wakegym.list_envs()

every_observation = pytest.mark.parametrize(
    ("env_id", "observe"),
    [
        (listing["id"], choice)
        for listing in LISTINGS
        for option in listing["options"]
        if option["name"] == "observe"
        for choice in option["choices"]
    ],
)


def test_the_registered_ids_are_the_servers():
    registered = {env_id for env_id in gym.registry if env_id.startswith("wakegym/")}
    assert registered == {f"wakegym/{listing['id']}" for listing in LISTINGS}
    assert all("observe" in [option["name"] for option in listing["options"]] for listing in LISTINGS)


@every_observation
@pytest.mark.parametrize("flatten", [None, True, False])
# Stable-Baselines3 offers advice on any field with more than one axis.
@pytest.mark.filterwarnings("error", "ignore:.*(unconventional shape|an image)")
def test_both_checkers_pass(keep, env_id, observe, flatten):
    env = keep(gym.make(f"wakegym/{env_id}", observe=observe, flatten=flatten))
    gymnasium_check(env.unwrapped)
    sb3_check(env)


@every_observation
def test_ppo_takes_the_named_fields(keep, env_id, observe):
    venv = keep(wakegym.make_sb3_vec(env_id, 2, observe=observe, flatten=False))
    model = PPO("MultiInputPolicy", venv, n_steps=4, batch_size=8, n_epochs=1, seed=0).learn(8)
    assert np.isfinite(model.predict(venv.reset())[0]).all()
