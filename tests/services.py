"""Where `scripts/services start` puts things, and what happens without them."""

import os
import socket
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
KAFKA = "127.0.0.1:19092"
SECURE_KAFKA = "127.0.0.1:19094"
STATE = Path(tempfile.gettempdir()) / f"tweetpulse-services-{os.geteuid()}"
KAFKA_CERTIFICATE = STATE / "kafka/broker.pem"
POSTGRESQL = "postgresql://tweetpulse@127.0.0.1:15432/"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is needed in CI")
    pytest.skip(f"{what} is not available")


def need_port(port, what):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)):
            missing(what)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)
    return result
