"""The peers' SAC: the whole training loop on one Vortex-v0, with one update per step."""

from typing import Any

import stable_baselines3
from stable_baselines3.common.logger import Logger

import wakegym
from peers import program, targets
from peers.sample import Samples, rates
from peers.torch_tuning import tuned_policy_arguments

_STEPS_PER_CALL = 50


def peer(name: str, activation: str) -> tuple[Any, dict[str, Any]]:
    """Returns the SAC of "SB3" or "SBX", and the arguments of its policy."""
    if name == "SB3":
        return stable_baselines3.SAC, tuned_policy_arguments(activation)
    import jax
    import sbx

    return sbx.SAC, {"activation_fn": getattr(jax.nn, activation)}


def updates(name: str, width: int) -> Samples:
    settings = program.defaults("sac", "Vortex-v0")
    algorithm, policy = peer(name, settings["activation"])
    model = algorithm(
        "MlpPolicy",
        wakegym.make_sb3_vec("Vortex-v0", num_envs=1),
        batch_size=targets.SAC_BATCH,
        learning_starts=targets.SAC_BATCH,
        train_freq=1,
        gradient_steps=1,
        learning_rate=float(settings["learning_rate"]),
        tau=float(settings["tau"]),
        policy_kwargs=policy | {"net_arch": [width, width]},
        device="cpu",
        seed=0,
    )
    model.set_logger(Logger(None, []))
    model.learn(targets.SAC_BATCH + _STEPS_PER_CALL, log_interval=None)

    def learn() -> int:
        before: int = model._n_updates
        model.learn(_STEPS_PER_CALL, log_interval=None, reset_num_timesteps=False)
        return int(model._n_updates - before)

    return rates(learn)
