"""Turkish spellings and lemmas, from a table that the trainer builds with zemberek and zeyrek.

A lemma keeps its negation: `seviyorum` is `sevmek`, and `sevmiyorum` is `sevmemek`.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from os.path import commonprefix

import polars as pl

from tweetpulse.text.clean import PLAIN_LETTERS
from tweetpulse.text.tokens import spellings

WORD, PLAIN, STEM, ENDING = "word", "plain", "stem", "ending"
"""The kinds of row. A word has a row of its own only where its plain form would mislead."""
GROUPS = NOUN, VERB, NEGATED = "n", "v", "x"
"""The first letter of a stem's or an ending's `form`. They join only within a group."""
COLUMNS = ("kind", "form", "spelling", "lemma")
CAPITAL_I = "ɪ"
"""Stands for a capital I until the word is known: it is ı in `KAYIP` and i in `IPHONE`."""

_PLAIN = str.maketrans(PLAIN_LETTERS | {CAPITAL_I: "i"})
_REPEATS = re.compile(r"(.)\1+")
_MOST_CACHED_WORDS = 200_000
_LONGEST_STEM = 20


def plain_form(word: str) -> str:
    """Without Turkish letters or repeats, so that `çoook` and `cok` meet."""
    return _REPEATS.sub(r"\1", word.translate(_PLAIN))


def written_words(text: pl.Expr) -> pl.Expr:
    return spellings(text.str.replace_all("I", CAPITAL_I, literal=True))


class Lexicon:
    def __init__(self, table: bytes) -> None:
        rows = pl.read_parquet(table)

        def entries(kind: str) -> dict[str, tuple[str, str]]:
            form, spelling, lemma = (rows.filter(kind=kind)[name].to_list() for name in COLUMNS[1:])
            return dict(zip(form, zip(spelling, lemma, strict=True), strict=True))

        self._words, self._plain, self._stems, self._endings = map(entries, (WORD, PLAIN, STEM, ENDING))
        self._look_up = lru_cache(_MOST_CACHED_WORDS)(self._find)
        self._morphemes = lru_cache(_MOST_CACHED_WORDS)(lambda word: _split(*self._look_up(word)))

    def lemmas(self, texts: pl.Series) -> pl.Series:
        """The list of each text's lemmas. A tag counts as its word, and an unknown word stays as it is."""
        words = texts.to_frame("text").select(written_words(pl.col("text"))).to_series()
        return _each(words, lambda word: self._look_up(word.removeprefix("#"))[1])

    def lemmas_of(self, words: pl.Series) -> pl.Series:
        return _each(words, lambda word: self._look_up(word)[1])

    def morphemes_of(self, words: pl.Series) -> pl.Series:
        """Each word as its lemma and, after a space, the rest of it: `¬sevmemek iyorum`."""
        return _each(words, self._morphemes)

    def known_morphemes(self) -> set[str]:
        return {_split(*entry) for entry in (*self._words.values(), *self._plain.values())}

    def _find(self, word: str) -> tuple[str, str]:
        plain = plain_form(word)
        if found := self._words.get(word.replace(CAPITAL_I, "ı")) or self._plain.get(plain):
            return found
        word = word.replace(CAPITAL_I, "i")
        # An unseen word may be a known stem and an ending seen on stems of its group.
        for cut in range(min(len(plain), _LONGEST_STEM), 1, -1):
            for group in GROUPS:
                if (stem := self._stems.get(group + plain[:cut])) and group + plain[cut:] in self._endings:
                    return word, stem[1]
        return word, word


def _split(spelling: str, lemma: str) -> str:
    shared = len(commonprefix([spelling, lemma]))  # noqa: RUF071 (words, not paths)
    # The mark also keeps a tokeniser from cutting `sevmemek` into the pieces of `sevmek`.
    mark = "¬" if lemma.endswith(("memek", "mamak")) else ""
    return f"{mark}{lemma} {spelling[shared:]}".rstrip()


def _each(words: pl.Series, change: Callable[[str], str]) -> pl.Series:
    distinct = words.explode().drop_nulls().unique()
    changed = pl.Series([change(word) for word in distinct.to_list()], dtype=pl.String)
    return words.list.eval(pl.element().replace_strict(distinct, changed, return_dtype=pl.String))
