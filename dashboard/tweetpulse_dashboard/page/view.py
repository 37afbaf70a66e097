"""What a viewer has chosen, and the figures that answer it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tweetpulse.insights.counts import Timeline, label_counts, timeline
from tweetpulse.insights.scoring import labels_in_use
from tweetpulse.insights.summary import Change, net_change
from tweetpulse.insights.top_words import Word, top_words
from tweetpulse.insights.window import EVERYTHING, Window, extent
from tweetpulse.instants import DAY, HOUR, MINUTE

RANGES = {
    "15m": 15 * MINUTE,
    "1h": HOUR,
    "6h": 6 * HOUR,
    "24h": DAY,
    "7d": 7 * DAY,
    "30d": 30 * DAY,
    "All": None,
}
WORD_LISTS = (None, "positive", "negative")
_WORDS_SHOWN = 8


@dataclass(frozen=True)
class View:
    range: str
    zoom: tuple[int, int] | None
    zone: ZoneInfo


@dataclass(frozen=True)
class Figures:
    window: Window
    labels: tuple[str, ...]
    counts: dict[str, int]
    words: list[list[Word]]
    """One list for each of `WORD_LISTS`."""
    period: tuple[int, int] | None = None
    """The times shown. None, like the rest, if no post has one."""
    timeline: Timeline | None = None
    change: Change | None = None


def read_figures(connection: sa.Connection, view: View) -> Figures:
    """A range ends at the newest post and not at the clock, so that an archive shows its own dates."""
    window, period = EVERYTHING, extent(connection)
    first_post = period[0] if period else 0
    if view.zoom:
        window, period = Window(*view.zoom), view.zoom
    elif period and (length := RANGES[view.range]):
        window = Window(period[1] - length)
        period = (max(first_post, period[1] - length), period[1])
    labels, counts = labels_in_use(connection), label_counts(connection, window)
    words = top_words(connection, window, limit=_WORDS_SHOWN, labels=WORD_LISTS)
    if period is None:
        return Figures(window, labels, counts, words)
    over_time = timeline(connection, *period, view.zone)
    return Figures(
        window, labels, counts, words, period, over_time, net_change(connection, *period, first_post)
    )
