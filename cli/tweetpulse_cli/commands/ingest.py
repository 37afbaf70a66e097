from argparse import Namespace
from contextlib import ExitStack, closing

from tweetpulse.bus.kafka_publisher import KafkaPublisher
from tweetpulse.store.database import Store
from tweetpulse_cli.account import report_published
from tweetpulse_cli.archive_wiring import dry_run
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_cli.reading import Reading
from tweetpulse_cli.wiring import kafka_from
from tweetpulse_ingest.feeds import publish_all


def execute(arguments: Namespace) -> None:
    if arguments.dry_run:
        dry_run(arguments)
        return
    reading = Reading(arguments)
    with ExitStack() as stack:
        publisher = stack.enter_context(closing(KafkaPublisher(kafka_from(arguments))))
        # Files alone are published whether or not the database is there.
        needed = arguments.db and (reading.live or arguments.track or arguments.resume)
        store = stack.enter_context(closing(Store(arguments.db))) if needed else None
        feeds, stop = reading.feeds(store), stop_on_signal()
        try:
            publish_all(feeds, publisher, stop)
        finally:
            if reading.replay and publisher.all_acknowledged():
                report_published(reading.replay)
    if stop.is_set() and not reading.live:
        raise KeyboardInterrupt
