"""Trains Stable-Baselines3's PPO on Vortex-v0, and scores it on the held-out episodes."""

import json

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import wakegym

torch.set_num_threads(1)  # The networks are too small to gain from more.

venv = VecNormalize(wakegym.make_sb3_vec("Vortex-v0", num_envs=256))
model = PPO(
    "MlpPolicy",
    venv,
    n_steps=32,
    batch_size=1024,
    n_epochs=4,
    gae_lambda=0.8,
    ent_coef=0.03,  # With less, it settles for leaving the arena early whenever the way is long.
    learning_rate=lambda remaining: 3e-3 * remaining,
    policy_kwargs={"log_std_init": -1, "activation_fn": torch.nn.ReLU},
    device="cpu",
    seed=0,
    verbose=1,
)
model.learn(1_000_000, log_interval=10)


def policy(obs):
    return model.predict(venv.normalize_obs(obs), deterministic=True)[0]


print(json.dumps(wakegym.evaluate(policy, "Vortex-v0")))
