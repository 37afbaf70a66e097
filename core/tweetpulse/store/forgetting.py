"""Removing posts for good, with every trace of their text."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, deletions, finding, schema, search, state
from tweetpulse.store.database import Store
from tweetpulse.store.writer import Writer
from tweetpulse.text.tokens import as_mark, as_word
from tweetpulse.topics.query import Authors

# A shorter id may be a row number, and a shorter name a word, that any rejected row could hold by chance.
_X_ID = re.compile("[0-9]{9,20}")
_LEAST_TELLING_CHARS = 20
_posts = schema.posts


@dataclass(frozen=True)
class Forgotten:
    posts: int
    retweets: int
    """Of those posts; a retweet holds its original's text."""
    rejects: int


def forget(store: Store, ids: Collection[str], authors: Collection[str]) -> Forgotten:
    """`authors` are names or ids as `account_name` gives them. No replay brings the posts back."""
    with Writer(store).turn() as (connection, holdings):
        keys = [*ids, *(f"x:{post_id}" for post_id in ids if _X_ID.fullmatch(post_id))]
        named = (
            bulk.among(connection, _posts.c.id, list(ids))
            | bulk.among(connection, _posts.c.link, list(ids))
            | bulk.among(connection, _posts.c.key, keys)
            | finding.matching(connection, Authors(frozenset(authors)))
        )
        posts = holdings.remove(
            connection, bulk.select(connection, sa.select(_posts.c.seq).where(named))["seq"]
        )
        retweets = holdings.remove(connection, _retweets(connection, posts, authors))
        gone = pl.concat([posts, retweets])
        deletions.remember(connection, pl.concat([gone["key"], pl.Series(keys[len(ids) :], dtype=pl.String)]))
        for table in (schema.also_imported, schema.corrections, schema.correction_steps):
            connection.execute(
                table.delete().where(bulk.among(connection, table.c.key, gone["key"].to_list()))
            )
        rejects = _forget_rejects(connection, gone, ids, authors)
        _forget_words(connection, gone)
    if gone.height or rejects:
        store.compact()
    return Forgotten(posts.height, retweets.height, rejects)


def _retweets(connection: sa.Connection, posts: pl.DataFrame, authors: Collection[str]) -> pl.Series:
    """A retweet's text may be cut short, so it is compared with the start of its original's."""
    originals = posts.select(name=pl.col("author").str.to_lowercase(), whole="text").drop_nulls()
    found = [posts["seq"].clear()]
    for page in bulk.pages(connection, sa.select(_posts.c.seq, _posts.c.text).where(_posts.c.retweet)):
        parts = pl.col("text").str.extract_groups(r"(?s)^RT @(?<name>\w+): (?<start>.*?)\s*(?:…|\.\.\.)?$")
        page = page.select("seq", parts.struct.unnest()).with_columns(pl.col("name").str.to_lowercase())
        cut = (pl.col("start").str.len_chars() >= _LEAST_TELLING_CHARS) & pl.col("whole").str.starts_with(
            pl.col("start")
        )
        same = page.join(originals, on="name").filter(cut | (pl.col("whole") == pl.col("start")))
        found += [same["seq"], page.filter(pl.col("name").is_in(list(authors)))["seq"]]
    return pl.concat(found).unique()


def _forget_rejects(
    connection: sa.Connection, gone: pl.DataFrame, ids: Collection[str], authors: Collection[str]
) -> int:
    table = schema.rejects
    words = [
        *authors,
        *(post_id.lower() for post_id in (*ids, *gone["id"].drop_nulls()) if len(post_id) >= 9),
    ]
    texts = gone["text"].filter(gone["text"].str.len_chars() >= _LEAST_TELLING_CHARS).unique().to_list()
    raw = pl.col("raw")
    naming = (
        raw.str.to_lowercase().str.extract_all(r"[\w.:-]*\w").list.eval(pl.element().is_in(words)).list.any()
    )
    telling = naming | raw.str.contains_any([*texts, *(word for word in words if len(word) >= 9)])
    pages = bulk.pages(connection, sa.select(table.c.digest, table.c.raw))
    digests = [digest for page in pages for digest in page.filter(telling)["digest"]]
    connection.execute(table.delete().where(bulk.among(connection, table.c.digest, digests)))
    return len(digests)


def _forget_words(connection: sa.Connection, gone: pl.DataFrame) -> None:
    """Take the terms that no other post holds out of the dictionary."""
    token = pl.col("token")
    held = gone.select(
        token=pl.concat_list("tokens", pl.col("lemmas").fill_null("").str.split(" ")).explode()
    )
    terms = held.select(pl.concat([as_word(token), as_mark(token)]).drop_nulls().unique()).to_series()
    unused = [
        term for term in terms if not search.any_holds(connection, [term, f"#{term}", search.LEMMA + term])
    ]
    connection.execute(schema.terms.delete().where(bulk.among(connection, schema.terms.c.term, unused)))
    state.note_purge(connection)
    search.drop_removed(connection)
