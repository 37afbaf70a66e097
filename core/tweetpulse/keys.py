"""A post's key, which decides whether two rows are one post."""

from hashlib import blake2b

import polars as pl

AUTHOR_MARK = ":@"


def author_key(platform: str, author_id: str) -> str:
    """Stands for all of one author's posts in a deletion."""
    return platform + AUTHOR_MARK + author_id


def fill_keys(posts: pl.DataFrame, rest: pl.Series | None = None) -> pl.DataFrame:
    """Key each post that has none: by platform and id where both are known, otherwise by its content.

    The content is its id, time, author and text, and whatever `rest` holds for its row.
    """
    keys = posts.select(pl.coalesce("key", pl.col("platform") + ":" + pl.col("id"))).to_series()
    if len(missing := keys.is_null().arg_true()):
        parts = [
            pl.col(name).cast(pl.String).fill_null("") for name in ("id", "created_at", "author", "text")
        ]
        content = posts.select(pl.concat_str(parts, separator="\x1f")).to_series()
        if rest is not None:
            content += rest.fill_null("")
        digests = [blake2b(text.encode(), digest_size=12).hexdigest() for text in content.gather(missing)]
        keys = keys.scatter(missing, digests)
    return posts.with_columns(key=keys)
