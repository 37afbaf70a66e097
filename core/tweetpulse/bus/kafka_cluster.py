"""Reaching a Kafka cluster and its topic."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import KafkaError, TopicAlreadyExistsError

from tweetpulse.errors import TweetpulseError, Unavailable

_CONNECT_MS = 6000


@dataclass(frozen=True, kw_only=True)
class KafkaSettings:
    brokers: str
    topic: str
    partitions: int = 6
    """Of the topic, if it has to be created."""
    security: Mapping[str, str] = field(default_factory=dict, repr=False)
    """kafka-python's `security_protocol`, `sasl_*` and `ssl_*` settings, passed through."""

    def client_config(self) -> dict[str, Any]:
        brokers = [broker.strip() for broker in self.brokers.split(",")]
        if not all(re.fullmatch(r"([\w.-]+|\[[\w:]+\])(:\d{1,5})?", broker) for broker in brokers):
            raise TweetpulseError("--kafka is not a list of brokers; write it as HOST:PORT,HOST:PORT.")
        return {"bootstrap_servers": brokers, "bootstrap_timeout_ms": _CONNECT_MS, **self.security}


@dataclass(frozen=True)
class Topic:
    id: str
    """Changes when a topic is deleted and made again, and its offsets start over."""
    partitions: int


@contextmanager
def explained(settings: KafkaSettings, doing: str) -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:
        # The client's own messages can quote a whole request and response.
        cause = type(error).__name__ if isinstance(error, KafkaError) else error
        raise Unavailable(
            f"Cannot {doing} Kafka at {settings.brokers} ({cause}); check that the broker is running, "
            "and the --kafka address, topic and security options."
        ) from None


def ensure_topic(settings: KafkaSettings, *, create: bool = True) -> Topic:
    """Describe the topic, by default creating it if it is missing."""
    with explained(settings, "reach"):
        admin = KafkaAdminClient(**settings.client_config())
    try:
        with explained(settings, f"open the topic {settings.topic!r} on"):
            if settings.topic not in admin.list_topics():
                if not create:
                    raise TweetpulseError(
                        f"Kafka has no topic {settings.topic!r} yet; `ingest` or `process` makes it."
                    )
                with suppress(TopicAlreadyExistsError):  # Another part may be starting at this moment.
                    admin.create_topics({settings.topic: {"num_partitions": settings.partitions}})
                admin.wait_for_topics([settings.topic])
            (described,) = admin.describe_topics([settings.topic])
            return Topic(str(described.get("topic_id") or settings.topic), len(described["partitions"]))
    finally:
        admin.close()
