"""Publishing archives, with a progress bar and a tally of what was read."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from tweetpulse.batch import Batch
from tweetpulse.bus import Publisher
from tweetpulse.store.database import Store
from tweetpulse.tables.lines import Stopped
from tweetpulse_ingest.archive import Archive
from tweetpulse_ingest.pacing import paced

log = logging.getLogger(__name__)

_REJECTS_SHOWN = 5


@dataclass
class Tally:
    """What has been published so far."""

    posts: int = 0
    undated: int = 0
    deletions: int = 0
    rejected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.posts + self.deletions + self.rejected + self.skipped.total()

    def add(self, batch: Batch) -> None:
        for reject in batch.rejects[: max(0, _REJECTS_SHOWN - self.rejected)]:
            log.warning("Set aside line %d of %s: %s", reject.line, reject.place, reject.reason)
        self.posts += batch.posts.height
        self.undated += batch.posts["created_at"].null_count()
        self.deletions += batch.deletions.height
        self.rejected += len(batch.rejects)
        for checkpoint in batch.checkpoints:
            self.skipped.update(checkpoint.skipped)


class Replay:
    def __init__(self, archives: Sequence[Archive], *, speed: float | None = None) -> None:
        self.archives = archives
        self.tally = Tally()
        self._speed = speed
        self._posts_found = 0

    def publish(self, publisher: Publisher, stop: threading.Event) -> None:
        """Publish every row, or every row up to `stop`."""
        batches: Iterable[Batch] = map(
            self._found, chain.from_iterable(a.batches(stop) for a in self.archives)
        )
        if self._speed:
            batches = paced(batches, self._speed, stop)
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        bar = Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
        )
        with bar:
            task = bar.add_task("Reading", total=None)
            try:
                for batch in batches:
                    publisher.publish(batch)
                    self.tally.add(batch)
                    done, total = self._progress()
                    bar.update(task, completed=done, total=total, description=f"{self.tally.read:,} rows")
            except Stopped:
                pass

    def resume(self, store: Store) -> None:
        """Take up any of the archives whose import was interrupted."""

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(note for archive in self.archives for note in archive.notes))
        if self.tally.undated:
            notes.append(
                f"Posts without a time ({self.tally.undated:,}) count in totals, not on the timeline."
            )
        return notes

    def _found(self, batch: Batch) -> Batch:
        self._posts_found += batch.posts.height
        return batch

    def _progress(self) -> tuple[int, int | None]:
        if self._speed and self.tally.posts:
            return self.tally.posts, self._posts_found
        files = [archive.file for archive in self.archives]
        sizes = [file.size for file in files if file.size is not None]
        return sum(file.bytes_read for file in files), sum(sizes) if len(sizes) == len(files) else None
