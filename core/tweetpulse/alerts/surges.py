"""Surges of negative posts, and in volume."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tweetpulse.alerts.baseline import Counts, Numbers, Record, Times, by_day, lately
from tweetpulse.alerts.rules import STEP, WINDOW, Incident, Kind, Rules
from tweetpulse.insights.chosen import Chosen
from tweetpulse.instants import DAY, HOUR, MINUTE

_CALM_STEPS = 6
_BUSIER_DAY = 2
_LEAST_DEVIATIONS = 4.5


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


def surges(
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
