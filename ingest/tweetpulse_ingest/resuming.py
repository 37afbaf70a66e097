"""Where an import starts: at the beginning, or where an earlier run of it stopped."""

import hashlib
import logging
from collections.abc import Collection
from dataclasses import replace

from msgspec import structs

from tweetpulse.batch import Checkpoint
from tweetpulse.store import imports
from tweetpulse.store.database import Store
from tweetpulse_ingest.archive import Archive
from tweetpulse_ingest.formats import ReadOptions
from tweetpulse_ingest.pacing import PLAYING

log = logging.getLogger(__name__)


def starting_point(
    archive: Archive, store: Store | None, *, paced: bool, taken: Collection[int]
) -> Checkpoint:
    """`taken` are the imports of this run, which a second copy of a file must not take for interrupted."""
    fingerprint, earlier = archive.fingerprint, None
    if store and fingerprint:
        with store.reading() as connection:
            if imports.read_without_options(connection, fingerprint):
                archive.options = replace(archive.options, first_release=True)
            earlier = imports.interrupted(connection, fingerprint, _digest(archive.options, paced))
    name = archive.origin.name
    if earlier is None or earlier.import_id in taken:
        options = _digest(archive.options, paced)
        return Checkpoint(import_id=archive.import_id, name=name, fingerprint=fingerprint, options=options)
    if earlier.part == PLAYING:
        place = f"{earlier.line:,} posts"
    else:
        place = f"line {earlier.line:,}" + (f" of its file {earlier.part + 1:,}" if earlier.part else "")
    log.info("Resuming the import of %s after %s.", name, place)
    return structs.replace(earlier, name=name)


def _digest(options: ReadOptions, paced: bool) -> str:
    """Pacing counts as an option, since it publishes the rows in another order."""
    settled = replace(
        options, columns=dict(sorted(options.columns.items())), keep_columns=[*options.keep_columns]
    )
    return hashlib.blake2b(ascii((settled, paced)).encode(), digest_size=12).hexdigest()
