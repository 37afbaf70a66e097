"""Sending messages through Apprise. An address holds a secret, so only its digest is ever stored or shown."""

import logging
from collections.abc import Sequence
from hashlib import blake2b

from tweetpulse.alerts.messages import Message
from tweetpulse.errors import TweetpulseError


class Target:
    def __init__(self, url: str, place: int) -> None:
        import apprise  # Slow to import, and not everyone has alerts sent.

        logging.getLogger("apprise").disabled = True  # Its messages quote the address.
        self._apprise, self._client = apprise, apprise.Apprise()
        if not self._client.add(url):
            raise TweetpulseError(
                f"--alert-url number {place} is not an Apprise address, such as slack://TOKEN or "
                "json://HOST/PATH."
            )
        self.id = blake2b(url.encode(), digest_size=12).hexdigest()
        self.name = f"--alert-url number {place}"

    def send(self, message: Message) -> bool:
        kind = self._apprise.NotifyType.WARNING if message.urgent else self._apprise.NotifyType.INFO
        plain = self._apprise.NotifyFormat.TEXT
        return bool(
            self._client.notify(message.body, title=message.title, notify_type=kind, body_format=plain)
        )


def targets_at(urls: Sequence[str]) -> list[Target]:
    return [Target(url, place) for place, url in enumerate(dict.fromkeys(urls), 1)]
