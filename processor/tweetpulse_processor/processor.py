"""The processor loop: poll, score, write, commit."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import polars as pl

from tweetpulse import instants
from tweetpulse.bus import Delivery, Subscription
from tweetpulse.errors import Unavailable
from tweetpulse.model.scorer import Scorer
from tweetpulse.store import heartbeats
from tweetpulse.store.cursors import CursorMoved
from tweetpulse.store.database import Store
from tweetpulse.store.models import ModelsChanged, settle_models
from tweetpulse.store.writer import Writer
from tweetpulse.text.tokens import tokens
from tweetpulse_processor.pace import Pace
from tweetpulse_processor.patience import Patience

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
    patience: Patience | None = None,
    clock: Callable[[], int] = instants.now,
) -> int:
    """Run until `stopping` or, if asked, until the bus is drained. Returns how many posts it handled.

    Every batch taken from the bus is in SQL by then. One is written while the next is scored.
    An outage is waited out, holding no more than those two.
    """
    patience = patience or Patience(stopping)
    writer = Writer(store)
    pace = Pace(clock())
    handled = beat_at = 0

    def write(delivery: Delivery, posts: pl.DataFrame, scored_with: str) -> Delivery:
        nonlocal scorer
        try:
            patience.trying(
                lambda: writer.write(
                    replace(delivery.batch, posts=posts), delivery.moves, clock(), scored_with
                )
            )
        except ModelsChanged:
            scorer = moved = Scorer(patience.trying(lambda: settle_models(store)))
            log.info("The database has moved to %s.", moved.names)
            return write(delivery, for_writing(delivery.batch.posts, moved), moved.names)
        pace.stored(delivery.batch.posts.height, delivery.published_at, clock())
        return delivery

    def beat(outage: Unavailable | None = None) -> None:
        nonlocal beat_at
        if clock() - beat_at >= _BEAT_EVERY:
            beat_at = clock()
            with suppress(Unavailable), store.writing() as connection:
                heartbeats.beat(connection, replace(pace.heartbeat(clock()), cut_off=bool(outage)))

    def awaited(work: Future[_Result]) -> _Result:
        # A transformer can take a minute over a batch, and must not be taken for dead meanwhile.
        while wait([work], _BEAT_EVERY / instants.SECOND).not_done:
            beat()
        return work.result()

    with ThreadPoolExecutor(1, "writer") as background, ThreadPoolExecutor(1, "scorer") as scoring:
        writing: Future[Delivery] | None = None
        while not (last := stopping()) or writing:
            delivery = (
                None
                if last
                else patience.trying(partial(subscription.poll, 0 if writing else _POLL_SECONDS), beat)
            )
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
            if until_drained and not writing and patience.trying(subscription.drained, beat):
                break
    with suppress(Unavailable), store.writing() as connection:
        heartbeats.sign_off(connection, pace.id, pace.started_at)
    return handled
