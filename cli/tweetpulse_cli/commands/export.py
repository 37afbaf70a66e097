import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import polars.selectors as cs

from tweetpulse.errors import TweetpulseError
from tweetpulse.insights.posts import all_posts, all_rejects
from tweetpulse.insights.window import Window
from tweetpulse.instants import zone_named
from tweetpulse.store.database import Store

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    window = Window.parse(arguments.since, arguments.until, zone_named(arguments.timezone))
    rows = 0
    with (
        closing(Store(arguments.db, create=False)) as store,
        store.reading() as connection,
        _opened(arguments.output) as output,
    ):
        for page in all_rejects(connection) if arguments.rejects else all_posts(connection, window):
            output.write(
                page.with_columns(cs.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")).write_ndjson().encode()
            )
            rows += page.height
    log.info("Wrote %s rows.", f"{rows:,}")


@contextmanager
def _opened(name: str) -> Iterator[BinaryIO]:
    """A file takes the place of an older one only once it is complete."""
    if name == "-":
        yield sys.stdout.buffer
        return
    path = Path(name)
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise TweetpulseError(f"{name} would hold JSON lines; end the --output name with .jsonl.")
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise TweetpulseError(f"Cannot write {name} ({error.strerror}); choose another --output.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
