"""An outside agent for `wakegym bench`: the cross-entropy method on a linear policy, with one action."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wakegym

CANDIDATES, ELITE, SLOTS_EACH, ROUND_STEPS = 25, 5, 8, 100

env_id = os.environ["WAKEGYM_ENV"]
where: dict[str, Any] = {"server": os.environ["WAKEGYM_SERVER"], "flatten": True}  # The token is read for us.
options = json.loads(os.environ["WAKEGYM_OPTIONS"])
random = np.random.default_rng(int(os.environ["WAKEGYM_SEED"]))


def act(weights: NDArray[np.float64], obs: Any) -> NDArray[np.float64]:
    return np.tanh((weights[..., :-1] * obs).sum(axis=1) + weights[..., -1])[:, None]


envs = wakegym.VectorEnv(env_id, num_envs=CANDIDATES * SLOTS_EACH, autoreset_mode="SameStep", **where, **options)
mean = np.zeros(envs.reset()[0].shape[1] + 1)
spread = np.full_like(mean, 0.3)
for _ in range(int(os.environ["WAKEGYM_STEPS"]) // (envs.num_envs * ROUND_STEPS)):
    candidates = random.normal(mean, spread, (CANDIDATES, mean.size))
    obs, _ = envs.reset(seed=int(random.integers(2**51)))
    returns, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    for _ in range(ROUND_STEPS):
        obs, reward, terminated, truncated, _ = envs.step(act(candidates.repeat(SLOTS_EACH, axis=0), obs))
        returns += reward * playing
        playing &= ~(terminated | truncated)
    elite = candidates[returns.reshape(CANDIDATES, SLOTS_EACH).mean(axis=1).argsort()[-ELITE:]]
    mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.02
    # Each validation adds a point to the report's learning curve.
    wakegym.evaluate(lambda obs, best=mean: act(best, obs), env_id, first_seed=2**52, episodes=100, **where, **options)

test_options, episodes = json.loads(os.environ["WAKEGYM_EVAL_OPTIONS"]), int(os.environ["WAKEGYM_EPISODES"])
wakegym.evaluate(lambda obs: act(mean, obs), env_id, episodes=episodes, **where, **test_options)
