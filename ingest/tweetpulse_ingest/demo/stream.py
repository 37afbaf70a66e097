"""Days of history with a daily rhythm and one incident, then a live trickle."""

import math
import random
import re
import threading
import tomllib
from collections.abc import Callable
from importlib.resources import files

import polars as pl

from tweetpulse import instants
from tweetpulse.batch import Batch, Checkpoint, as_posts
from tweetpulse.bus import Publisher
from tweetpulse.instants import DAY, HOUR, MINUTE, SECOND
from tweetpulse.keys import fill_keys
from tweetpulse_ingest.archive import new_import_id

HISTORY = 3 * DAY
_MEAN_POSTS_PER_MINUTE = 7
_INCIDENT_AGO = 20 * HOUR
_INCIDENT_PEAK_AFTER = 70 * MINUTE
_INCIDENT_POSTS_PER_MINUTE = 16
# However sleepy the hour, somebody who has just opened the page should see it move.
_LIVE_POSTS_PER_MINUTE = 60
_SLOT = re.compile(r"\{(\w+)\}")


class Demo:
    def __init__(self, now: int, *, seed: int = 0) -> None:
        self.import_id = new_import_id()
        self._started_at = now
        self._incident_at = now - _INCIDENT_AGO
        self._random = random.Random(seed)
        self._phrases = tomllib.loads((files("tweetpulse_ingest.demo") / "phrases.toml").read_text("utf-8"))
        self._made = 0

    def publish(
        self, publisher: Publisher, stop: threading.Event, clock: Callable[[], int] = instants.now
    ) -> None:
        """Publish the history, then new posts every second until `stop`."""
        publisher.publish(Batch(checkpoints=[Checkpoint(import_id=self.import_id, name="demo")]))
        for until in range(self._started_at, self._started_at - HISTORY, -DAY // 4):
            publisher.publish(self.between(until - DAY // 4, until))
        since = self._started_at
        while not stop.wait(1):
            publisher.publish(self.between(since, since := max(since, clock())))

    def between(self, since: int, until: int) -> Batch:
        rows = []
        time = float(since)
        while True:
            usual, extra = self._usual_rate(time), self._incident_rate(time)
            time += self._random.expovariate(usual + extra) * MINUTE
            if time >= until:
                break
            self._made += 1
            text = self._text(about_incident=self._random.random() < extra / (usual + extra))
            rows.append((str(self._made), int(time), self._author(), text))
        frame = pl.DataFrame(rows, ["id", "created_at", "author", "text"], orient="row")
        return Batch(
            fill_keys(as_posts(frame, platform="demo", source="demo", lang="en", import_id=self.import_id))
        )

    def _usual_rate(self, time: float) -> float:
        """Posts a minute: a peak in the afternoon, and a smaller one in the morning."""
        turn = 2 * math.pi * (time % DAY) / DAY
        rate = _MEAN_POSTS_PER_MINUTE * (1 + 0.6 * math.sin(turn - 2.3) + 0.18 * math.sin(2 * turn - 2.6))
        return max(rate, _LIVE_POSTS_PER_MINUTE) if time >= self._started_at - 5 * SECOND else rate

    def _incident_rate(self, time: float) -> float:
        """Rises fast and fades slowly."""
        age = max(0, time - self._incident_at) / _INCIDENT_PEAK_AFTER
        return _INCIDENT_POSTS_PER_MINUTE * age * math.exp(1 - age)

    def _text(self, *, about_incident: bool) -> str:
        pick, brands = self._random, self._phrases["brands"]
        if about_incident:
            brand, tone, kind = brands[0], "negative", "incident"
        else:
            (brand,) = pick.choices(brands, [brand["share"] for brand in brands])
            (tone,) = (kind,) = pick.choices(list(brand["tone"]), list(brand["tone"].values()))
        slots = {**self._phrases["words"], "brand": brand["names"]}
        text = _SLOT.sub(lambda slot: str(pick.choice(slots[slot[1]])), pick.choice(brand[kind]))
        opening = pick.choice(self._phrases["openings"][tone]) + " " if pick.random() < 0.2 else ""
        if opening.endswith(". ") or (not opening and pick.random() < 0.75):
            text = text[0].upper() + text[1:]
        if pick.random() < 0.4 and (ending := pick.choice(self._phrases["endings"][tone])):
            text += ". " + ending if ending[0].isalnum() and text[-1] != "?" else " " + ending
        return str(opening + text)

    def _author(self) -> str:
        pick, words = self._random, self._phrases["words"]
        return f"{pick.choice(words['handle_start'])}_{pick.choice(words['handle_end'])}{pick.randrange(100)}"
