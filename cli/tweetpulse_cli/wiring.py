"""Options turned into the objects that the parts take. Each imports what it needs, to keep start-up short."""

from argparse import Namespace
from typing import TYPE_CHECKING

from tweetpulse.errors import TweetpulseError

if TYPE_CHECKING:
    from tweetpulse.bus.kafka_cluster import KafkaSettings
    from tweetpulse.model.folder import ModelFolder


def kafka_from(arguments: Namespace) -> "KafkaSettings":
    from tweetpulse.bus.kafka_cluster import KafkaSettings

    security = {
        name.removeprefix("kafka_"): value
        for name, value in vars(arguments).items()
        if value and name.startswith(("kafka_security_", "kafka_sasl_", "kafka_ssl_"))
    }
    if security and "security_protocol" not in security:
        raise TweetpulseError("Kafka's TLS and SASL options do nothing alone; add --kafka-security-protocol.")
    return KafkaSettings(
        brokers=arguments.kafka,
        topic=arguments.kafka_topic,
        partitions=arguments.kafka_partitions,
        security=security,
    )


def models_from(arguments: Namespace) -> "list[ModelFolder]":
    from tweetpulse_cli.model_choice import chosen_models

    return chosen_models(arguments.model, getattr(arguments, "lang", None), arguments.label_map)
