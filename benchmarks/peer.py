"""The fastest open peer's design (socialsentiment), written afresh: `peer.py FILE DATABASE`.

It parses JSON lines, scores with VADER, and writes SQLite in batches of 5,000, with an FTS5 index kept
by a trigger. It gets the same journal settings as Tweetpulse.
"""

import json
import sqlite3
import sys
from itertools import islice
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE posts (id INTEGER PRIMARY KEY, time INTEGER, text TEXT, score REAL);
CREATE INDEX posts_by_time ON posts (time);
CREATE VIRTUAL TABLE search USING fts5 (text, content = posts, content_rowid = id);
CREATE TRIGGER indexing AFTER INSERT ON posts BEGIN
    INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;
"""


def main(archive, database):
    vader = SentimentIntensityAnalyzer()
    connection = sqlite3.connect(database)
    connection.executescript(TABLES)
    with Path(archive).open(encoding="utf-8") as lines:
        while posts := [json.loads(line) for line in islice(lines, 5000)]:
            rows = [
                (int(post["timestamp_ms"]), post["text"], vader.polarity_scores(post["text"])["compound"])
                for post in posts
            ]
            with connection:
                connection.executemany("INSERT INTO posts (time, text, score) VALUES (?, ?, ?)", rows)
    connection.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
