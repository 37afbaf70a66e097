"""The processor loop: poll, score, write, commit."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

import polars as pl

from tweetpulse import instants
from tweetpulse.bus import Delivery, Subscription
from tweetpulse.model.scorer import Scorer
from tweetpulse.store import heartbeats
from tweetpulse.store.cursors import CursorMoved
from tweetpulse.store.database import Store
from tweetpulse.store.models import ModelsChanged, held_models
from tweetpulse.store.writer import Writer
from tweetpulse.text.tokens import tokens
from tweetpulse_processor.pace import Pace

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_BEAT_EVERY = instants.SECOND

_Result = TypeVar("_Result")


def for_writing(posts: pl.DataFrame, scorer: Scorer) -> pl.DataFrame:
    """The posts as `Writer` takes them."""
    scored = scorer.score(posts)
    return scored.with_columns(scorer.lemmas(scored), tokens=tokens(pl.col("text")))


def process(
    subscription: Subscription,
    scorer: Scorer,
    store: Store,
    *,
    stopping: Callable[[], bool] = lambda: False,
    until_drained: bool = False,
    clock: Callable[[], int] = instants.now,
) -> int:
    """Run until `stopping` or, if asked, until the bus is drained. Returns how many posts it handled.

    Every batch taken from the bus is in SQL by then. One is written while the next is scored.
    """
    writer = Writer(store)
    pace = Pace(clock())
    handled = beat_at = 0

    def write(delivery: Delivery, posts: pl.DataFrame, scored_with: str) -> Delivery:
        nonlocal scorer
        try:
            writer.write(replace(delivery.batch, posts=posts), delivery.moves, clock(), scored_with)
        except ModelsChanged:
            with store.reading() as connection:
                scorer = moved = Scorer(held_models(connection))
            log.info("The database has moved to %s.", moved.names)
            return write(delivery, for_writing(delivery.batch.posts, moved), moved.names)
        pace.stored(delivery.batch.posts.height, delivery.published_at, clock())
        return delivery

    def beat() -> None:
        nonlocal beat_at
        if clock() - beat_at >= _BEAT_EVERY:
            with store.writing() as connection:
                heartbeats.beat(connection, pace.heartbeat(beat_at := clock()))

    def awaited(work: Future[_Result]) -> _Result:
        # A transformer can take a minute over a batch, and must not be taken for dead meanwhile.
        while wait([work], _BEAT_EVERY / instants.SECOND).not_done:
            beat()
        return work.result()

    with ThreadPoolExecutor(1, "writer") as background, ThreadPoolExecutor(1, "scorer") as scoring:
        writing: Future[Delivery] | None = None
        while not (last := stopping()) or writing:
            delivery = None if last else subscription.poll(0 if writing else _POLL_SECONDS)
            if delivery:
                using = scorer  # The writer's thread may replace it meanwhile.
                posts = awaited(scoring.submit(for_writing, delivery.batch.posts, using))
            try:
                if writing:
                    subscription.commit(written := awaited(writing))
                    handled += written.batch.posts.height
            except CursorMoved:
                log.info("Another processor stored these messages first; going on from where it stopped.")
                subscription.rewind()
                delivery = None
            beat()
            writing = background.submit(write, delivery, posts, using.names) if delivery else None
            if until_drained and not writing and subscription.drained():
                break
    with store.writing() as connection:
        heartbeats.sign_off(connection, pace.id, pace.started_at)
    return handled
