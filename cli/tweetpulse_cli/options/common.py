"""Options that most commands share."""

from argparse import ArgumentParser as Parser


def db(parser: Parser) -> None:
    parser.add_argument(
        "--db", default="tweetpulse.db", help="a SQLite file or a SQLAlchemy URL (default: tweetpulse.db)"
    )


def zone(parser: Parser) -> None:
    parser.add_argument(
        "--timezone",
        default="UTC",
        metavar="ZONE",
        help="the zone of days, and of times that name none (default: UTC)",
    )


def model(parser: Parser) -> None:
    parser.add_argument(
        "--model",
        metavar="MODELS",
        help="fast, accurate, a model folder or a Hugging Face classifier; commas separate languages",
    )
    parser.add_argument(
        "--label-map",
        default="",
        metavar="PAIRS",
        help="what a Hugging Face model's classes mean, if not plain",
    )
