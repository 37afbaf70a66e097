"""Words left out of top words. They are dropped on reading, so the model and the stored counts keep them."""

from functools import cache
from importlib.resources import files

import polars as pl

from tweetpulse.text.tokens import tokens

LANGUAGES = ("en", "tr")


@cache
def stop_words(lang: str) -> frozenset[str]:
    text = (files("tweetpulse.text") / "languages" / f"{lang}.txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    return frozenset(pl.select(tokens(pl.lit(" ".join(lines)))).item())
