"""Measure `tweetpulse score` beside VADER: `accuracy.py CSV [LABEL_COLUMN]`.

An unscored post counts as wrong.
"""

import subprocess
import sys
from pathlib import Path

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from tweetpulse.labels import SCORED, net_sentiment


def net(labels):
    return net_sentiment({label: (labels == label).sum() for label in SCORED})


def by_vader(texts):
    """With the thresholds that its authors recommend."""
    vader = SentimentIntensityAnalyzer()
    scores = (vader.polarity_scores(text)["compound"] for text in texts)
    return pl.Series("positive" if s >= 0.05 else "negative" if s <= -0.05 else "neutral" for s in scores)


def main(path, column="label"):
    rows = pl.read_csv(path, infer_schema=False)
    truth = rows[column]
    output = subprocess.check_output([Path(sys.executable).with_name("tweetpulse"), "score", path])
    print(f"{rows.height:,} rows, whose labels give a net sentiment of {net(truth):+.1f}")
    for name, labels in (("Tweetpulse", pl.read_ndjson(output)["label"]), ("VADER", by_vader(rows["text"]))):
        recall = sum((labels.filter(truth == label) == label).mean() for label in SCORED) / len(SCORED)
        print(
            f"{name}: macro recall {100 * recall:.1f}, accuracy {100 * (labels == truth).mean():.1f}, "
            f"net {net(labels):+.1f}, unscored {(labels == 'unscored').sum()}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
