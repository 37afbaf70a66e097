"""How long posts are kept. It is the database's setting, so that every processor agrees."""

import sqlalchemy as sa

from tweetpulse.instants import DAY, HOUR
from tweetpulse.store import schema


def keep_for(connection: sa.Connection, days: int | None) -> None:
    connection.execute(schema.state.update().values(days_kept=days))


def days_kept(connection: sa.Connection) -> int | None:
    days: int | None = connection.scalar(sa.select(schema.state.c.days_kept))
    return days


def kept_from(connection: sa.Connection, now: int) -> int:
    """The time of the oldest post to keep. It is a whole hour, so that rollups go whole."""
    days = days_kept(connection)
    return max(0, now - days * DAY) // HOUR * HOUR if days else 0
