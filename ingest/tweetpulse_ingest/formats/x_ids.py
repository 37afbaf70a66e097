"""What an id from X tells."""

import polars as pl

PLATFORM = "x"
_ID_EPOCH = 1288834974657
_SPREADSHEET_DIGITS = 15


def is_post_id(text: pl.Expr) -> pl.Expr:
    """Of the length used since 2010, and not plainly rounded. Shorter numbers may be row numbers."""
    return text.str.contains("^[1-9][0-9]{16,18}$") & ~text.str.ends_with("0" * 8)


def looks_rounded(text: pl.Expr) -> pl.Expr:
    """A spreadsheet keeps 15 digits. So, by chance, do a few true ids."""
    return text.str.slice(_SPREADSHEET_DIGITS).str.contains("^0+$")


def time_of_id(text: pl.Expr) -> pl.Expr:
    """When the post was made, or null if `text` is no such id."""
    return pl.when(is_post_id(text)).then(text.cast(pl.Int64, strict=False) // 2**22 + _ID_EPOCH)
