"""The rules. Live alerts, the backtest and the chart's marks all come from these functions of the counts."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import sqlalchemy as sa

from tweetpulse.alerts.baseline import HISTORY, Counts, Numbers, Record, Times, by_day, lately
from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.counts import tally
from tweetpulse.insights.gaps import gaps, network_of
from tweetpulse.insights.selection import Selection
from tweetpulse.insights.window import Window, extent
from tweetpulse.instants import DAY, HOUR, MINUTE, to_iso
from tweetpulse.store import schema
from tweetpulse.store.topics import topics

Kind = Literal["negative", "volume", "silent"]
STEP = 5 * MINUTE
WINDOW = HOUR
DOWN_AFTER = 10 * MINUTE
_CALM_STEPS = 6
_BUSIER_DAY = 2
_LEAST_DEVIATIONS = 4.5
_LEAST_MISSED_POSTS = 25
_SILENCES = (HOUR, 4 * HOUR)
_LEAD = 2 * DAY
"""The rules start this long before the period asked about, to know what was already open."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    zone: ZoneInfo
    least_posts: int = 15
    """Negative posts within an hour; a surge in volume needs twice as many of any kind."""
    ratio: float = 2.5
    """To the usual count."""


@dataclass(frozen=True, kw_only=True)
class Incident:
    topic: str | None
    kind: Kind
    source: str | None = None
    """Of a silence, which has no topic."""
    at: int
    closed_at: int | None
    posts: int
    expected: float
    minutes: int = 60
    """How long before `at` the two counts are of. A source that is known to be down has 0 for both."""


