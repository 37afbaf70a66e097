"""Deletions, `forget`, undoing an import and retention."""

import json
from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest

from tests.asking import figures, ids
from tests.made_up import FIRST_ID, NOON, post, tweet, write
from tweetpulse import Database
from tweetpulse.batch import Batch, Checkpoint, deletions_of
from tweetpulse.instants import DAY
from tweetpulse.keys import author_key
from tweetpulse.store import imports, ledger, retention
from tweetpulse.store.checking import differences
from tweetpulse.store.database import Store
from tweetpulse.store.expiry import expire
from tweetpulse.store.forgetting import forget
from tweetpulse.store.writer import Writer


def assert_sound(store):
    with store.reading() as connection:
        assert differences(connection)[1] == []


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_deleting_an_edit_or_an_author_holds_in_any_order(store, order):
    on_bluesky = {"platform": "bluesky", "author_id": "did:a"}
    gone = deletions_of([("x:2", None), (author_key("bluesky", "did:a"), NOON)])
    steps = [
        lambda: write(store, post(1), post(5, **on_bluesky), post(6, created_at=NOON + 1, **on_bluesky)),
        lambda: write(store, post(2, key="x:1", version=1)),
        lambda: write(store, deletions=gone),
    ]
    for step in order:
        steps[step]()
    assert (ids(store), figures(store)[0]) == ([6], {"positive": 1})


def test_forget_takes_posts_by_id_and_author_with_their_retweets_for_good(store):
    Database(store).add_topic("acme", "acme")
    posts = [
        post(1, "acme kettles leak all over the kitchen floor", author="ann"),
        post(2, "RT @Ann: acme kettles leak all over the…", retweet=True),
        post(3, "RT @ann: something else", retweet=True),
        post(4, "acme toaster", author="Bob"),
        post(5, "acme oven"),
    ]
    writer = Writer(store)
    write(store, *posts, writer=writer)
    gone = forget(store, ["1"], ["bob"])
    write(store, *posts, post(6, "acme toaster"), writer=writer)
    assert (gone.posts, gone.retweets, ids(store)) == (2, 1, [3, 5, 6])
    assert figures(store, topic="acme") == ({"positive": 2}, {"oven": 1, "toaster": 1})
    assert_sound(store)


def test_forget_leaves_no_trace_in_the_file_and_names_what_it_cannot_reach(tweetpulse):
    lines = [tweet(n, f"kettle number {n}") for n in range(2, 300)]
    secret = tweet(1, "my xylophagous #quokkafication secret")
    Path("posts.jsonl").write_text("".join([*lines, secret, secret[:-20] + "\n"]))
    tweetpulse("run", "posts.jsonl", "--no-dashboard")
    results = [
        {"id": str(FIRST_ID + 1), "action": "delete", "reason": "deleted"},
        {"id": "2", "action": "delete", "reason": "suspended"},
    ]
    results.append({"id": str(FIRST_ID + 3), "action": "delete", "reason": "scrub_geo"})
    Path("results.jsonl").write_text("\n".join(map(json.dumps, results)))
    with closing(Store("tweetpulse.db")):  # As while the page is up, which keeps the journal in being.
        said = tweetpulse("forget", "results.jsonl").stderr
        held = b"".join(path.read_bytes() for path in Path().glob("tweetpulse.db*"))
    assert "Forgot 5 posts, 0 retweets of them and 1 rejected" in said
    assert all(place in said for place in ("Kafka", "backups", "exports"))
    assert (b"ylophagous" in held, b"uokkafication" in held, b"kettle number 3" in held) == (
        False,
        False,
        True,
    )
    assert "neither an id" in tweetpulse("forget", "posts.jsonl", status=1).stderr


def test_undoing_an_import_keeps_what_another_brought_and_lets_it_be_read_again(store):
    def bring(import_id, *numbers, **more):
        Writer(store).write(
            Batch(checkpoints=[Checkpoint(import_id=import_id, name="a")]), {}, NOON, "no model"
        )
        write(store, *(post(n, import_id=import_id, **more) for n in numbers))

    bring(1, 1, 2, 3)
    bring(2, 3, 4)
    bring(3, 2, 5, version=1)
    assert (imports.undo(store, 3), ids(store)) == ((1, 1), [1, 2, 3, 4])
    assert (imports.undo(store, 1), ids(store)) == ((2, 1), [3, 4])
    assert (imports.undo(store, 2), ids(store)) == ((2, 0), [])
    bring(4, 1)
    assert figures(store)[0] == {"positive": 1}
    assert_sound(store)


def test_retention_is_off_until_set_then_removes_old_posts_and_skips_older_arrivals(store):
    posts = [post(n, "kettle", created_at=NOON - n * DAY) for n in range(5)]
    write(store, *posts, post(9, "kettle", created_at=None))
    assert sum(expire(store, NOON)) == 0
    with store.writing() as connection:
        retention.keep_for(connection, 2)
    assert sum(expire(store, NOON)) == 2
    write(store, *posts)
    assert (ids(store), figures(store)) == ([0, 1, 2, 9], ({"positive": 4}, {"kettle": 4}))
    with store.reading() as connection:
        assert ledger.account(connection)[ledger.EXPIRED] == 2
    assert_sound(store)
