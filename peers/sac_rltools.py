"""RLtools' SAC: its whole training loop in C++, with one update per step."""

import itertools
from contextlib import closing
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
import rltools
import scipy_openblas32 as openblas
from rltools.src import training

import wakegym  # noqa: F401 - it registers the environments
from peers import program, targets
from peers.sample import Samples, rates

_STEPS_PER_CALL = 50
_RECORDED_STEPS = 10_000


class _Recording:
    """Plays back steps of Vortex-v0 whatever the actions, so that RLtools waits for no server."""

    def __init__(self) -> None:
        with closing(gym.make("wakegym/Vortex-v0")) as env:
            self.observation_space, shape = env.observation_space, env.action_space.shape
            self._first, steps = env.reset(seed=0), []
            for _ in range(_RECORDED_STEPS):
                steps.append(env.step(env.action_space.sample()))
                if any(steps[-1][2:4]):
                    env.reset()
        self.action_space = gym.spaces.Box(-1, 1, shape, np.float32)
        self.spec = SimpleNamespace(max_episode_steps=_RECORDED_STEPS)
        self._steps = itertools.cycle(steps)

    def reset(self) -> Any:
        return self._first

    def step(self, _action: Any) -> Any:
        return next(self._steps)


def _compiler_flags(_module: str) -> list[str]:
    """Links the pinned OpenBLAS. RLtools would take the system's, which may be too old to know the processor."""
    return [
        "-DRL_TOOLS_BACKEND_ENABLE_OPENBLAS",
        "-DRL_TOOLS_DISABLE_UNALIGNED_MEMORY_ALLOCATIONS",
        *(f"-Dcblas_{name}=scipy_cblas_{name}" for name in ("sgemm", "dgemm")),
        f"-I{openblas.get_include_dir()}",
        f"-L{openblas.get_lib_dir()}",
        f"-Wl,-rpath,{openblas.get_lib_dir()}",
        f"-l{openblas.get_library()}",
    ]


def updates(width: int) -> Samples:
    settings, recording = program.defaults("sac", "Vortex-v0"), _Recording()
    training.acceleration_flags = _compiler_flags
    each_network = {
        "BATCH_SIZE": targets.SAC_BATCH,
        "HIDDEN_DIM": width,
        "NUM_LAYERS": 3,  # two hidden layers and the output
        "ACTIVATION_FUNCTION": settings["activation"].upper(),
    }
    loop = rltools.SAC(
        lambda: recording,
        interface_name=f"width{width}",
        enable_evaluation=False,
        force_blas=True,
        COLLECT_EPISODE_STATS=False,
        STEP_LIMIT=10**9,
        REPLAY_BUFFER_CAP=10**5,
        CRITIC_POLYAK=1 - float(settings["tau"]),
        OPTIMIZER_ALPHA=float(settings["learning_rate"]),
        **{f"{network}_{name}": value for network in ("ACTOR", "CRITIC") for name, value in each_network.items()},
    ).State(0)

    def learn(steps: int = _STEPS_PER_CALL) -> int:
        for _ in range(steps):
            loop.step()
        return steps

    learn(targets.SAC_BATCH)  # These only fill the replay buffer.
    return rates(learn)
