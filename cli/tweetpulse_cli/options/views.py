"""Which posts a command is about, and what it prints."""

from argparse import ArgumentParser as Parser


def window(parser: Parser) -> None:
    parser.add_argument("--since", metavar="TIME", help="from this ISO 8601 time on")
    parser.add_argument("--until", metavar="TIME", help="before this ISO 8601 time")


def summary(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def export(parser: Parser) -> None:
    parser.add_argument("--output", required=True, metavar="FILE", help="a .jsonl file, or -")
    parser.add_argument("--rejects", action="store_true", help="write the rows that were set aside instead")
