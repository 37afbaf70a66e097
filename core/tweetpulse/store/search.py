"""The index from token to post. Both databases are handed our tokens and do no tokenising of their own."""

from collections.abc import Sequence
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from tweetpulse.store import bulk, schema

_index = sa.table(
    "post_search",
    sa.column("rowid"),
    sa.column("seq", sa.BigInteger),
    sa.column("tokens"),
    sa.column("post_search"),
)
_INDEXED = sa.literal_column("array_to_tsvector(array_remove(string_to_array(tokens, ' '), ''))", sa.Text)
LEMMA = "&"
"""Put before a lemma in the index. No token starts with it."""
# PostgreSQL cannot index an entry of over 2,700 bytes, and nobody searches for one.
_LONG_TOKEN = r"[^ ]{200,}"


def add(connection: sa.Connection, posts: pl.DataFrame) -> None:
    rows = _entries(posts)
    if not bulk.on_sqlite(connection):
        bulk.insert(connection, _index.name, rows)
    elif rows.height:
        # In one statement, since the index writes a new part after each.
        listed = msgspec.json.encode(dict(zip(*(column.to_list() for column in rows), strict=True))).decode()
        connection.exec_driver_sql(
            "INSERT INTO post_search (rowid, tokens) SELECT CAST(key AS INTEGER), value FROM json_each(?)",
            (listed,),
        )


def remove(connection: sa.Connection, posts: pl.DataFrame) -> None:
    if bulk.on_sqlite(connection):
        # The index keeps no copy of the tokens, so it has to be told which to forget.
        rows = _entries(posts).select("tokens", rowid="seq", post_search=pl.lit("delete"))
        bulk.insert(connection, _index.name, rows)
    else:
        connection.execute(
            sa.delete(_index).where(bulk.among(connection, _index.c.seq, posts["seq"].to_list()))
        )


def clear(connection: sa.Connection) -> None:
    connection.execute(
        sa.insert(_index).values(post_search="delete-all")
        if bulk.on_sqlite(connection)
        else sa.delete(_index)
    )


def drop_removed(connection: sa.Connection) -> None:
    """SQLite's index otherwise keeps a removed post's tokens until it next merges that part."""
    if bulk.on_sqlite(connection):
        connection.execute(sa.insert(_index).values(post_search="optimize"))


def holding_any(
    connection: sa.Connection, tokens: Sequence[str], *, prefix: bool = False
) -> sa.ColumnElement[bool]:
    """A condition on `posts`. With `prefix`, a post's token need only start with one of `tokens`."""
    return schema.posts.c.seq.in_(_seqs(connection, tokens, prefix))


def any_holds(connection: sa.Connection, tokens: Sequence[str]) -> bool:
    return connection.scalar(_seqs(connection, tokens, prefix=False).limit(1)) is not None


def _seqs(connection: sa.Connection, tokens: Sequence[str], prefix: bool) -> sa.Select[Any]:
    if bulk.on_sqlite(connection):
        quoted = ('"' + token.replace('"', '""') + '"' + "*" * prefix for token in tokens)
        return sa.select(_index.c.rowid).where(_index.c.post_search.match(" OR ".join(quoted)))
    quoted = ("'" + token.replace("\\", "\\\\").replace("'", "''") + "'" + ":*" * prefix for token in tokens)
    return sa.select(_index.c.seq).where(
        _INDEXED.bool_op("@@")(sa.cast(" | ".join(quoted), postgresql.TSQUERY))
    )


def _entries(posts: pl.DataFrame) -> pl.DataFrame:
    lemmas = LEMMA + pl.col("lemmas").str.replace_all(" ", f" {LEMMA}", literal=True)
    entry = pl.concat_str(pl.col("tokens").list.join(" "), lemmas, separator=" ", ignore_nulls=True)
    return posts.select("seq", entry.str.replace_all(_LONG_TOKEN, ""))
