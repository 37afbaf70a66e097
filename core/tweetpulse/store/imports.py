"""The imports that a database holds: listing, resuming and undoing them."""

from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from tweetpulse.batch import Checkpoint
from tweetpulse.errors import TweetpulseError
from tweetpulse.store import bulk, schema, state
from tweetpulse.store.database import Store
from tweetpulse.store.writer import Writer

_POSTS_AT_ONCE = 20_000
_imports, _posts, _also = schema.imports, schema.posts, schema.also_imported


@dataclass(frozen=True)
class Import:
    id: int
    name: str
    finished: bool
    """False for a file that was not read to its end. A pipe or a live source has no end to reach."""
    updated_at: int


def imports(connection: sa.Connection) -> list[Import]:
    """Oldest first."""
    query = sa.select(
        _imports.c.id,
        _imports.c.name,
        _imports.c.finished | _imports.c.fingerprint.is_(None),
        _imports.c.updated_at,
    )
    return [Import(*row) for row in connection.execute(query.order_by(_imports.c.updated_at, _imports.c.id))]


def posts_held(connection: sa.Connection) -> dict[int, int]:
    """How many posts are stored under each import."""
    query = sa.select(_posts.c.import_id, sa.func.count().label("posts")).group_by(_posts.c.import_id)
    return dict(bulk.select(connection, query).iter_rows())


def interrupted(connection: sa.Connection, fingerprint: str, options: str) -> Checkpoint | None:
    """Where an unfinished import of this content, read in this way, got to."""
    same = (_imports.c.fingerprint == fingerprint) & (_imports.c.options == options)
    row = connection.execute(sa.select(_imports).where(same).order_by(_imports.c.updated_at.desc())).first()
    if row is None or row.finished:
        return None
    return Checkpoint(
        import_id=row.id,
        name=row.name,
        fingerprint=fingerprint,
        options=options,
        part=row.part,
        line=row.line,
    )


def read_without_options(connection: sa.Connection, fingerprint: str) -> bool:
    """Whether this content was imported by a release that recorded no options.

    That release found fewer of a post's fields, from which some keys are made.
    """
    same = (_imports.c.fingerprint == fingerprint) & _imports.c.options.is_(None)
    return connection.scalar(sa.select(_imports.c.id).where(same).limit(1)) is not None


def undo(store: Store, import_id: int) -> tuple[int, int]:
    """Remove an import, and return how many posts went and how many stayed because another brought them too.

    The file can be imported again afterwards. This can be stopped anywhere and run again.
    """
    writer = Writer(store)
    with store.writing() as connection:
        if import_id not in (held.id for held in imports(connection)):
            raise TweetpulseError(f"There is no import {import_id}; `tweetpulse imports list` shows them.")
        # Were this cut short, resuming the import would leave out the posts that have gone.
        connection.execute(_imports.update().where(_imports.c.id == import_id).values(options="undone"))
        connection.execute(_also.delete().where(_also.c.import_id == import_id))
    removed = kept = reached = 0
    while True:
        with writer.turn() as (connection, holdings):
            ours = (_posts.c.import_id == import_id) & (_posts.c.seq > reached)
            query = (
                sa.select(_posts.c.seq, _posts.c.key).where(ours).order_by(_posts.c.seq).limit(_POSTS_AT_ONCE)
            )
            if (posts := bulk.select(connection, query)).is_empty():
                for column in (schema.outcomes.c.import_id, schema.rejects.c.import_id, _imports.c.id):
                    connection.execute(sa.delete(column.table).where(column == import_id))
                state.note_change(connection)
                return removed, kept
            others = sa.select(_also).where(bulk.among(connection, _also.c.key, posts["key"].to_list()))
            heirs = bulk.select(connection, others).group_by("key").agg(pl.min("import_id"))
            for (heir,), theirs in heirs.group_by("import_id"):
                named = bulk.among(connection, _posts.c.key, theirs["key"].to_list())
                connection.execute(_posts.update().where(named).values(import_id=heir))
            removed += holdings.remove(connection, posts.join(heirs, on="key", how="anti")["seq"]).height
            kept, reached = kept + heirs.height, posts["seq"][-1]
