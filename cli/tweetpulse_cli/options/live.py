"""Live sources."""

from argparse import ArgumentParser as Parser


def sources(parser: Parser) -> None:
    """Tokens, addresses and the budget."""
