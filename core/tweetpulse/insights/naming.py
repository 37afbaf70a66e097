"""A theme's name: its word, with the one or two that its posts say along with it."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetpulse.insights.scan import Scan
from tweetpulse.insights.vocabulary import Vocabulary

_MOST_POSTS_READ = 2000
_LEAST_SHARES = (0.35, 0.8)
"""Of the theme's posts, for a second word and for a third."""
_NEAR_WORDS = 2


def theme_name(
    posts: Scan,
    rows: NDArray[np.intp],
    head: int,
    vocabulary: Vocabulary,
    unfit: NDArray[np.bool_],
    shares: NDArray[Any],
) -> tuple[str, NDArray[Any]]:
    """The name, and some of `rows`, best fit first. `shares` are of all posts, by family."""
    # By number, so that the choice does not depend on the order in which the database gave the posts.
    rows = rows[np.argsort(posts.seqs[rows])][:: -(-len(rows) // _MOST_POSTS_READ)]
    ends = posts.words.ends
    places = np.concatenate([np.arange(ends[row - 1] + 1 if row else 0, ends[row]) for row in rows])
    row_of, ids = posts.words.rows[places], posts.words.in_order[places]
    said = pl.DataFrame({"row": row_of, "place": places, "id": ids, "family": posts.families[places]})
    said = said.filter(pl.Series(~unfit[posts.turkish[row_of].astype(np.intp), ids]))
    heads = said.filter(family=head).group_by("row").agg(head_place=pl.min("place"))
    offset = pl.col("place") - pl.col("head_place")
    others = (
        said.join(heads, on="row")
        .unique(["row", "family"], keep="first")
        .group_by("family")
        .agg(posts=pl.len(), near=(offset.abs() <= _NEAR_WORDS).sum(), offset=offset.median())
        .filter(pl.col("posts") >= max(2, _LEAST_SHARES[0] * len(rows)), pl.col("family") != head)
        .sort(pl.col("posts") + pl.col("near"), "family", descending=[True, False])
    )
    spellings = np.bincount(ids, minlength=len(shares))
    offsets = {head: 0.0}
    for family, holding, _, at in others.iter_rows():
        share, elsewhere = holding / len(rows), max(0, shares[family] - shares[head])
        telling = share > 2 * elsewhere and not vocabulary.is_own(vocabulary.spelled([family], spellings))[0]
        if telling and len(offsets) <= len(_LEAST_SHARES) and share >= _LEAST_SHARES[len(offsets) - 1]:
            offsets[family] = at
    name = " ".join(vocabulary.spelled(sorted(offsets, key=offsets.__getitem__), spellings))
    fits = said.filter(pl.col("family").is_in(list(offsets))).group_by("row", maintain_order=True)
    return name, fits.agg(pl.col("family").n_unique()).sort("family", descending=True, maintain_order=True)[
        "row"
    ].to_numpy()
