from argparse import Namespace
from contextlib import closing

from tweetpulse.store.database import Store
from tweetpulse_cli.account import report_stored
from tweetpulse_cli.alert_wiring import alerting_from
from tweetpulse_cli.archive_wiring import dry_run
from tweetpulse_cli.embedded import run_embedded
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_cli.page_process import PageProcess
from tweetpulse_cli.reading import Reading
from tweetpulse_cli.wiring import models_from


def execute(arguments: Namespace) -> None:
    if arguments.dry_run:
        dry_run(arguments)
        return
    reading, models, alerting = Reading(arguments), models_from(arguments), alerting_from(arguments)
    page = None if arguments.no_dashboard else PageProcess(arguments)
    with closing(Store(arguments.db)) as store:
        feeds, stop = reading.feeds(store), stop_on_signal()

        def report() -> None:
            if reading.replay:
                report_stored(reading.replay, store)

        run_embedded(
            feeds,
            store,
            page=page,
            models=models,
            stop=stop,
            when_stored=report,
            alerting=alerting(store),
            unending=bool(page or reading.live or "-" in arguments.sources),
        )
    # Ctrl-C is how a live source is meant to end.
    if stop.is_set() and not page and not reading.live:
        raise KeyboardInterrupt
