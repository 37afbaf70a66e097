"""Labels given by a person. Each call is one step, and steps can be undone, latest first."""

from collections.abc import Mapping, Sequence

import polars as pl
import sqlalchemy as sa

from tweetpulse.errors import TweetpulseError
from tweetpulse.labels import SCORED
from tweetpulse.store import bulk, schema, state
from tweetpulse.store.database import Store
from tweetpulse.store.holdings import Holdings, stored
from tweetpulse.store.writer import Writer

MOST_AT_ONCE = 100_000
_table, _steps, _posts = schema.corrections, schema.correction_steps, schema.posts
_GIVEN = pl.Schema({"key": pl.String(), "label": pl.String()})


def correct(
    store: Store, labels: Mapping[str, str | None], now: int, *, sampled_from: int | None = None
) -> int:
    """Give posts, by key, a label; None gives one back to the model. Returns how many were found.

    `sampled_from` is the topic of which they are a random sample, if they are one.
    """
    if strange := {*labels.values()} - {*SCORED, None}:
        raise TweetpulseError(f"{str(strange.pop())[:40]!r} is not a label; use {', '.join(SCORED)}.")
    if len(labels) > MOST_AT_ONCE:
        raise TweetpulseError(
            f"At most {MOST_AT_ONCE:,} posts can be relabelled at once; narrow the selection."
        )
    with Writer(store).turn() as (connection, holdings):
        held = sa.select(_posts.c.key).where(bulk.among(connection, _posts.c.key, list(labels)))
        wanted = pl.DataFrame([list(labels), list(labels.values())], _GIVEN, orient="col")
        wanted = wanted.join(bulk.select(connection, held), on="key")
        if wanted.is_empty():
            return 0
        query = sa.select(_table).where(bulk.among(connection, _table.c.key, wanted["key"].to_list()))
        earlier = wanted.select("key").join(bulk.select(connection, query), on="key", how="left")
        bulk.insert(
            connection,
            _steps.name,
            earlier.with_columns(step=pl.lit(state.note_change(connection), pl.Int64)),
        )
        # Second thoughts about a post of the sample do not take it out of the sample.
        sample = pl.coalesce("sampled_from", pl.lit(sampled_from, pl.Int64))
        _put(
            connection,
            holdings,
            wanted.join(earlier.select("key", sample), on="key").with_columns(made_at=now),
        )
    return wanted.height


def undo(store: Store) -> int:
    """Take back the latest step, and return how many posts it had changed."""
    with Writer(store).turn() as (connection, holdings):
        latest = _steps.c.step == connection.scalar(sa.select(sa.func.max(_steps.c.step)))
        earlier = bulk.select(connection, sa.select(_steps).where(latest)).drop("step")
        connection.execute(_steps.delete().where(latest))
        _put(connection, holdings, earlier)
    return earlier.height


def keys_by_name(store: Store, names: Sequence[str]) -> dict[str, str]:
    """The key for each name that is a post's key, or the id of just one post."""
    with store.reading() as connection:
        named = bulk.among(connection, _posts.c.key, names) | bulk.among(connection, _posts.c.id, names)
        found = bulk.select(connection, sa.select(_posts.c.id, _posts.c.key).where(named))
    keys = dict(found.unique("id", keep="none").iter_rows()) | {key: key for key in found["key"]}
    return {name: keys[name] for name in names if name in keys}


def last_step(connection: sa.Connection) -> int:
    """How many posts `undo` would change."""
    latest = _steps.c.step == sa.select(sa.func.max(_steps.c.step)).scalar_subquery()
    return connection.scalar(sa.select(sa.func.count()).where(latest)) or 0


def corrected_posts(connection: sa.Connection) -> pl.DataFrame:
    """The `key`, `text`, `lang` and person's `label` of each."""
    query = sa.select(_posts.c.key, _posts.c.text, _posts.c.lang, _table.c.label)
    return bulk.select(connection, query.join_from(_table, _posts, _table.c.key == _posts.c.key)).sort("key")


def uncorrected_texts(connection: sa.Connection, lang: str, limit: int) -> pl.Series:
    """Spread evenly over those stored."""
    stride = max(
        1, (connection.scalar(sa.select(sa.func.count()).where(_posts.c.lang == lang)) or 0) // limit
    )
    query = sa.select(_posts.c.text).where(
        _posts.c.lang == lang, _posts.c.model_label.is_(None), _posts.c.seq % stride == 0
    )
    return bulk.select(connection, query.order_by(_posts.c.seq).limit(2 * limit))["text"]


def _put(connection: sa.Connection, holdings: Holdings, rows: pl.DataFrame) -> None:
    keys = rows["key"].to_list()
    connection.execute(_table.delete().where(bulk.among(connection, _table.c.key, keys)))
    bulk.insert(connection, _table.name, rows.drop_nulls("label"))
    holdings.relabel(connection, stored(connection, bulk.among(connection, _posts.c.key, keys)))
