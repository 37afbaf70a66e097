"""Archive formats. Each is a module with `recognises` and `read`, listed in `archive.FORMATS`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from zoneinfo import ZoneInfo

import polars as pl

from tweetpulse.tables.delimited import BrokenRow
from tweetpulse.tables.lines import TextFile
from tweetpulse.tables.times import DateOrder


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Column names by role, where the user has named them."""
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    date_order: DateOrder | None = None
    lang: str | None = None


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """Some rows of an archive. Every row is in exactly one of the first four fields."""

    posts: pl.DataFrame
    """Any columns of `POST`, with the `line` and the `fault` (null if none) of each."""
    deleted_keys: Sequence[str] = ()
    broken: Sequence[BrokenRow] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    raw: Callable[[int], str]
    """The row that the post at an index came from."""
    notes: Sequence[str] = ()
    """What the reader had to assume, for the closing account."""


class Format(Protocol):
    def recognises(self, head: list[str]) -> bool:
        """Whether a file that starts with these lines is in this format."""

    def read(
        self, file: TextFile, blocks: Iterator[list[str]], options: ReadOptions
    ) -> Iterator[Stretch]: ...
