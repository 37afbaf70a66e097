"""The posts behind a term of the word lists: exactly those that were counted for it."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
import sqlalchemy as sa

from tweetpulse.insights.scan import scan
from tweetpulse.store import bulk, dictionary, schema, search
from tweetpulse.store.finding import Condition
from tweetpulse.text.families import family_of, forms_of
from tweetpulse.text.stop_words import stop_words
from tweetpulse.text.tokens import MAX_TERM_CHARS, spellings
from tweetpulse.topics.matching import TURKISH

_REPEAT = re.compile("=([0-9a-f]{1,16})")
_posts = schema.posts


def repeat_term(fingerprint: int) -> str:
    """Stands for the posts that repeat one text."""
    return f"={fingerprint:x}"


def holds(connection: sa.Connection, term: str, within: Condition) -> Condition:
    """`term` is a word, several in a row, a tag, an emoji or a `repeat_term`. It is right `within` only."""
    if repeat := _REPEAT.fullmatch(term):
        found = scan(connection, within)
        return bulk.among(
            connection, _posts.c.seq, found.seqs[found.fingerprints == int(repeat[1], 16)].tolist()
        )
    words = pl.select(spellings(pl.lit(term))).item().to_list()
    if not words or max(map(len, words)) > MAX_TERM_CHARS + 1:
        return sa.false()
    if len(words) == 1 and (words[0][0] in "#@" or len(words[0]) == 1):
        return search.holding_any(connection, words)
    having = sa.and_(*(_has_word(connection, word) for word in words))
    if stop_words(TURKISH) & {*forms_of(words[0]), *forms_of(words[-1])}:
        having &= _posts.c.lang != TURKISH
    if len(words) == 1:
        return having
    ids = dict(dictionary.entries(connection, "term", words).select("term", "id").iter_rows())
    found = scan(connection, within & having)
    wanted = family_of(np.array([ids.get(word, -1) for word in words]))
    starts = np.flatnonzero(found.families == wanted[0])
    for step, family in enumerate(wanted[1:], 1):  # A post's last entry is no word, so this stays in it.
        starts = starts[found.families[starts + step] == family]
    return bulk.among(connection, _posts.c.seq, found.seqs[np.unique(found.words.rows[starts])].tolist())


def may_hold_any(connection: sa.Connection, words: Sequence[str]) -> Condition:
    """True of every post that holds one of the words, and of few others."""
    signed = [sign + form for word in words for form in forms_of(word) for sign in ("", "#", search.LEMMA)]
    return search.holding_any(connection, signed) if signed else sa.false()


def _has_word(connection: sa.Connection, word: str) -> Condition:
    forms = forms_of(word)
    as_written = search.holding_any(connection, [sign + form for form in forms for sign in ("", "#")])
    as_lemma = search.holding_any(connection, [search.LEMMA + form for form in forms])
    return (as_written & _posts.c.lemmas.is_(None)) | as_lemma
