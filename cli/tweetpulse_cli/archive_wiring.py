"""Options turned into a replay of archives."""

from argparse import Namespace
from collections.abc import Sequence

from tweetpulse.instants import zone_named
from tweetpulse.tables.lines import TextFile
from tweetpulse_cli.options.archives import COLUMN_ROLES
from tweetpulse_ingest.archive import Archive, files_in
from tweetpulse_ingest.formats import ReadOptions
from tweetpulse_ingest.replay import Replay


def replay_from(arguments: Namespace, paths: Sequence[str]) -> Replay:
    options = ReadOptions(
        columns={role: name for role in COLUMN_ROLES if (name := getattr(arguments, f"{role}_column"))},
        zone=zone_named(arguments.timezone),
        date_order=arguments.date_order,
        lang=arguments.lang,
    )
    archives = [Archive(TextFile(path, arguments.encoding), options) for path in files_in(paths)]
    archives[0].check()  # Before a database is made or a browser opened for it.
    return Replay(archives, speed=arguments.speed)


def dry_run(arguments: Namespace) -> None:
    raise NotImplementedError
