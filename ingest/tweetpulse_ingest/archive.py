"""One archive file as batches, with every row accounted for."""

import hashlib
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from tweetpulse.batch import MAX_RAW_CHARS, Batch, Checkpoint, Reject, as_posts, deletions_of, faults
from tweetpulse.errors import TweetpulseError
from tweetpulse.keys import fill_keys
from tweetpulse.tables.delimited import BrokenRow
from tweetpulse.tables.lines import TextFile
from tweetpulse.text.clean import unescape
from tweetpulse_ingest.formats import Format, ReadOptions, Stretch, csv_table, twitter_v1

FORMATS: Sequence[Format] = (twitter_v1, csv_table)
"""Tried in order; the last takes anything."""
SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")

_PACKED = {
    b"PK\x03\x04": "a zip or Excel file",
    b"BZh9": "bzip2",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"PAR1": "Parquet",
}


def new_import_id() -> int:
    """Random, since an ingestor has no database to ask; small enough to be exact in any JSON reader."""
    return 1 + secrets.randbits(47)


def files_in(paths: Sequence[str]) -> list[str]:
    """The paths, with each folder replaced by the archives under it."""
    files = []
    for path in paths:
        if not Path(path).is_dir():
            files.append(path)
        elif found := [
            str(file)
            for file in sorted(Path(path).rglob("[!.]*"))
            if file.name.lower().removesuffix(".gz").endswith(SUFFIXES) and file.is_file()
        ]:
            files += found
        else:
            raise TweetpulseError(f"The folder {path} holds no CSV or JSON lines files; give one that does.")
    return files


class Archive:
    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self.file = file
        self.import_id = new_import_id()
        self.notes: Sequence[str] = ()
        self._options = options

    def rows(
        self, stop: threading.Event | None = None
    ) -> Iterator[tuple[pl.DataFrame, Stretch, list[BrokenRow]]]:
        """For each stretch: its sound posts with their `line` and `rest`, itself, and its broken rows."""
        self._refuse_packed()
        with closing(self.file.blocks(stop)) as blocks:
            head: list[str] = []
            for block in blocks:
                head += block
                if any(line.strip() for line in block):
                    break
            reader = next(candidate for candidate in FORMATS if candidate.recognises(head))
            for stretch in reader.read(self.file, chain([head], blocks), self._options):
                self.notes = stretch.notes
                forced = {"lang": self._options.lang} if self._options.lang else {}
                posts = as_posts(stretch.posts, source="file", import_id=self.import_id, **forced)
                posts = posts.with_columns(
                    unescape(pl.col("text")).str.strip_chars(),
                    stretch.posts["line"],
                    rest=stretch.posts.get_column(
                        "rest", default=pl.Series([None] * posts.height, dtype=pl.String)
                    ),
                )
                why = faults(posts.drop("rest")).fill_null(stretch.posts["fault"])
                unsound = [
                    BrokenRow(posts["line"][row], why[row], stretch.raw(row))
                    for row in why.is_not_null().arg_true()
                ]
                yield posts.filter(why.is_null()), stretch, sorted([*stretch.broken, *unsound])

    def batches(self, stop: threading.Event) -> Iterator[Batch]:
        """Raises `Stopped`, after a whole batch, once `stop` is set."""
        progress = Checkpoint(import_id=self.import_id, name=self.file.name, fingerprint=self._fingerprint())
        held_any = False
        for posts, stretch, broken in self.rows(stop):
            line = max([progress.line, *posts["line"].tail(1), *(row.line for row in broken[-1:])])
            progress = replace(
                progress, line=line, skipped={why: rows for why, rows in stretch.skipped.items() if rows}
            )
            held_any = held_any or bool(posts.height or broken or stretch.deleted_keys)
            yield Batch(
                fill_keys(posts.drop("line", "rest"), posts["rest"]),
                deletions_of([(key, None) for key in stretch.deleted_keys], self.import_id),
                [
                    Reject(
                        import_id=self.import_id,
                        place=self.file.name,
                        line=number,
                        reason=why,
                        raw=raw[:MAX_RAW_CHARS],
                    )
                    for number, why, raw in broken
                ],
                [progress],
            )
        if not held_any:
            raise TweetpulseError(f"{self.file.name} has no rows of posts; give a file that holds some.")
        yield Batch(checkpoints=[replace(progress, skipped={}, finished=True)])

    def check(self) -> None:
        """Raise now what reading the start of the file would. A pipe cannot be looked at twice."""
        if self.file.size is not None:
            next(self.rows(), None)

    def _fingerprint(self) -> str | None:
        """Ties the import to the file's content, not to its path."""
        if self.file.size is None:
            return None
        with Path(self.file.path).open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()

    def _refuse_packed(self) -> None:
        if self.file.size:
            with Path(self.file.path).open("rb") as content:
                if kind := _PACKED.get(content.read(4)):
                    raise TweetpulseError(f"{self.file.name} is {kind}; unpack it, or save it as CSV.")
