"""Which tokens a query's word stands for."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tweetpulse.text.stop_words import listed_words
from tweetpulse.text.tokens import MAX_TERM_CHARS
from tweetpulse.topics.query import Word

# The endings of a Turkish noun, in their order. Vowel harmony is not checked, since it follows how a foreign
# name is said and not how it is spelled: vodafonedan, thyye.
ENDINGS = re.compile(
    "(?:[cç]I|lI|sIz)?"  # -ist, with, without
    "(?:lAr)?"  # plural
    "(?:I?[mn](?:Iz)?|[sy]?I)?"  # whose
    "(?:[yn]?I|[yn]?A|n?[dt]An?|n?[dt]Aki(?:ler)?|[ny]?In(?:ki)?|y?lA)?"  # case
    "(?:[dt]Ir|y?[dt]I[mnk]?|y?mI[sş]|y?I[mz]|sIn(?:Iz)?|y?sA|y?ken)?".replace("A", "[ae]").replace(
        "I", "[iuü]"
    )  # to be
)
_SOFTENED = {"p": "b", "t": "d", "ç": "c", "k": "ğg"}
_VOWELS = tuple("aeiuü")
_SHORTEST_STEM = 3
SHORTEST_STEM_ELSEWHERE = 4
# The tokeniser takes such an ending off, except after a single letter: AT&T's, H&M'den.
_AFTER_APOSTROPHE = re.compile(r"'(?!t$)\w+")


class Forms(NamedTuple):
    anywhere: list[str]
    in_turkish: list[str]
    """These count only in Turkish posts: to `plan`, `plane` is another word anywhere else."""


def signs(word: Word) -> tuple[str, ...]:
    """What may stand before the word. A plain word also finds itself as a tag and as a mention."""
    return ("",) if word.token[0] in "#@" else ("", "#", "@")


def start_of_forms(word: Word) -> str | None:
    """What every longer form of the word starts with, or None if it has none."""
    if word.prefix or word.token[0] in "#@" or len(word.token) < _SHORTEST_STEM:
        return None
    return word.token[:-1] if word.token[-1] in _SOFTENED else word.token


def forms(word: Word, known: Iterable[str]) -> Forms:
    """The tokens that count as a whole word: itself, and those of `known` that are it with an ending."""
    stem = word.token
    found = Forms([sign + stem for sign in signs(word)], [])
    for form in known:
        if form == stem or len(form) > MAX_TERM_CHARS:
            continue
        if form.startswith(stem) and _AFTER_APOSTROPHE.fullmatch(form, len(stem)):
            found.anywhere.extend((form, f"#{form}"))
        elif _is_inflected(stem, form):
            # A post of two or three words may be Turkish whatever language it was given.
            unmistakable = len(stem) >= SHORTEST_STEM_ELSEWHERE and form not in _english_words()
            (found.anywhere if unmistakable else found.in_turkish).extend((form, f"#{form}"))
    return found


def _is_inflected(stem: str, form: str) -> bool:
    head, ending = form[: len(stem)], form[len(stem) :]
    softened = (
        ending.startswith(_VOWELS) and head[:-1] == stem[:-1] and head[-1] in _SOFTENED.get(stem[-1], "")
    )
    return (head == stem or softened) and ENDINGS.fullmatch(ending) is not None


@cache
def _english_words() -> frozenset[str]:
    return listed_words("en.lookalikes")
