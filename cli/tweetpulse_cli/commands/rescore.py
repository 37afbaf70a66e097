import logging
import time
from argparse import Namespace
from contextlib import closing

from tweetpulse.insights.scoring import is_rescoring, posts_to_rescore
from tweetpulse.model.folder import names_of
from tweetpulse.store.database import Store
from tweetpulse.store.models import adopt_models, held_models, installed_models
from tweetpulse_cli.wiring import models_from
from tweetpulse_processor.rescoring import rescore

log = logging.getLogger(__name__)

_REPORT_SECONDS = 5


def execute(arguments: Namespace) -> None:
    wanted = {folder.metadata.lang: folder for folder in models_from(arguments)}
    with closing(Store(arguments.db, create=False)) as store:
        with store.reading() as connection:
            held, resuming = held_models(connection), is_rescoring(connection)
        if not held or not (wanted or resuming):
            wanted = installed_models(held) | wanted
        adopt_models(store, wanted)
        with store.reading() as connection:
            total = posts_to_rescore(connection)
        done, reported = 0, time.monotonic()
        for posts in rescore(store):
            done += posts
            if time.monotonic() - reported > _REPORT_SECONDS:
                log.info("Rescored %s of %s posts.", f"{done:,}", f"{total:,}")
                reported = time.monotonic()
        log.info("Rescored %s posts. %s is scored with %s.", f"{done:,}", store.name, names_of(held | wanted))
