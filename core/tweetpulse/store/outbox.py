"""Messages that wait to be sent. Each event goes to each address once, whichever processor sends it."""

from collections.abc import Collection

import polars as pl
import sqlalchemy as sa

from tweetpulse.instants import DAY, MINUTE, SECOND
from tweetpulse.store import bulk, schema

LEASE = 3 * MINUTE
"""A sender that dies holds a message up for this long."""
GIVE_UP_AFTER = 2 * DAY
_FIRST_RETRY, _LONGEST_RETRY = 5 * SECOND, 10 * MINUTE
_KEPT_FOR = 30 * DAY
_table = schema.outbox


def known(connection: sa.Connection) -> set[tuple[str, str]]:
    return {
        (event, target) for event, target in connection.execute(sa.select(_table.c.event, _table.c.target))
    }


def add(connection: sa.Connection, messages: Collection[tuple[str, str]], now: int) -> None:
    """Each is an event and a target. One that is there already, sent or not, stays as it is."""
    connection.execute(_table.delete().where(_table.c.made_at < now - _KEPT_FOR))
    rows = [
        {"event": event, "target": target, "made_at": now, "attempts": 0, "due_at": now}
        for event, target in messages
    ]
    bulk.insert(connection, _table.name, pl.DataFrame(rows), "DO NOTHING")


def next_due(connection: sa.Connection, targets: Collection[str], now: int) -> tuple[str, str] | None:
    """A target gets its messages in order, so that no all-clear overtakes its alert."""
    waiting = (
        _table.c.due_at.is_not(None) & (_table.c.made_at > now - GIVE_UP_AFTER) & _table.c.target.in_(targets)
    )
    firsts: dict[str, sa.Row[*tuple[object, ...]]] = {}
    for row in connection.execute(
        sa.select(_table).where(waiting).order_by(_table.c.made_at, _table.c.event)
    ):
        firsts.setdefault(row.target, row)
    return next(((row.event, row.target) for row in firsts.values() if row.due_at <= now), None)


def claim(connection: sa.Connection, targets: Collection[str], now: int) -> tuple[str, str] | None:
    if message := next_due(connection, targets, now):
        connection.execute(_row(*message).values(due_at=now + LEASE, attempts=_table.c.attempts + 1))
    return message


def settle(connection: sa.Connection, event: str, target: str, now: int, *, sent: bool) -> int:
    """Returns how long it is until the next try, if there is to be one."""
    attempts = connection.execute(
        _row(event, target).values(due_at=None).returning(_table.c.attempts)
    ).scalar_one()
    if sent:
        return 0
    wait = int(min(_LONGEST_RETRY, _FIRST_RETRY * 2 ** min(attempts - 1, 20)))
    connection.execute(_row(event, target).values(due_at=now + wait))
    return wait


def failing(connection: sa.Connection, now: int) -> int:
    """How many messages have been tried more than once and are still unsent."""
    stuck = _table.c.due_at.is_not(None) & (_table.c.attempts > 1) & (_table.c.made_at > now - GIVE_UP_AFTER)
    return connection.scalar(sa.select(sa.func.count()).where(stuck)) or 0


def _row(event: str, target: str) -> sa.Update:
    return _table.update().where(_table.c.event == event, _table.c.target == target)
