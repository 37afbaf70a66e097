"""What moves from a source, over the bus, into the store."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import polars as pl

from tweetpulse.instants import DAY

MAX_TEXT_CHARS = 100_000
MAX_FIELD_CHARS = 500
MAX_EXTRA_CHARS = 30_000
MAX_RAW_CHARS = 10_000
EARLIEST_TIME = 7305 * DAY
"""1990. Times before it, or from `LATEST_TIME` (2100) on, are slips such as a zero or a year 9999."""
LATEST_TIME = 47482 * DAY

POST = pl.Schema(
    {
        "key": pl.String(),
        "id": pl.String(),
        "platform": pl.String(),
        "source": pl.String(),
        "import_id": pl.Int64(),
        "created_at": pl.Int64(),
        "version": pl.Int64(),
        "author": pl.String(),
        "author_id": pl.String(),
        "text": pl.String(),
        "lang": pl.String(),
        "link": pl.String(),
        "reply": pl.Boolean(),
        "retweet": pl.Boolean(),
        "likes": pl.Int64(),
        "reposts": pl.Int64(),
        "replies": pl.Int64(),
        "extra": pl.String(),
        "delivered_for": pl.String(),
    }
)
"""`extra` is a JSON object of the user's own columns, as text. `delivered_for` holds, with spaces between,
the `mark` of each topic that the platform itself matched the post to."""
DELETION = pl.Schema({"key": pl.String(), "import_id": pl.Int64(), "before": pl.Int64()})
"""With `before`, the key is an `author_key`, and stands for that author's posts up to that time."""
_DEFAULTS = {"import_id": 0, "version": 0, "reply": False, "retweet": False}

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)
"""What decoding outside JSON can raise."""


class Reject(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row or message that was set aside."""

    import_id: Count = 0
    place: str
    line: Count
    reason: str
    raw: str
    message: bytes | None = None
    """Of a dead letter: the whole Kafka message, to be tried again."""


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    """How far an import has come, and the rows it passed over since its last checkpoint."""

    import_id: Count
    name: str
    fingerprint: str | None = None
    options: str | None = None
    """Stands for how the file was read. An import resumes only if it is read the same way."""
    part: Count = 0
    """Which file of a zip or tar `line` is in."""
    line: Count = 0
    skipped: dict[Annotated[str, msgspec.Meta(max_length=100)], Count] = {}
    finished: bool = False


@dataclass(frozen=True)
class Batch:
    posts: pl.DataFrame = field(default_factory=POST.to_frame)
    deletions: pl.DataFrame = field(default_factory=DELETION.to_frame)
    rejects: Sequence[Reject] = ()
    checkpoints: Sequence[Checkpoint] = ()

    @property
    def rows(self) -> int:
        """How many rows were read to make this batch."""
        skipped = sum(sum(checkpoint.skipped.values()) for checkpoint in self.checkpoints)
        return self.posts.height + self.deletions.height + len(self.rejects) + skipped

    @staticmethod
    def join(batches: Sequence["Batch"]) -> "Batch":
        return Batch(
            pl.concat([batch.posts for batch in batches], rechunk=True),
            pl.concat([batch.deletions for batch in batches]),
            [reject for batch in batches for reject in batch.rejects],
            [checkpoint for batch in batches for checkpoint in batch.checkpoints],
        )


def as_posts(frame: pl.DataFrame, **constants: Any) -> pl.DataFrame:
    """Give `frame` exactly the columns of `POST`, and drop NUL characters, which PostgreSQL refuses."""

    def column(name: str) -> pl.Expr:
        if name in constants or name not in frame.columns:
            return pl.lit(constants.get(name, _DEFAULTS.get(name)), POST[name])
        given = pl.col(name).cast(POST[name])
        if POST[name] == pl.String:
            return given.str.replace_all("\0", "", literal=True)
        return given.fill_null(_DEFAULTS[name]) if name in _DEFAULTS else given

    return frame.with_columns(**{name: column(name) for name in POST}).select(POST.names())


def deletions_of(keys: Iterable[tuple[str, int | None]], import_id: int = 0) -> pl.DataFrame:
    """From (`key`, `before`) pairs."""
    return frame_of([(key, import_id, before) for key, before in keys], DELETION)


def faults(posts: pl.DataFrame) -> pl.Series:
    """Why each post cannot be stored, or null where it can."""
    fields = pl.col(pl.String).exclude("text", "extra", "delivered_for").str.len_chars()
    checks = {
        "no text": pl.col("text").fill_null("").str.strip_chars() == "",
        f"a text of over {MAX_TEXT_CHARS:,} characters": pl.col("text").str.len_chars() > MAX_TEXT_CHARS,
        f"a field of over {MAX_FIELD_CHARS} characters": pl.max_horizontal(fields) > MAX_FIELD_CHARS,
        f"kept columns of over {MAX_EXTRA_CHARS:,} characters": pl.col("extra").str.len_chars()
        > MAX_EXTRA_CHARS,
        "a time outside 1990 to 2099": ~pl.col("created_at").is_between(EARLIEST_TIME, LATEST_TIME - 1),
    }
    return posts.select(
        pl.coalesce(pl.when(check).then(pl.lit(why)) for why, check in checks.items())
    ).to_series()


def frame_of(rows: Iterable[Sequence[Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    """Columns from rows in the order of `schema`."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pl.DataFrame(dict(zip(schema, map(list, columns), strict=True)), schema=dict(schema))
