"""How fast a processor is going, for its heartbeat."""

import uuid

from tweetpulse.instants import SECOND
from tweetpulse.store.heartbeats import Heartbeat

_RATE_OVER = 10 * SECOND


class Pace:
    def __init__(self, now: int) -> None:
        self.id = uuid.uuid4().hex
        self.started_at = now
        self._recent: list[tuple[int, int]] = []
        self._stored_at: int | None = None
        self._behind = 0

    def stored(self, posts: int, published_at: int, now: int) -> None:
        if posts:
            self._recent = [*self._since(now), (now, posts)]
            self._stored_at, self._behind = now, max(0, now - published_at)

    def heartbeat(self, now: int) -> Heartbeat:
        seconds = max(SECOND, min(_RATE_OVER, now - self.started_at)) / SECOND
        return Heartbeat(
            id=self.id,
            seen_at=now,
            stored_at=self._stored_at,
            posts_per_second=sum(posts for _, posts in self._since(now)) / seconds,
            behind_seconds=self._behind / SECOND,
        )

    def _since(self, now: int) -> list[tuple[int, int]]:
        return [entry for entry in self._recent if entry[0] >= now - _RATE_OVER]
