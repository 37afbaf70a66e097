"""What to read, and how to read a file."""

from argparse import ArgumentParser as Parser

from tweetpulse_cli.options.types import language, positive_number

COLUMN_ROLES = ("text", "id", "time", "author")


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def lang(parser: Parser) -> None:
    parser.add_argument("--lang", type=language, help="take every post to be in this language, such as en")


def text(parser: Parser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="the text encoding (default: utf-8)"
    )
    parser.add_argument("--text-column", metavar="NAME", help="the column or JSON key with the text")


def sources(parser: Parser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="an archive, a folder of them, - or a live source")
    add("--dry-run", action="store_true", help="show how each file would be read, and store nothing")
    add("--speed", type=positive_number, metavar="X", help="play in time order at X times the real pace")
    text(parser)
    for role in COLUMN_ROLES[1:]:
        add(f"--{role}-column", metavar="NAME", help=f"the column or JSON key with the {role}, or none")
    add("--keep-columns", type=names, metavar="A,B", help="columns or JSON keys to carry through to exports")
    add("--date-order", choices=["day-first", "month-first"], help="how to read a date like 01/02/2024")
    lang(parser)


def score(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="an archive in any format that run reads, or -")
