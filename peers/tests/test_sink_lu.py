import pytest


def test_scipy_and_wakegym_agree_on_the_returns():
    pytest.importorskip("scipy")
    from peers import sink_lu

    assert sink_lu.worst_disagreement(episodes=4) <= 1
