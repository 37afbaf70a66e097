"""What an id from X tells."""

from collections.abc import Sequence

import polars as pl

from tweetpulse.tables.sheets import SPREADSHEET_DIGITS

PLATFORM = "x"
_ID_EPOCH = 1288834974657
_MOST_BY_CHANCE = 0.2


def is_post_id(text: pl.Expr) -> pl.Expr:
    """Of the length used since 2010, and not plainly rounded. Shorter numbers may be row numbers."""
    return text.str.contains("^[1-9][0-9]{16,18}$") & ~text.str.ends_with("0" * 8)


class IdJudge:
    """Tells a table's true ids from those cut to a spreadsheet's 15 digits, as a few are by chance."""

    def __init__(self) -> None:
        self._seen = self._rounded = 0

    def trusted(self, ids: pl.Series) -> pl.Series:
        """Judges by the whole table so far too, since a stretch from a slow pipe may be a single row."""
        whole = pl.select(is_post_id(pl.lit(ids)).fill_null(False)).to_series()
        rounded = whole & ids.str.slice(SPREADSHEET_DIGITS).str.contains("^0+$")
        seen, count = int(whole.sum()), int(rounded.sum())
        self._seen += seen
        self._rounded += count
        ruined = count > max(2, _MOST_BY_CHANCE * seen) or self._rounded > _MOST_BY_CHANCE * self._seen
        return whole & ~rounded if ruined else whole


def time_of_id(text: pl.Expr) -> pl.Expr:
    """When the post was made, or null if `text` is no such id."""
    return pl.when(is_post_id(text)).then(text.cast(pl.Int64, strict=False) // 2**22 + _ID_EPOCH)


def key_and_version(post_id: str | None, edits: Sequence[str]) -> tuple[str | None, int]:
    """From an edit history, oldest first, which X sometimes sends without the newest id."""
    if not edits:
        return f"{PLATFORM}:{post_id}" if post_id else None, 0
    return f"{PLATFORM}:{edits[0]}", edits.index(post_id) if post_id and post_id in edits else len(edits)
