"""The stored words of many posts, fetched as one value, since a row at a time would take most of the time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from tweetpulse.errors import TweetpulseError
from tweetpulse.labels import LABELS
from tweetpulse.store import bulk, dictionary, schema
from tweetpulse.store.words import Words
from tweetpulse.text.families import family_of
from tweetpulse.topics.matching import TURKISH

MOST_POSTS = 5_000_000
_LEAST_WORDS_TO_REPEAT = 4
_posts = schema.posts
GROUP = sa.case({label: place for place, label in enumerate(LABELS)}, value=sa.column("label")) + sa.case(
    (sa.column("lang") == TURKISH, len(LABELS)), else_=0
)
"""One digit for a row's label and whether it is Turkish, which decides its stop words."""
GROUPS = 2 * len(LABELS)


@dataclass(frozen=True)
class Scan:
    words: Words
    groups: NDArray[np.uint8]
    """Each post's `GROUP`."""
    _seqs: str
    _ignored: list[int]
    """Terms that make no difference between two posts."""

    def then(self, other: "Scan") -> "Scan":
        words = Words(np.concatenate([self.words.entries, other.words.entries]))
        seqs = ",".join(filter(None, (self._seqs, other._seqs)))
        return Scan(words, np.concatenate([self.groups, other.groups]), seqs, self._ignored)

    @cached_property
    def seqs(self) -> NDArray[np.int64]:
        return np.fromstring(self._seqs, np.int64, sep=",")

    @cached_property
    def labels(self) -> NDArray[Any]:
        """Places in `LABELS`."""
        return self.groups % len(LABELS)

    @cached_property
    def turkish(self) -> NDArray[np.bool_]:
        return self.groups >= len(LABELS)

    @cached_property
    def families(self) -> NDArray[Any]:
        """For each entry, its word's family or 0."""
        return family_of(self.words.in_order)

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """Equal for posts with the same words, whatever their links, mentions and numbers; 0 if short."""
        ids, ends = self.words.in_order, self.words.ends
        if not len(ends):
            return np.zeros(0, np.uint64)
        starts = np.concatenate([[0], ends[:-1] + 1])
        # A sum of random numbers, one for each term, whose last byte counts the words.
        numbers = np.random.PCG64(0).random_raw(ids.max() + 1) << np.uint64(8) | np.uint64(1)
        numbers[[0, *(term for term in self._ignored if term < len(numbers))]] = 0
        sums = np.add.reduceat(numbers[ids], starts)
        return np.where(sums % 256 < _LEAST_WORDS_TO_REPEAT, np.uint64(0), sums)


def scan(connection: sa.Connection, where: sa.ColumnElement[bool]) -> Scan:
    rows = (
        sa.select(_posts.c.seq, GROUP.label("kind"), _posts.c.words)
        .where(where)
        .limit(MOST_POSTS + 1)
        .subquery()
    )
    joined: list[sa.ColumnElement[Any]]
    if bulk.on_sqlite(connection):
        joined = [sa.cast(sa.func.group_concat(rows.c.words, ""), sa.LargeBinary)]
        joined += [sa.func.group_concat(rows.c.kind, ""), sa.func.group_concat(rows.c.seq)]
    else:
        joined = [sa.func.string_agg(rows.c.words, b"")]
        joined += [
            sa.func.string_agg(sa.cast(rows.c[name], sa.Text), gap)
            for name, gap in (("kind", ""), ("seq", ","))
        ]
    packed, groups, seqs = connection.execute(sa.select(*joined)).one()
    if len(groups or "") > MOST_POSTS:
        raise TweetpulseError(
            f"This reads the words of at most {MOST_POSTS:,} posts; choose a topic or a shorter time."
        )
    return Scan(
        Words.of(packed or b""),
        np.frombuffer((groups or "").encode(), np.uint8) - ord("0"),
        seqs or "",
        dictionary.entries(connection, "term", ["rt"])["id"].to_list(),
    )
