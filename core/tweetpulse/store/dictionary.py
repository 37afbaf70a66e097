"""Every word that is stored, with the id that term counts know it by. Queries find its forms here."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, schema
from tweetpulse.text.tokens import as_terms

_MOST_CACHED = 500_000
_LAST_CHARACTER = "\U0010ffff"
_terms = schema.terms


class Dictionary:
    """Remembers ids, so it must be dropped if a transaction it wrote in is rolled back, or after a purge."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}

    def ids(self, connection: sa.Connection, distinct: pl.Series) -> pl.Series:
        """The id of each term, giving one to those that are new."""
        if len(self._ids) > _MOST_CACHED:
            self._ids.clear()
        wanted = distinct.to_list()
        if unknown := [term for term in wanted if term not in self._ids]:
            self._ids.update(entries(connection, "term", unknown).select("term", "id").iter_rows())
            new = sorted(term for term in unknown if term not in self._ids)
            first = (connection.scalar(sa.select(sa.func.max(_terms.c.id))) or 0) + 1
            ids = range(first, first + len(new))
            bulk.insert(connection, _terms.name, pl.DataFrame({"id": ids, "term": new}))
            self._ids.update(zip(new, ids, strict=True))
        return pl.Series([self._ids[term] for term in wanted], dtype=pl.Int64)

    def add_written(self, connection: sa.Connection, tokens: pl.Series) -> None:
        """Enter the words of posts that are counted by their lemmas."""
        if len(tokens):
            self.ids(connection, as_terms(tokens.explode().unique().to_frame("term"))["term"].unique())


def entries(connection: sa.Connection, column: str, values: Sequence[object]) -> pl.DataFrame:
    """`id` and `term`, where `column` is among `values`."""
    return bulk.select(connection, sa.select(_terms).where(bulk.among(connection, _terms.c[column], values)))


def starting_with(connection: sa.Connection, start: str) -> list[str]:
    within = _terms.c.term.between(start, start + _LAST_CHARACTER)
    return list(connection.scalars(sa.select(_terms.c.term).where(within)))
