"""Consuming from Kafka. The positions in SQL decide where to read; Kafka's own only follow them."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from tweetpulse import instants
from tweetpulse.bus import Delivery, messages
from tweetpulse.bus.kafka_cluster import KafkaSettings, ensure_topic, explained
from tweetpulse.errors import Unavailable

log = logging.getLogger(__name__)

_REQUEST_MS = 15_000
_PROBE_MS = 5000
_SILENCE_SECONDS = 10.0
_JOIN_PATIENCE_SECONDS = 20.0


class _JoinWatch(ConsumerRebalanceListener):  # type: ignore[misc]
    """Notices a join that never ends.

    When a change in the topic's partitions starts a rejoin and `poll` times out in the middle of it,
    kafka-python 3.0 never takes up the assignment, and the consumer reads nothing from then on.
    """

    began_at: float | None = None

    def on_partitions_revoked(self, revoked: object) -> None:
        self.began_at = time.monotonic()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.began_at = None

    def stuck(self) -> bool:
        began_at = self.began_at  # The client's own thread writes it.
        return began_at is not None and time.monotonic() - began_at > _JOIN_PATIENCE_SECONDS


class KafkaSubscription:
    def __init__(self, settings: KafkaSettings, group: str, stored: Callable[[], Mapping[str, int]]) -> None:
        """`stored` reads the cursors in SQL."""
        self._settings = settings
        self._stored = stored
        topic = ensure_topic(settings)
        self._topic_id = topic.id
        self._heard_at = time.monotonic()
        self._next: dict[TopicPartition, int] = {}
        with explained(settings, "reach"):
            self._consumer = KafkaConsumer(
                **settings.client_config(),
                group_id=group,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                max_poll_records=5000,
                fetch_max_bytes=2_000_000,
                fetch_max_wait_ms=100,
                # A killed processor's partitions are idle for this long.
                session_timeout_ms=10_000,
                heartbeat_interval_ms=1000,
                # A full-size transformer may need a quarter of an hour for one batch.
                max_poll_interval_ms=3_600_000,
            )
            self._subscribe()

    def poll(self, wait_seconds: float) -> Delivery | None:
        try:
            return self._poll(wait_seconds)
        except Unavailable:
            self.rewind()  # The client may have moved past messages that are now not delivered.
            raise

    def _poll(self, wait_seconds: float) -> Delivery | None:
        with explained(self._settings, "read from"):
            if self._join.stuck():
                log.info("Joining the consumer group has stalled; joining again.")
                self._consumer.unsubscribe()
                self.rewind()
                self._subscribe()
            polled = self._consumer.poll(timeout_ms=wait_seconds * 1000)
            for partition in self._adopt_assignment():
                polled.pop(partition, None)
            # The client takes a broker that has gone for one that has nothing to give.
            if polled or time.monotonic() - self._heard_at > _SILENCE_SECONDS:
                if not polled:
                    self._consumer.end_offsets(
                        [TopicPartition(self._settings.topic, 0)], timeout_ms=_PROBE_MS
                    )
                self._heard_at = time.monotonic()
        fresh: list[Any] = []
        moves = {}
        for partition, records in polled.items():
            # After a rebalance the client goes back to Kafka's offset, which trails ours.
            start = self._next.get(partition)
            if start is not None and (records := [record for record in records if record.offset >= start]):
                self._next[partition] = records[-1].offset + 1
                moves[self._cursor(partition)] = (start, self._next[partition])
                fresh += records
        if not fresh:
            return None
        batch = messages.decode([(f"{r.topic}/{r.partition}", r.offset, r.value or b"") for r in fresh])
        return Delivery(batch, min(instants.now(), *(record.timestamp for record in fresh)), moves)

    def commit(self, delivery: Delivery) -> None:
        offsets = {
            partition: OffsetAndMetadata(move[1], "", -1)
            for partition in self._consumer.assignment()
            if (move := delivery.moves.get(self._cursor(partition)))
        }
        try:
            self._consumer.commit(offsets, timeout_ms=_PROBE_MS)
        except KafkaError as error:
            log.info("Kafka did not take the offsets (%s); the ones in SQL stand.", type(error).__name__)

    def rewind(self) -> None:
        self._next.clear()

    def drained(self) -> bool:
        """True once every partition, ours or another processor's, has been read to its end."""
        topic = self._settings.topic
        with explained(self._settings, "read from"):
            partitions = [
                TopicPartition(topic, number) for number in self._consumer.partitions_for_topic(topic)
            ]
            ends = self._consumer.end_offsets(partitions, timeout_ms=_REQUEST_MS)
            starts = self._consumer.beginning_offsets(partitions, timeout_ms=_REQUEST_MS)
            stored = self._stored()
            for partition, end in ends.items():
                reached = max(starts[partition], stored.get(self._cursor(partition), 0))
                if reached < end and partition in self._next:
                    # The client's position also passes transaction markers, which are not messages.
                    reached = self._consumer.position(partition, timeout_ms=_REQUEST_MS) or 0
                if reached < end:
                    return False
        return bool(ends)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=5000)

    def _subscribe(self) -> None:
        self._join = _JoinWatch()
        self._consumer.subscribe([self._settings.topic], listener=self._join)
        # Learn the partitions before joining, or their arrival counts as a change in them.
        self._consumer.topics()

    def _cursor(self, partition: TopicPartition) -> str:
        return f"kafka/{self._topic_id}/{partition.partition}"

    def _adopt_assignment(self) -> set[TopicPartition]:
        """Send newly assigned partitions to their position in SQL, and return them."""
        assigned: set[TopicPartition] = self._consumer.assignment()
        self._next = {partition: offset for partition, offset in self._next.items() if partition in assigned}
        if new := assigned - self._next.keys():
            stored = self._stored()
            earliest = self._consumer.beginning_offsets(list(new), timeout_ms=_REQUEST_MS)
            for partition in new:
                self._next[partition] = stored.get(self._cursor(partition), 0)
                self._consumer.seek(partition, max(self._next[partition], earliest[partition]))
                if (lost := earliest[partition] - self._next[partition]) > 0:
                    log.warning(
                        "Kafka dropped %d messages of partition %d before they were stored here.",
                        lost,
                        partition.partition,
                    )
        return new
