"""One decoded post, on its way into a frame."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import polars as pl
from msgspec.structs import astuple

from tweetpulse.batch import POST, frame_of


class Row(msgspec.Struct, kw_only=True, gc=False):
    """Fields as in `POST`."""

    key: str | None = None
    id: str | None = None
    platform: str | None = None
    time: str | None = None
    """As the source spelt it, where `created_at` is not yet known."""
    created_at: int | None = None
    version: int = 0
    author: str | None = None
    author_id: str | None = None
    text: str | None = None
    lang: str | None = None
    link: str | None = None
    reply: bool = False
    retweet: bool = False
    likes: int | None = None
    reposts: int | None = None
    replies: int | None = None
    delivered_for: str | None = None


class Deletion(NamedTuple):
    """As `batch.deletions_of` takes it."""

    key: str
    before: int | None = None


class Skipped(NamedTuple):
    """Something sound that holds no post to keep."""

    reason: str


_SCHEMA = {name: POST.get(name, pl.String()) for name in Row.__struct_fields__}


def columns_of(rows: Iterable[Row]) -> pl.DataFrame:
    return frame_of(map(astuple, rows), _SCHEMA)


def retweet_text(own: str | None, name: str | None, original: str | None) -> str | None:
    """A retweet with the whole of its original, since its own text is cut at 140 characters."""
    if not original:
        return own
    if name:
        return f"RT @{name}: {original}"
    opening, colon, _ = (own or "").partition(": ")
    return opening + colon + original if colon and opening.startswith("RT @") else original


def as_text(value: object) -> str | None:
    """Any JSON value as a table's cell would hold it."""
    if value is None or isinstance(value, str):
        return value or None
    return str(value) if type(value) is int else msgspec.json.encode(value).decode()
