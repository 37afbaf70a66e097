"""Which language a post is in: its source's tag if usable, else a linear model over letter sequences."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetpulse.model.folder import SHIPPED
from tweetpulse.text.clean import LINK, lower
from tweetpulse.text.single import transformed

OTHER = "und"
CLASSES = ("en", "tr", OTHER)
FEATURE_BITS = 17
SHIPPED_WEIGHTS = SHIPPED / "languages.npy"

_GRAM_BYTES = (2, 4, 6)
_PADDING = max(_GRAM_BYTES) - 2
_MAX_CHARS = 280
# X's tags for posts of only links, mentions, tags or emoji, and spreadsheets' words for nothing.
_NOT_LANGUAGES = ["und", "zxx", "art", "qam", "qct", "qht", "qme", "qst", "nan", "na", "unk"]
_THREE_LETTERS = {"eng": "en", "tur": "tr"}


def usable_tag(tag: pl.Expr) -> pl.Expr:
    """`en-GB` as `en`; null for anything that names no language."""
    code = tag.str.to_lowercase().str.extract(r"^([a-z]{2,3})(?:[-_]|$)").replace(_THREE_LETTERS)
    return pl.when(~code.is_in(_NOT_LANGUAGES)).then(code)


def features(texts: pl.Series) -> tuple[list[NDArray[np.intp]], NDArray[np.intp]]:
    """For each gram size, the hashed gram at each byte of the joined texts; and where each text starts."""

    def letters(text: pl.Expr) -> pl.Expr:
        words = (
            lower(text.str.head(_MAX_CHARS))
            .str.replace_all(rf"^rt |{LINK}|[@#]\w+", " ")
            .str.extract_all(r"[\p{L}']+")
        )
        return " " + words.list.join(" ") + (" " + "\0" * _PADDING)

    padded = list(map(str.encode, transformed(texts, letters).to_list()))
    sizes, data = np.fromiter(map(len, padded), np.intp), b"".join(padded) + b" " + bytes(8)
    windows = np.ndarray((int(sizes.sum()),), "<u8", data, strides=(1,)).copy()
    ends = np.cumsum(sizes)
    for back in range(1, _PADDING + 1):  # A gram that starts in the padding must not read the next text.
        windows[ends - back] = ord(" ") << 8 * back
    hashed = []
    for size in _GRAM_BYTES:
        grams = (windows << np.uint64(64 - 8 * size) >> np.uint64(64 - 8 * size)) + np.uint64(size << 56)
        hashed.append((grams * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - FEATURE_BITS)).view(np.intp))
    return hashed, ends - sizes


class LanguageIdentifier:
    """The weights are whole numbers, so sums are exact and no text's language depends on its batch."""

    def __init__(self, weights: Path = SHIPPED_WEIGHTS) -> None:
        self._weights = np.load(weights, allow_pickle=False).astype(np.int32)

    def languages(self, posts: pl.DataFrame) -> pl.Series:
        """Each post's `lang` if that is usable, or else the language of its `text`."""
        langs = posts.select(usable_tag(pl.col("lang"))).to_series()
        if len(untagged := langs.is_null().arg_true()):
            langs = langs.scatter(untagged, self.identify(posts["text"].gather(untagged)))
        return langs

    def identify(self, texts: pl.Series) -> pl.Series:
        hashed, starts = features(texts)
        # Row i holds the lead of class i + 1 over English.
        leads = [np.add.reduceat(sum(row.take(grams) for grams in hashed), starts) for row in self._weights]
        best = np.argmax([np.zeros_like(starts), *leads], axis=0)
        # A post of only emoji, tags or links is in no language, and the English model reads those.
        best[np.diff(starts, append=len(hashed[0])) == max(_GRAM_BYTES)] = 0
        return pl.Series("lang", [CLASSES[place] for place in best.tolist()], pl.String)
