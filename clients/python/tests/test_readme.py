"""The Python of the project's README, taken from the page itself."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")


def test_pip_is_pointed_at_this_package():
    (path,) = re.findall(r"`pip install (\S+)`", README)
    assert (CHECKOUT / path).samefile(Path(__file__).parents[1])


def test_the_example_makes_environments_that_step(keep):
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    names = {}
    exec(example, names)
    for env in keep(names["env"]), keep(names["envs"]):
        env.reset(seed=0)
        env.action_space.seed(0)
        assert env.step(env.action_space.sample())[0] in env.observation_space
