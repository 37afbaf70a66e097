"""Turkish spellings and lemmas, from a table that the trainer builds with zemberek and zeyrek.

A lemma keeps its negation: `seviyorum` is `sevmek`, and `sevmiyorum` is `sevmemek`.
"""

import re
import threading
from itertools import starmap
from os.path import commonprefix

import polars as pl

from tweetpulse.text.clean import PLAIN_LETTERS
from tweetpulse.text.memo import Memo
from tweetpulse.text.tokens import spellings

WORD, PLAIN, STEM, ENDING = "word", "plain", "stem", "ending"
"""The kinds of row. A word has a row of its own only where its plain form would mislead."""
GROUPS = NOUN, VERB, NEGATED = "n", "v", "x"
"""The first letter of a stem's or an ending's `form`. They join only within a group."""
COLUMNS = ("kind", "form", "spelling", "lemma")
CAPITAL_I = "ɪ"
"""Stands for a capital I until the word is known: it is ı in `KAYIP` and i in `IPHONE`."""

_PLAIN = PLAIN_LETTERS | {CAPITAL_I: "i"}
_REPEATED = re.compile(r"(.)(?=\1)")
_ANALYSIS = {"lemma": pl.String, "morphemes": pl.String}
_LONGEST_STEM = 20


def plain_form(word: str) -> str:
    """Without Turkish letters or repeats, so that `çoook` and `cok` meet."""
    for letter, plain in _PLAIN.items():
        word = word.replace(letter, plain)
    return _REPEATED.sub("", word)


def written_words(text: pl.Expr) -> pl.Expr:
    return spellings(text.str.replace_all("I", CAPITAL_I, literal=True))


class Lexicon:
    def __init__(self, table: bytes) -> None:
        rows = pl.read_parquet(table)

        def entries(kind: str) -> dict[str, tuple[str, str]]:
            form, spelling, lemma = (rows.filter(kind=kind)[name].to_list() for name in COLUMNS[1:])
            return dict(zip(form, zip(spelling, lemma, strict=True), strict=True))

        self._words, self._plain, self._stems, endings = map(entries, (WORD, PLAIN, STEM, ENDING))
        self._groups_of_ending: dict[str, list[str]] = {}
        for form in sorted(endings, key=lambda form: GROUPS.index(form[0])):
            self._groups_of_ending.setdefault(form[1:], []).append(form[0])
        self._known, self._turn = Memo(), threading.Lock()

    def lemmas(self, texts: pl.Series) -> pl.Series:
        """The list of each text's lemmas. A tag counts as its word, and an unknown word stays as it is."""
        words = texts.to_frame("text").select(written_words(pl.col("text"))).to_series()
        return self.lemmas_of(words.list.eval(pl.element().str.strip_prefix("#")))

    def lemmas_of(self, words: pl.Series) -> pl.Series:
        return self._each(words, "lemma")

    def morphemes_of(self, words: pl.Series) -> pl.Series:
        """Each word as its lemma and, after a space, the rest of it: `¬sevmemek iyorum`."""
        return self._each(words, "morphemes")

    def known_morphemes(self) -> set[str]:
        return {_split(*entry) for entry in (*self._words.values(), *self._plain.values())}

    def _each(self, words: pl.Series, column: str) -> pl.Series:
        def change(flat: pl.Series) -> pl.Series:
            return self._known.of(flat, lambda new: pl.DataFrame(self._analyse(new.to_list()), _ANALYSIS))[
                column
            ]

        if len(words) == 1 and (listed := words.to_list()[0]):
            return pl.Series([self._analyse(listed)[column]], dtype=words.dtype)
        # Two callers' `change` could land on one of Polars' threads, and wait for each other.
        with self._turn:
            return words.list.eval(pl.element().map_batches(change, pl.String, is_elementwise=True))

    def _analyse(self, listed: list[str]) -> dict[str, list[str]]:
        # A word holds no line break, and the space keeps two breaks from being taken for a repeat.
        plain = plain_form("\n ".join(listed)).split("\n ") if listed else []
        found = list(map(self._find, listed, plain))
        return {"lemma": [lemma for _, lemma in found], "morphemes": list(starmap(_split, found))}

    def _find(self, word: str, plain: str) -> tuple[str, str]:
        if found := self._words.get(word.replace(CAPITAL_I, "ı")) or self._plain.get(plain):
            return found
        word = word.replace(CAPITAL_I, "i")
        # An unseen word may be a known stem and an ending seen on stems of its group.
        for cut in range(min(len(plain), _LONGEST_STEM), 1, -1):
            for group in self._groups_of_ending.get(plain[cut:], ()):
                if stem := self._stems.get(group + plain[:cut]):
                    return word, stem[1]
        return word, word


def _split(spelling: str, lemma: str) -> str:
    shared = len(lemma if spelling.startswith(lemma) else commonprefix([spelling, lemma]))  # noqa: RUF071
    # The mark also keeps a tokeniser from cutting `sevmemek` into the pieces of `sevmek`.
    mark = "¬" if lemma.endswith(("memek", "mamak")) else ""
    return f"{mark}{lemma} {spelling[shared:]}".rstrip()
