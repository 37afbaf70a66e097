"""What counts as an incident, and where alerts go."""

from argparse import ArgumentParser as Parser

from tweetpulse_cli.options.types import COUNT, Repeated, positive_number


def rules(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--alert-min-posts",
        type=COUNT,
        default=15,
        metavar="N",
        help="the fewest negative posts that make a surge (default: 15)",
    )
    add(
        "--alert-ratio",
        type=positive_number,
        default=2.5,
        metavar="X",
        help="times the usual count that a surge is (default: 2.5)",
    )


def delivery(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--alert-url",
        action=Repeated,
        default=[],
        metavar="SECRET",
        help="an Apprise address for alerts; may be repeated; better given as a variable",
    )
    add("--page-url", metavar="URL", help="the dashboard's address, for the links in alerts")


def digest(parser: Parser) -> None:
    parser.add_argument("--digest", choices=["daily", "weekly"], help="also send a digest, at 08:00")
