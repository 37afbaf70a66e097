"""Giving posts their times, the same way in every format."""

import polars as pl

from tweetpulse.tables.times import TimeReader
from tweetpulse_ingest.formats.x_ids import time_of_id


def with_times(posts: pl.DataFrame, times: TimeReader) -> pl.DataFrame:
    """Add `created_at`, from `time` or else from the `id`, and a `fault` if it is unreadable."""
    given = times.read(posts["time"])
    return posts.with_columns(
        created_at=pl.coalesce(given, time_of_id(pl.col("id"))),
        fault=pl.when(given.is_null()).then("an unreadable time, " + pl.col("time").str.head(40)),
    )
