"""The posts themselves, and the rows that were set aside."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from tweetpulse.insights.window import Window
from tweetpulse.store import bulk, schema, search
from tweetpulse.text.tokens import MAX_TERM_CHARS, spellings

_posts = schema.posts


def latest_posts(
    connection: sa.Connection,
    window: Window,
    *,
    limit: int,
    label: str | None = None,
    term: str | None = None,
) -> pl.DataFrame:
    """Newest first, then those without a time. A `term` finds exactly the posts that top words count."""
    query = sa.select(_posts).where(window.holds(_posts.c.created_at))
    if label:
        query = query.where(_posts.c.label == label)
    if term:
        query = query.where(_holding(connection, term))
    dated = query.where(_posts.c.created_at.is_not(None)).order_by(_posts.c.created_at.desc())
    found = bulk.select(connection, dated.order_by(_posts.c.seq.desc()).limit(limit))
    undated = query.where(_posts.c.created_at.is_(None)).order_by(_posts.c.seq.desc())
    return _presented(pl.concat([found, bulk.select(connection, undated.limit(limit - found.height))]))


def all_posts(connection: sa.Connection, window: Window) -> Iterator[pl.DataFrame]:
    """Oldest first, a page at a time; those without a time come first, in the order they were stored."""
    query = sa.select(_posts).where(window.holds(_posts.c.created_at))
    return map(
        _presented, bulk.pages(connection, query.order_by(_posts.c.created_at.nulls_first(), _posts.c.seq))
    )


def all_rejects(connection: sa.Connection) -> Iterator[pl.DataFrame]:
    table = schema.rejects.c
    query = sa.select(table.place, table.line, table.reason, table.raw, table.import_id)
    return bulk.pages(connection, query.order_by(table.place, table.line))


def _holding(connection: sa.Connection, term: str) -> sa.ColumnElement[bool]:
    words = pl.select(spellings(pl.lit(term))).item().to_list()
    if len(words) != 1 or len(words[0]) > MAX_TERM_CHARS + 1:
        return sa.false()
    word = words[0].removeprefix("#")
    as_written = search.holding_any(connection, [word, f"#{word}"]) & _posts.c.lemmas.is_(None)
    return as_written | search.holding_any(connection, [search.LEMMA + word])


def _presented(posts: pl.DataFrame) -> pl.DataFrame:
    """With `created_at` as a time, and the link to a post on X, which follows from its id."""
    on_x = pl.when(pl.col("platform") == "x").then("https://x.com/i/status/" + pl.col("id"))
    first = ("id", "created_at", "author", "text", "lang", "label", "negative", "neutral", "positive")
    return posts.with_columns(
        pl.col("created_at").cast(pl.Datetime("ms", "UTC")), link=pl.coalesce("link", on_x)
    ).select(*first, pl.exclude(*first, "seq", "lemmas", "extra", "delivered_for", "model_label"))
