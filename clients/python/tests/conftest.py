import os
import subprocess
from contextlib import ExitStack, closing

import pytest
from relay import Relay

from wakegym.private import program

os.environ.pop("WAKEGYM_TOKEN", None)
os.environ.pop("WAKEGYM_CA_FILE", None)
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def keep(cleanup):
    """Returns its argument, and closes it after the test."""
    return lambda thing: cleanup.enter_context(closing(thing))


@pytest.fixture
def serve(cleanup):
    """Runs `wakegym serve` with some flags, and returns its URL and process."""

    def start(*flags, **variables):
        command = [program(), "serve", "--addr", "127.0.0.1:0", "--exit-with-stdin", *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = cleanup.enter_context(subprocess.Popen(command, env=os.environ | variables, text=True, **pipes))
        cleanup.callback(process.kill)
        return process.stdout.readline().split()[-1], process

    return start


@pytest.fixture
def relay(serve, keep):
    return keep(Relay(serve()[0]))
