"""Pairs and triples of words, tags, emoji, and posts that are repeated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.holding import repeat_term
from tweetpulse.insights.top_words import Word, ranked
from tweetpulse.insights.vocabulary import Vocabulary, sized
from tweetpulse.store import bulk, schema
from tweetpulse.store.holdings import numbered
from tweetpulse.store.words import Words
from tweetpulse.text.families import family_of

# One post's phrases are no news. A phrase's key has its words as digits, each numbered by how common it is.
_LEAST_POSTS = 2
_DIGIT = 2**21


@dataclass(frozen=True)
class Repeat(Word):
    text: str
    """Of the first of the posts."""


def top_marks(chosen: Chosen, kind: int, limit: int) -> list[Word]:
    """`kind` is `words.TAG` or `words.EMOJI`."""
    counts = sized(np.bincount(chosen.scan.words.counted(kind)[1]), 0)
    return [
        Word(term, int(counts[term_id]))
        for term_id, term in ranked(Vocabulary(chosen), counts, counts, limit)
    ]


def top_phrases(chosen: Chosen, size: int, limit: int) -> list[Word]:
    """Two or three words in a row that neither start nor end with a stop word. Ties go by term."""
    found, vocabulary = chosen.scan, Vocabulary(chosen)
    entries = found.words.entries
    if not len(entries):
        return []
    # A table from entry to digit, so that the millions of entries are passed over as few times as can be.
    uses = np.bincount(entries)
    every = Words(np.arange(len(uses), dtype=np.int32))
    families = family_of(every.in_order)
    uses = np.bincount(families, uses * (families > 0))
    common = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses >= _LEAST_POSTS), _DIGIT - 1)]
    digit = np.zeros(len(uses), np.int32)
    digit[common] = np.arange(1, len(common) + 1)
    digit, stopped = digit[families], vocabulary.stopped(len(uses))[:, families]
    at_edge = (~stopped[0] & (digit > 0))[entries]
    if found.turkish.any():
        at_edge &= ~(found.turkish[found.words.rows] & stopped[1][entries])
    starts = np.flatnonzero(at_edge[: 1 - size] & at_edge[size - 1 :])
    if size == 3:
        starts = starts[digit[entries[starts + 1]] > 0]
    keys = sum(digit[entries[starts + place]].astype(np.int64) * _DIGIT**place for place in range(size))
    distinct, most = np.unique(keys, return_counts=True)

    # A post may hold a phrase twice, so `most` is only a bound, and the likeliest are counted by post.
    wanted = 2 * limit + 8
    while True:
        cut = max(_LEAST_POSTS, np.partition(most, -wanted)[-wanted] if len(most) > wanted else 0)
        places = pl.DataFrame({"key": keys, "start": starts}).filter(
            pl.col("key").is_in(pl.Series(distinct[most >= cut]).implode())
        )
        best = [word for word in _counted(chosen, vocabulary, places, size) if word.count >= cut]
        if len(best) >= limit or cut == _LEAST_POSTS:
            return sorted(best, key=lambda word: (-word.count, word.term))[:limit]
        wanted *= 4


def _counted(chosen: Chosen, vocabulary: Vocabulary, places: pl.DataFrame, size: int) -> list[Word]:
    """Each `key` in its commonest spelling, unless it only names the topic."""
    words, starts = chosen.scan.words, places["start"].to_numpy()
    forms = {f"form{place}": words.entries[starts + place] >> 2 for place in range(size)}
    places = places.with_columns(row=np.searchsorted(words.ends, starts), **forms)
    spellings = places.group_by("key", *forms).len().sort("len", *forms, descending=[True, *[False] * size])
    posts = places.group_by("key").agg(pl.col("row").n_unique())
    best = spellings.unique("key", keep="first").join(posts, on="key")
    terms = [vocabulary.terms(best[name].to_list()) for name in forms]
    own = np.logical_and.reduce([vocabulary.is_own(column) for column in terms])
    return [
        Word(" ".join(phrase), count)
        for *phrase, count, left_out in zip(*terms, best["row"], own, strict=True)
        if not left_out
    ]


def top_repeats(chosen: Chosen, limit: int) -> list[Repeat]:
    """Retweets and copies. Ties go to the one stored first."""
    found = chosen.scan
    prints = pl.DataFrame({"print": found.fingerprints, "seq": found.seqs}).filter(pl.col("print") != 0)
    groups = prints.group_by("print").agg(pl.len(), pl.min("seq")).filter(pl.col("len") >= _LEAST_POSTS)
    best = groups.sort("len", "seq", descending=[True, False]).head(limit)
    texts = texts_of(chosen.connection, best["seq"].to_numpy())
    return [Repeat(repeat_term(mark), count, texts[seq]) for mark, count, seq in best.iter_rows()]


def texts_of(connection: sa.Connection, seqs: NDArray[Any]) -> dict[int, str]:
    query = sa.select(schema.posts.c.seq, schema.posts.c.text).where(numbered(connection, pl.Series(seqs)))
    return dict(bulk.select(connection, query).iter_rows())
