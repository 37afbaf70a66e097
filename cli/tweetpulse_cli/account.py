"""The closing account of an import, in which every row read appears once."""

import logging
from collections.abc import Mapping

from tweetpulse.store import ledger
from tweetpulse.store.database import Store
from tweetpulse_ingest.replay import Replay

log = logging.getLogger(__name__)


def report_stored(replay: Replay, store: Store) -> None:
    with store.reading() as connection:
        outcomes = ledger.account(connection, [archive.import_id for archive in replay.archives])
    skipped = {
        outcome.removeprefix(ledger.SKIPPED): rows
        for outcome, rows in outcomes.items()
        if outcome.startswith(ledger.SKIPPED)
    }
    parts = {
        "stored": outcomes[ledger.STORED],
        "edits": outcomes[ledger.EDIT],
        "deletions": outcomes[ledger.DELETION],
        "duplicates": outcomes[ledger.DUPLICATE],
    }
    _report(replay, parts, skipped, outcomes[ledger.REJECTED])


def report_published(replay: Replay) -> None:
    tally = replay.tally
    _report(
        replay, {"posts published": tally.posts, "deletions": tally.deletions}, tally.skipped, tally.rejected
    )


def _report(replay: Replay, parts: Mapping[str, int], skipped: Mapping[str, int], rejected: int) -> None:
    if not replay.tally.read:
        return
    reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in sorted(skipped.items()))
    listed = [f"{rows:,} {name}" for name, rows in parts.items()]
    listed += [f"{sum(skipped.values()):,} skipped" + (reasons and f" ({reasons})"), f"{rejected:,} rejected"]
    log.info("Read %s rows: %s.", f"{replay.tally.read:,}", ", ".join(listed))
    for note in replay.notes():
        log.info("%s", note)
    if rejected:
        log.info("To see the rejected rows: tweetpulse export --rejects --output - (with this --db)")
