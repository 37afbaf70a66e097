"""The rules on made-up fortnights, and their delivery to a webhook on loopback."""

import json
from contextlib import closing
from zoneinfo import ZoneInfo

import pytest

from tests.asking import times
from tests.fortnight import START, fortnight
from tests.made_up import ANGRY, HAPPY, post, tweet, write
from tests.services import eventually
from tweetpulse import Database, instants
from tweetpulse.alerts.messages import Author
from tweetpulse.alerts.rules import Rules
from tweetpulse.insights.gaps import gaps
from tweetpulse.insights.window import Window
from tweetpulse.instants import DAY, HOUR, MINUTE
from tweetpulse.store import coverage, sources
from tweetpulse.store.database import Store
from tweetpulse.wording import Voice
from tweetpulse_processor.alerting import Alerting
from tweetpulse_processor.delivery import targets_at

UTC = ZoneInfo("UTC")


@pytest.fixture
def database():
    with Database("alerts.db", create=True) as opened:
        opened.add_topic("acme", "acme")
        yield opened


@pytest.mark.parametrize("seed", range(20))
def test_sixty_complaints_at_night_give_one_prompt_alert_and_explain_names_them(database, seed):
    posts, night = fortnight(seed, complaints=60)
    write(database.store, *posts)
    found = database.incidents()
    (alert,) = [incident for incident in found if night <= incident.at <= night + 4 * HOUR]
    assert (alert.kind, alert.at <= night + 30 * MINUTE, alert.closed_at > night + HOUR) == (
        "negative",
        True,
        True,
    )
    print(f"alert after {(alert.at - night) // MINUTE} minutes; {len(found) - 1} false")
    assert len(found) <= 2
    assert "luggage" in database.explain(topic="acme", **times(Window(night, night + HOUR))).drivers[0].name


