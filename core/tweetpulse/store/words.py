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

from tweetpulse.store.dictionary import ids_of
from tweetpulse.text.families import family_of
from tweetpulse.text.memo import Memo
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
        places = np.flatnonzero(
            (self.entries.view(np.uint8)[:: ENTRY.itemsize] & 3 == kind) & (self.entries > END)
        )
        return self.rows[places], self.entries[places] >> 2

    @cached_property
    def in_order(self) -> NDArray[Any]:
        """Each entry's term id if it is a word, and otherwise 0."""
        return np.asarray((self.entries >> 2) * (self.entries & 2 == 0))


class Packer:
    """Remembers term ids, so it must be dropped after a purge, or if a transaction it wrote in rolls back."""

    def __init__(self, *, adding: bool = True) -> None:
        """Without `adding`, it writes nothing, and takes a term that the dictionary lacks for no word."""
        self._adding, self._known = adding, Memo()

    def pack(self, connection: sa.Connection, posts: pl.DataFrame) -> pl.Series:
        """From each post's `tokens`, and its `lemmas` if it has them."""
        rows, words, marks = self._looked_up(connection, posts["tokens"])
        marked = (
            pl.Series(rows[marks > EMOJI] << 32 | marks[marks > EMOJI]).unique(maintain_order=True).to_numpy()
        )
        if posts["lemmas"].count():
            as_written = posts["lemmas"].is_null().to_numpy()[rows]
            lemma_rows, lemmas, _ = self._looked_up(connection, posts["lemmas"].str.split(" "))
            rows, words = (
                np.concatenate([rows[as_written], lemma_rows]),
                np.concatenate([words[as_written], lemmas]),
            )
        first = pl.Series(rows << 32 | family_of(words)).is_first_distinct().to_numpy() & (words > 0)
        entries = np.concatenate([words * 4 + first * WORD, marked & 2**32 - 1, np.full(posts.height, END)])
        # Each part is in order already, which is what a stable sort is quick at.
        order = np.argsort(np.concatenate([rows, marked >> 32, np.arange(posts.height)]), kind="stable")
        flat = entries.astype(ENTRY)[order]
        data, bounds = flat.tobytes(), ((Words(flat).ends + 1) * ENTRY.itemsize).tolist()
        return pl.Series("words", [data[start:end] for start, end in pairwise([0, *bounds])], pl.Binary)

    def _looked_up(self, connection: sa.Connection, lists: pl.Series) -> tuple[NDArray[Any], ...]:
        """For each token in order: its post, its id as a word, and its entry as a tag or emoji."""

        def numbered(new: pl.Series) -> pl.DataFrame:
            token = pl.col("token")
            terms = new.to_frame("token").select(pl.concat([as_word(token), as_mark(token)])).to_series()
            ids = ids_of(connection, terms, adding=self._adding)
            kinds = EMOJI + (TAG - EMOJI) * new.str.starts_with("#").cast(pl.Int32)
            return pl.DataFrame({"word": ids[: len(new)], "mark": ids[len(new) :] * 4 + kinds})

        each = lists.to_frame("token").with_row_index("row").explode("token").drop_nulls()
        found = self._known.of(each["token"], numbered)
        return each["row"].to_numpy().astype(np.int64), found["word"].to_numpy(), found["mark"].to_numpy()
