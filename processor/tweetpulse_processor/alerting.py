"""Raising alerts as posts arrive, and working through the outbox. Any number of processors may do both."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import sqlalchemy as sa

from tweetpulse import instants
from tweetpulse.alerts.incidents import incidents, watched_topics
from tweetpulse.alerts.messages import Author, Message, headline, reason
from tweetpulse.alerts.raised import raised, reconcile
from tweetpulse.alerts.rules import STEP, Rules
from tweetpulse.insights.status import status
from tweetpulse.insights.window import Window
from tweetpulse.instants import DAY, MINUTE, SECOND
from tweetpulse.store import outbox
from tweetpulse.store.database import Store
from tweetpulse_processor.delivery import Target

log = logging.getLogger(__name__)

DIGEST_HOUR = 8
_SOURCES_START_WITHIN = 2 * MINUTE
_LAGGING_SECONDS = 60
_DIGEST_DAYS = {"daily": 1, "weekly": 7}


class Alerting:
    def __init__(
        self,
        store: Store,
        rules: Rules,
        author: Author,
        targets: Sequence[Target],
        *,
        digest: str | None = None,
        clock: Callable[[], int] = instants.now,
    ) -> None:
        self._store, self._rules, self._author, self._digest, self._clock = (
            store,
            rules,
            author,
            digest,
            clock,
        )
        self._targets = {target.id: target for target in targets}
        self._started_at = clock()

    def look(self) -> None:
        """Raise and close incidents by the wall clock, so that replaying old posts pages nobody."""
        now = self._clock()
        with self._store.reading() as connection:
            # Posts that are still on the bus would look like calm, or like silence.
            if status(connection, now).behind_seconds > _LAGGING_SECONDS:
                return
            found = incidents(
                connection, watched_topics(connection), Window(now - MINUTE, now + STEP), self._rules, now
            )
            held = raised(connection, now)
        settled = now - self._started_at >= _SOURCES_START_WITHIN
        open_now = {(i.topic, i.source): i for i in found if i.closed_at is None and i.source != "file"}
        known = {(incident.topic, incident.source) for incident in held.values()}
        current = [i for key, i in open_now.items() if settled or i.kind != "silent" or key in known]
        if current or held:
            with self._store.writing() as connection:
                news = reconcile(connection, current, now)
            for incident in news:
                log.warning(
                    "Alert. %s. %s", headline(incident, self._author.say), reason(incident, self._author.say)
                )
        self._fill_outbox(now)

    def _fill_outbox(self, now: int) -> None:
        with self._store.reading() as connection:
            known, recent = outbox.known(connection), raised(connection, now - DAY)
        wanted = {(event, target) for target in self._targets for event in self._digests_due(now)}
        for number, incident in recent.items():
            for target in self._targets:
                if not incident.closed_at and incident.at > now - DAY:
                    wanted.add((f"alert {number}", target))
                elif incident.closed_at and (f"alert {number}", target) in known:
                    wanted.add((f"clear {number}", target))
        if wanted - known:
            with self._store.writing() as connection:
                outbox.add(connection, wanted - known, now)

    def _digests_due(self, now: int) -> Iterator[str]:
        """Of the whole days before: daily, or on Mondays."""
        today = instants.to_datetime(now, self._rules.zone)
        if self._digest and today.hour >= DIGEST_HOUR and (self._digest == "daily" or today.weekday() == 0):
            midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
            ends = (midnight - timedelta(days=_DIGEST_DAYS[self._digest]), midnight)
            yield "digest {} {}".format(*map(instants.from_datetime, ends))

    def send_one(self) -> bool:
        """Whether there was a message to try."""
        with self._store.reading() as connection:
            if not (self._targets and outbox.next_due(connection, self._targets, self._clock())):
                return False
        with self._store.writing() as connection:
            if not (claimed := outbox.claim(connection, self._targets, self._clock())):
                return False
        event, target = claimed[0], self._targets[claimed[1]]
        with self._store.reading() as connection:
            message = self._message(connection, *event.split())
        sent = message is None or target.send(message)
        with self._store.writing() as connection:
            wait = outbox.settle(connection, *claimed, self._clock(), sent=sent)
        if not sent:
            log.warning("%s did not take a message; trying again in %d seconds.", target.name, wait / SECOND)
        return True

    def _message(self, connection: sa.Connection, kind: str, *numbers: str) -> Message | None:
        """None for an incident that has gone, with its topic or by turning into another."""
        if kind == "digest":
            return self._author.digest(connection, *map(int, numbers))
        if not (incident := raised(connection, 0).get(int(numbers[0]))):
            return None
        return (
            self._author.alert(connection, incident) if kind == "alert" else self._author.all_clear(incident)
        )
