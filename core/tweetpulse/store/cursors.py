"""Positions reached, stored in the same transaction as the posts read up to them."""

from collections.abc import Mapping

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, schema


class CursorMoved(Exception):
    """Another processor has stored some of these messages."""


def positions(connection: sa.Connection) -> dict[str, int]:
    return dict(bulk.select(connection, sa.select(schema.cursors)).iter_rows())


def move(connection: sa.Connection, moves: Mapping[str, tuple[int, int]]) -> None:
    """Raises `CursorMoved` unless every cursor stands where its move begins."""
    if not moves:
        return
    stored = positions(connection)
    if any(stored.get(name, 0) != start for name, (start, _) in moves.items()):
        raise CursorMoved
    ends = pl.DataFrame({"name": list(moves), "position": [end for _, end in moves.values()]})
    bulk.upsert(connection, schema.cursors, ends)
