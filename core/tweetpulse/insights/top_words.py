"""The terms that most posts hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import sqlalchemy as sa

from tweetpulse.insights.window import Window, in_rollup
from tweetpulse.store import bulk, schema
from tweetpulse.store.term_counts import TERM_SPANS, unpack
from tweetpulse.text.stop_words import LANGUAGES, stop_words
from tweetpulse.text.tokens import terms, tokens

_TALLY = {"lang": pl.String, "label": pl.String, "id": pl.Int64, "count": pl.Int64}


@dataclass(frozen=True)
class Word:
    term: str
    count: int


def top_words(
    connection: sa.Connection, window: Window, *, limit: int, labels: Sequence[str | None] = (None,)
) -> list[list[Word]]:
    """A list for each of `labels`, where None means all posts. Ties go by term."""
    pieces = [
        _from_rollup(connection, span, piece) if span else _from_posts(connection, piece)
        for span, piece in window.pieces(TERM_SPANS)
    ]
    tally = _without_stop_words(connection, pl.concat([pl.DataFrame(schema=_TALLY), *pieces]))
    return [_rank(connection, tally.filter(label=label) if label else tally, limit) for label in labels]


def _from_rollup(connection: sa.Connection, span: int, piece: Window) -> pl.DataFrame:
    table = schema.term_counts
    query = sa.select(table.c.lang, table.c.label, table.c.packed).where(in_rollup(table, span, piece))
    tally = pl.DataFrame(schema=_TALLY)
    for page in bulk.pages(connection, query, rows=2000):
        # Languages without a stop list of their own need not be told apart.
        listed = pl.when(pl.col("lang").is_in(LANGUAGES)).then("lang").otherwise(pl.lit("")).alias("lang")
        frames = [tally]
        for (lang, label), rows in page.group_by(listed, "label"):
            entries = unpack(rows["packed"])
            counts = np.bincount(entries["term_id"], entries["posts"]).astype(np.int64)
            ids = np.flatnonzero(counts)
            frames.append(
                pl.DataFrame({"lang": lang, "label": label, "id": ids, "count": counts[ids]}, _TALLY)
            )
        tally = pl.concat(frames)
        if tally.height > 2_000_000:
            tally = tally.group_by("lang", "label", "id").sum()
    return tally


def _from_posts(connection: sa.Connection, piece: Window) -> pl.DataFrame:
    table = schema.posts
    query = sa.select(table.c.lang, table.c.label, table.c.text, table.c.lemmas)
    frames = [
        pl.DataFrame(schema={"lang": pl.String, "label": pl.String, "term": pl.String, "count": pl.Int64})
    ]
    for page in bulk.pages(connection, query.where(piece.holds(table.c.created_at))):
        held = terms(page.select("lemmas", tokens=tokens(pl.col("text"))))
        rows = page.select("lang", "label")[held["row"]].with_columns(held["term"])
        frames.append(rows.group_by("lang", "label", "term").agg(count=pl.len().cast(pl.Int64)))
    counts = pl.concat(frames)
    return counts.join(_dictionary(connection, "term", counts["term"]), on="term").select(*_TALLY)


def _dictionary(connection: sa.Connection, column: str, values: pl.Series) -> pl.DataFrame:
    wanted = bulk.among(connection, schema.terms.c[column], values.unique().to_list())
    return bulk.select(connection, sa.select(schema.terms).where(wanted))


def _without_stop_words(connection: sa.Connection, tally: pl.DataFrame) -> pl.DataFrame:
    for lang in LANGUAGES:
        ids = _dictionary(connection, "term", pl.Series(list(stop_words(lang))))["id"]
        # English words, and the debris listed with them, turn up in posts of every language.
        applies = pl.lit(True) if lang == "en" else pl.col("lang") == lang
        tally = tally.filter(~(applies & pl.col("id").is_in(ids.implode())))
    return tally


def _rank(connection: sa.Connection, tally: pl.DataFrame, limit: int) -> list[Word]:
    count = pl.col("count")
    totals = tally.group_by("id").agg(count.sum()).filter(count > 0)
    contenders = totals.filter(count >= count.top_k(limit).min())
    ranked = contenders.join(_dictionary(connection, "id", contenders["id"]), on="id")
    best = ranked.sort("count", "term", descending=[True, False]).head(limit)
    return [Word(*row) for row in best.select("term", "count").iter_rows()]
