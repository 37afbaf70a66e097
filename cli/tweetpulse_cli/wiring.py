"""Options turned into the objects that the parts take. Each imports what it needs, to keep start-up short."""

from argparse import Namespace
from typing import TYPE_CHECKING

from tweetpulse.errors import TweetpulseError
from tweetpulse.instants import zone_named
from tweetpulse_cli.options.archives import COLUMN_ROLES

if TYPE_CHECKING:
    from tweetpulse.bus.kafka_cluster import KafkaSettings
    from tweetpulse.model.folder import ModelFolder
    from tweetpulse_ingest.replay import Replay


def replay_from(arguments: Namespace) -> "Replay":
    from tweetpulse.tables.lines import TextFile
    from tweetpulse_ingest.archive import Archive, files_in
    from tweetpulse_ingest.formats import ReadOptions
    from tweetpulse_ingest.replay import Replay

    options = ReadOptions(
        columns={role: name for role in COLUMN_ROLES if (name := getattr(arguments, f"{role}_column"))},
        zone=zone_named(arguments.timezone),
        date_order=arguments.date_order,
        lang=arguments.lang,
    )
    archives = [Archive(TextFile(path, arguments.encoding), options) for path in files_in(arguments.sources)]
    archives[0].check()  # Before a database is made or a browser opened for it.
    return Replay(archives, speed=arguments.speed)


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
