"""Serving the page."""

from argparse import ArgumentParser as Parser

from tweetpulse_cli.options.types import integer_in


def serving(parser: Parser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add(
        "--port",
        type=integer_in(range(65536)),
        default=8050,
        help="the port, or 0 for any free one (default: 8050)",
    )
    add("--public-name", metavar="NAME", help="a host name to answer to, besides --host and loopback's")
    add("--title", metavar="TEXT", help="what is being watched, shown at the top of the page")
    add(
        "--password",
        metavar="SECRET",
        help="asked of every viewer, and needed off loopback; better given as a variable",
    )
    add(
        "--api-token",
        metavar="SECRET",
        help="a bearer token for the API, besides the password; better given as a variable",
    )
    add("--read-only", action="store_true", help="let viewers change nothing")
    add("--no-browser", action="store_true", help="do not open the page")


def run(parser: Parser) -> None:
    parser.add_argument("--no-dashboard", action="store_true", help="serve no page; exit once all is stored")
