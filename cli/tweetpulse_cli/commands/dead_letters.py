import logging
from argparse import Namespace

from tweetpulse.store import bulk, ledger
from tweetpulse_cli.viewing import opened, print_frame
from tweetpulse_processor.dead_letters import retry_dead_letters

log = logging.getLogger(__name__)


def show(arguments: Namespace) -> None:
    with opened(arguments) as database, database.store.reading() as connection:
        letters = bulk.select(connection, ledger.dead_letters("place", "line", "reason", "raw"))
    letters = letters.rename({"line": "offset"})
    print_frame(letters if arguments.json else letters.with_columns(letters["raw"].str.head(60)), arguments)


def retry(arguments: Namespace) -> None:
    with opened(arguments) as database:
        taken, left = retry_dead_letters(database.store)
    log.info("%s messages could be read this time; %s still cannot.", f"{taken:,}", f"{left:,}")
