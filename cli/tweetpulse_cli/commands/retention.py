import logging
from argparse import Namespace

from tweetpulse import instants
from tweetpulse.store import retention
from tweetpulse.store.expiry import expire
from tweetpulse_cli.viewing import opened

log = logging.getLogger(__name__)


def give(arguments: Namespace) -> None:
    with opened(arguments) as database:
        with database.store.writing() as connection:
            retention.keep_for(connection, arguments.days)
        removed = sum(expire(database.store, instants.now()))
    log.info(
        "Removed %s posts. Running processors will go on removing those over %d days old.",
        f"{removed:,}",
        arguments.days,
    )


def off(arguments: Namespace) -> None:
    with opened(arguments) as database, database.store.writing() as connection:
        retention.keep_for(connection, None)


def show(arguments: Namespace) -> None:
    with opened(arguments) as database, database.store.reading() as connection:
        days = retention.days_kept(connection)
    print(f"Posts are kept for {days} days." if days else "Posts are kept for good.")
