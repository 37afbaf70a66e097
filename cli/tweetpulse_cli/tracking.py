"""Topics given with `--track`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from tweetpulse.errors import TweetpulseError
from tweetpulse.store.database import Store
from tweetpulse.store.topics import topics
from tweetpulse.topics.query import QueryError
from tweetpulse.topics.topic import Topic


def tracked_from(arguments: Namespace) -> list[Topic]:
    """A lone word is both the name and the query."""
    tracked: dict[str, Topic] = {}
    for given in arguments.track:
        name, mark, query = given.partition("=")
        try:
            topic = Topic.checked(name, query if mark else name)
        except QueryError as error:
            raise TweetpulseError(f"In the topic {name.strip()}: {error}") from None
        if tracked.setdefault(topic.name.casefold(), topic) != topic:
            raise TweetpulseError(f"--track gives {topic.name} two queries; join them with OR.")
    return list(tracked.values())


def with_own_accounts(store: Store, tracked: Sequence[Topic]) -> list[Topic]:
    """`--track` cannot list a topic's own accounts, so it leaves them as they are."""
    with store.reading() as connection:
        held = {topic.name.casefold(): topic.own_accounts for topic in topics(connection)}
    return [replace(topic, own_accounts=held.get(topic.name.casefold(), ())) for topic in tracked]