def as_rows(found: list[Incident], zone: ZoneInfo) -> list[dict[str, object]]:
    """For JSON, with times that carry their offset."""
    return [
        asdict(one) | {"at": to_iso(one.at, zone), "closed_at": one.closed_at and to_iso(one.closed_at, zone)}
        for one in found
    ]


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
        found += _surges(
            chosen, tally(chosen, STEP) if name else overall, record(chosen), since, until, rules
        )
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
            found += _silences(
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


def _steps_after(counts: Counts, reach: int, since: int, until: int) -> Times:
    """The steps that have a post in the `reach` before them. An archive may be years of almost nothing."""
    ends = np.unique(counts.minutes[:, None] + np.arange(STEP, reach + STEP, STEP))
    return ends[(ends > since) & (ends <= until)]


def _deviations(seen: Numbers, usual: Numbers, days: Numbers) -> Numbers:
    """On the square-root scale, where a count's spread is 1. The baseline is itself an estimate."""
    return np.asarray(
        2 * (np.sqrt(seen + 0.375) - np.sqrt(usual + 0.375)) / np.sqrt(1 + 0.5 / np.maximum(days, 1))
    )


def _flags(
    posts: Counts, negatives: Counts, record: Record, ends: Times, length: int, rules: Rules
) -> pl.DataFrame:
    """The steps at which the `length` before holds a surge, with its `kind` and figures."""
    total, bad = (counts.between(ends - length, ends) for counts in (posts, negatives))
    busy = (bad >= rules.least_posts) | (total >= 2 * rules.least_posts)
    ends, total, bad = ends[busy], total[busy], bad[busy]

    def usual(counts: Counts) -> tuple[Numbers, Numbers]:
        daily, days = by_day(counts, record, ends, length, rules.zone)
        recent = lately(counts, record, ends) * length / HOUR
        # A day that has been busier than others all along, such as the first Monday, is no surge.
        return np.where(days > 0, np.fmax(daily, np.minimum(recent, _BUSIER_DAY * daily)), recent), days

    (usual_total, days), (usual_bad, _) = usual(posts), usual(negatives)
    # More posts in the usual tone bring more negative ones too.
    odds = (usual_bad + 1) / (np.maximum(usual_total - usual_bad, 0) + 3)
    in_step = np.maximum(usual_bad, odds * (total - bad))
    sour = (bad >= rules.least_posts) & (bad >= rules.ratio * usual_bad) & (bad >= 1.5 * in_step)
    sour &= _deviations(bad, in_step, days) >= _LEAST_DEVIATIONS
    loud = (total >= 2 * rules.least_posts) & (total >= rules.ratio * usual_total)
    loud &= _deviations(total, usual_total, days) >= _LEAST_DEVIATIONS
    sour |= loud & (bad >= rules.least_posts) & (bad - in_step >= 0.6 * (total - usual_total))
    figures = {"posts": np.where(sour, bad, total), "expected": np.where(sour, usual_bad, usual_total)}
    return pl.DataFrame({"at": ends, "sour": sour, "length": np.full_like(ends, length), **figures}).filter(
        pl.Series(sour | loud)
    )


def _surges(
    chosen: Chosen, rows: pl.DataFrame, record: Record, since: int, until: int, rules: Rules
) -> Iterator[Incident]:
    posts, negatives = Counts.of(rows), Counts.of(rows.filter(label="negative"))
    ends = _steps_after(posts, WINDOW, since, until)
    flags = pl.concat(
        _flags(posts, negatives, record, ends, length, rules) for length in (WINDOW, WINDOW // 2)
    )
    flags = flags.sort("at", "sour", "length", descending=[False, True, True])
    while flags.height:
        at, sour, length, seen, expected = flags.row(0)
        closed_at = _calm_from(
            negatives if sour else posts, record, at, until, expected * WINDOW / length, rules
        )
        # A flood that turns sour is news again, and goes on as the second kind.
        if (
            not sour
            and (turning := flags.filter(pl.col("sour"), pl.col("at") <= (closed_at or until))).height
        ):
            closed_at = turning["at"][0]
        name = chosen.topic.name if chosen.topic else None
        kind: Kind = "negative" if sour else "volume"
        yield Incident(
            topic=name,
            kind=kind,
            at=at,
            closed_at=closed_at,
            posts=seen,
            expected=expected,
            minutes=length // MINUTE,
        )
        flags = flags.filter(pl.col("at") >= closed_at) if closed_at else flags.clear()


def _calm_from(
    counts: Counts, record: Record, at: int, until: int, expected: float, rules: Rules
) -> int | None:
    """The first step after half an hour of counts near the usual. Time that was not covered is not calm."""
    for first in range(at, until, DAY):
        ends = np.arange(first, min(until, first + DAY + _CALM_STEPS * STEP) + 1, STEP)
        daily = by_day(counts, record, ends, WINDOW, rules.zone)[0]
        # What was usual when it began may be far too much by the middle of the night.
        usual = np.fmax(daily, np.fmin(expected, _BUSIER_DAY * daily))
        seen = counts.between(ends - WINDOW, ends)
        calm = (seen <= np.maximum(1.25 * usual, usual + 2 * np.sqrt(usual + 1))) & record.covers(
            ends - WINDOW, ends
        )
        if len(
            runs := np.flatnonzero(
                np.convolve(calm, np.ones(_CALM_STEPS, np.int64))[: len(ends)] == _CALM_STEPS
            )
        ):
            return int(ends[runs[0]])
    return None


def _silences(
    source: str, counts: Counts, record: Record, since: int, until: int, rules: Rules
) -> Iterator[Incident]:
    """A source that seems to be working, and brings none of the many posts it usually would."""
    lasts = counts.minutes + STEP
    nexts = np.append(counts.minutes[1:], until)
    known = Record(record.began, [gap for gap in record.gaps if gap.source])
    for place in np.flatnonzero((nexts - lasts >= _SILENCES[0]) & (nexts > since)):
        start, end = int(lasts[place]), int(nexts[place])
        openings = []
        for length in _SILENCES:
            ends = np.arange(start + length, min(end, start + DAY) + 1, STEP)
            usual, days = by_day(counts, record, ends, length, rules.zone)
            if len(
                odd := np.flatnonzero(
                    (usual >= _LEAST_MISSED_POSTS)
                    & (days >= 2)
                    & known.covers(np.full_like(ends, start), ends)
                )
            ):
                openings.append((int(ends[odd[0]]), float(usual[odd[0]] * WINDOW / length)))
        if openings:
            at, expected = min(openings)
            closed_at = end + STEP if place < len(lasts) - 1 else None
            yield Incident(
                topic=None,
                kind="silent",
                source=network_of(source),
                at=at,
                closed_at=closed_at,
                posts=0,
                expected=expected,
            )
