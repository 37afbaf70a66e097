"""Options turned into live sources."""

import re
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tweetpulse.errors import TweetpulseError
from tweetpulse.instants import MINUTE, SECOND

if TYPE_CHECKING:
    from tweetpulse_ingest.live.source import LiveSource


def live_sources_from(arguments: Namespace, names: Sequence[str]) -> list["LiveSource"]:
    """Connects to nothing. Raises for a token that is missing or cannot be one."""
    # Reading a file should not wait for the client libraries to load.
    from tweetpulse_ingest.live.bluesky import Bluesky
    from tweetpulse_ingest.live.budget import Budget
    from tweetpulse_ingest.live.clock import Clock
    from tweetpulse_ingest.live.mastodon import Mastodon
    from tweetpulse_ingest.live.x_search import XSearch
    from tweetpulse_ingest.live.x_stream import XStream

    clock, poll_every = Clock(), round(arguments.poll_seconds * SECOND)
    budget = Budget(
        daily_dollars=arguments.x_budget,
        post_dollars=arguments.x_post_price,
        user_dollars=arguments.x_user_price,
    )

    def source(name: str) -> "LiveSource":
        if name == "bluesky":
            return Bluesky(arguments.bluesky_url, clock)
        if name == "mastodon":
            token = _token(arguments.mastodon_token, "--mastodon-token")
            return Mastodon(arguments.mastodon_url, token, clock, poll_every=poll_every)
        if not (token := _token(arguments.x_bearer_token, "--x-bearer-token")):
            raise TweetpulseError(
                f"{name} needs the bearer token of an X app with credit; set TWEETPULSE_X_BEARER_TOKEN or "
                "pass --x-bearer-token. The sources bluesky and mastodon need no account."
            )
        if name == "x":
            return XStream(arguments.x_url, token, budget, clock)
        look_back = round(arguments.x_lookback_minutes * MINUTE)
        return XSearch(arguments.x_url, token, budget, clock, poll_every=poll_every, look_back=look_back)

    return list(map(source, names))


def check_tokens(arguments: Namespace) -> str:
    """Try each token that is set on a request that costs nothing."""
    from tweetpulse_ingest.live.clock import Clock
    from tweetpulse_ingest.live.faults import Fault
    from tweetpulse_ingest.live.mastodon_api import MastodonService
    from tweetpulse_ingest.live.x_api import XService

    taken = []
    try:
        if token := _token(arguments.x_bearer_token, "--x-bearer-token"):
            XService(arguments.x_url, token, Clock()).get("/2/tweets/search/stream/rules")
            taken.append("X")
        if token := _token(arguments.mastodon_token, "--mastodon-token"):
            MastodonService(arguments.mastodon_url, token, Clock()).get("/api/v1/apps/verify_credentials")
            taken.append("Mastodon")
    except Fault as error:
        raise TweetpulseError(f"A token could not be tried: {error}.") from None
    return f"taken by {' and '.join(taken)}" if taken else "none is set"


def _token(given: str | None, flag: str) -> str | None:
    """Checked here, since an HTTP library would quote a bad one in its error."""
    token = (given or "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise TweetpulseError(f"{flag} holds a space or a character that no token has; copy just the token.")
    return token or None
