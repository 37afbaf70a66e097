"""Every post here is made up."""

import gzip
import json
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from tests.ingest.reading import lines, zipped
from tests.made_up import ANGRY, FIRST_ID, HAPPY, tweet


def test_a_dry_run_shows_the_reading_and_makes_no_database(tweetpulse):
    Path("a.csv").write_text(f"Tarih;Metin;wave\x1b\n01.03.2024 12:00;red \x1b[31m alert;2\nsoon;{HAPPY};3\n")
    shown = tweetpulse("run", "a.csv", "--dry-run", "--keep-columns", "wave").stdout
    assert shown.startswith("a.csv: CSV\n  text:      Metin\n  id:        none\n  time:      Tarih\n")
    assert r'2024-03-01T12:00:00Z  red \x1b[31m alert  {"wave":"2"}' in shown
    assert "Line 3 would be rejected: an unreadable time" in shown
    assert "\x1b" not in shown
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_score_keeps_one_line_for_each_post_of_a_packed_page(tweetpulse):
    posts = [{"id": str(FIRST_ID - n), "text": text} for n, text in enumerate([HAPPY, ANGRY] * 20)]
    Path("a").write_bytes(gzip.compress(zipped({"a.jsonl": lines({"data": posts}) + "{cut\n"})))
    labels = [json.loads(line)["label"] for line in tweetpulse("score", "a").stdout.splitlines()]
    assert labels == ["positive", "negative"] * 20 + ["unscored"]


def line_reached():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:a.db?mode=ro", uri=True)) as database:
        return database.execute("SELECT max(line) FROM imports").fetchone()[0]


def test_a_killed_import_resumes_and_its_account_adds_up(tweetpulse):
    Path("a.json").write_text("".join(tweet(number) + "\n" * (number % 100 == 0) for number in range(80_000)))
    arguments = ("run", "a.json", "--db", "a.db", "--no-dashboard")
    first = tweetpulse.start(*arguments)
    while first.poll() is None and not line_reached():
        time.sleep(0.01)
    first.kill()
    first.wait()
    said = tweetpulse(*arguments).stderr
    assert "Resuming the import of a.json after line" in said
    assert "Read 80,800 rows: 80,000 stored, 0 edits, 0 deletions, 0 duplicates, 800 skipped" in said
