"""Runs a policy from `wakegym train` with NumPy alone: python numpy_policy.py policy.safetensors"""

import json
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors import safe_open
from safetensors.numpy import load_file

import wakegym


def load(path):
    """Returns a function from rows of flat observations to actions, and the policy file's header."""
    weights, header = load_file(path), json.loads(safe_open(path, "numpy").metadata()["header"])
    arch, low, high = header["arch"], weights["action.low"], weights["action.high"]
    activate = np.tanh if arch["activation"] == "tanh" else lambda x: np.maximum(x, 0)

    def layer(name, x):
        weight = weights[f"actor.{name}.weight"]
        return np.tensordot(x, weight, weight.ndim - 1) + weights[f"actor.{name}.bias"]

    def convolve(x, offset, height, width, convs):
        before, pixels, after = np.split(x, [offset, offset + height * width], axis=1)
        pixels = pixels.reshape(-1, height, width, 1)
        for i, conv in enumerate(convs):
            windows = sliding_window_view(pixels, (conv["kernel"],) * 2, axis=(1, 2))
            down, across = ([*range(0, n - 1, conv["stride"]), n - 1] for n in windows.shape[1:3])
            pixels = activate(layer(f"conv{i}", np.moveaxis(windows[:, down][:, :, across], 3, -1)))
        return np.hstack([pixels.reshape(len(x), -1), before, after])

    def policy(obs):
        x = np.clip((obs - weights["obs.mean"]) * weights["obs.scale"], -10, 10)
        if "image" in arch:
            x = convolve(x, **arch["image"])
        for i in range(len(arch["hidden"])):
            x = activate(layer(f"dense{i}", x))
        x = layer(f"dense{len(arch['hidden'])}", x)[:, : len(low)]
        return (low + high) / 2 + (high - low) / 2 * (np.tanh(x) if header["squash"] else np.clip(x, -1, 1))

    return policy, header


if __name__ == "__main__":
    policy, header = load(sys.argv[1])
    print(json.dumps(wakegym.evaluate(policy, header["env"]["id"], flatten=True, **header["env"]["options"])))
