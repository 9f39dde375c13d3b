"""The peers' PPO, with wakegym's settings, through its Python client."""

import itertools
import math
import time
from typing import Any

import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

import wakegym
from peers import program, targets
from peers.sample import Sample, Samples, rates
from peers.torch_tuning import tuned_policy_arguments

# clients/python/examples/train_sb3.py, which was tuned for Stable-Baselines3.
_EXAMPLE = {
    "steps": "1000000",
    "envs": "256",
    "rollout": "32",
    "batch_size": "1024",
    "epochs": "4",
    "learning_rate": "0.003",
    "final_rate": "0",
    "gamma": "0.99",
    "gae_lambda": "0.8",
    "entropy": "0.03",
}
_FIELD_SIDE = 32


class _Convolutions(BaseFeaturesExtractor):
    """wakegym's convolutions over the field of a flat Sink-v0 observation. The time follows their output."""

    def __init__(self, observation_space: Any, convs: list[int], activation: Any) -> None:
        layers, channels, side = [], 1, _FIELD_SIDE
        for outputs, kernel, stride in zip(convs[::3], convs[1::3], convs[2::3], strict=True):
            # Padding gives as many windows as wakegym's shortened last stride does.
            padding = ((kernel - side) % stride + 1) // 2
            layers += [torch.nn.Conv2d(channels, outputs, kernel, stride, padding), activation()]
            channels, side = outputs, (side + 2 * padding - kernel) // stride + 1
        super().__init__(observation_space, features_dim=channels * side * side + 1)
        self.layers = torch.nn.Sequential(*layers)

    def forward(self, observations: Any) -> Any:
        field = observations[:, :-1].reshape(-1, _FIELD_SIDE, _FIELD_SIDE, 1).permute(0, 3, 1, 2)
        return torch.cat([self.layers(field).permute(0, 2, 3, 1).flatten(1), observations[:, -1:]], dim=1)


def _environment(env_id: str, settings: dict[str, str]) -> Any:
    venv = wakegym.make_sb3_vec(env_id, int(settings["envs"]), flatten=True)
    # Scaling a whole field in NumPy would cost a peer much, and only its speed is measured there.
    return VecNormalize(venv, norm_obs=env_id != "Sink-v0", gamma=float(settings["gamma"]))


def _model(library: str, env_id: str, settings: dict[str, str], seed: int) -> Any:
    if library == "SBX":
        import jax
        import sbx

        algorithm, policy = sbx.PPO, {"activation_fn": getattr(jax.nn, settings["activation"]), "ortho_init": True}
    else:
        algorithm, policy = stable_baselines3.PPO, tuned_policy_arguments(settings["activation"])
        policy["optimizer_kwargs"]["eps"] = 1e-5  # Its default, which any other argument would displace.
    policy |= {"net_arch": program.integers(settings["hidden"]), "log_std_init": float(settings["log_std"])}
    if env_id == "Sink-v0":
        convolutions = {"convs": program.integers(settings["convs"]), "activation": policy["activation_fn"]}
        policy |= {
            "features_extractor_class": _Convolutions,
            "features_extractor_kwargs": convolutions,
            "share_features_extractor": False,
        }
    rate, final = float(settings["learning_rate"]), float(settings["final_rate"])
    model = algorithm(
        "MlpPolicy",
        _environment(env_id, settings),
        n_steps=int(settings["rollout"]),
        batch_size=int(settings["batch_size"]),
        n_epochs=int(settings["epochs"]),
        learning_rate=lambda remaining: rate * (final + (1 - final) * max(remaining, 0)),
        gamma=float(settings["gamma"]),
        gae_lambda=float(settings["gae_lambda"]),
        clip_range=float(settings["clip"]),
        ent_coef=float(settings["entropy"]),
        max_grad_norm=float(settings["max_grad_norm"]),
        policy_kwargs=policy,
        device="cpu",
        seed=seed * int(settings["envs"]),  # Slot i takes this seed plus i, and runs must not share episodes.
    )
    if env_id == "Sink-v0":
        model.policy.to(memory_format=torch.channels_last)
    model.set_logger(Logger(None, []))
    return model


def throughput(library: str, env_id: str) -> Samples:
    settings = program.defaults("ppo", env_id)
    model = _model(library, env_id, settings, seed=0)
    rollout = int(settings["envs"]) * int(settings["rollout"])

    def learn() -> int:
        # Ending the call from a callback keeps the learning rate that a long run would have.
        before = model.num_timesteps
        stop = _Watcher(lambda: model.num_timesteps >= before + rollout)
        stop.learn(model, int(settings["steps"]), reset_num_timesteps=False)
        return int(model.num_timesteps - before)

    if library == "SBX":
        _compile(model, settings)
    return rates(learn)


class _DoneError(Exception):
    pass


class _Watcher(BaseCallback):
    """Asks whether to stop before each rollout, which is just after a round of updates, and at the end."""

    def __init__(self, done: Any) -> None:
        super().__init__()
        self.done = done

    def learn(self, model: Any, steps: int, **arguments: Any) -> bool:
        try:
            model.learn(steps, callback=self, log_interval=None, **arguments)
        except _DoneError:
            return True
        return bool(self.done())

    def _on_rollout_start(self) -> None:
        if self.done():
            raise _DoneError

    def _on_step(self) -> bool:
        return True


def _success_rate(model: Any) -> float:
    report = wakegym.evaluate(
        lambda obs: model.predict(model.env.normalize_obs(obs), deterministic=True)[0],
        "Vortex-v0",
        episodes=targets.VALIDATION_EPISODES,
        first_seed=targets.FIRST_VALIDATION_SEED,
        num_envs=targets.VALIDATION_EPISODES,
    )
    return float(report["success_rate"])


def _compile(model: Any, settings: dict[str, str]) -> None:
    """Takes an SBX model through all its code, time-outs included, and then puts it back as it was."""
    policy = model.policy
    untrained = policy.actor_state, policy.vf_state, policy.key
    model.learn(128 * model.n_envs, log_interval=None)
    _success_rate(model)
    policy.actor_state, policy.vf_state, policy.key = untrained
    used = model.env
    model.set_env(_environment("Vortex-v0", settings))
    model.env.seed(model.seed)
    used.close()


def _train_to_target(model: Any, steps: int) -> Sample:
    validated = -1

    def on_target() -> bool:
        nonlocal validated
        stage = model.num_timesteps // targets.VALIDATION_SPACING
        due, validated = stage > validated, stage
        return bool(due) and _success_rate(model) >= targets.SUCCESS_RATE

    start = time.perf_counter()
    if _Watcher(on_target).learn(model, steps):
        return targets.reached(time.perf_counter() - start, model.num_timesteps)
    return Sample(math.inf, "never")


def time_to_target(library: str, as_example: bool) -> Samples:
    settings = program.defaults("ppo", "Vortex-v0") | (_EXAMPLE if as_example else {})
    if library == "SB3":
        _model(library, "Vortex-v0", settings, seed=0).learn(1, log_interval=None)  # torch loads parts on first use.
    for seed in itertools.count():
        model = _model(library, "Vortex-v0", settings, seed)
        if library == "SBX":
            _compile(model, settings)
        sample = _train_to_target(model, int(settings["steps"]))
        model.env.close()
        yield sample
