"""Playing posts in time order at a multiple of their real pace."""

import io
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import polars as pl
from msgspec import structs

from tweetpulse.batch import POST, Batch, Checkpoint
from tweetpulse.errors import TweetpulseError

_PAGE_POSTS = 5000
_TICK_SECONDS = 0.1


def paced(
    batches: Iterable[Batch], speed: float, stop: threading.Event, clock: Callable[[], float] = time.monotonic
) -> Iterator[Batch]:
    """Sort every post on disk, then release each when it is due. Posts without a time go first."""
    reached: dict[int, Checkpoint] = {}
    try:
        # An unnamed SQLite database is a temporary file that goes with its connection.
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE posts (time, post)")
            for batch in batches:
                lines = batch.posts.write_ndjson().encode().splitlines()
                spool.executemany(
                    "INSERT INTO posts VALUES (?, ?)", zip(batch.posts["created_at"], lines, strict=True)
                )
                reached |= {
                    point.import_id: structs.replace(point, skipped={}) for point in batch.checkpoints
                }
                # Nothing counts as reached while its posts are still held back here.
                early = [structs.replace(point, line=0, finished=False) for point in batch.checkpoints]
                yield replace(batch, posts=batch.posts.clear(), checkpoints=early)
            yield from _release(_sorted_pages(spool), speed, stop, clock)
    except sqlite3.OperationalError as error:
        raise TweetpulseError(
            f"Cannot sort the posts for --speed ({error}); set TMPDIR to a folder with room."
        ) from None
    if not stop.is_set():
        yield Batch(checkpoints=list(reached.values()))


def _sorted_pages(spool: sqlite3.Connection) -> Iterator[pl.DataFrame]:
    rows = spool.execute("SELECT post FROM posts ORDER BY time, rowid")
    while page := rows.fetchmany(_PAGE_POSTS):
        yield pl.read_ndjson(io.BytesIO(b"\n".join(post for (post,) in page)), schema=POST)


def _release(
    pages: Iterable[pl.DataFrame], speed: float, stop: threading.Event, clock: Callable[[], float]
) -> Iterator[Batch]:
    started = first_time = None
    for page in pages:
        if first_time is None and len(dated := page["created_at"].drop_nulls()):
            started, first_time = clock(), dated[0]
        due = ((page["created_at"] - (first_time or 0)) / 1000 / speed + (started or 0)).fill_null(
            float("-inf")
        )
        sent = 0
        while sent < page.height:
            if stop.is_set():
                return
            ready = int((due <= clock()).sum())
            if ready > sent:
                yield Batch(page[sent:ready])
                sent = ready
            if sent < page.height:
                stop.wait(min(3600, max(_TICK_SECONDS, due[sent] - clock())))
