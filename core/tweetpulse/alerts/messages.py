"""What an alert, an all-clear and a digest say."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tweetpulse import instants
from tweetpulse.alerts.incidents import watched_topics
from tweetpulse.alerts.rules import Incident
from tweetpulse.insights.chosen import Chosen
from tweetpulse.insights.counts import label_counts
from tweetpulse.insights.explain import Driver, explain
from tweetpulse.insights.gaps import gaps, network_of
from tweetpulse.insights.periods import net_change, periods
from tweetpulse.insights.posts import list_posts
from tweetpulse.insights.selection import Selection
from tweetpulse.insights.window import Window
from tweetpulse.labels import net_sentiment
from tweetpulse.store import sources
from tweetpulse.text.clean import LINK
from tweetpulse.wording import Voice

_EXAMPLES = 3
_MOST_QUOTED_CHARS = 240
# Chat programs read these as calls for attention, links or markup, so look-alikes stand in for them.
_DISARMED = str.maketrans("<>@[]`*", "‹›＠［］ˋ∗")


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    urgent: bool = False


def headline(incident: Incident, say: Voice) -> str:
    if incident.kind == "silent":
        return say("{source} has gone silent", source=incident.source)
    kind = say("Surge of negative posts") if incident.kind == "negative" else say("Surge in volume")
    return f"{incident.topic}: {kind}" if incident.topic else kind


def reason(incident: Incident, say: Voice) -> str:
    usual = say.number(incident.expected, int(incident.expected < 1))
    if incident.kind == "silent":
        if not incident.expected:
            return say("It has not been reading, so posts from this time may be missing.")
        return say("No posts have come, where about {usual} an hour are usual.", usual=usual)
    posts = say.counted(incident.posts, "negative post" if incident.kind == "negative" else "post")
    return say(
        "{posts} in {minutes} minutes, where about {usual} are usual.",
        posts=posts,
        minutes=incident.minutes,
        usual=usual,
    )


def driver_name(driver: Driver, say: Voice) -> str:
    if driver.kind == "repeat":
        return say("One post, repeated: “{text}”", text=driver.name)
    return say("Everything else") if driver.kind == "other" else driver.name


def inert(text: str) -> str:
    """Somebody's words, made safe for a chat message: one line, with no link and nobody paged."""
    plain = "".join(c for c in " ".join(re.sub(f"(?i){LINK}", "…", text).split()) if c.isprintable())
    return plain[:_MOST_QUOTED_CHARS].translate(_DISARMED) + "…" * (len(plain) > _MOST_QUOTED_CHARS)


@dataclass(frozen=True)
class Author:
    """Writes messages in one language, with links to the page at `page_url`."""

    say: Voice
    zone: ZoneInfo
    page_url: str

    def alert(self, connection: sa.Connection, incident: Incident) -> Message:
        say, lines = self.say, [reason(incident, self.say)]
        window = Window(incident.at - incident.minutes * instants.MINUTE, incident.at + instants.MINUTE)
        if incident.kind == "silent":
            lines += [
                inert(r.detail)
                for r in sources.reports(connection)
                if network_of(r.name) == incident.source and r.detail
            ]
        else:
            chosen = Chosen(connection, Selection(window, incident.topic))
            lines += self._drivers(chosen, 1, falling=incident.kind == "negative")
            telling = chosen.but(label="negative" if incident.kind == "negative" else None)
            posts = list_posts(telling, limit=20, order="engagement").unique(
                "text", keep="first", maintain_order=True
            )
            lines += [f"• “{inert(text)}”" for text in posts["text"].head(_EXAMPLES)]
        link = self._link(Selection(Window(incident.at - instants.HOUR), incident.topic))
        return Message(inert(headline(incident, say)), "\n".join([*lines, link]), urgent=True)

    def all_clear(self, incident: Incident) -> Message:
        say, ended = self.say, incident.closed_at or incident.at
        title = say("All clear. {what}", what=headline(incident, say))
        body = say("Back to usual after {time}.", time=say.duration((ended - incident.at) / instants.SECOND))
        link = self._link(Selection(Window(incident.at - instants.HOUR, ended), incident.topic))
        return Message(inert(title), f"{body}\n{link}")

    def digest(self, connection: sa.Connection, since: int, until: int) -> Message:
        say, lines = self.say, [self.say.period(since, until, self.zone)]
        for name in watched_topics(connection):
            chosen = Chosen(connection, Selection(Window(since, until), name))
            counts, change = label_counts(chosen), net_change(periods(chosen))
            figures = [say.counted(sum(counts.values()), "post")]
            if (net := net_sentiment(counts)) is not None:
                figures.append(say("net sentiment {net}", net=say.signed(net)))
            if change:
                figures.append(
                    say("{points} points on the period before", points=say.signed(change.points, 1))
                )
            lines += ["", f"{inert(name) if name else say('All posts')}: {', '.join(figures)}"]
            lines += self._drivers(chosen, 2) if change else []
            lines += [say("A source was down for part of this time.")] if gaps(chosen) else []
        return Message(
            say("Tweetpulse digest"), "\n".join([*lines, "", self._link(Selection(Window(since, until)))])
        )

    def trial(self) -> Message:
        return Message(
            self.say("Tweetpulse trial alert"),
            f"{self.say('Alerts will arrive like this.')}\n{self.page_url}",
        )

    def _drivers(self, chosen: Chosen, most: int, *, falling: bool = False) -> list[str]:
        say = self.say
        named = [
            d
            for d in explain(chosen).drivers
            if d.kind != "other" and d.posts and not (falling and d.contribution > 0)
        ]
        return [
            say(
                "Theme: {name} ({posts}, {points} points)",
                name=inert(driver_name(d, say)),
                posts=say.counted(d.posts, "post"),
                points=say.signed(d.contribution, 1),
            )
            for d in named[:most]
        ]

    def _link(self, selection: Selection) -> str:
        return f"{self.page_url}?{urlencode(selection.as_parameters())}"
