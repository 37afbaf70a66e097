"""The `tweetpulse` command, run as a user runs it."""

import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("tweetpulse"))


class Commands:
    def __init__(self):
        self._started = []

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def summary(self, db, *more):
        return json.loads(self("summary", "--db", db, "--json", *more).stdout)

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self._started.append(subprocess.Popen([PROGRAM, *map(str, arguments)], **pipes, **options))
        return self._started[-1]

    def serve(self, *arguments):
        """Start a command that has a page; return it with the page's address."""
        started = self.start(*arguments, "--no-browser", "--port", "0")
        return started, address_of(started)

    def close(self):
        for started in self._started:
            with started:
                started.kill()


def address_of(started):
    return next(found[0] for line in started.stderr if (found := re.search(r"http://\S+", line)))


def get_json(url, token=None):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)
