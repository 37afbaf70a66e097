"""Each running processor's word on how it is doing."""

from dataclasses import asdict, dataclass

import sqlalchemy as sa

from tweetpulse.instants import DAY
from tweetpulse.store import schema


@dataclass(frozen=True, kw_only=True)
class Heartbeat:
    id: str
    seen_at: int
    stored_at: int | None
    posts_per_second: float
    behind_seconds: float
    cut_off: bool | None = False
    """From the broker."""


def beat(connection: sa.Connection, heartbeat: Heartbeat) -> None:
    table = schema.processors
    connection.execute(
        table.delete().where((table.c.id == heartbeat.id) | (table.c.seen_at < heartbeat.seen_at - DAY))
    )
    connection.execute(table.insert().values(asdict(heartbeat)))


def sign_off(connection: sa.Connection, processor_id: str, started_at: int) -> None:
    """A row left behind means a death. One from before this processor started has been made good."""
    table = schema.processors
    connection.execute(table.delete().where((table.c.id == processor_id) | (table.c.seen_at < started_at)))


def heartbeats(connection: sa.Connection) -> list[Heartbeat]:
    return [Heartbeat(**row) for row in connection.execute(sa.select(schema.processors)).mappings()]
