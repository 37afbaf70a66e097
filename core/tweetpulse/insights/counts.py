"""Posts by label, in all and over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

import polars as pl
import sqlalchemy as sa

from tweetpulse import instants
from tweetpulse.insights.window import Window, in_rollup
from tweetpulse.instants import DAY, HOUR, MINUTE, SECOND
from tweetpulse.labels import LABELS
from tweetpulse.store import bulk, schema
from tweetpulse.store.rollups import COUNT_SPANS

_MOST_STEPS = 110
_STEPS = {
    **{f"{count}s": count * SECOND for count in (5, 15)},
    **{f"{count}m": count * MINUTE for count in (1, 5, 15, 30)},
    **{f"{count}h": count * HOUR for count in (1, 2, 3, 6, 12)},
    "1d": DAY,
    "1w": 7 * DAY,
    "1mo": 31 * DAY,
    "1y": 366 * DAY,
}


@dataclass(frozen=True)
class Timeline:
    step: str
    """The length of a row, such as `15m` or `1mo`."""
    rows: pl.DataFrame
    """`start` and `end` on the zone's wall clock, and a count for each label. Empty steps are included."""


def label_counts(connection: sa.Connection, window: Window) -> dict[str, int]:
    counts = _tally(connection, window, COUNT_SPANS, grain=None)
    return {label: int(counts.filter(label=label)["posts"].sum()) for label in LABELS}


def timeline(connection: sa.Connection, since: int, until: int, zone: ZoneInfo) -> Timeline:
    step = next((name for name, length in _STEPS.items() if (until - since) / length <= _MOST_STEPS), "1y")
    # Where the zone is off the hour, as India is, hourly buckets straddle its steps.
    samples = (instants.to_datetime(since + (until - since) * part // 8, zone) for part in range(9))
    on_the_hour = not any((moment.utcoffset() or timedelta()) % timedelta(hours=1) for moment in samples)
    grain = HOUR if on_the_hour and _STEPS[step] >= HOUR else min(_STEPS[step], 15 * MINUTE)
    counts = _tally(connection, Window(since, until), [span for span in COUNT_SPANS if span <= grain], grain)

    def start(instant: pl.Expr) -> pl.Expr:
        local = instant.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone.key)
        return local.dt.replace_time_zone(None).dt.truncate(step)

    sums = counts.group_by(start=start(pl.col("time"))).agg(
        pl.col("posts").filter(pl.col("label") == label).sum().alias(label) for label in LABELS
    )
    ends = pl.DataFrame({"time": [since, until - 1]}).select(start=start(pl.col("time")))
    known = pl.concat([ends, sums.select("start")])
    starts = known.select(start=pl.datetime_range(pl.min("start"), pl.max("start"), step, time_unit="ms"))
    rows = starts.join(sums, on="start", how="left", maintain_order="left").fill_null(0)
    return Timeline(step, rows.with_columns(end=pl.col("start").dt.offset_by(step)))


def _tally(
    connection: sa.Connection, window: Window, spans: Sequence[int], grain: int | None
) -> pl.DataFrame:
    """`label` and `posts`, and with a grain the `time` rounded down to it. A pair may come more than once."""
    frames = [pl.DataFrame(schema={"label": pl.String, "time": pl.Int64, "posts": pl.Int64})]
    for span, piece in window.pieces(spans):
        table = schema.post_counts if span else schema.posts
        time = table.c.bucket if span else table.c.created_at
        posts = sa.cast(sa.func.sum(table.c.posts) if span else sa.func.count(), sa.BigInteger)
        groups = [
            table.c.label,
            *([(time - time % sa.literal(grain, literal_execute=True)).label("time")] if grain else []),
        ]
        query = sa.select(*groups, posts.label("posts")).group_by(*groups)
        frames.append(
            bulk.select(connection, query.where(in_rollup(table, span, piece) if span else piece.holds(time)))
        )
    return pl.concat(frames, how="diagonal")
