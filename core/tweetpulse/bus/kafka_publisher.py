"""Publishing to Kafka."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from kafka import KafkaProducer

from tweetpulse.batch import Batch
from tweetpulse.bus import messages
from tweetpulse.bus.kafka_cluster import KafkaSettings, ensure_topic, explained

# The client does not bound its own buffer.
_MOST_UNACKNOWLEDGED = 64

_Wait = Callable[[], object]
"""Returns once a send is acknowledged, or raises."""


class KafkaPublisher:
    """Safe to share between threads."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._partitions = ensure_topic(settings).partitions
        self._unacknowledged: deque[_Wait] = deque()
        self._checkpointer = ThreadPoolExecutor(1, "checkpoints")
        self._turn = threading.Lock()
        with explained(settings, "reach"):
            self._producer = KafkaProducer(**settings.client_config(), compression_type="lz4")

    def publish(self, batch: Batch) -> None:
        """A checkpoint is sent once all before it is acknowledged, so it never speaks for lost rows."""
        with self._turn, explained(self._settings, "publish to"):
            for partition, message in messages.encode(replace(batch, checkpoints=()), self._partitions):
                self._unacknowledged.append(self._send(partition, message))
                self._settle(_MOST_UNACKNOWLEDGED)
            if batch.checkpoints:
                later = self._checkpointer.submit(
                    self._send_after, list(self._unacknowledged), Batch(checkpoints=batch.checkpoints)
                )
                self._unacknowledged.append(later.result)
                self._settle(_MOST_UNACKNOWLEDGED)

    def flush(self) -> None:
        with self._turn, explained(self._settings, "publish to"):
            self._settle(0)

    def finish(self) -> None:
        self.flush()

    def all_acknowledged(self) -> bool:
        return not self._unacknowledged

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

    def _settle(self, leaving: int) -> None:
        # `flush` only logs a failed send; its future raises.
        while len(self._unacknowledged) > leaving:
            self._unacknowledged[0]()
            self._unacknowledged.popleft()
