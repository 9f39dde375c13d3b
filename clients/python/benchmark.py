"""Prints how many steps a second Python gets from a private server, with random actions."""

import argparse
import statistics
import time
from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np

import wakegym


def rates(step, actions, seconds, rounds):
    """Returns the transitions per second of each round, after one that warms up."""
    measured = []
    for _ in range(1 + rounds):
        transitions, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            for action in actions:
                transitions += step(action)
        measured.append(transitions / elapsed)
    return measured[1:]


def single(env_id, slots):
    env = gym.make(f"wakegym/{env_id}")
    env.reset(seed=0)

    def step(actions):
        _, _, terminated, truncated, _ = env.step(actions[0])
        if terminated or truncated:
            env.reset()
        return 1

    return env, step


def vector(env_id, slots, mode="NextStep"):
    envs = gym.make_vec(f"wakegym/{env_id}", slots, autoreset_mode=mode)
    envs.reset(seed=0)

    def step(actions):
        _, _, terminated, truncated, _ = envs.step(actions)
        # With next-step autoreset, each ending costs its slot a step that is no transition.
        return slots - np.count_nonzero(terminated | truncated) if mode == "NextStep" else slots

    return envs, step


def sb3(env_id, slots):
    venv = wakegym.make_sb3_vec(env_id, slots, seed=0)
    venv.reset()
    return venv, lambda actions: len(venv.step(actions)[1])


def main():
    interfaces = {
        "make": single,
        "make_vec": vector,
        "same_step": partial(vector, mode="SameStep"),
        "make_sb3_vec": sb3,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--env", default="Vortex-v0", help="the environment's id")
    parser.add_argument("--batch", type=int, default=1024, help="the slots of a vector environment")
    parser.add_argument("--seconds", type=float, default=1, help="the length of a round")
    parser.add_argument("--rounds", type=int, default=5, help="the rounds of each interface")
    parser.add_argument("--only", nargs="+", choices=interfaces, default=list(interfaces), help="what to measure")
    args = parser.parse_args()

    print(f"{'interface':<14}{'slots':>6}{'median steps/s':>16}{'slowest':>12}{'fastest':>12}")
    for name in args.only:
        slots = 1 if name == "make" else args.batch
        env, step = interfaces[name](args.env, slots)
        with closing(env):
            shape = (256, slots, env.action_space.shape[-1])
            actions = list(np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32))
            found = rates(step, actions, args.seconds, args.rounds)
        print(f"{name:<14}{slots:>6}{statistics.median(found):>16,.0f}{min(found):>12,.0f}{max(found):>12,.0f}")


if __name__ == "__main__":
    main()
