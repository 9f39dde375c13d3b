"""The peers' SAC: the whole training loop on one Vortex-v0, with one update per step."""

from typing import Any

import stable_baselines3
from stable_baselines3.common.logger import Logger

import wakegym
from peers import program, targets
from peers.sample import Samples, rates
from peers.torch_tuning import tuned_policy_arguments

_STEPS_PER_CALL = 50


def _updates(algorithm: Any, policy: dict[str, Any], width: int) -> Samples:
    settings = program.defaults("sac", "Vortex-v0")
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


def sb3(width: int) -> Samples:
    activation = program.defaults("sac", "Vortex-v0")["activation"]
    return _updates(stable_baselines3.SAC, tuned_policy_arguments(activation), width)


def sbx(width: int) -> Samples:
    import jax
    import sbx

    activation = program.defaults("sac", "Vortex-v0")["activation"]
    return _updates(sbx.SAC, {"activation_fn": getattr(jax.nn, activation)}, width)
