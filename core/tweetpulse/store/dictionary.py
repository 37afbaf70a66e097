"""Every stored word, tag and emoji, with the id that counts know it by. Queries find a word's forms here."""

from collections.abc import Collection
from itertools import count

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, schema
from tweetpulse.text.families import FIRST_UNLISTED_ID, listed_ids

_MOST_CACHED = 500_000
_LAST_CHARACTER = "\U0010ffff"
_terms = schema.terms


class Dictionary:
    """Remembers ids, so it must be dropped if a transaction it wrote in is rolled back, or after a purge."""

    def __init__(self) -> None:
        self._ids: dict[str | None, int] = {}

    def ids(self, connection: sa.Connection, terms: pl.Series) -> pl.Series:
        """The id of each term, giving one to those that are new; 0 for null."""
        if len(self._ids) > _MOST_CACHED:
            self._ids.clear()
        self._ids[None] = 0
        wanted = terms.to_list()
        if unknown := {term for term in wanted if term not in self._ids}:
            self._ids.update(entries(connection, "term", sorted(unknown)).select("term", "id").iter_rows())
            new = sorted(term for term in unknown if term not in self._ids)
            highest = connection.scalar(sa.select(sa.func.max(_terms.c.id))) or 0
            listed, fresh = listed_ids(), count(max(highest + 1, FIRST_UNLISTED_ID))
            ids = [listed.get(term) or next(fresh) for term in new]
            bulk.insert(connection, _terms.name, pl.DataFrame({"id": ids, "term": new}))
            self._ids.update(zip(new, ids, strict=True))
        return pl.Series(list(map(self._ids.__getitem__, wanted)), dtype=pl.Int32)


def entries(connection: sa.Connection, column: str, values: Collection[object]) -> pl.DataFrame:
    """`id` and `term`, where `column` is among `values`."""
    wanted = bulk.among(connection, _terms.c[column], list(values))
    return bulk.select(connection, sa.select(_terms).where(wanted))


def starting_with(connection: sa.Connection, start: str) -> list[str]:
    within = _terms.c.term.between(start, start + _LAST_CHARACTER)
    return list(connection.scalars(sa.select(_terms.c.term).where(within)))
