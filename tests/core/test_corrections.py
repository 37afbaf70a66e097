import random

import pytest

from tests.asking import figures
from tests.made_up import ANGRY, HAPPY, NOON, batch, post, write
from tweetpulse import Database, TweetpulseError
from tweetpulse.batch import Batch
from tweetpulse.model.folder import shipped_model
from tweetpulse.store.checking import differences
from tweetpulse.store.models import adopt_models, settle_models
from tweetpulse.store.writer import Writer
from tweetpulse_processor.processor import for_writing
from tweetpulse_processor.rescoring import rescore


def test_counts_follow_a_correction_and_each_undo(store):
    database = Database(store)
    database.add_topic("acme", "acme")
    write(store, post(1, "acme kettle"), post(2, "acme kettle"), post(3, "kettle"))
    assert database.correct({"x:1": "negative", "x:9": "negative"}) == 1
    assert database.correct_all("neutral", topic="acme") == 2
    assert figures(store, topic="acme", label="neutral") == ({"neutral": 2}, {"kettle": 2})
    assert (database.undo(), figures(store)[0]) == (2, {"negative": 1, "positive": 2})
    assert (database.undo(), figures(store)[0], database.undo()) == (1, {"positive": 3}, 0)
    with pytest.raises(TweetpulseError, match="not a label"):
        database.correct({"x:1": "grumpy"})


def test_a_correction_outlives_a_replay_an_edit_and_another_model(store, scorer):
    def replay(*posts):
        Writer(store).write(Batch(for_writing(batch(*posts).posts, scorer)), {}, NOON, scorer.names)

    database = Database(store)
    settle_models(store)
    replay(post(1, HAPPY), post(2, ANGRY))
    database.correct({"x:1": "neutral"})
    replay(post(1, HAPPY), post(1, ANGRY, version=1))
    adopt_models(store, {"en": shipped_model("en", "accurate")})
    assert sum(rescore(store)) == 2
    assert sorted(database.posts()["id", "label", "model_label", "corrected"].rows()) == [
        ("1", "neutral", "negative", True),
        ("2", "negative", "negative", False),
    ]
    database.correct({"x:1": None})
    assert figures(store)[0] == {"negative": 2}
    with store.reading() as connection:
        assert differences(connection) == (2, [])


def test_the_audit_covers_the_true_share_and_ignores_posts_picked_for_being_wrong(store):
    pick, database = random.Random(0), Database(store)
    truth = {f"x:{n}": "negative" if n % 2 else "positive" for n in range(3000)}
    # The model misses two fifths of the negative posts.
    write(
        store,
        *(
            post(key[2:], label="neutral" if label == "negative" and pick.random() < 0.4 else label)
            for key, label in truth.items()
        ),
    )
    database.correct(dict.fromkeys(database.posts(label="neutral", limit=200)["key"], "negative"))
    assert (database.audit().reviewed, database.audit().accuracy) == (0, None)
    offered = database.sample(5)["key"].to_list()
    database.review({offered[0]: truth[offered[0]]})
    assert database.sample(4)["key"].to_list() == offered[1:]
    database.review({key: truth[key] for key in database.sample(299)["key"]})
    found = database.audit()
    assert found.reviewed == 300
    assert found.accuracy.low < 80 < found.accuracy.high < 88
    assert 45 < found.shares["negative"].low < 50 < found.shares["negative"].high < 55
    assert found.net.low < 0 < found.net.high
