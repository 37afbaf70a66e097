"""Twitter API v1.1 objects, one to a line, as saved by twarc and from the stream."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any

import msgspec
import polars as pl

from tweetpulse.batch import JSON_ERRORS, Count, frame_of
from tweetpulse.errors import TweetpulseError
from tweetpulse.tables.columns import NO_COLUMN
from tweetpulse.tables.delimited import BrokenRow
from tweetpulse.tables.lines import TextFile
from tweetpulse.tables.times import TimeReader
from tweetpulse_ingest.formats import ReadOptions, Stretch
from tweetpulse_ingest.formats.dating import with_times
from tweetpulse_ingest.formats.x_ids import PLATFORM, is_post_id

_Digits = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,20}$")]


class _User(msgspec.Struct, gc=False):
    screen_name: str | None = None
    id_str: str | None = None


class _Extended(msgspec.Struct, gc=False):
    full_text: str | None = None


class _EditHistory(msgspec.Struct, gc=False):
    edit_tweet_ids: list[str] = []


class _Deleted(msgspec.Struct, gc=False):
    id_str: _Digits | None = None
    id: int | None = None


class _Delete(msgspec.Struct, gc=False):
    status: _Deleted | None = None


class _Line(msgspec.Struct, gc=False):
    id_str: str | None = None
    id: int | str | float | None = None
    created_at: object = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    retweeted_status: "_Line | None" = None
    user: _User | str | None = None
    lang: str | None = None
    in_reply_to_status_id_str: str | None = None
    favorite_count: Count | str | None = None
    retweet_count: Count | str | None = None
    reply_count: Count | str | None = None
    edit_history: _EditHistory | None = None
    delete: _Delete | None = None
    limit: object = None
    warning: object = None
    disconnect: object = None
    scrub_geo: object = None
    status_withheld: object = None
    user_withheld: object = None


_decode = msgspec.json.Decoder(_Line).decode
_NOBODY = _User()
_KEYS_BY_ROLE = {
    "text": ("text", "full_text", "extended_tweet", "retweeted_status"),
    "id": ("id", "id_str", "edit_history"),
    "time": ("created_at",),
    "author": ("user",),
}
_TEXTS = dict.fromkeys(["id", "time", "author", "author_id", "text", "lang", "first_id"], pl.String)
_COLUMNS = {
    **_TEXTS,
    **dict.fromkeys(["reply", "retweet"], pl.Boolean),
    **dict.fromkeys(["likes", "reposts", "replies", "version", "line"], pl.Int64),
}


def recognises(head: list[str]) -> bool:
    """The first line may be the tail of a cut one, so the second may speak for the file."""
    first, second, *_ = (*(line.strip() for line in head[:50] if line.strip()), "", "")
    return first.startswith(("{", "[{")) or first == "[" or (second.startswith('{"') and second.endswith("}"))


def read(file: TextFile, blocks: Iterator[list[str]], options: ReadOptions) -> Iterator[Stretch]:
    times = TimeReader(file.name, options.zone, options.date_order, whole_column=tuple)
    # Renaming decodes every field of every line, so it is not used just to leave the time out.
    renamed = {role: name for role, name in options.columns.items() if (role, name) != ("time", NO_COLUMN)}
    decode = partial(_decode_renamed, renamed) if renamed else _decode
    first_line = 1
    understood = False
    for block in blocks:
        rows, deleted, broken, skipped = _sort_lines(block, first_line, decode)
        understood = understood or bool(rows or deleted or skipped["stream notice"])
        # The last item of an array, having no comma after it, can pass for a line of its own.
        array = (
            first_line == 1
            and bool(broken)
            and broken[0].line <= 2
            and broken[0].raw.strip()[:2] in ("[", "[{")
        )
        if array or (broken and not understood and (len(broken) > 1 or file.size)):
            raise TweetpulseError(
                f"{file.name} is not Twitter v1.1 JSON lines (line {broken[0].line}: {broken[0].reason}); "
                "save it with one post object to a line, or as CSV."
            )
        frame = frame_of(rows, _COLUMNS)
        if options.columns.get("time") == NO_COLUMN:
            frame = frame.with_columns(time=pl.lit(None, pl.String))
        # An object with a `user` is the API's own, so even a short id from before 2010 is X's.
        on_x = is_post_id(pl.col("id")) | (
            pl.col("author_id").is_not_null() & pl.col("id").str.contains("^[0-9]{9,}$")
        )
        posts = with_times(frame, times).with_columns(platform=pl.when(on_x).then(pl.lit(PLATFORM)))
        posts = posts.with_columns(key=pl.col("platform") + ":" + pl.coalesce("first_id", "id"))
        yield Stretch(
            posts=posts,
            deleted_keys=deleted,
            broken=broken,
            skipped=skipped,
            notes=times.notes(),
            raw=lambda row, block=block, lines=posts["line"] - first_line: block[lines[row]],  # type: ignore[misc]
        )
        first_line += len(block)


def _decode_renamed(chosen: Mapping[str, str], raw: str) -> _Line:
    """Read a line whose top-level keys the user has named, as they would a table's columns."""
    fields = msgspec.json.decode(raw, type=dict[str, Any])
    named = {role: fields.get(name) for role, name in chosen.items()}
    for role, value in named.items():
        fields |= dict.fromkeys(_KEYS_BY_ROLE[role]) | {_KEYS_BY_ROLE[role][0]: value}
    return msgspec.convert(fields, _Line)


