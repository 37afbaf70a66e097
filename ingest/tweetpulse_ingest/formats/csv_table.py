"""Any CSV with a header and a text column."""

from collections.abc import Iterator, Mapping

import polars as pl

from tweetpulse.errors import TweetpulseError
from tweetpulse.tables.columns import TEXT_NAMES
from tweetpulse.tables.delimited import Rows, Table
from tweetpulse.tables.lines import TextFile
from tweetpulse.tables.times import TimeReader
from tweetpulse_ingest.formats import ReadOptions, Stretch
from tweetpulse_ingest.formats.dating import with_times
from tweetpulse_ingest.formats.x_ids import PLATFORM, IdJudge

_COLUMNS = {
    "text": TEXT_NAMES,
    "id": ("idstr", "tweetid", "statusid", "postid", "id", "textid", "tweetno", "kimlik"),
    "time": (
        *("createdat", "tweetcreated", "tweetcreatedat", "datetime", "timestamp", "tweettimestamp"),
        *("created", "createdutc", "postedat", "publishedat", "createddate", "datecreated", "tweetdate"),
        *("tweetat", "date", "tweettime", "time", "tarihsaat", "tarih", "zaman"),
    ),
    "clock": ("time", "tweettime", "saat"),
    "author": (
        *("screenname", "userscreenname", "authorusername", "username", "handle", "author", "authorname"),
        *("user", "name", "kullaniciadi", "kullanici", "yazar"),
    ),
    "author_id": ("authorid", "userid", "useridstr"),
    "lang": ("lang", "language", "tweetlang", "tweetlanguage", "dil"),
    "link": ("tweeturl", "permalink", "link"),
    "likes": ("likecount", "likescount", "favoritecount", "publicmetricslikecount", "likes", "favorites"),
    "reposts": ("retweetcount", "retweetscount", "publicmetricsretweetcount", "retweets"),
    "replies": ("replycount", "repliescount", "publicmetricsreplycount", "replies"),
    "reply": ("inreplytostatusid", "inreplytostatusidstr", "referencedtweetsrepliedtoid", "isreply"),
    "retweet": ("isretweet", "retweetedstatusid", "referencedtweetsretweetedid"),
}
_NOTHING = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "-"]


def recognises(head: list[str]) -> bool:
    return True


def read(file: TextFile, blocks: Iterator[list[str]], options: ReadOptions) -> Iterator[Stretch]:
    table = Table(file.name, blocks, _COLUMNS, options.columns)
    times = TimeReader(file.name, options.zone, options.date_order, lambda: _all_times(file, options.columns))
    judge = IdJudge()
    dated = False
    for rows in table:
        frame = with_times(_cells(table, rows), times)
        dated = dated or frame["time"].count() > frame["fault"].count()
        if not dated and frame["time"].count() > 1:
            raise TweetpulseError(
                f"{file.name} has no readable times in column {table.header[table.columns['time']]!r} "
                f"(such as {frame['time'].drop_nulls()[0][:40]!r}); name another with --time-column, or none."
            )
        posts = frame.with_columns(
            _count(pl.col("likes", "reposts", "replies")),
            platform=pl.when(judge.trusted(frame["id"])).then(pl.lit(PLATFORM)),
            author=pl.col("author").str.strip_prefix("@"),
            reply=_is_set("reply"),
            retweet=_is_set("retweet") | pl.col("text").str.starts_with("RT @"),
            line=pl.Series(rows.lines, dtype=pl.Int64),
        )
        yield Stretch(
            posts=posts.with_columns(rest=_other_cells(table, rows, posts)),
            broken=rows.broken,
            skipped={"empty row": rows.empty, "repeated header": rows.headers},
            raw=rows.raw,
            notes=times.notes(),
        )


def _cells(table: Table, rows: Rows) -> pl.DataFrame:
    """A column for every role, with a separate time of day joined to its date."""
    frame = table.frame(rows)
    frame = frame.with_columns(
        pl.lit(None, pl.String).alias(role) for role in _COLUMNS if role not in frame.columns
    )
    markers = pl.col("id", "time", "author_id", "link", "reply", "retweet")
    frame = frame.with_columns(pl.when(~markers.str.to_lowercase().is_in(_NOTHING)).then(markers))
    # Whole numbers gain a point on their way through a column of floats.
    frame = frame.with_columns(pl.col("id", "author_id").str.replace(r"^([0-9]+)[.,]0+$", "${1}"))
    apart = ~pl.col("time").str.contains(r":|^[\d.,]{5}[\d]*([.,]\d+)?$") & pl.col("clock").str.contains(
        r"^\d\d?:\d\d"
    )
    return frame.with_columns(
        time=pl.when(apart).then(pl.col("time") + " " + pl.col("clock")).otherwise("time")
    )


def _count(cells: pl.Expr) -> pl.Expr:
    """A whole number, with or without marks between its thousands; null for anything else."""
    grouped = cells.str.contains(r"^[0-9]{1,3}([.,\s'][0-9]{3})+$")
    digits = pl.when(grouped).then(cells.str.replace_all("[^0-9]", "")).otherwise(cells.str.replace(",", "."))
    return digits.cast(pl.Float64, strict=False).round().cast(pl.Int64, strict=False)


def _is_set(name: str) -> pl.Expr:
    """For a column that holds a yes or no, or else the id of the post referred to."""
    return ~pl.col(name).str.to_lowercase().is_in(["0", "false", "no", "yanliş", "yanlış"]).or_(
        pl.col(name).is_null()
    )


def _other_cells(table: Table, rows: Rows, posts: pl.DataFrame) -> pl.Series:
    """Where neither an id nor a time and author tell two rows apart, their other cells must."""
    vague = posts["platform"].is_null() & (posts["created_at"].is_null() | posts["author"].is_null())
    known = {table.columns.get(role) for role in ("text", "id", "time", "clock", "author")}
    others = [
        "".join(
            sorted(
                "\x1f" + cell.strip()
                for index, cell in enumerate(cells)
                if index not in known and cell.strip()
            )
        )
        if needed
        else None
        for cells, needed in zip(rows.cells, vague, strict=True)
    ]
    return pl.Series(others, dtype=pl.String)


def _all_times(file: TextFile, chosen: Mapping[str, str]) -> Iterator[pl.Series]:
    if file.size:
        table = Table(file.name, TextFile(file.path, file.encoding).blocks(), _COLUMNS, chosen)
        yield from (table.frame(rows)["time"] for rows in table)
