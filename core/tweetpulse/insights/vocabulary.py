"""From term ids to the words a reader sees: which are left out, and how a family is spelled."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetpulse.insights.chosen import Chosen
from tweetpulse.store import dictionary
from tweetpulse.text.families import FAMILY_SIZE, FIRST_UNLISTED_ID, family_of, listed_ids
from tweetpulse.text.stop_words import stop_words
from tweetpulse.text.tokens import tokens
from tweetpulse.topics.matching import TURKISH, Matcher
from tweetpulse.topics.query import Or, Phrase, Word, parse
from tweetpulse.topics.topic import sought

Counts = NDArray[np.int64]
"""A number for each term id."""


def sized(counts: NDArray[Any], size: int) -> Counts:
    """Padded with zeros to `size`, and at least to every listed family."""
    return np.pad(counts.astype(np.int64), (0, max(0, max(size, FIRST_UNLISTED_ID) - len(counts))))


def by_family(counts: Counts) -> Counts:
    """Each family's sum under its first id."""
    merged = counts.copy()
    merged[:FIRST_UNLISTED_ID] = 0
    merged[:FIRST_UNLISTED_ID:FAMILY_SIZE] = counts[:FIRST_UNLISTED_ID].reshape(-1, FAMILY_SIZE).sum(axis=1)
    return merged


class Vocabulary:
    def __init__(self, chosen: Chosen) -> None:
        self._connection, self._topic = chosen.connection, chosen.topic

    def among(self, words: Iterable[str], size: int) -> NDArray[np.bool_]:
        """For each term id below `size`, whether its family holds one of `words`."""
        words = set(words)
        ids = [
            *dictionary.entries(self._connection, "term", words)["id"],
            *filter(None, map(listed_ids().get, words)),
        ]
        found = np.zeros(max(size, FIRST_UNLISTED_ID), np.bool_)
        found[[family for family in family_of(np.array(ids, np.int64)) if family < len(found)]] = True
        found[:FIRST_UNLISTED_ID] = np.repeat(found[:FIRST_UNLISTED_ID:FAMILY_SIZE], FAMILY_SIZE)
        return found

    def stopped(self, size: int) -> NDArray[np.bool_]:
        """A row for other posts and one for Turkish posts, in which English debris turns up as well."""
        english = self.among(stop_words("en"), size)
        english[0] = True
        return np.stack([english, english | self.among(stop_words(TURKISH), size)])

    def spelled(self, families: Sequence[int], counts: Counts) -> list[str]:
        """The commonest form of each family."""
        ids = [
            family + int(counts[family : family + FAMILY_SIZE].argmax())
            if family < FIRST_UNLISTED_ID
            else family
            for family in families
        ]
        return self.terms(ids)

    def terms(self, ids: Sequence[int]) -> list[str]:
        found = dict(dictionary.entries(self._connection, "id", set(ids)).iter_rows())
        return [found.get(term_id, "") for term_id in ids]

    def is_own(self, terms: Sequence[str]) -> NDArray[np.bool_]:
        """Which words only name the topic, and so say nothing about it."""
        if not self._topic:
            return np.zeros(len(terms), np.bool_)
        named = pl.select(tokens(pl.lit(self._topic.name))).item()
        words = {
            *map(Word, named),
            *(word for phrase in sought(parse(self._topic.query)) for word in phrase.words),
        }
        plain = (Phrase((Word(word.token.lstrip("#@"), word.prefix),)) for word in words)
        listed = pl.DataFrame({"text": terms}, {"text": pl.String}).with_columns(lang=pl.lit(TURKISH))
        query = Or(tuple(plain))
        return Matcher(listed).matches(query) if query.parts and terms else np.zeros(len(terms), np.bool_)
