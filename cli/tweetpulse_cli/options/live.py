"""Live sources."""

from argparse import ArgumentParser as Parser

LIVE_SOURCES = ("x", "x-search", "bluesky", "mastodon")


def sources(parser: Parser) -> None:
    """Tokens, addresses and the budget."""
