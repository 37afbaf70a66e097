from argparse import Namespace
from contextlib import closing

import msgspec

from tweetpulse.insights.summary import Summary, summary
from tweetpulse.insights.window import Window
from tweetpulse.instants import zone_named
from tweetpulse.labels import SCORED, UNSCORED, scored_total
from tweetpulse.store.database import Store


def execute(arguments: Namespace) -> None:
    window = Window.parse(arguments.since, arguments.until, zone_named(arguments.timezone))
    with closing(Store(arguments.db, create=False)) as store, store.reading() as connection:
        figures = summary(connection, window)
    print(msgspec.json.encode(figures).decode() if arguments.json else _as_text(figures))


def _as_text(figures: Summary) -> str:
    counts, scored = figures.counts, scored_total(figures.counts)
    lines = [f"{'posts':<10}{figures.posts:>12,}"]
    lines += [f"{label:<10}{counts[label]:>12,}{counts[label] / scored:>8.1%}" for label in SCORED if scored]
    lines += [f"{UNSCORED:<10}{counts[UNSCORED]:>12,}"]
    if figures.net is not None:
        lines += [f"{'net':<10}{figures.net:>+12.1f}"]
    if figures.top_words:
        lines += ["top words  " + ", ".join(f"{word.term} ({word.count:,})" for word in figures.top_words)]
    return "\n".join(lines)
