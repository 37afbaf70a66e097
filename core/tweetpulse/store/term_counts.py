"""Term counts by time and filter.

A row for each term would be most of an import's writing, so each change appends one packed row to
each cell it touches, and a cell that has gathered many rows has them merged.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from tweetpulse.instants import HOUR
from tweetpulse.store import bulk, schema
from tweetpulse.store.rollups import CELL, cells
from tweetpulse.text.tokens import terms

TERM_SPANS = (HOUR,)
_ENTRY = np.dtype([("term_id", "<i4"), ("posts", "<i4")])
_MERGE_AT_ROWS = 16
_MOST_CACHED_TERMS = 500_000


def unpack(rows: Iterable[bytes]) -> NDArray[np.void]:
    """The (`term_id`, `posts`) entries of packed rows. A term may come many times, and be negative."""
    return np.frombuffer(b"".join(rows), _ENTRY)


class TermCounter:
    """Remembers term ids, so it must be dropped if a transaction it wrote in is rolled back."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}

    def count(self, connection: sa.Connection, changed: pl.DataFrame, change: int) -> None:
        """Add each post's `sign`, 1 or -1, to the count of each of its terms."""
        held = terms(changed)
        if held.is_empty():
            return
        distinct = held["term"].unique()
        term_ids = held["term"].replace_strict(
            distinct, self._look_up(connection, distinct), return_dtype=pl.Int64
        )
        for span in TERM_SPANS:
            touched, numbers = _number_cells(cells(changed, span))
            entries = pl.DataFrame(
                {
                    "cell": numbers.gather(held["row"]),
                    "term_id": term_ids,
                    "posts": changed["sign"].gather(held["row"]),
                }
            )
            _append(connection, touched, entries, change)
            _merge_crowded(connection, span, touched["bucket"].unique().to_list(), change)

    def _look_up(self, connection: sa.Connection, distinct: pl.Series) -> pl.Series:
        """The id of each term, giving one to those that are new."""
        if len(self._ids) > _MOST_CACHED_TERMS:
            self._ids.clear()
        wanted = distinct.to_list()
        table = schema.terms
        if unknown := [term for term in wanted if term not in self._ids]:
            query = sa.select(table.c.term, table.c.id).where(bulk.among(connection, table.c.term, unknown))
            self._ids.update(bulk.select(connection, query).iter_rows())
            new = sorted(term for term in unknown if term not in self._ids)
            first = (connection.scalar(sa.select(sa.func.max(table.c.id))) or 0) + 1
            ids = range(first, first + len(new))
            bulk.insert(connection, table.name, pl.DataFrame({"id": ids, "term": new}))
            self._ids.update(zip(new, ids, strict=True))
        return pl.Series([self._ids[term] for term in wanted], dtype=pl.Int64)


def _number_cells(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct cells in order, and each row's position among them."""
    touched = rows.unique().sort(CELL)
    return touched, rows.join(touched.with_row_index("cell"), on=CELL, maintain_order="left")["cell"]


def _append(connection: sa.Connection, touched: pl.DataFrame, entries: pl.DataFrame, change: int) -> None:
    """Write one row for each cell of `touched`, from (`cell`, `term_id`, `posts`) entries."""
    pair = pl.col("cell").cast(pl.Int64) * 2**32 + pl.col("term_id")
    sums = entries.group_by(pair.alias("pair")).agg(pl.sum("posts")).filter(pl.col("posts") != 0).sort("pair")
    numbers, term_ids = np.divmod(sums["pair"].to_numpy(), 2**32)
    packed = np.empty(sums.height, _ENTRY)
    packed["term_id"], packed["posts"] = term_ids, sums["posts"].to_numpy()
    data = packed.tobytes()
    bounds = (np.searchsorted(numbers, np.arange(touched.height + 1)) * _ENTRY.itemsize).tolist()
    blobs = pl.Series([data[start:end] for start, end in pairwise(bounds)], dtype=pl.Binary)
    rows = touched.with_columns(change=change, packed=blobs).filter(blobs.bin.size() > 0)
    bulk.insert(connection, schema.term_counts.name, rows)


def _merge_crowded(connection: sa.Connection, span: int, buckets: list[int], change: int) -> None:
    table = schema.term_counts
    cell = [table.c[name] for name in CELL]
    level = (table.c.topic_id == schema.ALL_TOPICS) & (table.c.span == span)
    query = sa.select(table.c.bucket).where(level, bulk.among(connection, table.c.bucket, buckets))
    crowded = connection.scalars(
        query.group_by(*cell).having(sa.func.count() >= _MERGE_AT_ROWS).distinct()
    ).all()
    # A few buckets at a time, since a shuffled archive crowds all of them in the same change.
    for first in range(0, len(crowded), 32):
        where = level & bulk.among(connection, table.c.bucket, crowded[first : first + 32])
        rows = bulk.select(connection, sa.select(*cell, table.c.packed).where(where))
        connection.execute(sa.delete(table).where(where))
        touched, numbers = _number_cells(rows.select(CELL))
        entries = unpack(rows["packed"])
        sizes = rows["packed"].bin.size().to_numpy() // _ENTRY.itemsize
        merged = {
            "cell": np.repeat(numbers.to_numpy(), sizes),
            "term_id": entries["term_id"],
            "posts": entries["posts"],
        }
        _append(connection, touched, pl.DataFrame(merged), change)
