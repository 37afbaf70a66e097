import logging
from argparse import Namespace
from contextlib import closing

from tweetpulse.bus.kafka_subscription import KafkaSubscription
from tweetpulse.model.scorer import Scorer
from tweetpulse.store import cursors
from tweetpulse.store.database import Store
from tweetpulse.store.models import settle_models
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_cli.wiring import kafka_from, models_from
from tweetpulse_processor.processor import process

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    kafka, models = kafka_from(arguments), models_from(arguments)
    with closing(Store(arguments.db)) as store:

        def stored_positions() -> dict[str, int]:
            with store.reading() as connection:
                return cursors.positions(connection)

        scorer = Scorer(settle_models(store, models))
        group = arguments.kafka_group or f"tweetpulse-{store.id}"
        with closing(KafkaSubscription(kafka, group, stored_positions)) as subscription:
            stop = stop_on_signal()
            log.info("Storing %s in %s.", kafka.topic, store.name)
            handled = process(
                subscription, scorer, store, stopping=stop.is_set, until_drained=arguments.until_idle
            )
    log.info("Handled %s posts.", f"{handled:,}")
    if stop.is_set() and arguments.until_idle:
        raise KeyboardInterrupt
