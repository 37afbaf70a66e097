"""Deletions, remembered so that they hold whether they come before or after their posts."""

import polars as pl
import sqlalchemy as sa

from tweetpulse.batch import Batch
from tweetpulse.instants import DAY
from tweetpulse.keys import AUTHOR_MARK
from tweetpulse.store import bulk, schema

# A firehose reports everyone's deletions. This is how long one waits for its post to turn up.
UNHELD_DELETION_LIFE = 2 * DAY
_table, _posts = schema.deletions, schema.posts
_OWN_KEY = pl.col("platform") + ":" + pl.col("id")
"""Not an edited post's key, which is its first version's. Deleting any version deletes them all."""
_AUTHOR_KEY = pl.col("platform") + AUTHOR_MARK + pl.col("author_id")


def settle(connection: sa.Connection, batch: Batch, now: int) -> pl.Series:
    """Record the batch's deletions, and return the keys of the deleted posts, stored or in the batch."""
    connection.execute(_table.delete().where(_table.c.expires_at < now))
    if batch.deletions.is_empty() and connection.scalar(sa.select(_table.c.key).limit(1)) is None:
        return batch.deletions["key"]
    new = batch.deletions.select("key", "before", expires_at=pl.lit(now + UNHELD_DELETION_LIFE, pl.Int64))
    names = ("key", "platform", "id", "author_id", "created_at")
    posts = pl.concat([batch.posts.select(names), _stored_targets(connection, new, names)])
    posts = posts.select("key", "created_at", own_key=_OWN_KEY, author_key=_AUTHOR_KEY)

    asked = pl.concat([new["key"], posts["key"], posts["own_key"], posts["author_key"]]).drop_nulls().unique()
    query = sa.select(*(_table.c[name] for name in new.columns))
    earlier = bulk.select(connection, query.where(bulk.among(connection, _table.c.key, asked.to_list())))
    known = pl.concat([earlier, new]).group_by("key").agg(pl.max("before"), pl.first("expires_at"))
    named = pl.col("key", "own_key").is_in(known.filter(pl.col("before").is_null())["key"].implode())
    posts = posts.join(known.select(author_key="key", before="before"), on="author_key", how="left")
    by_author = pl.col("created_at").fill_null(0) <= pl.col("before")
    deleted = posts.filter(pl.any_horizontal(named, by_author))["key"].unique()

    bulk.upsert(connection, _table, known.join(new, on="key", how="semi"))
    remember(connection, deleted)
    return deleted


def remember(connection: sa.Connection, keys: pl.Series) -> None:
    """Keep these posts from ever being stored again."""
    if len(keys):
        bulk.upsert(
            connection, _table, keys.unique().to_frame("key").with_columns(expires_at=pl.lit(None, pl.Int64))
        )


def _stored_targets(
    connection: sa.Connection, deletions: pl.DataFrame, names: tuple[str, ...]
) -> pl.DataFrame:
    """The stored posts that these deletions may be about. Each condition has an index."""
    of_posts, of_authors = (
        deletions.filter(pl.col("before").is_null() == side)["key"] for side in (True, False)
    )
    authors = of_authors.str.splitn(AUTHOR_MARK, 2).struct.rename_fields(["platform", "id"]).struct.unnest()
    conditions = [
        bulk.among(connection, _posts.c.key, of_posts.to_list()),
        schema.EDITED & bulk.among(connection, _posts.c.id, of_posts.str.replace("^[^:]*:", "").to_list()),
    ]
    for (platform,), some in authors.group_by("platform"):
        on_platform = schema.ON_BLUESKY if platform == "bluesky" else _posts.c.platform == platform
        conditions.append(on_platform & bulk.among(connection, _posts.c.author_id, some["id"].to_list()))
    query = sa.select(*(_posts.c[name] for name in names))
    return pl.concat(bulk.select(connection, query.where(condition)) for condition in conditions)
