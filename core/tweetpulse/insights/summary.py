"""The headline figures of a window."""

from dataclasses import dataclass

import sqlalchemy as sa

from tweetpulse.insights.counts import label_counts
from tweetpulse.insights.top_words import Word, top_words
from tweetpulse.insights.window import Window
from tweetpulse.labels import net_sentiment, scored_total

TOP_WORDS = 20
LEAST_POSTS_TO_COMPARE = 30


@dataclass(frozen=True)
class Summary:
    posts: int
    counts: dict[str, int]
    net: float | None
    top_words: list[Word]


@dataclass(frozen=True)
class Change:
    points: float
    within: bool
    """True if it sets the window's later half against its earlier half, for want of history."""


def summary(connection: sa.Connection, window: Window) -> Summary:
    counts = label_counts(connection, window)
    (words,) = top_words(connection, window, limit=TOP_WORDS)
    return Summary(sum(counts.values()), counts, net_sentiment(counts), words)


def net_change(connection: sa.Connection, since: int, until: int, first_post: int) -> Change | None:
    """Net sentiment against the window of equal length before; None if either side has too few posts."""
    within = 2 * since - until < first_post
    middle = (since + until) // 2 if within else since
    before, after = (
        label_counts(connection, Window(*ends)) for ends in ((2 * middle - until, middle), (middle, until))
    )
    if min(scored_total(before), scored_total(after)) < LEAST_POSTS_TO_COMPARE:
        return None
    return Change((net_sentiment(after) or 0) - (net_sentiment(before) or 0), within)
