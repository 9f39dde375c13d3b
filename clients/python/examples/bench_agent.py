"""An outside agent for `wakegym bench`: the cross-entropy method on a linear policy, with one action."""

import json
import os
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wakegym

CANDIDATES, ELITE, SLOTS_EACH, ROUND_STEPS = 25, 5, 8, 100  # A round is as long as the longest episode.

env_id = os.environ["WAKEGYM_ENV"]
where: dict[str, Any] = {"server": os.environ["WAKEGYM_SERVER"], "flatten": True}  # The token is read for us.
options = json.loads(os.environ["WAKEGYM_OPTIONS"])
random = np.random.default_rng(int(os.environ["WAKEGYM_SEED"]))


def act(weights: NDArray[np.float64], obs: Any) -> NDArray[np.float64]:
    return np.tanh((weights[..., :-1] * obs).sum(axis=1) + weights[..., -1])[:, None]


envs = wakegym.VectorEnv(env_id, num_envs=CANDIDATES * SLOTS_EACH, autoreset_mode="SameStep", **where, **options)
mean = np.zeros(envs.reset()[0].shape[1] + 1)
spread = np.full_like(mean, 0.3)
rounds = int(os.environ["WAKEGYM_STEPS"]) // (envs.num_envs * ROUND_STEPS)
validation_steps = int(os.environ["WAKEGYM_VALIDATION_STEPS"])
for _ in range(rounds):
    candidates = random.normal(mean, spread, (CANDIDATES, mean.size))
    obs, _ = envs.reset(seed=int(random.integers(2**51)))
    returns, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    for _ in range(ROUND_STEPS):
        obs, reward, terminated, truncated, _ = envs.step(act(candidates.repeat(SLOTS_EACH, axis=0), obs))
        returns += reward * playing
        playing &= ~(terminated | truncated)
    elite = candidates[returns.reshape(CANDIDATES, SLOTS_EACH).mean(axis=1).argsort()[-ELITE:]]
    mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.02
    # Each validation adds a point to the report's learning curve. All must fit the allowance.
    if count := validation_steps // (rounds * ROUND_STEPS):
        wakegym.evaluate(partial(act, mean), env_id, first_seed=2**52, episodes=count, **where, **options)

for test_options in json.loads(os.environ["WAKEGYM_EVAL_SWEEP"]):
    wakegym.evaluate(partial(act, mean), env_id, episodes=int(os.environ["WAKEGYM_EPISODES"]), **where, **test_options)
