"""The bus of `run`: a bounded queue. What it holds is lost with the process, and the file is read again."""

import queue
import threading

from tweetpulse import instants
from tweetpulse.batch import Batch
from tweetpulse.bus import DELIVERY_POSTS, Delivery


class LocalBus:
    """Both the publisher and the subscription."""

    def __init__(self, capacity_batches: int = 4) -> None:
        self._queue: queue.Queue[Delivery] = queue.Queue(capacity_batches)
        self._finished = threading.Event()

    def publish(self, batch: Batch) -> None:
        self._queue.put(Delivery(batch, instants.now()))

    def finish(self) -> None:
        self._finished.set()

    def poll(self, wait_seconds: float) -> Delivery | None:
        try:
            first = self._queue.get(block=not self._finished.is_set(), timeout=wait_seconds)
        except queue.Empty:
            return None
        batches = [first.batch]
        while sum(batch.rows for batch in batches) < DELIVERY_POSTS and not self._queue.empty():
            batches.append(self._queue.get().batch)
        return Delivery(Batch.join(batches), first.published_at)

    def commit(self, delivery: Delivery) -> None:
        """The queue keeps no position."""

    def rewind(self) -> None:
        """The queue keeps no position."""

    def drained(self) -> bool:
        return self._finished.is_set() and self._queue.empty()
