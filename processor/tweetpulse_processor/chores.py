"""What a processor does besides scoring: alerts, retention, and topics that were left half applied."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile

from tweetpulse import instants
from tweetpulse.errors import Unavailable
from tweetpulse.store.database import Store
from tweetpulse.store.expiry import expire
from tweetpulse.store.history import match_history
from tweetpulse_processor.alerting import Alerting

log = logging.getLogger(__name__)

_MOST_CORE_SHARE = 0.01
_LONGEST_REST_SECONDS = 60
_FINISH_SECONDS = 10


@contextmanager
def chores(store: Store, alerting: Alerting | None) -> Iterator[None]:
    """Each runs in a thread of its own, so that a slow webhook holds up nothing else."""
    stop = threading.Event()

    def tidy() -> None:
        match_history(store)
        sum(takewhile(lambda _: not stop.is_set(), expire(store, instants.now())))

    def send() -> None:
        while alerting and not stop.is_set() and alerting.send_one():
            pass

    jobs = [(tidy, 60), *([(alerting.look, 5), (send, 2)] if alerting else [])]
    threads = [threading.Thread(target=_repeat, args=(*job, stop), name="chore", daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(_FINISH_SECONDS)


def _repeat(chore: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    rest = seconds
    while not stop.wait(rest):
        spent = time.thread_time()
        try:
            chore()
        except Unavailable:
            pass  # The processor says so.
        except Exception:
            log.exception("A chore failed, and will be tried again.")
        rest = max(seconds, min(_LONGEST_REST_SECONDS, (time.thread_time() - spent) / _MOST_CORE_SHARE))
