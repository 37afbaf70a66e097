"""Publishing to Kafka."""

import threading
from collections import deque
from typing import Any

from kafka import KafkaProducer

from tweetpulse.batch import Batch
from tweetpulse.bus import messages
from tweetpulse.bus.kafka_cluster import KafkaSettings, ensure_topic, explained

# The client does not bound its own buffer.
_MOST_UNACKNOWLEDGED = 64


class KafkaPublisher:
    """Safe to share between threads."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._partitions = ensure_topic(settings).partitions
        self._unacknowledged: deque[Any] = deque()
        self._turn = threading.Lock()
        with explained(settings, "reach"):
            self._producer = KafkaProducer(**settings.client_config(), compression_type="lz4")

    def publish(self, batch: Batch) -> None:
        with self._turn, explained(self._settings, "publish to"):
            for partition, message in messages.encode(batch, self._partitions):
                self._unacknowledged.append(
                    self._producer.send(self._settings.topic, message, partition=partition)
                )
                self._settle(_MOST_UNACKNOWLEDGED)

    def flush(self) -> None:
        with self._turn, explained(self._settings, "publish to"):
            self._settle(0)

    def finish(self) -> None:
        self.flush()

    def all_acknowledged(self) -> bool:
        return not self._unacknowledged

    def close(self) -> None:
        self._producer.close(timeout=5)

    def _settle(self, leaving: int) -> None:
        # `flush` only logs a failed send; its future raises.
        while len(self._unacknowledged) > leaving:
            self._unacknowledged[0].get()
            self._unacknowledged.popleft()
