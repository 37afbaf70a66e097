"""Changing stored posts, with their index, topics and rollups kept in step."""

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, rollups, schema, search, term_counts, topics
from tweetpulse.store.dictionary import Dictionary
from tweetpulse.text.tokens import tokens

_posts = schema.posts
_COUNTED = ("seq", "created_at", "lang", "source", "label", "retweet", "tokens", "lemmas")


def stored(connection: sa.Connection, where: sa.ColumnElement[bool], *columns: str) -> pl.DataFrame:
    """Posts with their `tokens`, in the order they were stored. `columns` defaults to all."""
    query = sa.select(*(_posts.c[name] for name in columns or _posts.c.keys())).where(where)
    return bulk.select(connection, query).sort("seq").with_columns(tokens=tokens(pl.col("text")))


def numbered(connection: sa.Connection, seqs: pl.Series) -> sa.ColumnElement[bool]:
    return bulk.among(connection, _posts.c.seq, seqs.to_list())


class Holdings:
    """For use inside writing transactions. It must be dropped if one of them is rolled back."""

    def __init__(self) -> None:
        self._dictionary = Dictionary()
        self._purged_at: int | None = None

    def insert(self, connection: sa.Connection, posts: pl.DataFrame) -> None:
        """The posts are new, have a model's `label`, and carry their `tokens` and `lemmas`."""
        if posts.is_empty():
            return
        state = schema.state
        turn = state.update().values(last_seq=state.c.last_seq + posts.height).returning(state.c.last_seq)
        last = connection.execute(turn).scalar_one()
        posts = _corrected(connection, posts).with_columns(
            seq=pl.int_range(last - posts.height + 1, last + 1)
        )
        bulk.insert(connection, _posts.name, posts.select(_posts.c.keys()))
        search.add(connection, posts)
        members = topics.match(posts, topics.every_topic(connection))
        bulk.insert(connection, schema.post_topics.name, members)
        self._count(connection, _with_all(posts, members), (posts, 1))

    def remove(self, connection: sa.Connection, seqs: pl.Series) -> pl.DataFrame:
        """Returns the posts that were there."""
        posts = stored(connection, numbered(connection, seqs))
        if not posts.is_empty():
            members = topics.members(connection, posts["seq"])
            connection.execute(
                schema.post_topics.delete().where(topics.members_among(connection, posts["seq"]))
            )
            connection.execute(_posts.delete().where(numbered(connection, posts["seq"])))
            search.remove(connection, posts)
            self._count(connection, _with_all(posts, members), (posts, -1))
        return posts

    def relabel(self, connection: sa.Connection, posts: pl.DataFrame) -> None:
        """Give stored posts a model's new `label`, scores and `lemmas`, and the corrections that now hold."""
        # Any that were edited or deleted since they were read are gone from under their `seq`.
        query = sa.select(_posts.c.seq, _posts.c.label, _posts.c.lemmas, _posts.c.import_id)
        held = bulk.select(connection, query.where(numbered(connection, posts["seq"])))
        before = posts.drop("label", "lemmas", "import_id").join(held, on="seq").sort("seq")
        after = _corrected(connection, posts.join(held, on="seq", how="semi").sort("seq"))
        bulk.upsert(connection, _posts, after.with_columns(before["import_id"]).select(_posts.c.keys()))
        reworded = before["lemmas"].ne_missing(after["lemmas"])
        search.remove(connection, before.filter(reworded))
        search.add(connection, after.filter(reworded))
        moved = reworded | (before["label"] != after["label"])
        before, after = before.filter(moved), after.filter(moved)
        members = _with_all(after, topics.members(connection, after["seq"]))
        self._count(connection, members, (after, 1), (before, -1))

    def enrol(self, connection: sa.Connection, topic_id: int, seqs: pl.Series) -> None:
        """Put stored posts, which are not in it yet, into a topic."""
        posts = stored(connection, numbered(connection, seqs), "text", *(set(_COUNTED) - {"tokens"}))
        members = posts.select(topic_id=pl.lit(topic_id, pl.Int64), seq="seq") if posts.height else None
        if members is not None:
            bulk.insert(connection, schema.post_topics.name, members)
            self._count(connection, members, (posts, 1))

    def _count(
        self, connection: sa.Connection, members: pl.DataFrame, *signed: tuple[pl.DataFrame, int]
    ) -> None:
        """Add each post's sign to the rollups of each topic that `members` gives it."""
        state = schema.state
        turn = state.update().values(changes=state.c.changes + 1)
        change, purged_at = connection.execute(
            turn.returning(state.c.changes, state.c.purged_at_change)
        ).one()
        if purged_at != self._purged_at:
            self._dictionary, self._purged_at = Dictionary(), purged_at
        changed = pl.concat(posts.select(*_COUNTED, sign=pl.lit(sign, pl.Int64)) for posts, sign in signed)
        placed = changed.drop("tokens", "lemmas").with_row_index("row").join(members, on="seq")
        rollups.count_posts(connection, placed)
        term_counts.count_terms(connection, self._dictionary, changed, placed, change)
        self._dictionary.add_written(connection, changed.filter(pl.col("lemmas").is_not_null())["tokens"])


def _with_all(posts: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    everything = posts.with_columns(topic_id=pl.lit(schema.ALL_TOPICS, pl.Int64))
    return pl.concat([everything.select(members.columns), members])


def _corrected(connection: sa.Connection, posts: pl.DataFrame) -> pl.DataFrame:
    """Where a person has given a label, put it in the model's place and keep that as `model_label`."""
    table = schema.corrections
    if connection.scalar(sa.select(table.c.key).limit(1)) is None:
        return posts.with_columns(model_label=pl.lit(None, pl.String))
    query = sa.select(table.c.key, table.c.label.label("given"))
    given = bulk.select(connection, query.where(bulk.among(connection, table.c.key, posts["key"].to_list())))
    return (
        posts.join(given, on="key", how="left", maintain_order="left")
        .with_columns(
            label=pl.coalesce("given", "label"),
            model_label=pl.when(pl.col("given").is_not_null()).then("label"),
        )
        .drop("given")
    )
