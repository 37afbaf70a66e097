"""Storing a scored batch so that each post counts once, whatever came before it and in whatever order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl
import sqlalchemy as sa

from tweetpulse.batch import Batch
from tweetpulse.instants import DAY
from tweetpulse.store import bulk, cursors, ledger, rollups, schema, search
from tweetpulse.store.database import Store
from tweetpulse.store.models import check_models
from tweetpulse.store.term_counts import TermCounter
from tweetpulse.text.tokens import tokens

# A firehose reports everyone's deletions. This is how long one waits for its post to turn up.
UNHELD_DELETION_LIFE = 2 * DAY
_COUNTED = ("created_at", "lang", "source", "label", "retweet", "tokens", "lemmas")

Moves = Mapping[str, tuple[int, int]]


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._terms = TermCounter()

    def write(self, batch: Batch, moves: Moves, now: int, scored_with: str) -> None:
        """Commit the posts, their rollups, the account and the cursors together, or nothing.

        The posts have been scored and carry their `tokens` and `lemmas`.
        Raises `CursorMoved` on a stale batch, and `ModelsChanged` on stale scores.
        """
        with self._turn(moves, scored_with) as connection:
            self._apply(connection, batch, now)

    def relabel(self, posts: pl.DataFrame, moves: Moves, scored_with: str) -> None:
        """Give stored posts their new scores and lemmas, and move their counts. Raises as `write` does."""
        table = schema.posts
        with self._turn(moves, scored_with) as connection:
            # Any that were edited or deleted since they were read are gone from under their `seq`.
            chosen = bulk.among(connection, table.c.seq, posts["seq"].to_list())
            held = bulk.select(
                connection, sa.select(table.c.seq, table.c.label, table.c.lemmas).where(chosen)
            )
            before = posts.drop("label", "lemmas").join(held, on="seq").sort("seq")
            after = posts.join(held, on="seq", how="semi").sort("seq")
            bulk.upsert(connection, table, after.select(table.columns.keys()))
            reworded = before["lemmas"].ne_missing(after["lemmas"])
            search.remove(connection, before.filter(reworded))
            search.add(connection, after.filter(reworded))
            moved = reworded | (before["label"] != after["label"])
            change, _ = _note_change(connection, 0)
            self._count(connection, change, after.filter(moved), before.filter(moved))

    @contextmanager
    def _turn(self, moves: Moves, scored_with: str) -> Iterator[sa.Connection]:
        try:
            with self._store.writing() as connection:
                check_models(connection, scored_with)
                cursors.move(connection, moves)
                yield connection
        except BaseException:
            self._terms = TermCounter()
            raise

    def _apply(self, connection: sa.Connection, batch: Batch, now: int) -> None:
        keys = pl.concat([batch.posts["key"], batch.deletions["key"]]).unique().sort().to_list()
        table = schema.posts
        query = sa.select(table.c.key, table.c.seq, table.c.version.label("held_version"))
        held = bulk.select(connection, query.where(bulk.among(connection, table.c.key, keys)))
        deleted = _note_deletions(connection, batch, keys, held["key"], now)

        judged = _judge(batch.posts.join(held, on="key", how="left", maintain_order="left"), deleted)
        ledger.record(connection, batch, judged, now)
        kept = judged.filter(pl.col("outcome").is_in([ledger.STORED, ledger.EDIT]))
        kept = kept.filter(pl.col("key").is_last_distinct())
        outdated = pl.concat(
            [kept["seq"].drop_nulls(), held.filter(pl.col("key").is_in(deleted.implode()))["seq"]]
        )
        if kept.is_empty() and outdated.is_empty():
            return

        change, last_seq = _note_change(connection, kept.height)
        kept = kept.with_columns(
            model_label=pl.lit(None, pl.String), seq=pl.int_range(last_seq - kept.height + 1, last_seq + 1)
        )
        removed = _remove(connection, outdated) if len(outdated) else kept.clear()
        bulk.insert(connection, table.name, kept.select(table.columns.keys()))
        search.add(connection, kept)
        self._count(connection, change, kept, removed)

    def _count(
        self, connection: sa.Connection, change: int, added: pl.DataFrame, removed: pl.DataFrame
    ) -> None:
        changed = pl.concat(
            posts.select(*_COUNTED, sign=pl.lit(sign, pl.Int64))
            for posts, sign in ((added, 1), (removed, -1))
        )
        rollups.count_posts(connection, changed)
        self._terms.count(connection, changed, change)


def _note_change(connection: sa.Connection, new_posts: int) -> tuple[int, int]:
    """The number of this change, and the `seq` of the last of its new posts."""
    state = schema.state
    turn = state.update().values(changes=state.c.changes + 1, last_seq=state.c.last_seq + new_posts)
    change, last_seq = connection.execute(turn.returning(state.c.changes, state.c.last_seq)).one()
    return change, last_seq


def _judge(posts: pl.DataFrame, deleted: pl.Series) -> pl.DataFrame:
    """Add each post's `outcome`, as if they had come one by one."""
    newest = pl.col("held_version")
    if posts["key"].n_unique() < posts.height:
        newest = pl.max_horizontal(newest, pl.col("version").cum_max().shift().over("key"))
    return posts.with_columns(
        outcome=pl.when(pl.col("key").is_in(deleted.implode()))
        .then(pl.lit(ledger.SKIPPED + "deleted"))
        .when(newest.is_null())
        .then(pl.lit(ledger.STORED))
        .when(pl.col("version") > newest)
        .then(pl.lit(ledger.EDIT))
        .otherwise(pl.lit(ledger.DUPLICATE))
    )


def _note_deletions(
    connection: sa.Connection, batch: Batch, keys: list[str], held: pl.Series, now: int
) -> pl.Series:
    """Record the batch's deletions, and return which of `keys` are deleted, now or earlier."""
    table = schema.deletions
    connection.execute(table.delete().where(table.c.expires_at < now))
    earlier = bulk.select(connection, sa.select(table).where(bulk.among(connection, table.c.key, keys)))
    new = batch.deletions.select("key", expires_at=pl.lit(now + UNHELD_DELETION_LIFE, pl.Int64))
    deleted = pl.concat([earlier, new]).unique("key", keep="first")
    seen = pl.col("key").is_in(pl.concat([held, batch.posts["key"]]).implode())
    bulk.upsert(connection, table, deleted.with_columns(expires_at=pl.when(~seen).then("expires_at")))
    return deleted["key"]


def _remove(connection: sa.Connection, seqs: pl.Series) -> pl.DataFrame:
    """Take posts out of the table and the index, and return them."""
    table = schema.posts
    chosen = bulk.among(connection, table.c.seq, seqs.to_list())
    removed = bulk.select(connection, sa.select(table).where(chosen)).with_columns(
        tokens=tokens(pl.col("text"))
    )
    connection.execute(table.delete().where(chosen))
    search.remove(connection, removed)
    return removed
