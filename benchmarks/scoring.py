"""Text to label beside VADER: the command as a whole process, and the Python API once loaded."""

import statistics
import sys
from functools import partial

from timing import TWEETPULSE, Row, median, rate, seconds_of, timed
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import tweetpulse

LISTED, SINGLY = 12_000, 500
_VADER = """
import json, sys
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
scores = SentimentIntensityAnalyzer().polarity_scores
for line in open(sys.argv[1], encoding="utf-8"):
    print(json.dumps(scores(json.loads(line)["text"])))
"""


def rows(bench):
    for count in (200_000, 10_000):
        file = bench.en.write(bench.folder / "en.jsonl", count)
        pairs = [
            (timed(sys.executable, "-c", _VADER, file), timed(TWEETPULSE, "score", file))
            for _ in range(bench.rounds)
        ]
        ratio = statistics.median(theirs.seconds / ours.seconds for theirs, ours in pairs)
        yield rate("`score`", count, median([ours for _, ours in pairs]), f", **{ratio:.2f}x** VADER")

    vader = SentimentIntensityAnalyzer().polarity_scores
    for name, texts, size, options in (
        ("English", bench.en, LISTED, {}),
        ("English, `lang` given", bench.en, LISTED, {"lang": "en"}),
        ("Turkish", bench.tr, LISTED, {}),
        ("`accurate`", bench.en, LISTED // 12, {"model": "accurate"}),
    ):
        tweetpulse.score(texts.real.tail(50), **options)
        ours, theirs = [], []
        for turn in range(bench.rounds):  # Each on texts that it has not seen.
            ours.append(
                seconds_of(
                    partial(tweetpulse.score, texts.real.slice(turn * size, size).to_list(), **options)
                )
            )
            english = bench.en.real.slice(turn * size, size).to_list()
            theirs.append(seconds_of(lambda english=english: list(map(vader, english))))
        ratio = statistics.median(a / b for a, b in zip(theirs, ours, strict=True))
        one = statistics.median(
            seconds_of(partial(tweetpulse.score_one, text, **options)) for text in texts.real.tail(SINGLY)
        )
        pace = f"{round(size / statistics.median(ours), -1):,.0f} posts/s"
        result = f"{pace}, **{ratio:.2f}x** VADER; one text {one * 1000:.2f} ms"
        yield Row(f"Python `score`, {name}", size, result)
