"""Time Tweetpulse beside the peer's design, in one run: `speed.py CSV...`, each with a `text` column.

Commands are timed as whole processes, in turns, and the median is reported. Kafka and PostgreSQL are
included if `scripts/services start` has been run.
"""

import argparse
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import archives
import psycopg

TWEETPULSE = str(Path(sys.executable).with_name("tweetpulse"))
PEER = [sys.executable, str(Path(__file__).with_name("peer.py").resolve())]
POSTGRESQL = "postgresql://tweetpulse@127.0.0.1:15432/"
BASELINE = "The peer's design"


def timed(*command):
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors.decode())
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def over_http(db):
    """A window whose ends fall inside hours, so that posts are read as well as rollups."""
    command = [TWEETPULSE, "dashboard", "--db", db, "--port", "0", "--no-browser"]
    ends = (archives.START_MS + part * archives.WEEK_MS for part in (0.11, 0.87))
    window = "?since={:%FT%T}&until={:%FT%T}".format(
        *(datetime.fromtimestamp(end / 1000, UTC) for end in ends)
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            urllib.request.urlopen(url).read()
            for name, query in (("all posts", ""), ("a window", window)):
                started = time.perf_counter()
                urllib.request.urlopen(f"{url}api/summary{query}").read()
                yield f"`/api/summary`, {name}", (time.perf_counter() - started, None)
        finally:
            server.terminate()


def on_services(archive):
    name = f"benchmark_{uuid.uuid4().hex}"
    kafka = ["--kafka", "127.0.0.1:19092", "--kafka-topic", name]
    with psycopg.connect(POSTGRESQL + "tweetpulse", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield "`ingest` to Kafka", timed(TWEETPULSE, "ingest", archive, *kafka)
        yield (
            "`process` to PostgreSQL",
            timed(TWEETPULSE, "process", *kafka, "--db", POSTGRESQL + name, "--until-idle"),
        )
        admin.execute(f"DROP DATABASE {name}")


def one_round(inputs, work):
    lines, db = inputs / "posts.jsonl", work / "ours.db"
    yield BASELINE, timed(*PEER, lines, work / "peer.db")
    yield "`run`", timed(TWEETPULSE, "run", lines, "--db", db, "--no-dashboard")
    yield (
        "`run`, CSV with no language column",
        timed(TWEETPULSE, "run", inputs / "posts.csv", "--db", work / "csv.db", "--no-dashboard"),
    )
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 19092)) == 0:
            yield from on_services(lines)
    yield "`score`", timed(TWEETPULSE, "score", lines)
    yield "`export`", timed(TWEETPULSE, "export", "--db", db, "--output", work / "out.jsonl")
    yield "`summary`", timed(TWEETPULSE, "summary", "--db", db)
    yield from over_http(db)


def measure(files, count, rounds):
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as inputs:
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, archives.__file__, inputs, str(count), *files], check=True)
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as work:
                for name, result in one_round(Path(inputs), Path(work)):
                    results[name].append(result)
    peer = statistics.median(seconds for seconds, _ in results[BASELINE])
    print("\n| Work | Seconds | Against the peer | Peak MB |\n|---|---|---|---|")
    for name, runs in results.items():
        seconds = statistics.median(seconds for seconds, _ in runs)
        ratio = f"{peer / seconds:.2f}x" if name.startswith(("`run", BASELINE)) else ""
        memory = f"{max(peak for _, peak in runs):.0f}" if runs[0][1] else ""
        print(f"| {name} | {seconds:.2f} | {ratio} | {memory} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--posts", type=int, nargs="+", default=[200_000, 10_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for count in arguments.posts:
        measure(arguments.files, count, arguments.rounds)
