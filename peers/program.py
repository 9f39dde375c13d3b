"""Runs wakegym and Go, and reads wakegym's defaults, so that the peers follow when those change."""

import re
import subprocess
from pathlib import Path

from wakegym.private import program

CHECKOUT = Path(__file__).resolve().parents[1]


def output(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), cwd=CHECKOUT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{done.args} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def wakegym(*arguments: object) -> str:
    return output(program(), *arguments)


def simd_path() -> str:
    return output("go", "run", "peers/simdpath.go").strip()


def defaults(learner: str, env_id: str, *flags: str) -> dict[str, str]:
    """Returns the default settings of "ppo", "sac" or "pir", as they would be typed."""
    listing = wakegym(*(["pir", "settings"] if learner == "pir" else ["agents"]), "--env", env_id, *flags)
    (table,) = (table for table in listing.split("\n\n") if table.startswith(f"{learner} "))
    return dict(re.findall(r"^(\w+) +(\S+)", table, re.MULTILINE)[1:])


def integers(setting: str) -> list[int]:
    return [int(part) for part in setting.split(",")]
