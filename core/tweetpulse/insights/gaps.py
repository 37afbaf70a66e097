"""When a live source was not reading, so that missing posts are not taken for a quiet spell."""

from dataclasses import dataclass
from itertools import groupby

import sqlalchemy as sa

from tweetpulse import instants
from tweetpulse.insights.chosen import Chosen
from tweetpulse.store import schema, sources

SHORTEST_GAP = 30 * instants.SECOND
_coverage = schema.coverage.c


@dataclass(frozen=True)
class Gap:
    source: str
    since: int
    until: int


def network_of(source: str) -> str:
    """`x` and `x-search` read the same posts, so either covers for the other."""
    return "x" if source == "x-search" else source


def gaps(chosen: Chosen, now: int | None = None) -> list[Gap]:
    """Those that touch the window, cut to it, earliest first.

    A source counts from its first reading to its last; or to `now`, unless its user stopped it.
    """
    now = instants.now() if now is None else now
    since, until = chosen.window.bounds()
    wanted = chosen.selection.source
    meant = [report for report in sources.reports(chosen.connection) if report.state != "stopped"]
    well = [r for r in meant if r.state == "reading" and now - r.seen_at <= sources.SILENT_AFTER]
    down = {network_of(report.name) for report in meant} - {network_of(report.name) for report in well}
    rows = chosen.connection.execute(sa.select(schema.coverage).order_by(_coverage.source, _coverage.since))
    found = []
    for network, group in groupby(rows, lambda row: network_of(row.source)):
        periods = sorted(group, key=lambda row: row.since)
        ours = [
            (row.since, row.until) for row in periods if not chosen.topic or row.topic_id == chosen.topic_id
        ]
        if not ours or (wanted and network_of(wanted) != network):
            continue
        # A topic that was added later was not being read for until then.
        reached = periods[0].since
        for start, end in [*ours, *([(now, now)] if network in down else [])]:
            if start - reached >= SHORTEST_GAP and reached < until and start > since:
                found.append(Gap(network, max(reached, since), min(start, until)))
            reached = max(reached, end)
    return sorted(found, key=lambda gap: gap.since)


def covered_until(chosen: Chosen) -> int | None:
    """How far any live source has read for the topic; None if none ever has."""
    ours = _coverage.topic_id == chosen.topic_id if chosen.topic else sa.true()
    reached: int | None = chosen.connection.scalar(sa.select(sa.func.max(_coverage.until)).where(ours))
    return reached
