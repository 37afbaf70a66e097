"""Several sources publishing to one bus."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from tweetpulse.bus import Publisher

Feed = Callable[[Publisher, threading.Event], None]
"""Publishes until it has no more, or until the event is set."""


def publish_all(feeds: Sequence[Feed], publisher: Publisher, stop: threading.Event) -> None:
    """Return once the bus holds all that the feeds published. If one fails, the others are stopped first."""
    try:
        with ThreadPoolExecutor(len(feeds), "source") as pool:
            running = [pool.submit(feed, publisher, stop) for feed in feeds]
            ended, left = wait(running, return_when=FIRST_EXCEPTION)
            if left:
                stop.set()
        for feed in (*ended, *left):
            feed.result()
    finally:
        publisher.finish()