def _sort_lines(
    block: list[str], first_line: int, decode: Callable[[str], _Line]
) -> tuple[list[tuple[object, ...]], list[str], list[BrokenRow], Counter[str]]:
    """Rows for `_COLUMNS`, deleted keys, broken lines, and the other lines by kind."""
    rows, deleted, broken = [], [], []
    skipped: Counter[str] = Counter()
    for number, raw in enumerate(block, first_line):
        try:
            line = decode(raw)
        except JSON_ERRORS as error:
            if raw.strip():
                broken.append(BrokenRow(number, str(error), raw))
            else:
                skipped["empty row"] += 1
            continue
        if line.text is not None or line.full_text is not None:
            rows.append(_row(line, number))
        elif line.delete and (status := line.delete.status) and (status.id_str or status.id):
            deleted.append(f"{PLATFORM}:{status.id_str or status.id}")
        elif any(
            (
                line.limit,
                line.warning,
                line.disconnect,
                line.scrub_geo,
                line.status_withheld,
                line.user_withheld,
            )
        ):
            skipped["stream notice"] += 1
        else:
            broken.append(BrokenRow(number, "no text", raw))
    return rows, deleted, broken, skipped


def _row(line: _Line, number: int) -> tuple[object, ...]:
    user = _user(line)
    text = _full_text(line)
    original = line.retweeted_status
    # A retweet's own text is cut at 140 characters.
    if original and (name := _user(original).screen_name) and (whole := _full_text(original)):
        text = f"RT @{name}: {whole}"
    post_id = line.id_str or (None if line.id is None else str(line.id))
    edits = line.edit_history.edit_tweet_ids if line.edit_history else ()
    likes, reposts, replies = line.favorite_count, line.retweet_count, line.reply_count
    return (
        post_id,
        str(line.created_at) if line.created_at else None,
        user.screen_name,
        user.id_str,
        text,
        line.lang,
        edits[0] if edits else None,
        line.in_reply_to_status_id_str is not None,
        original is not None or text.startswith("RT @"),
        # Early on, the API wrote "100+".
        None if isinstance(likes, str) else likes,
        None if isinstance(reposts, str) else reposts,
        None if isinstance(replies, str) else replies,
        edits.index(post_id) if post_id and post_id in edits else 0,
        number,
    )


def _user(line: _Line) -> _User:
    return _User(line.user) if isinstance(line.user, str) else line.user or _NOBODY


def _full_text(line: _Line) -> str:
    return (line.extended_tweet and line.extended_tweet.full_text) or line.full_text or line.text or ""
