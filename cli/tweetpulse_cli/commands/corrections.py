import logging
from argparse import Namespace

import polars as pl

from tweetpulse.errors import TweetpulseError
from tweetpulse.exporting import format_of, replacing, write_table
from tweetpulse.insights.intervals import LEAST_POSTS
from tweetpulse.store.corrections import keys_by_name
from tweetpulse_cli.viewing import filters_from, opened, print_json, print_table
from tweetpulse_trainer.examples import Reader
from tweetpulse_trainer.label_names import parse_label_map

log = logging.getLogger(__name__)


def give(arguments: Namespace) -> None:
    label = None if arguments.given == "model" else arguments.given
    if bool(arguments.id) == arguments.all:
        raise TweetpulseError("Say which posts, with either --id or --all and filters.")
    with opened(arguments) as database:
        if arguments.all:
            changed = database.correct_all(label, **filters_from(arguments))
        else:
            keys = keys_by_name(database.store, arguments.id)
            if missing := [name for name in arguments.id if name not in keys]:
                raise TweetpulseError(
                    f"No one post has the id or key {missing[0]!r}; `tweetpulse posts` shows keys."
                )
            changed = database.correct(dict.fromkeys(keys.values(), label))
    log.info("Relabelled %s posts. `tweetpulse corrections undo` takes it back.", f"{changed:,}")


def load(arguments: Namespace) -> None:
    chosen = {"label": arguments.label_column} if arguments.label_column else {}
    given = Reader(arguments.encoding, chosen, parse_label_map(arguments.label_map)).labels(arguments.file)
    with opened(arguments) as database:
        labels = {key: given[name] for name, key in keys_by_name(database.store, list(given)).items()}
        changed = (
            database.review(labels, topic=arguments.topic) if arguments.random else database.correct(labels)
        )
    log.info(
        "Labelled %s posts; %s rows named no one stored post.",
        f"{changed:,}",
        f"{len(given) - len(labels):,}",
    )


def undo(arguments: Namespace) -> None:
    with opened(arguments) as database:
        changed = database.undo()
    log.info(
        f"Took back the last change, to {changed:,} posts." if changed else "There is nothing to take back."
    )


def sample(arguments: Namespace) -> None:
    kind = format_of(arguments.output)
    with opened(arguments) as database, replacing(arguments.output) as file:
        # Without the model's label, which would sway the reviewer.
        posts = database.sample(arguments.limit, topic=arguments.topic).select("key", "text")
        rows = write_table([posts.with_columns(label=pl.lit(None, pl.String))], file, kind)
    log.info(
        "Wrote %s posts. Fill in `label`, then `tweetpulse corrections load --random` the file.", f"{rows:,}"
    )


def audit(arguments: Namespace) -> None:
    with opened(arguments) as database:
        found = database.audit(**filters_from(arguments))
    if arguments.json:
        print_json(found)
    elif found.accuracy and found.shares and found.net:
        rows = {"model's accuracy": found.accuracy, **found.shares, "net": found.net}
        print(f"From {found.reviewed:,} reviewed posts, with 95% intervals:")
        print_table(
            ["", "estimate", "from", "to"], ((name, e.value, e.low, e.high) for name, e in rows.items())
        )
    else:
        print(
            f"{found.reviewed} of these posts have been reviewed in a random sample; it takes {LEAST_POSTS}."
        )
