"""Which posts a question is about. The page's address, the API and the command line all spell it alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo

from tweetpulse import instants
from tweetpulse.errors import TweetpulseError
from tweetpulse.insights.window import EVERYTHING, Window
from tweetpulse.labels import LABELS
from tweetpulse.topics.query import MAX_QUERY_CHARS, parse

ANY_SCORE = "scored"
"""As a label, any but `unscored`."""
MEANINGS = {
    "topic": "only this topic's posts",
    "since": "from this ISO 8601 time on",
    "until": "before this ISO 8601 time",
    "q": "only posts that match this query",
    "lang": "only posts in this language, such as tr",
    "source": "only posts that came this way, such as file or bluesky",
    "import_id": "only the posts of this import",
    "label": "only posts with this label, or scored for any of the three",
    "author": "only this author's posts",
    "retweets": "include (the default) or exclude",
    "muted": "muted authors' posts: exclude (the default) or include",
    "term": "only posts that hold these terms of the word lists, with commas between",
    "without": "only posts that hold none of these terms",
}
PARAMETERS = tuple(MEANINGS)
_MOST_TERMS = 20
_SWITCH = {"include": True, "true": True, "1": True, "exclude": False, "false": False, "0": False}


@dataclass(frozen=True)
class Selection:
    window: Window = EVERYTHING
    topic: str | None = None
    query: str | None = None
    lang: str | None = None
    source: str | None = None
    import_id: int | None = None
    label: str | None = None
    author: str | None = None
    retweets: bool = True
    muted: bool = False
    """Whether the posts of muted authors count."""
    having: tuple[str, ...] = ()
    """Terms as the lists of words give them, each of which a post must hold."""
    lacking: tuple[str, ...] = ()
    own_accounts: tuple[str, ...] = ()
    """Authors to leave out, for trying a topic before it is saved. It has no parameter."""

    @classmethod
    def parse(cls, given: Mapping[str, str | None], zone: tzinfo) -> "Selection":
        """From `PARAMETERS`, where empty means absent. Raises for a value that cannot be used."""
        text = {name: (given.get(name) or "").strip() for name in PARAMETERS}
        for name, value in text.items():
            if (
                len(value) > MAX_QUERY_CHARS
                or "\0" in value
                or value.encode(errors="replace").decode() != value
            ):
                raise TweetpulseError(f"{name} must be text of at most {MAX_QUERY_CHARS:,} characters.")
        if text["q"]:
            parse(text["q"])
        if text["label"].lower() not in ("", *LABELS, ANY_SCORE):
            raise TweetpulseError(f"{text['label'][:40]!r} is not a label; use {', '.join(LABELS)}.")
        if text["import_id"] and not (text["import_id"].isdecimal() and len(text["import_id"]) < 18):
            raise TweetpulseError("import_id must be an id, as `tweetpulse imports list` shows them.")
        return cls(
            Window.parse(text["since"], text["until"], zone),
            text["topic"] or None,
            text["q"] or None,
            text["lang"].lower() or None,
            text["source"] or None,
            int(text["import_id"]) if text["import_id"] else None,
            text["label"].lower() or None,
            text["author"] or None,
            _switch("retweets", text["retweets"] or "include"),
            _switch("muted", text["muted"] or "exclude"),
            _terms(text["term"]),
            _terms(text["without"]),
        )

    def as_parameters(self) -> dict[str, str]:
        """What `parse` reads back, without the defaults."""
        since, until = (end and instants.to_iso(end) for end in (self.window.since, self.window.until))
        values = (
            *(self.topic, since, until, self.query, self.lang, self.source),
            *(None if self.import_id is None else str(self.import_id), self.label, self.author),
            *(not self.retweets and "exclude", self.muted and "include"),
            *(",".join(self.having), ",".join(self.lacking)),
        )
        return {name: str(value) for name, value in zip(PARAMETERS, values, strict=True) if value}


def _switch(name: str, value: str) -> bool:
    if value.lower() not in _SWITCH:
        raise TweetpulseError(f"{name} must be include or exclude, not {value[:40]!r}.")
    return _SWITCH[value.lower()]


def _terms(text: str) -> tuple[str, ...]:
    if len(terms := tuple(term.strip() for term in text.split(",") if term.strip())) > _MOST_TERMS:
        raise TweetpulseError(f"Give at most {_MOST_TERMS} terms.")
    return terms
