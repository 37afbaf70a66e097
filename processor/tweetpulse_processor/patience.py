"""Waiting out an outage."""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from tweetpulse.errors import Unavailable

log = logging.getLogger(__name__)

JOB_SECONDS = 120.0
"""How long a job with an end waits. Running it again completes it."""
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 10.0
_Result = TypeVar("_Result")


class Patience:
    def __init__(self, stopping: Callable[[], bool], seconds: float = math.inf) -> None:
        self._stopping, self._seconds = stopping, seconds

    def trying(
        self, work: Callable[[], _Result], meanwhile: Callable[[Unavailable], None] = lambda _: None
    ) -> _Result:
        """Repeat `work` while it raises `Unavailable`. That is raised on stopping, or when time is up."""
        wait, failed_at = _FIRST_WAIT_SECONDS, None
        while True:
            try:
                result = work()
            except Unavailable as error:
                failed_at = failed_at or time.monotonic()
                if not error.passing or self._stopping() or time.monotonic() - failed_at > self._seconds:
                    raise
                log.warning("%s Trying again in %g seconds.", error, wait)
                due = time.monotonic() + wait
                while time.monotonic() < due and not self._stopping():
                    meanwhile(error)
                    time.sleep(0.1)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
            else:
                if failed_at:
                    log.info("Working again after %.0f seconds.", time.monotonic() - failed_at)
                return result
