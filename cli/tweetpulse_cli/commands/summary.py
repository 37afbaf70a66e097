import logging
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing

import msgspec

from tweetpulse.insights.scoring import is_rescoring, labels_in_use
from tweetpulse.insights.summary import Summary, summary
from tweetpulse.insights.window import Window
from tweetpulse.instants import zone_named
from tweetpulse.labels import UNSCORED, scored_total
from tweetpulse.store.database import Store

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    window = Window.parse(arguments.since, arguments.until, zone_named(arguments.timezone))
    with closing(Store(arguments.db, create=False)) as store, store.reading() as connection:
        figures, labels = summary(connection, window), labels_in_use(connection)
        if is_rescoring(connection):
            log.warning("These figures mix two models until `tweetpulse rescore` has run to its end.")
    print(msgspec.json.encode(figures).decode() if arguments.json else _as_text(figures, labels))


def _as_text(figures: Summary, labels: Sequence[str]) -> str:
    counts, scored = figures.counts, scored_total(figures.counts)
    lines = [f"{'posts':<10}{figures.posts:>12,}"]
    lines += [f"{label:<10}{counts[label]:>12,}{counts[label] / scored:>8.1%}" for label in labels if scored]
    lines += [f"{UNSCORED:<10}{counts[UNSCORED]:>12,}"]
    if figures.net is not None:
        lines += [f"{'net':<10}{figures.net:>+12.1f}"]
    if figures.top_words:
        lines += ["top words  " + ", ".join(f"{word.term} ({word.count:,})" for word in figures.top_words)]
    return "\n".join(lines)
