"""Live sources."""

from argparse import ArgumentParser as Parser
from collections.abc import Callable
from urllib.parse import urlsplit

from tweetpulse_cli.options.types import number_below, positive_number

LIVE_SOURCES = ("x", "x-search", "bluesky", "mastodon")
_WEEK_MINUTES = 7 * 24 * 60


def _address_with(*schemes: str) -> Callable[[str], str]:
    def address(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0 or parts.fragment:
            raise ValueError(text)
        parts.hostname.encode("idna")  # Raises for a name that no resolver would take.
        return text

    return address


def sources(parser: Parser) -> None:
    """Tokens, addresses and the budget."""
    add = parser.add_argument_group("live sources").add_argument
    add("--x-bearer-token", metavar="SECRET", help="the X app's bearer token; better given as a variable")
    for flag, kind, default, meaning in (
        ("--x-budget", positive_number, 5, "the most that X may bill in a UTC day"),
        ("--x-post-price", number_below(100), 0.005, "what X bills for a post"),
        ("--x-user-price", number_below(100), 0.01, "what X bills for an author"),
    ):
        add(flag, type=kind, default=default, metavar="DOLLARS", help=f"{meaning} (default: {default})")
    add(
        "--x-lookback-minutes",
        type=number_below(_WEEK_MINUTES + 1),
        default=60,
        metavar="N",
        help="how far back x-search starts for a new topic, up to a week (default: 60)",
    )
    web, socket = _address_with("https", "http"), _address_with("wss", "ws")
    for flag, address, url, meaning in (
        ("--x-url", web, "https://api.x.com", "X's API"),
        ("--bluesky-url", socket, "wss://jetstream2.us-east.bsky.network/subscribe", "a Jetstream server"),
        ("--mastodon-url", web, "https://mastodon.social", "a Mastodon server"),
    ):
        add(flag, type=address, default=url, metavar="URL", help=f"{meaning} (default: {url})")
    add("--mastodon-token", metavar="SECRET", help="for a server that wants one; better given as a variable")
    add(
        "--poll-seconds",
        type=positive_number,
        default=30,
        metavar="N",
        help="the pause between polls of x-search and mastodon (default: 30)",
    )
