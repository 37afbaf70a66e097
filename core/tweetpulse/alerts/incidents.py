"""The rules. Live alerts, the backtest and the chart's marks all come from these functions of the counts."""

import polars as pl
import sqlalchemy as sa

from tweetpulse.alerts.baseline import HISTORY, Counts, Record
from tweetpulse.alerts.rules import DOWN_AFTER, STEP, Incident, Rules
from tweetpulse.alerts.silences import silences
from tweetpulse.alerts.surges import surges
from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.counts import tally
from tweetpulse.insights.gaps import gaps, network_of
from tweetpulse.insights.selection import Selection
from tweetpulse.insights.window import Window, extent
from tweetpulse.instants import DAY, HOUR
from tweetpulse.store import schema
from tweetpulse.store.topics import topics

_LEAD = 2 * DAY
"""The rules start this long before the period asked about, to know what was already open."""


def watched_topics(connection: sa.Connection) -> list[str | None]:
    """Without any topic, all posts are watched as one."""
    return [topic.name for topic in topics(connection)] or [None]


def incidents(
    connection: sa.Connection, names: list[str | None], window: Window, rules: Rules, now: int
) -> list[Incident]:
    """Those of the topics and of the sources that were open at some time in the window, earliest first."""
    if not (stored := extent(connection)):
        return []
    since = max(stored[0], (window.since or 0) - _LEAD)
    until = -(-min(now, stored[1] if window.until is None else window.until) // STEP) * STEP
    everything = Chosen(connection, Selection(Window((since - HISTORY) // HOUR * HOUR, until)))
    overall = tally(everything, STEP)
    vouched_from = connection.scalar(sa.select(sa.func.min(schema.coverage.c.since)))
    began = min(stored[0], vouched_from or stored[0])

    def record(chosen: Chosen) -> Record:
        return Record(began, gaps(chosen, now)).with_holes(Counts.of(overall), vouched_from)

    found: list[Incident] = []
    for name in names:
        chosen = everything.but(topic=name)
        found += surges(chosen, tally(chosen, STEP) if name else overall, record(chosen), since, until, rules)
    cells = schema.post_counts.c
    used = sa.select(cells.source).where(
        cells.topic_id == schema.ALL_TOPICS, cells.span == HOUR, cells.bucket >= since - HISTORY
    )
    sources = sorted(connection.scalars(used.distinct()))
    down = [
        gap for gap in gaps(everything.but(window=Window(since)), now) if gap.until - gap.since >= DOWN_AFTER
    ]
    for source in sources:
        if network_of(source) == source or network_of(source) not in sources:
            family = [name for name in sources if network_of(name) == network_of(source)]
            rows = (
                overall
                if family == sources
                else pl.concat(tally(everything.but(source=name), STEP) for name in family)
            )
            found += silences(
                source, Counts.of(rows), record(everything.but(source=source)), since, until, rules
            )
    found += [
        Incident(
            topic=None,
            kind="silent",
            source=gap.source,
            at=gap.since + DOWN_AFTER,
            closed_at=gap.until if gap.until < now else None,
            posts=0,
            expected=0,
        )
        for gap in down
    ]
    first, last = window.bounds()
    return sorted(
        (i for i in found if i.at < last + STEP and (i.closed_at or last) >= first),
        key=lambda i: (i.at, i.topic or ""),
    )
