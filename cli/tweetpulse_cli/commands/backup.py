import logging
from argparse import Namespace
from pathlib import Path

from tweetpulse.store.backup import back_up
from tweetpulse_cli.viewing import opened

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        back_up(database.store, Path(arguments.file))
    log.info("Copied %s to %s.", database.store.name, arguments.file)
