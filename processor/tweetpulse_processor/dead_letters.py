"""Trying again the Kafka messages that could not be read, as after an upgrade."""

from dataclasses import replace

from tweetpulse import instants
from tweetpulse.bus.messages import decode
from tweetpulse.model.scorer import Scorer
from tweetpulse.store import bulk, ledger, schema
from tweetpulse.store.database import Store
from tweetpulse.store.models import settle_models
from tweetpulse.store.writer import Writer
from tweetpulse_processor.processor import for_writing


def retry_dead_letters(store: Store) -> tuple[int, int]:
    """How many were taken, and how many stay. Each is stored before it is struck off."""
    writer, scorer = Writer(store), Scorer(settle_models(store))
    with store.reading() as connection:
        digests = list(connection.scalars(ledger.dead_letters("digest")))
    taken = 0
    for digest in digests:
        with store.reading() as connection:
            letter = ledger.dead_letters("place", "line", "message").where(schema.rejects.c.digest == digest)
            batch = decode(bulk.select(connection, letter).rows())
        if batch.posts.height or batch.deletions.height or batch.checkpoints:
            writer.write(
                replace(batch, posts=for_writing(batch.posts, scorer)), {}, instants.now(), scorer.names
            )
            with store.writing() as connection:
                connection.execute(schema.rejects.delete().where(schema.rejects.c.digest == digest))
            taken += 1
    return taken, len(digests) - taken
