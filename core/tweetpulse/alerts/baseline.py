"""How many posts are usual at a time, from the same time of earlier days."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetpulse.insights.gaps import Gap
from tweetpulse.instants import DAY, HOUR, MINUTE

Times = NDArray[np.int64]
Numbers = NDArray[Any]
DAYS = 28
HISTORY = (DAYS + 1) * DAY
_HOLE = 12 * HOUR
"""Without a live source to vouch for it, so long without one post of any topic is missing data."""


@dataclass(frozen=True)
class Counts:
    """Posts by the minute that their step starts."""

    minutes: Times
    _running: Numbers

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Counts":
        sums = (
            rows.drop_nulls("time")
            .group_by("time")
            .agg(pl.sum("posts"))
            .filter(pl.col("posts") > 0)
            .sort("time")
        )
        return cls(sums["time"].to_numpy(), np.concatenate([[0], sums["posts"].cum_sum().to_numpy()]))

    def between(self, since: Times, until: Times) -> Numbers:
        running = self._running
        return running[np.searchsorted(self.minutes, until)] - running[np.searchsorted(self.minutes, since)]


@dataclass(frozen=True)
class Record:
    """When posts were being collected."""

    began: int
    gaps: list[Gap]

    def with_holes(self, everything: Counts, vouched_from: int | None) -> "Record":
        minutes = everything.minutes
        holes = [
            Gap("", int(minutes[at]) + MINUTE, int(minutes[at + 1]))
            for at in np.flatnonzero(np.diff(minutes) > _HOLE)
        ]
        return replace(
            self, gaps=[*self.gaps, *(h for h in holes if vouched_from is None or h.since < vouched_from)]
        )

    @cached_property
    def _missing(self) -> tuple[list[int], list[int]]:
        """Times, and how much had been missed by each."""
        times, missed = [0], [0]
        for gap in sorted([Gap("", 0, self.began), *self.gaps], key=lambda gap: gap.since):
            if gap.until > (start := max(gap.since, times[-1])):
                times += [start, gap.until]
                missed += [missed[-1], missed[-1] + gap.until - start]
        return times, missed

    def covers(self, since: Times, until: Times) -> NDArray[np.bool_]:
        """But for a twentieth, so that a reconnection does not spoil an hour."""
        missed = np.interp(until, *self._missing) - np.interp(since, *self._missing)
        return np.asarray(missed <= (until - since) / 20)


def by_day(
    counts: Counts, record: Record, ends: Times, length: int, zone: ZoneInfo
) -> tuple[Numbers, Numbers]:
    """The usual count in `length` before each of `ends` (NaN without an earlier day), and from how many days.

    Medians keep an earlier incident out of it. The same weekday counts alone once it has been seen twice.
    """
    earlier = ends[:, None] - DAY * np.arange(DAYS + 1)
    ahead = _ahead_of_utc(earlier, zone)
    earlier = (earlier + ahead[:, :1] - ahead)[:, 1:]  # The same time on the clock, if that has been changed.

    def medians(slack: int) -> tuple[Numbers, Numbers]:
        since, until = earlier - length - slack, earlier + slack
        seen = np.where(
            record.covers(since, until), counts.between(since, until) * length / (length + 2 * slack), np.nan
        )
        days, weeks = (np.count_nonzero(~np.isnan(some), axis=1) for some in (seen, seen[:, 6::7]))
        every_day, weekday = _median(seen, days), _median(seen[:, 6::7], weeks)
        return np.where(weeks >= 2, weekday, np.fmax(every_day, weekday)), np.where(weeks >= 2, weeks, days)

    # The wider look is steadier, and the narrow one keeps a sharp daily peak.
    (narrow, days), (wide, _) = medians(0), medians(HOUR)
    return np.fmax(narrow, wide), days


def lately(counts: Counts, record: Record, ends: Times) -> Numbers:
    """An hour's usual count by the hours before the last one; NaN without those."""
    rates = [
        np.where(
            record.covers(ends - HOUR - back, ends - HOUR),
            counts.between(ends - HOUR - back, ends - HOUR) * HOUR / back,
            np.nan,
        )
        for back in (HOUR, 3 * HOUR)
    ]
    return np.asarray(np.fmax(*rates))


def _ahead_of_utc(times: Times, zone: ZoneInfo) -> Times:
    hours = np.arange(times.min() // HOUR, times.max() // HOUR + 1) if times.size else np.zeros(1, np.int64)
    local = pl.Series(hours * HOUR).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone.key)
    return np.asarray(
        (local.dt.replace_time_zone(None).dt.epoch("ms").to_numpy() - hours * HOUR)[times // HOUR - hours[0]]
    )


def _median(rows: Numbers, known: Numbers) -> Numbers:
    """Of each row's `known` numbers, which sort before its NaNs. NumPy's own goes row by row."""
    ordered, each = np.sort(rows, axis=1), np.arange(len(rows))
    return np.asarray(
        (
            ordered[each, np.maximum(known - 1, 0) // 2]
            + ordered[each, np.minimum(known // 2, rows.shape[1] - 1)]
        )
        / 2
    )
