"""Every stored word, tag and emoji, with the id that counts know it by. Queries find a word's forms here."""

from collections.abc import Collection
from itertools import count

import polars as pl
import sqlalchemy as sa

from tweetpulse.store import bulk, schema
from tweetpulse.text.families import FIRST_UNLISTED_ID, listed_ids

_LAST_CHARACTER = "\U0010ffff"
_terms = schema.terms


def ids_of(connection: sa.Connection, terms: pl.Series, *, adding: bool) -> pl.Series:
    """The id of each term, and 0 for null. One that is new gets an id if `adding`, and otherwise 0."""
    distinct = terms.drop_nulls().unique().sort().to_frame("term")
    known = entries(connection, "term", distinct["term"].to_list())
    if adding and (new := distinct.join(known, on="term", how="anti", maintain_order="left")).height:
        highest = connection.scalar(sa.select(sa.func.max(_terms.c.id))) or 0
        listed, fresh = listed_ids(), count(max(highest + 1, FIRST_UNLISTED_ID))
        new = new.select(
            id=pl.Series([listed.get(term) or next(fresh) for term in new["term"].to_list()]), term="term"
        )
        bulk.insert(connection, _terms.name, new)
        known = pl.concat([known, new])
    return (
        terms.to_frame("term")
        .join(known, on="term", how="left", maintain_order="left")["id"]
        .fill_null(0)
        .cast(pl.Int32)
    )


def entries(connection: sa.Connection, column: str, values: Collection[object]) -> pl.DataFrame:
    """`id` and `term`, where `column` is among `values`."""
    wanted = bulk.among(connection, _terms.c[column], list(values))
    return bulk.select(connection, sa.select(_terms).where(wanted))


def starting_with(connection: sa.Connection, start: str) -> list[str]:
    within = _terms.c.term.between(start, start + _LAST_CHARACTER)
    return list(connection.scalars(sa.select(_terms.c.term).where(within)))
