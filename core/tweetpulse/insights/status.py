"""Whether posts are arriving, and how far behind the processors are."""

from dataclasses import dataclass, replace
from typing import Literal

import sqlalchemy as sa

from tweetpulse.insights.scoring import is_rescoring
from tweetpulse.instants import SECOND
from tweetpulse.store import schema
from tweetpulse.store.heartbeats import heartbeats

_DEAD_AFTER = 20 * SECOND
_QUIET_AFTER = 10 * SECOND


@dataclass(frozen=True)
class Status:
    state: Literal["live", "quiet", "lost", "off"]
    """`quiet`: a processor runs and nothing arrives. `lost`: one died. `off`: none is meant to run."""
    posts_per_second: float = 0
    behind_seconds: float = 0
    silent_seconds: float | None = None
    rescoring: bool = False
    """Some posts still have an earlier model's label."""


def status(connection: sa.Connection, now: int) -> Status:
    return replace(_of_processors(connection, now), rescoring=is_rescoring(connection))


def _of_processors(connection: sa.Connection, now: int) -> Status:
    known = heartbeats(connection)
    alive = [beat for beat in known if now - beat.seen_at < _DEAD_AFTER]
    if not alive:
        return (
            Status("lost", silent_seconds=(now - max(b.seen_at for b in known)) / SECOND)
            if known
            else Status("off")
        )
    stored_at = max((beat.stored_at for beat in alive if beat.stored_at), default=None)
    if stored_at is None or now - stored_at > _QUIET_AFTER:
        return Status("quiet", silent_seconds=stored_at and (now - stored_at) / SECOND)
    return Status(
        "live", sum(beat.posts_per_second for beat in alive), max(beat.behind_seconds for beat in alive)
    )


def changes(connection: sa.Connection) -> int:
    """A number that grows whenever any figure may have changed."""
    return int(connection.execute(sa.select(schema.state.c.changes)).scalar_one())
