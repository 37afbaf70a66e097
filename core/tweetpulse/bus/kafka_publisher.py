"""Publishing to Kafka."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from kafka import KafkaProducer

from tweetpulse.batch import Batch
from tweetpulse.bus import messages
from tweetpulse.bus.kafka_cluster import KafkaSettings, ensure_topic, explained
from tweetpulse.errors import Unavailable

# The client does not bound its own buffer.
_MOST_UNACKNOWLEDGED = 64

_Wait = Callable[[], object]
"""Returns once a send is acknowledged, or raises."""


class KafkaPublisher:
    """Each thread answers for its own sends: it hears of one that failed, once, and can then start over."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._partitions = ensure_topic(settings).partitions
        self._by_thread: defaultdict[int, deque[_Wait]] = defaultdict(deque)
        self._failed = False
        self._checkpointer = ThreadPoolExecutor(1, "checkpoints")
        with explained(settings, "reach"):
            self._producer = KafkaProducer(**settings.client_config(), compression_type="lz4")

    def publish(self, batch: Batch) -> None:
        """A checkpoint is sent once all before it is acknowledged, so it never speaks for lost rows."""
        own = self._by_thread[threading.get_ident()]
        with self._explained(own):
            for partition, message in messages.encode(replace(batch, checkpoints=()), self._partitions):
                own.append(self._send(partition, message))
                _settle(own, _MOST_UNACKNOWLEDGED)
            if batch.checkpoints:
                own.append(
                    self._checkpointer.submit(
                        self._send_after, list(own), Batch(checkpoints=batch.checkpoints)
                    ).result
                )
                _settle(own, _MOST_UNACKNOWLEDGED)

    def flush(self) -> None:
        with self._explained(own := self._by_thread[threading.get_ident()]):
            _settle(own, 0)

    def finish(self) -> None:
        for sends in list(self._by_thread.values()):
            with self._explained(sends):
                _settle(sends, 0)

    def all_acknowledged(self) -> bool:
        return not (self._failed or any(self._by_thread.values()))

    def close(self) -> None:
        self._checkpointer.shutdown(wait=False, cancel_futures=True)
        self._producer.close(timeout=5)

    def _send(self, partition: int, message: bytes) -> _Wait:
        wait: _Wait = self._producer.send(self._settings.topic, message, partition=partition).get
        return wait

    def _send_after(self, earlier: Sequence[_Wait], batch: Batch) -> None:
        for wait in earlier:
            wait()
        for partition, message in messages.encode(batch, self._partitions):
            self._send(partition, message)()

    @contextmanager
    def _explained(self, sends: deque[_Wait]) -> Iterator[None]:
        try:
            with explained(self._settings, "publish to"):
                yield
        except Unavailable:
            self._failed = True
            sends.clear()
            raise


def _settle(sends: deque[_Wait], leaving: int) -> None:
    # `flush` only logs a failed send; its future raises.
    while len(sends) > leaving:
        sends[0]()
        sends.popleft()
