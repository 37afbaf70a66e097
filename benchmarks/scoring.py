"""Time text to label beside VADER, in one run: `taskset -c 0 scoring.py ENGLISH_FILE TURKISH_FILE`.

Nothing is tagged, so identifying the language is timed too. Each round has a newly loaded model.
"""

import statistics
import sys
import time

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from tweetpulse.model.folder import default_models, shipped_lemmas, shipped_model
from tweetpulse.model.scorer import Scorer
from tweetpulse.text.lemmas import Lexicon
from tweetpulse_trainer.examples import Reader

ROUNDS, BATCH = 5, 5000


def vader():
    analyser = SentimentIntensityAnalyzer()
    return lambda texts: [analyser.polarity_scores(text) for text in texts]


def ours(*chosen):
    scorer = Scorer(default_models(chosen))
    return lambda texts: scorer.score(texts.to_frame("text").with_columns(lang=pl.lit(None, pl.String)))


def rate(work, texts):
    work(pl.Series(["Loading happens with the first post", "Yükleme ilk gönderiyle başlıyor"]))
    started = time.perf_counter()
    for first in range(0, len(texts), BATCH):
        work(texts.slice(first, BATCH))
    return len(texts) / (time.perf_counter() - started)


def main(*files):
    english, turkish = (Reader().texts(file).unique(maintain_order=True) for file in files)
    cases = {
        "VADER": (vader, english),
        "`fast`, English": (ours, english),
        "`accurate`": (lambda: ours(shipped_model("en", "accurate")), english.sample(2000, seed=0)),
        "`fast`, Turkish": (ours, turkish),
        "Turkish lemmas alone": (lambda: Lexicon(shipped_lemmas("tr")).lemmas, turkish),
    }
    rounds = [{name: rate(load(), texts) for name, (load, texts) in cases.items()} for _ in range(ROUNDS)]
    rates = {name: statistics.median(each[name] for each in rounds) for name in cases}
    print("| Text to label | Posts/s | Against VADER |\n|---|---|---|")
    for name, found in rates.items():
        print(f"| {name} | {found:,.0f} | {found / rates['VADER']:.2f}x |")


if __name__ == "__main__":
    main(*sys.argv[1:])
