"""What makes torch faster than its defaults, for small networks on a processor."""

from typing import Any

import torch


def tuned_policy_arguments(activation: str) -> dict[str, Any]:
    """Sets torch's switches for this process, and returns arguments for a Stable-Baselines3 policy."""
    torch.set_flush_denormal(True)
    torch.distributions.Distribution.set_default_validate_args(False)
    activations = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}
    return {"activation_fn": activations[activation], "optimizer_kwargs": {"fused": True}}
