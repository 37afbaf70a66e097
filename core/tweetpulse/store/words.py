"""A post's words as numbers, stored with it, so that no question about words has to read text again.

An entry is a term's id times four, plus its kind. A post is an entry for each token or lemma in order (0 for
one that is no word, such as a mention), then one for each distinct tag and emoji, then `END`.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from tweetpulse.store.dictionary import Dictionary
from tweetpulse.text.families import family_of
from tweetpulse.text.tokens import as_mark, as_word

ENTRY = np.dtype("<i4")
END = 1
WORD, AGAIN, TAG, EMOJI = 1, 0, 2, 3
"""The kinds. `WORD` is the first of its family in the post, and the one that is counted."""


@dataclass(frozen=True)
class Words:
    """The entries of many posts, end to end."""

    entries: NDArray[np.int32]

    @classmethod
    def of(cls, packed: bytes) -> "Words":
        return cls(np.frombuffer(packed, ENTRY))

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """Where each post's `END` is."""
        return np.flatnonzero(self.entries == END)

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        """The post of each entry."""
        return np.repeat(np.arange(len(self.ends), dtype=np.int32), np.diff(self.ends, prepend=-1))

    def counted(self, kind: int = WORD) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The post and the term id of each entry of a kind. No post has two of one family."""
        places = np.flatnonzero((self.entries & 3 == kind) & (self.entries > END))
        return self.rows[places], self.entries[places] >> 2

    @cached_property
    def in_order(self) -> NDArray[Any]:
        """Each entry's term id if it is a word, and otherwise 0."""
        return np.asarray((self.entries >> 2) * (self.entries & 2 == 0))


def packed_words(connection: sa.Connection, dictionary: Dictionary, posts: pl.DataFrame) -> pl.Series:
    """From each post's `tokens`, and its `lemmas` if it has them."""
    posts = posts.select("tokens", "lemmas").with_row_index("row")
    written = said = _looked_up(connection, dictionary, posts.select("row", token="tokens"))
    if (lemmatised := posts.drop_nulls("lemmas")).height:
        lemmas = _looked_up(
            connection, dictionary, lemmatised.select("row", token=pl.col("lemmas").str.split(" "))
        )
        said = pl.concat([written.filter(posts["lemmas"].is_null().gather(written["row"])), lemmas])
    pairs = said["row"].cast(pl.Int64) * 2**32 + pl.Series(family_of(said["word"].to_numpy()))
    first = (pairs.is_first_distinct() & (said["word"] > 0)).cast(pl.Int32)
    entries = pl.concat(
        [
            said.select("row", entry=pl.col("word") * 4 + first * WORD),
            written.filter(pl.col("mark") > 3).select("row", entry="mark").unique(maintain_order=True),
            posts.select("row", entry=pl.lit(END, pl.Int32)),
        ]
    )
    # Each part is in order already, which is what a stable sort is quick at.
    flat = entries["entry"].to_numpy()[np.argsort(entries["row"].to_numpy(), kind="stable")].astype(ENTRY)
    data, bounds = flat.tobytes(), ((Words(flat).ends + 1) * ENTRY.itemsize).tolist()
    return pl.Series("words", [data[start:end] for start, end in pairwise([0, *bounds])], pl.Binary)


def _looked_up(connection: sa.Connection, dictionary: Dictionary, lists: pl.DataFrame) -> pl.DataFrame:
    """For each token in order: its `row`, its id as a `word`, and its entry as a `mark` (a tag or emoji)."""
    each = lists.explode("token").drop_nulls()
    token = pl.col("token")
    distinct = each.select(token.unique()).with_columns(word=as_word(token), mark=as_mark(token))
    kind = pl.when(token.str.starts_with("#")).then(TAG).otherwise(EMOJI)
    ids = dictionary.ids(connection, pl.concat([distinct["word"], distinct["mark"].rename("word")]))
    distinct = distinct.with_columns(word=ids[: distinct.height], mark=ids[distinct.height :] * 4 + kind)
    return each.join(distinct, on="token", how="left", maintain_order="left").drop("token")
