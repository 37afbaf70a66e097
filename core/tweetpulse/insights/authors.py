"""Who posts most."""

from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from tweetpulse.insights.chosen import AUTHOR, Chosen
from tweetpulse.labels import LABELS, net_sentiment
from tweetpulse.store import bulk, schema


@dataclass(frozen=True)
class Author:
    author: str
    count: int
    net: float | None


def top_authors(chosen: Chosen, limit: int) -> list[Author]:
    """An author without a name goes by id. Ties go by name."""
    query = sa.select(AUTHOR.label("author"), schema.posts.c.label).where(chosen.where, AUTHOR != "")
    counts = pl.DataFrame(schema={"author": pl.String} | dict.fromkeys(LABELS, pl.UInt32))
    for page in bulk.pages(chosen.connection, query, rows=200_000):
        marked = page.select(
            "author", **{label: (pl.col("label") == label).cast(pl.UInt32) for label in LABELS}
        )
        counts = pl.concat([counts, marked]).group_by("author").sum()
    best = counts.with_columns(count=pl.sum_horizontal(LABELS)).sort(
        "count", "author", descending=[True, False]
    )
    return [Author(row["author"], row["count"], net_sentiment(row)) for row in best.head(limit).to_dicts()]
