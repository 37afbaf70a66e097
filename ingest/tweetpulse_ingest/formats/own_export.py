"""What `tweetpulse export` writes. Its posts keep their keys, so importing them again adds nothing."""

import polars as pl

from tweetpulse_ingest.formats import Dialect

_OWN = ("key", "platform", "version")
# Named outright, since a kept column may have a name that would otherwise be preferred.
_USUAL = ("text", "id", "author", "lang", "link", "reply", "retweet", "likes", "reposts", "replies")

DIALECT = Dialect(
    name="Tweetpulse export",
    recognises=lambda header: {*_OWN, "label"} <= set(header),
    columns={role: (role,) for role in (*_OWN, *_USUAL)} | {"time": ("createdat",), "clock": ()},
    # The apostrophe keeps a spreadsheet from taking the cell for a formula.
    decode_csv=lambda cells: cells.select(pl.all().str.strip_prefix("'")),
    escaped=False,
)
