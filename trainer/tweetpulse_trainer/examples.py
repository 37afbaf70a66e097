"""Labelled files as training examples: a text and a probability for each label."""

import logging
from collections.abc import Mapping, Sequence

import polars as pl

from tweetpulse.errors import TweetpulseError
from tweetpulse.labels import SCORED
from tweetpulse.tables.columns import TEXT_NAMES, Vocabulary
from tweetpulse.tables.delimited import Table
from tweetpulse.tables.lines import TextFile
from tweetpulse.text.clean import clean, unescape

log = logging.getLogger(__name__)

_COLUMNS = {
    "text": TEXT_NAMES,
    "label": ("label", "sentiment"),
    "complaint": ("complaint",),
    "split": ("split",),
    **{label: (label,) for label in SCORED},
}
# To a brand a complaint is negative, however calmly it is put.
_COMPLAINT = {"negative": 0.95, "neutral": 0.04, "positive": 0.01}


def read_texts(file: TextFile, vocabulary: Vocabulary, chosen: Mapping[str, str]) -> pl.DataFrame:
    """The rows that have a text, read as the ingestor would read them."""
    table = Table(file.name, file.blocks(), vocabulary, chosen)
    frames = []
    for rows in table:
        frames.append(table.frame(rows))
        for broken in rows.broken:
            log.warning("Left out line %d of %s: %s.", broken.line, file.name, broken.reason)
    return pl.concat(frames).drop_nulls("text").with_columns(unescape(pl.col("text")))


def read_examples(file: TextFile, chosen: Mapping[str, str]) -> pl.DataFrame:
    """`text`, the three probabilities, `split`, and `boosted` for the rows of a complaints file."""
    rows = read_texts(file, _COLUMNS, chosen)
    if set(SCORED) <= set(rows.columns):
        rows = rows.with_columns(pl.col(SCORED).cast(pl.Float32, strict=False))
        sound = pl.all_horizontal(pl.col(SCORED).is_between(0, 1)) & (pl.sum_horizontal(SCORED) > 0)
        if not rows.select(sound.fill_null(False).all()).item():
            raise TweetpulseError(f"{file.name} has probabilities that are not from 0 to 1; correct them.")
    elif "label" in rows.columns:
        label = pl.col("label").str.to_lowercase().fill_null("")
        if unknown := sorted(set(rows.select(label).to_series()) - set(SCORED)):
            raise TweetpulseError(
                f"{file.name} has the labels {unknown[:10]}; rename them to negative, neutral or positive."
            )
        rows = rows.with_columns((label == name).cast(pl.Float32).alias(name) for name in SCORED)
    else:
        raise TweetpulseError(
            f"{file.name} has no labels; add a 'label' column, or 'negative', 'neutral' and 'positive' ones."
        )
    if boosted := "complaint" in rows.columns:
        complaint = pl.col("complaint").str.to_lowercase().is_in(["1", "true", "yes"])
        rows = rows.with_columns(
            pl.when(complaint).then(share).otherwise(name).alias(name) for name, share in _COMPLAINT.items()
        )
    return rows.select(
        "text",
        (pl.col(SCORED) / pl.sum_horizontal(SCORED)).cast(pl.Float32),
        split=pl.col("split") if "split" in rows.columns else pl.lit(None, pl.String),
        boosted=boosted,
    )


def split(
    files: Sequence[pl.DataFrame], validation: pl.DataFrame | None, *, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and validation examples with no text in both, or twice in either, once cleaned."""
    training = _distinct(pl.concat(files))
    if validation is None:
        held_out = min(5000, max(1, training.height // 10))
        validation = training.sample(min(held_out, training.height), seed=seed)
    else:
        marked = validation.filter(pl.col("split") == "validation")
        validation = _distinct(marked if marked.height else validation)
    training = training.join(validation, on="cleaned", how="anti", maintain_order="left")
    if training.is_empty() or validation.is_empty():
        raise TweetpulseError("There are too few distinct labelled texts to train on; give more.")
    return training, validation


def _distinct(examples: pl.DataFrame) -> pl.DataFrame:
    cleaned = examples.with_columns(cleaned=clean(examples["text"]))
    return cleaned.unique("cleaned", keep="last", maintain_order=True)
