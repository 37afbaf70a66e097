"""Benchmark archives: real texts in made-up Twitter v1.1 envelopes, a million posts to a week.

A fifth of the texts is kept for profiling, and the table is measured on the others. Past the last real text,
posts are spliced from the halves of two, so that hardly any repeats.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tweetpulse_trainer.examples import Reader

START_MS, WEEK_MS, POSTS_A_WEEK = 1_700_000_000_000, 7 * 86_400_000, 1_000_000
TOPICS = {
    "en": {
        "apple": "apple OR iphone OR ipad",
        "work": 'work OR job OR "the office"',
        "travel": "flight* OR #travel OR @united",
    },
    "tr": {
        "turkcell": "turkcell",
        "internet": 'internet OR fatura OR "müşteri hizmetleri"',
        "spor": "futbol* OR maç",
    },
}
_NOT_POSTS = ("imdb", "movie")
_AT_ONCE = 200_000


@dataclass(frozen=True)
class Texts:
    lang: str
    real: pl.Series

    @classmethod
    def read(cls, data, lang, *, profiling=False):
        reader = Reader("utf-8,tweetset.csv=cp1254")
        files = [path for path in sorted(Path(data, lang).iterdir()) if not path.name.startswith(_NOT_POSTS)]
        distinct = pl.concat(reader.texts(str(path)) for path in files).unique().sort()
        kept = pl.Series([(zlib.crc32(text.encode()) % 5 == 0) == profiling for text in distinct])
        return cls(lang, distinct.filter(kept).shuffle(seed=0))

    def numbered(self, numbers):
        rounds, places = np.divmod(numbers, len(self.real))
        pair = {"one": places, "other": (places + 7919 * rounds) % len(self.real)}
        words = pl.DataFrame({name: self.real.gather(at).str.split(" ") for name, at in pair.items()})
        one, other = pl.col("one").list, pl.col("other").list
        halves = one.head((one.len() + 1) // 2), other.slice((other.len() + 1) // 2)
        return words.select(pl.concat_list(halves).list.join(" ")).to_series()

    def posts(self, first, count, *, week=None):
        """In frames. `week` is how many posts make one; a small archive takes a week too."""
        for start in range(first, first + count, _AT_ONCE):
            numbers = np.arange(start, min(start + _AT_ONCE, first + count))
            pick, time = np.random.default_rng(start), pl.col("time")
            post_id = (time - 1288834974657) * 2**22 + pl.Series(pick.integers(2**22, size=len(numbers)))
            user = pl.Series(pick.integers(10**8, 10**8 + 50_000, len(numbers)))
            yield pl.DataFrame(
                {"time": START_MS + numbers * WEEK_MS // (week or min(first + count, POSTS_A_WEEK))}
            ).select(
                created_at=time.cast(pl.Datetime("ms", "UTC")).dt.to_string("%a %b %d %H:%M:%S %z %Y"),
                id=post_id,
                id_str=post_id.cast(pl.String),
                text=self.numbered(numbers),
                user=pl.struct(
                    id=user, id_str=user.cast(pl.String), screen_name="user" + user.cast(pl.String)
                ),
                retweet_count=pl.Series(pick.integers(5, size=len(numbers))),
                favorite_count=pl.Series(pick.integers(20, size=len(numbers))),
                lang=pl.lit(self.lang),
                timestamp_ms=time.cast(pl.String),
            )

    def write(self, path, count, first=0):
        """JSON lines; or a CSV with no language column, so that every post's has to be identified."""
        with path.open("wb") as file:
            for number, posts in enumerate(self.posts(first, count)):
                if path.suffix == ".csv":
                    author = pl.col("user").struct.field("screen_name").alias("author")
                    posts.select("id", "created_at", author, "text").write_csv(
                        file, include_header=not number
                    )
                else:
                    posts.write_ndjson(file)
        return path

    def described(self, count):
        hashes = pl.concat(posts["text"].hash() for posts in self.posts(0, count))
        spliced, repeats = max(0, count - len(self.real)), count - hashes.n_unique()
        return f"{count:,} in {self.lang}: {spliced:,} spliced, {repeats:,} repeats"

    def tracked(self):
        return [f"--track={name}={query}" for name, query in TOPICS[self.lang].items()]
