"""Train the language identifier. Run as a module, with English, Turkish and other-language files."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from tweetpulse.model.language import CLASSES, FEATURE_BITS, LanguageIdentifier, features
from tweetpulse_trainer.examples import Reader

_MOST_TEXTS = 50_000
_HELD_OUT_SHARE = 0.2
_WEIGHT_SCALE = 2000
_WITHOUT_DIACRITICS = dict(zip("çğıöşüÇĞİÖŞÜ", "cgiosuCGIOSU", strict=True))


def fit(texts: Sequence[pl.Series]) -> NDArray[np.int16]:
    """Weights for `LanguageIdentifier`, from texts in each of `CLASSES`."""
    varied = [_with_variants(some) for some in texts]
    hashed, starts = features(pl.concat(varied))
    grams = np.stack(hashed, axis=1).ravel()
    bounds = np.append(starts * len(hashed), len(grams))
    counts = csr_matrix((np.ones(len(grams), np.float32), grams, bounds), (len(starts), 2**FEATURE_BITS))
    counts.sum_duplicates()
    classes = np.repeat(np.arange(len(varied)), [len(some) for some in varied])
    # Every text holds the padding's grams, so they serve as the intercept.
    weights = LogisticRegression(C=0.05, fit_intercept=False, max_iter=300).fit(counts, classes).coef_
    leads: NDArray[np.int16] = np.round((weights[1:] - weights[0]) * _WEIGHT_SCALE).astype(np.int16)
    return leads


def _with_variants(texts: pl.Series) -> pl.Series:
    """Add posts as short as people write them, and as typed on a keyboard without Turkish letters."""
    short = texts.gather_every(2).str.split(" ").list.head(4).list.join(" ")
    return pl.concat([texts, short, texts.gather_every(3).str.replace_many(_WITHOUT_DIACRITICS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for lang in CLASSES:
        parser.add_argument(f"--{lang}", nargs="+", required=True, metavar="FILE")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    training, held_out = [], []
    for lang in CLASSES:
        texts = pl.concat(map(Reader().texts, getattr(arguments, lang)))
        texts = texts.unique(maintain_order=True).shuffle(seed=0).head(_MOST_TEXTS)
        cut = int(len(texts) * _HELD_OUT_SHARE)
        held_out.append(texts[:cut])
        training.append(texts[cut:])
    np.save(arguments.output, fit(training))
    identifier = LanguageIdentifier(arguments.output)
    for lang, texts in zip(CLASSES, held_out, strict=True):
        right = (identifier.identify(texts) == lang).to_numpy().mean()
        print(f"{lang}: {right:.1%} of {len(texts):,} held-out posts")


if __name__ == "__main__":
    main()