def test_a_daily_peak_is_usual_and_a_flood_in_the_usual_tone_is_volume(database):
    posts, _ = fortnight(0, days=5)
    for day in range(5):
        posts += [
            post(f"{day}-{n}", "acme", created_at=START + day * DAY + 9 * HOUR + n * 9000, label="negative")
            for n in range(90)
        ]
    flood = START + 4 * DAY + 15 * HOUR
    posts += [
        post(f"f{n}", "acme", created_at=flood + n * 6000, label="neutral" if n % 4 else "negative")
        for n in range(600)
    ]
    write(database.store, *posts)
    assert [(i.kind, i.at // HOUR * HOUR) for i in database.incidents() if i.at > START + DAY] == [
        ("volume", flood)
    ]


def test_a_source_that_brings_nothing_is_silent_and_its_return_is_no_surge(database):
    hole = START + 3 * DAY + 13 * HOUR
    write(
        database.store, *(p for p in fortnight(0, days=5)[0] if not hole <= p["created_at"] < hole + 6 * HOUR)
    )
    ((kind, at, closed_at),) = [(i.kind, i.at, i.closed_at) for i in database.incidents()]
    assert (kind, at // HOUR * HOUR, closed_at // HOUR * HOUR) == ("silent", hole + HOUR, hole + 6 * HOUR)


class Processors:
    """Two of them, made anew for each look, so that nothing can be remembered but in the database."""

    def __init__(self, store, hook, **more):
        self.store, self.hook, self.more = store, hook, more

    def at(self, now):
        before = len(self.hook.taken)
        for _ in range(2):
            clock = iter([0, *[now] * 99]).__next__
            author = Author(Voice(), UTC, "http://page.example/")
            alerting = Alerting(
                self.store, Rules(zone=UTC), author, targets_at([self.hook.url]), clock=clock, **self.more
            )
            alerting.look()
            while alerting.send_one():
                pass
        return [message["title"] for message in self.hook.taken[before:]]


def test_an_incident_gives_one_alert_and_one_all_clear_through_failures_and_restarts(store, hook):
    Database(store).add_topic("acme", "acme")
    posts, night = fortnight(3, days=4, complaints=60)
    rude = post(
        "rude",
        "acme <!channel> @everyone [a](http://b.example) luggage",
        created_at=night + 10 * MINUTE,
        label="negative",
        likes=9,
    )
    write(store, *posts, rude)
    processors = Processors(store, hook)
    assert processors.at(night - HOUR) == []
    hook.failing = True
    assert processors.at(night + 25 * MINUTE) == []
    hook.failing = False
    assert processors.at(night + 26 * MINUTE) == ["acme: Surge of negative posts"]
    assert processors.at(night + HOUR) == []
    assert processors.at(night + 3 * HOUR) == ["All clear. acme: Surge of negative posts"]
    assert processors.at(night + 4 * HOUR) == []
    body = hook.taken[0]["message"]
    assert all(
        part in body
        for part in ("are usual", "Theme: lost luggage", "‹!channel›", "http://page.example/?topic=acme")
    )
    assert not any(live in body for live in ("<", "@", "](", "b.example"))


def test_a_replay_marks_its_incident_and_pages_nobody(database, hook):
    posts, night = fortnight(3, days=4, complaints=60)
    write(database.store, *(p | {"source": "file"} for p in posts if p["created_at"] < night + HOUR))
    assert (len(database.incidents()), Processors(database.store, hook).at(night + 40 * DAY)) == (1, [])


def test_time_that_was_not_covered_is_a_gap_an_alert_and_no_all_clear(database, hook):
    posts, night = fortnight(3, days=4, complaints=60)
    down, store, processors = night + 40 * MINUTE, database.store, Processors(database.store, hook)
    write(store, *(p | {"source": "bluesky"} for p in posts if p["created_at"] < down))

    def source(state, since, until):
        with store.writing() as connection:
            coverage.cover(connection, "bluesky", [1], since, until)
            sources.report(connection, sources.SourceReport(name="bluesky", state=state, seen_at=until))

    source("reading", START, down)
    assert processors.at(down) == ["acme: Surge of negative posts"]
    source("retrying", down, down)
    assert processors.at(down + 5 * HOUR) == ["bluesky has gone silent"]
    source("reading", down + 5 * HOUR, down + 5 * HOUR + MINUTE)
    assert processors.at(down + 5 * HOUR + MINUTE) == ["All clear. bluesky has gone silent"]
    with database.choosing({}) as chosen:
        assert [(gap.since, gap.until) for gap in gaps(chosen, down + 5 * HOUR)] == [(down, down + 5 * HOUR)]
    source("reading", down + 5 * HOUR, down + 7 * HOUR)
    assert "All clear. acme: Surge of negative posts" in processors.at(down + 7 * HOUR)


def test_a_digest_goes_out_once_a_day_from_eight(database, hook):
    write(database.store, *fortnight(0, days=4)[0])
    processors = Processors(database.store, hook, digest="daily")
    sent = [len(processors.at(START + 2 * DAY + hours * HOUR)) for hours in (7, 8, 9, 32)]
    assert sent == [0, 1, 0, 1]
    posts = database.count(**times(Window(START + DAY, START + 2 * DAY)))
    assert f"acme: {posts:,} posts, net sentiment" in hook.taken[0]["message"]


def test_a_running_command_pages_and_a_trial_keeps_the_address_secret(tweetpulse, hook, monkeypatch):
    monkeypatch.setenv("TWEETPULSE_ALERT_URL", hook.url)
    run, now = tweetpulse.start("run", "-", "--no-dashboard", "--log-level", "debug"), instants.now()
    run.stdin.writelines(tweet(n, HAPPY, now - 10 * MINUTE * n) for n in range(1, 40))
    run.stdin.writelines(tweet(100 + n, ANGRY, now - 1000 * n) for n in range(40))
    run.stdin.flush()
    assert eventually(lambda: hook.taken)[0]["title"] == "Surge of negative posts"
    said = run.communicate()[1]
    (found,) = json.loads(tweetpulse("alerts", "backtest", "--json").stdout)
    assert (found["topic"], found["kind"], found["at"][-6:]) == (None, "negative", "+00:00")
    tweetpulse("alerts", "test")
    hook.failing = True
    said += tweetpulse("alerts", "test", status=1).stderr + tweetpulse("doctor").stdout
    with closing(Store("tweetpulse.db")) as store, store.reading() as connection:
        said += str(connection.exec_driver_sql("SELECT * FROM outbox").all())
    assert (len(hook.taken), "s3cret" in said) == (2, False)
