import socket
from contextlib import closing

import pytest

from tests.live.jetstream_server import JetstreamServer
from tests.services import free_port
from tweetpulse.instants import DAY, HOUR, SECOND
from tweetpulse.store import schema
from tweetpulse_ingest.live.bluesky import Bluesky


@pytest.fixture
def sky(clock):
    with closing(JetstreamServer(clock)) as server:
        yield server


@pytest.fixture
def reading(watch, sky):
    watch.start(Bluesky(sky.url, watch.clock))
    watch.covers()


def test_only_posts_of_a_topic_are_kept_and_all_are_accounted_for(watch, sky, reading):
    watch.track(turkish="kargo lang:tr")
    watch.covers(topic_id=2)
    for text in ("I love #Acme", "acmes are not it", "", "Kargom yine kayıp, kimse telefonu açmıyor"):
        sky.post(text)
    sky.post("the kargo is here", langs=["en-US"])
    sky.emit("commit", raw="{cut off")
    sky.post("acme at the end")

    watch.holds(["I love #Acme", "Kargom yine kayıp, kimse telefonu açmıyor", "acme at the end"])
    outcomes = watch.outcomes()
    assert [outcomes[name] for name in ("skipped: matches no topic", "skipped: no text", "rejected")] == [
        2,
        1,
        1,
    ]
    assert {post.source for post in watch.rows(schema.posts)} == {"bluesky"}
    assert sky.connections == [{"wantedCollections": "app.bsky.feed.post"}]
    assert watch.periods(2)[0][0] > watch.periods(1)[0][0]


def test_edits_deletions_and_closed_accounts_change_what_is_stored(watch, sky, reading):
    edited, deleted = sky.post("acme is fine"), sky.post("acme, to be deleted")
    sky.post("acme, by one who leaves", did="did:plc:bob")
    watch.until(lambda: len(watch.texts()) == 3)
    watch.stop()
    sky.post("Never mind", rkey=edited, operation="update")
    sky.post("An edit of a post that we never held", operation="update")
    sky.post("Said and unsaid", rkey=sky.post("acme, briefly"), operation="update")
    sky.post(None, rkey=deleted, operation="delete")
    sky.emit("account", "did:plc:bob", active=False)
    sky.emit("account", "did:plc:ann", active=True)
    watch.start(Bluesky(sky.url, watch.clock))

    watch.holds(["Never mind", "Said and unsaid"])
    assert watch.rows(schema.post_topics) == []


@pytest.mark.parametrize("fault", ["close", "cut", "stall", "bus"])
def test_fault_loses_nothing_and_leaves_no_gap(watch, sky, reading, fault):
    sky.post("acme before")
    sky.refusals.append(503)
    if fault == "close":
        sky.socket.close()
    elif fault == "cut":
        sky.socket.socket.shutdown(socket.SHUT_RDWR)
    sky.stalled, watch.bus.down = fault == "stall", fault == "bus"
    sky.post("acme during")
    watch.until(lambda: len(sky.connections) > 1)
    watch.bus.down = False

    watch.holds(["acme before", "acme during"])
    assert len(watch.covers()) == 1
    assert int(sky.connections[-1]["cursor"]) > 10**15


@pytest.mark.parametrize(("away", "pieces"), [(30 * HOUR, 1), (2 * DAY, 2)])
def test_time_away_is_a_gap_only_if_the_server_no_longer_holds_it(watch, sky, reading, away, pieces):
    assert watch.stop() < 2
    sky.post("acme as we left")
    watch.clock.now.skip(away)
    sky.post("acme lately")
    watch.start(Bluesky(sky.url, watch.clock))
    watch.holds(["acme as we left", "acme lately"][pieces - 1 :])
    assert len(watch.covers(pieces=pieces)) == pieces


def test_server_that_closes_at_once_is_not_flooded(watch, sky):
    sky.closes_at_once, started = True, watch.clock.now()
    watch.start(Bluesky(sky.url, watch.clock))
    watch.until(lambda: len(sky.connections) >= 7)
    assert watch.clock.now() - started >= 31 * SECOND


def test_wrong_address_stops_with_what_to_do(watch, sky):
    sky.refusals.append(404)
    watch.start(Bluesky(sky.url, watch.clock))
    assert "--bluesky-url" in str(watch.failure())


def test_unreachable_server_is_tried_again_and_shown(watch, caplog):
    watch.start(Bluesky(f"ws://127.0.0.1:{free_port()}/subscribe", watch.clock))
    watch.until(lambda: "again in 0.75 s" in caplog.text and "Cannot reach" in watch.report().detail)
    assert watch.report().state == "retrying"


def test_stop_does_not_wait_for_a_server_that_never_answers(watch):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        watch.start(Bluesky(f"ws://127.0.0.1:{mute.getsockname()[1]}/subscribe", watch.clock))
        with mute.accept()[0]:
            assert watch.stop() < 2
    watch.reaches("stopped")
