"""Which column holds what, judged by its name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

Vocabulary = Mapping[str, Sequence[str]]
"""For each role, the column names that can fill it, best first, as `plain` spells them."""

NO_COLUMN = "none"

TEXT_NAMES = (
    *("fulltext", "text", "tweettext", "tweet", "rawcontent", "content", "tweetcontent", "originaltweet"),
    *("sentimenttext", "posttext", "body", "message", "post", "comment", "review", "sentence", "tweets"),
    *("metin", "tweetmetni", "icerik", "paylasim", "mesaj", "yorum", "gonderi"),
)


def plain(name: str) -> str:
    """A column name without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).lower().replace("ı", "i"))


def find_columns(header: Sequence[str], vocabulary: Vocabulary, chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role that the header fills. A role in `chosen` takes only that name."""
    names = [plain(name) for name in header]
    found = {}
    for role, usual in vocabulary.items():
        if chosen.get(role) in header:
            found[role] = header.index(chosen[role])
            continue
        wanted = [plain(chosen[role])] if role in chosen else usual
        if name := next((name for name in wanted if name in names), None):
            found[role] = names.index(name)
    return found
