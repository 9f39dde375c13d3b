"""Gymnasium and Stable-Baselines3 environments for control in fluids.

Importing this package registers the built-in ids, such as ``wakegym/Vortex-v0``.
"""

from typing import TYPE_CHECKING, Any

from wakegym.connection import ServerError
from wakegym.endpoint import list_envs
from wakegym.env import Env
from wakegym.evaluation import episode_table, evaluate
from wakegym.failure import SlotError
from wakegym.flow_import import import_flow
from wakegym.policy import Policy, load_policy
from wakegym.private import live_pages
from wakegym.registration import register
from wakegym.vector import VectorEnv

if TYPE_CHECKING:
    from wakegym.sb3 import SB3VecEnv

__all__ = [
    "Env",
    "Policy",
    "ServerError",
    "SlotError",
    "VectorEnv",
    "episode_table",
    "evaluate",
    "import_flow",
    "list_envs",
    "live_pages",
    "load_policy",
    "make_sb3_vec",
    "register",
]

register("Vortex-v0")
register("Vortex400-v0")
register("VortexChaos-v0")
register("Sink-v0")
register("Cylinder-v0")


def make_sb3_vec(env_id: str, num_envs: int = 1, **arguments: Any) -> "SB3VecEnv":
    """Returns a batch as a Stable-Baselines3 VecEnv. The arguments are those of `wakegym.sb3.SB3VecEnv`."""
    from wakegym.sb3 import SB3VecEnv  # Stable-Baselines3 is optional, and slow to import.

    return SB3VecEnv(env_id, num_envs, **arguments)
