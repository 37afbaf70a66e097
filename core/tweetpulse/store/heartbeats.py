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


def beat(connection: sa.Connection, heartbeat: Heartbeat) -> None:
    table = schema.processors
    connection.execute(
        table.delete().where((table.c.id == heartbeat.id) | (table.c.seen_at < heartbeat.seen_at - DAY))
    )
    connection.execute(table.insert().values(asdict(heartbeat)))


def sign_off(connection: sa.Connection, processor_id: str) -> None:
    """A processor that leaves its row behind has died."""
    connection.execute(schema.processors.delete().where(schema.processors.c.id == processor_id))


def heartbeats(connection: sa.Connection) -> list[Heartbeat]:
    return [Heartbeat(**row) for row in connection.execute(sa.select(schema.processors)).mappings()]
