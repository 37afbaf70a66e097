from argparse import Namespace

from tweetpulse.store import ledger
from tweetpulse.store.database import Store
from tweetpulse_cli.account import report_stored
from tweetpulse_cli.embedded import run_embedded
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_cli.page_process import PageProcess
from tweetpulse_cli.wiring import models_from, replay_from


def execute(arguments: Namespace) -> None:
    replay = replay_from(arguments)
    page = None if arguments.no_dashboard else PageProcess(arguments)
    stop = stop_on_signal()

    def report(store: Store) -> None:
        with store.reading() as connection:
            report_stored(
                replay, ledger.account(connection, [archive.import_id for archive in replay.archives])
            )

    run_embedded(
        replay.publish, arguments.db, page=page, models=models_from(arguments), stop=stop, when_stored=report
    )
    if stop.is_set() and not page:
        raise KeyboardInterrupt
