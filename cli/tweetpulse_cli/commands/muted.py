from argparse import Namespace

from tweetpulse.store.topics import muted_authors
from tweetpulse_cli.viewing import opened


def add(arguments: Namespace) -> None:
    with opened(arguments) as database:
        database.mute(arguments.authors)


def remove(arguments: Namespace) -> None:
    with opened(arguments) as database:
        database.mute(arguments.authors, muted=False)


def show(arguments: Namespace) -> None:
    with opened(arguments) as database, database.store.reading() as connection:
        for name in muted_authors(connection):
            print(name)
