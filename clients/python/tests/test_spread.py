"""One batch on several servers, with the same batch on one as the oracle."""

import pickle
import threading

import gymnasium as gym
import msgpack
import numpy as np
import pytest
from relay import Relay
from support import CRAMPED, VORTEX, assert_same, random_actions

import wakegym


@pytest.fixture
def urls(serve):
    return [serve()[0] for _ in range(3)]


@pytest.mark.parametrize(("slots", "mode"), [(7, "NextStep"), (2, "SameStep"), (1, "NextStep")])
def test_several_servers_answer_as_one_does(urls, keep, slots, mode):
    def play(server):
        settings = {"autoreset_mode": mode, "render_mode": "rgb_array", "render_width": 64, **CRAMPED}
        envs = keep(gym.make_vec(VORTEX, slots, server=server, **settings))
        seen = [envs.description, envs.reset(seed=4, options={"phase": 0.5})]
        saved = envs.snapshot()
        for step, actions in enumerate(random_actions(16, slots)):
            mask = np.arange(slots) != step % 9
            seen += [envs.step(actions, mask=mask), envs.field([[4, 0], [0, 0]], mask)]
        seen += [envs.render(), envs.restore(saved[::-1]), envs.plan(), envs.field_bounds]
        return [*seen, keep(pickle.loads(pickle.dumps(envs))).step(np.zeros((slots, 1)))]

    wanted = play(urls[0])
    assert_same(play(urls), wanted)
    assert_same(play(", ".join(urls[:2])), wanted)


def test_a_refusal_names_the_slot_and_changes_nothing_on_any_server(urls, keep):
    envs, twin = (keep(wakegym.VectorEnv("Vortex-v0", 5, server=server)) for server in (urls, urls[0]))
    envs.reset(seed=9)
    other = envs.snapshot()
    assert_same(envs.reset(seed=0), twin.reset(seed=0))
    for call in (
        lambda: envs.step([[0], [0], [0], [0], [np.nan]]),
        lambda: envs.reset(options=[None] * 4 + [{"start": [0, 0]}]),
        lambda: envs.restore([*other[:4], b"damaged"]),
    ):
        with pytest.raises(wakegym.ServerError, match=f"{urls[2]}: .*slot 4"):
            call()
    with pytest.raises(wakegym.ServerError, match="actions"):
        envs.step(np.zeros((5, 2)))
    with pytest.raises(ValueError, match="cannot be sent"):
        envs.reset(options=[None] * 4 + [{"start": object()}])
    assert_same(envs.step(np.zeros((5, 1))), twin.step(np.zeros((5, 1))))


@pytest.mark.parametrize(("slots", "episodes"), [(None, 11), (2, 7), (8, 2)])
def test_the_score_is_that_of_one_server(urls, slots, episodes):
    def score(server):
        settings = {"episodes": episodes, "num_envs": slots, "vary": {"swim_speed": [1, 2]}, "per_episode": True}
        return wakegym.evaluate(lambda obs: obs[:, 0] / 9, "Vortex-v0", server=server, against="planner", **settings)

    assert score(urls) == score(urls[0])


def test_the_servers_are_asked_at_the_same_time(urls, keep):
    relays, both = [keep(Relay(url)) for url in urls[:2]], threading.Barrier(2, timeout=30)
    envs = keep(wakegym.VectorEnv("Vortex-v0", 2, server=[relay.url for relay in relays]))
    envs.reset(seed=0)
    for relay in relays:
        relay.deliver = lambda client, frame: (both.wait(), client.send(frame))
    envs.step(np.zeros((2, 1)))


@pytest.mark.parametrize("slots", [1, 4])
def test_servers_that_differ_are_refused_by_name(serve, relay, slots):
    usual = serve()[0]
    relay.deliver = lambda client, frame: client.send(msgpack.packb(msgpack.unpackb(frame) | {"fingerprint": "other"}))
    with pytest.raises(ConnectionError, match=f"at {usual}, and other at {relay.url}"):
        wakegym.VectorEnv("Vortex-v0", slots, server=[usual, relay.url])
    for servers in [], [usual, 3], usual + ",":
        with pytest.raises(ValueError, match="URL"):
            wakegym.VectorEnv("Vortex-v0", slots, server=servers)


def test_a_lost_server_is_named(serve, keep):
    (kept, _), (lost, process) = serve(), serve()
    envs = keep(wakegym.VectorEnv("Vortex-v0", 2, server=[kept, lost]))
    envs.reset(seed=0)
    process.kill()
    process.wait()
    for _ in range(2):
        with pytest.raises(ConnectionError, match=f"{lost} was lost"):
            envs.step(np.zeros((2, 1)))
