"""A copy of a SQLite database that is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tweetpulse.errors import TweetpulseError
from tweetpulse.store import bulk
from tweetpulse.store.database import Store


def back_up(store: Store, copy: Path) -> None:
    """One moment's state, taken without holding up writers. The file appears only once it is whole."""
    partial = copy.with_name(copy.name + ".partial")
    with store.reading() as connection:
        if not bulk.on_sqlite(connection):
            raise TweetpulseError("`backup` copies SQLite; back PostgreSQL up with pg_dump.")
        if copy.exists():
            raise TweetpulseError(f"{copy} exists already; give a new name.")
        try:
            partial.unlink(missing_ok=True)
            partial.touch(Path(store.name).stat().st_mode & 0o777)
            with closing(sqlite3.connect(partial)) as target:
                connection.connection.backup(target)
            partial.replace(copy)
        except (OSError, sqlite3.Error) as error:
            if partial.exists():
                partial.unlink()
            raise TweetpulseError(f"Cannot write {copy} ({error}); choose another place.") from None
