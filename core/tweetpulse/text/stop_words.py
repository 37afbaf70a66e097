"""Words left out of top words. They are dropped on reading, so the model and the stored counts keep them."""

from functools import cache
from importlib.resources import files

import polars as pl

from tweetpulse.text.tokens import tokens

LANGUAGES = ("en", "tr")


@cache
def listed_words(name: str) -> frozenset[str]:
    text = (files("tweetpulse.text") / "languages" / f"{name}.txt").read_text("utf-8")
    return frozenset(word for line in text.splitlines() if not line.startswith("#") for word in line.split())


@cache
def stop_words(lang: str) -> frozenset[str]:
    """NLTK's list and our additions, both as lemmas are spelled and as tokens are."""
    words = listed_words(f"{lang}.nltk") | listed_words(lang)
    return words | frozenset(pl.select(tokens(pl.lit(" ".join(words)))).item())


def no_subject() -> frozenset[str]:
    """Words of tone, and words that could be said of anything, in every language."""
    return frozenset().union(*(listed_words(f"{lang}.no-subject") for lang in LANGUAGES))
