import logging
from argparse import Namespace
from collections.abc import Sequence

from tweetpulse.insights.scoring import is_rescoring, labels_in_use
from tweetpulse.insights.summary import Summary, summary
from tweetpulse.labels import UNSCORED, scored_total
from tweetpulse_cli.viewing import filters_from, opened, print_json

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database, database.choosing(filters_from(arguments)) as chosen:
        figures, labels = summary(chosen), labels_in_use(chosen.connection)
        if is_rescoring(chosen.connection):
            log.warning("These figures mix two models until `tweetpulse rescore` has run to its end.")
        if chosen.topic and chosen.topic.pending_below:
            log.warning("The topic has not reached every stored post; `tweetpulse topics add` it again.")
    if arguments.json:
        print_json(figures)
    else:
        print(_as_text(figures, labels))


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
