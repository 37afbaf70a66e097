"""A theme's name: its word, with the one or two that its posts say along with it."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetpulse.insights.scan import Scan
from tweetpulse.insights.vocabulary import Counts, Vocabulary, by_family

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
    counts: Counts,
) -> tuple[str, NDArray[Any]]:
    """The name, and some of `rows` with those that fit it best first. `counts` are over all `posts`."""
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
    overall, spellings = by_family(counts), np.bincount(ids, minlength=len(counts))
    offsets = {head: 0.0}
    for family, holding, _, at in others.iter_rows():
        share, elsewhere = holding / len(rows), max(0, overall[family] - overall[head]) / len(ends)
        telling = share > 2 * elsewhere and not vocabulary.is_own(vocabulary.spelled([family], spellings))[0]
        if telling and len(offsets) <= len(_LEAST_SHARES) and share >= _LEAST_SHARES[len(offsets) - 1]:
            offsets[family] = at
    name = " ".join(vocabulary.spelled(sorted(offsets, key=offsets.__getitem__), spellings))
    fits = said.filter(pl.col("family").is_in(list(offsets))).group_by("row", maintain_order=True)
    return name, fits.agg(pl.col("family").n_unique()).sort("family", descending=True, maintain_order=True)[
        "row"
    ].to_numpy()
