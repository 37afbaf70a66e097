"""What the benchmarks share: timing a whole process, serving the page, and the table's rows."""

import json
import re
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psycopg

HERE = Path(__file__).resolve().parent
TWEETPULSE = str(Path(sys.executable).with_name("tweetpulse"))
KAFKA, POSTGRESQL = "127.0.0.1:19092", "postgresql://tweetpulse@127.0.0.1:15432/"
# A child's peak memory starts from its parent's, so a small process stands between.
_STOPWATCH = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(bool(status))
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    work: str
    posts: int | None
    result: str
    megabytes: float | None = None

    def __str__(self):
        cells = (
            self.work,
            f"{self.posts:,}" if self.posts else "",
            self.result,
            f"{self.megabytes:.0f}" if self.megabytes else "",
        )
        return f"| {' | '.join(cells)} |"


def timed(*command):
    done = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Timing(*map(float, done.stdout.split()))


def median(timings):
    return Timing(statistics.median(one.seconds for one in timings), max(one.megabytes for one in timings))


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rate(work, posts, timing, remark=""):
    return Row(
        work,
        posts,
        f"{timing.seconds:.2f} s, {round(posts / timing.seconds, -2):,.0f} posts/s{remark}",
        timing.megabytes,
    )


def get(url):
    with urllib.request.urlopen(url) as answer:
        return json.load(answer)


@contextmanager
def serving(*command):
    """The running process, and its page's address."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([TWEETPULSE, *map(str, command), "--port", "0", "--no-browser"], **pipes) as server:
        try:
            yield (
                server,
                next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))),
            )
        finally:
            server.terminate()


def have_services():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 19092)) == 0


@contextmanager
def new_services():
    """The options for a new topic, and a new database's URL."""
    name = f"benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRESQL + "tweetpulse", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield ["--kafka", KAFKA, "--kafka-topic", name], POSTGRESQL + name
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
