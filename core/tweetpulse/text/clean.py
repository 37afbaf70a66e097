"""Text as the model sees it, in training and in scoring alike."""

import polars as pl

from tweetpulse.text import emoji

CLEANING_VERSION = 1
"""Raised whenever `clean` changes, since a model is right only for the cleaning it was trained on."""

LINK = r"(?:https?://|www\.|pic\.twitter\.com/)\S+"
# The class before the sign keeps an email address from counting as a mention.
_MENTION = r"(^|[^a-z0-9_])@[a-z0-9_]+"
# No model reads this far, and a longer text would only cost time.
_MAX_CHARS = 2000


def unescape(text: pl.Expr) -> pl.Expr:
    """Undo X's HTML escaping, once: `&amp;lt;` becomes `&lt;`."""
    return text.str.replace_many({"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"'})


def lower(text: pl.Expr) -> pl.Expr:
    """Lower case with one apostrophe. Plain lower-casing would turn İ into two characters."""
    return text.str.replace_many({"İ": "i", "’": "'", "‘": "'", "`": "'"}).str.to_lowercase()


def clean(texts: pl.Series) -> pl.Series:
    """Lower-case, and hide which account or link is named. Negation, emoji and emoticons stay."""
    cleaned = (
        lower(pl.col("text").str.head(_MAX_CHARS))
        .str.replace(r"^rt @[a-z0-9_]+:", "")
        .str.replace_all(LINK, "http")
        .str.replace_all(_MENTION, "${1}@user")
        .str.replace_many(emoji.AS_WORDS)
        .str.replace_all(r"\s\s+|[^\S ]", " ")
        .str.strip_chars()
    )
    return texts.to_frame("text").select(cleaned).to_series()
