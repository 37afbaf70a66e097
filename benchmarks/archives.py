"""Benchmark archives: given texts in made-up Twitter v1.1 envelopes, spread over a week.

`archives.py FOLDER COUNT CSV...` writes posts.jsonl and posts.csv.
"""

import csv
import gzip
import json
import random
import sys
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

START_MS = 1_700_000_000_000
WEEK_MS = 7 * 86_400_000


def distinct_texts(paths):
    texts = set()
    for path in paths:
        with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8", newline="") as file:
            texts.update(row["text"].strip() for row in csv.DictReader(file))
    return random.Random(0).sample(ordered := sorted(texts - {""}), len(ordered))


def posts(texts, count):
    pick = random.Random(0)
    for number, text in enumerate(islice(cycle(texts), count)):
        time = START_MS + number * WEEK_MS // count
        post_id = (time - 1288834974657 << 22) + pick.getrandbits(22)
        user = pick.randrange(10**8, 10**8 + 50_000)
        yield {
            "created_at": datetime.fromtimestamp(time / 1000, UTC).strftime("%a %b %d %H:%M:%S %z %Y"),
            "id": post_id,
            "id_str": str(post_id),
            "text": text,
            "user": {"id": user, "id_str": str(user), "screen_name": f"user{user}"},
            "retweet_count": pick.randrange(5),
            "favorite_count": pick.randrange(20),
            "lang": "en",
            "timestamp_ms": str(time),
        }


def write(folder, texts, count):
    """The CSV has no language column, so every post's language has to be identified."""
    with (
        (folder / "posts.jsonl").open("w") as lines,
        (folder / "posts.csv").open("w", encoding="utf-8", newline="") as table,
    ):
        rows = csv.writer(table)
        rows.writerow(["id", "created_at", "author", "text"])
        for post in posts(texts, count):
            lines.write(json.dumps(post) + "\n")
            rows.writerow([post["id_str"], post["created_at"], post["user"]["screen_name"], post["text"]])
    print(f"\n{count:,} posts, of which {max(0, count - len(texts)):,} repeat a text")


if __name__ == "__main__":
    write(Path(sys.argv[1]), distinct_texts(sys.argv[3:]), int(sys.argv[2]))
