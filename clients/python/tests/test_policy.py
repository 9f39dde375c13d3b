"""load_policy, with `wakegym eval` as the oracle."""

import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from support import SAMPLES, assert_same_report, run_json

import wakegym
from wakegym.policy import _checksum
from wakegym.private import program

SAC = SAMPLES / "sac" / "policy.safetensors"


@pytest.mark.parametrize(
    "flags",
    [
        "--agent ppo --steps 40000",
        "--agent ppo --steps 8000 --hp activation=relu --hidden 16",
        "--agent sac --steps 6000",
        "--agent sac --steps 2000 --hp activation=tanh --hidden 16,8,16",
        "--agent ppo --steps 1000 --env Sink-v0",
        "--agent sac --steps 1200 --env Sink-v0 --batch-size 8 --hp buffer_size=400 --set steps=4",
        "--agent ppo --steps 4000 --set history=3 --set sensor_delay=1 --vary swim_speed=0.7,0.9",
        "--agent ppo --steps 400 --env Sink-v0 --set history=2 --set steps=4",
    ],
)
def test_numpy_takes_the_actions_that_go_takes(relay, tmp_path, flags):
    run_json(program(), "train", *flags.split(), "--hp", "validations=1", "--out", tmp_path, "--json")
    path = tmp_path / "policy.safetensors"
    wanted = run_json(program(), "eval", "--policy", path, "--episodes", 16, "--server", relay.url, "--json")

    policy = wakegym.load_policy(tmp_path)
    moves = [(request, reply) for request, reply in relay.exchanges if request["op"] in ("reset", "step")]
    active = np.concatenate([np.frombuffer(reply["active"], bool) for _, reply in moves[:-1]])
    obs = np.concatenate([np.frombuffer(reply["obs"], "<f4").reshape(16, -1) for _, reply in moves[:-1]])
    actions = np.concatenate([np.frombuffer(request["actions"], "<f4") for request, _ in moves[1:]])
    assert np.ptp(actions[active]) > 1e-4
    np.testing.assert_allclose(policy(obs)[active, 0], actions[active], atol=1e-5)
    assert policy(obs[:0]).shape == (0, 1)
    env = policy.header["env"]
    assert_same_report(wakegym.evaluate(policy, env["id"], episodes=16, flatten=True, **env["options"]), wanted)


def test_a_history_leaves_a_flat_observation_flat(keep):
    assert keep(wakegym.Env("Vortex-v0", history=3)).observation_space.shape == (3 * 4 + 2,)
    assert "past_field" in keep(wakegym.Env("Sink-v0", history=3)).observation_space.spaces


@pytest.mark.filterwarnings("ignore:the flow once is registered but not used")
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/policy.safetensors")), ids=lambda path: path.parent.name)
def test_released_policies_score_as_in_go(path):
    flow = SAMPLES / "once.flow"
    wanted = run_json(program(), "eval", "--policy", path, "--episodes", 50, "--flow", f"once={flow}", "--json")
    policy = wakegym.load_policy(str(path))
    found = wakegym.evaluate(policy, wanted["env"], episodes=50, flows={"once": flow}, **wanted["options"])
    assert found["fingerprint"] == wanted["fingerprint"]
    assert found["mean_return"] == pytest.approx(wanted["mean_return"], rel=1e-3)


def test_the_example_scores_a_run():
    found = run_json(sys.executable, Path(__file__).parents[1] / "examples" / "numpy_policy.py", SAC.parent)
    wanted = run_json(program(), "eval", "--policy", SAC, "--json")
    assert found["mean_return"] == pytest.approx(wanted["mean_return"], rel=1e-3)


def test_one_observation_gives_one_action():
    policy, obs = wakegym.load_policy(SAC), np.random.default_rng(0).normal(size=(3, 4))
    np.testing.assert_allclose(policy(obs[1].tolist()), policy(obs)[1], atol=1e-6, strict=True)
    assert policy(obs).dtype == np.float32


@pytest.mark.parametrize(
    ("obs", "cause"),
    [
        (np.zeros(5), r"4 numbers .* shape \(5,\)"),
        (np.zeros((4, 1)), r"shape \(4, 1\)"),
        (np.zeros((2, 2, 4)), r"shape \(2, 2, 4\)"),
        (0.0, r"shape \(\)"),
        ({"field": np.zeros(4)}, "flatten=True"),
        ([0, 0, np.nan, 0], "not all finite"),
    ],
)
def test_wrong_observations_are_refused(obs, cause):
    with pytest.raises(ValueError, match=cause):
        wakegym.load_policy(SAC)(obs)


def test_a_directory_without_a_policy_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"policy\.safetensors"):
        wakegym.load_policy(tmp_path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not a safetensors file"),
        (lambda data: data[:-4], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum does not match"),
        (lambda data: data.replace(b"Vortex-v0", b"Vortex-v1"), "checksum does not match"),
        (lambda data: data.replace(b"sha256", b"sha257"), "no checksum"),
        (lambda data: data.replace(b"F32", b"I32"), "not all float32"),
        (lambda data: (SAMPLES / "encoder.safetensors").read_bytes(), "'wakegym encoder', not a wakegym policy"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, damage, cause):
    path = tmp_path / "policy.safetensors"
    path.write_bytes(damage(SAC.read_bytes()))
    with pytest.raises(ValueError, match=f"policy.safetensors is not a usable policy: .*{cause}"):
        wakegym.load_policy(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": "2"}, "version is '2', and this release reads up to 1"), ({"header": "{}"}, "does not describe")],
)
def test_an_intact_file_that_cannot_be_run_is_refused(tmp_path, change, cause):
    tensors, metadata = load_file(SAC), safe_open(SAC, "numpy").metadata() | change
    del metadata["sha256"]
    save_file(tensors, tmp_path / "policy.safetensors", metadata | {"sha256": _checksum(tensors, metadata)})
    with pytest.raises(ValueError, match=cause):
        wakegym.load_policy(tmp_path)


def test_a_large_batch_gives_the_actions_of_its_rows():
    policy = wakegym.load_policy(SAMPLES / "sac")
    rows = np.random.default_rng(0).normal(size=(2500, policy.header["arch"]["inputs"]))
    np.testing.assert_allclose(policy(rows), [policy(row) for row in rows], atol=1e-5)
