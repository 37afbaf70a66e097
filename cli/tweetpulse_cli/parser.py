"""Every command and option. Imports nothing heavy."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

Parser = argparse.ArgumentParser
COLUMN_ROLES = ("text", "id", "time", "author")


def build_parser() -> tuple[Parser, dict[str, Parser]]:
    """The parser, and the parser of each command."""
    parser = Parser(
        prog="tweetpulse",
        description="Score posts for sentiment as they stream, and watch the result.",
        epilog="Any option can also be set in tweetpulse.toml or as TWEETPULSE_<OPTION>.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, summary, groups in (
        ("demo", "Watch three made-up brands, live.", [_page, _zone]),
        ("run", "Replay, score, store and show, all at once.", [_sources, _db, _model, _run, _page, _zone]),
        ("ingest", "Publish archives to Kafka.", [_sources, _zone, _kafka, _ingest]),
        ("process", "Score posts from Kafka and store them.", [_db, _model, _kafka, _process]),
        ("dashboard", "Serve the page and the HTTP API.", [_db, _page, _zone]),
        ("score", "Print a label for each row of a file.", [_score, _text, _lang, _model]),
        ("summary", "Print counts, net sentiment and top words.", [_db, _window, _zone, _summary]),
        ("export", "Write stored posts, or rejected rows, as JSON lines.", [_db, _window, _zone, _export]),
        ("train", "Train the small model and write a model folder.", [_train, _text]),
    ):
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for add_options in groups:
            add_options(command)
    return parser, dict(commands.choices)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def language(text: str) -> str:
    if not (text.isascii() and text.isalpha() and len(text) == 2):
        raise ValueError(text)
    return text.lower()


def _integer_in(allowed: range) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) not in allowed:
            raise ValueError(text)
        return int(text)

    return integer


_COUNT = _integer_in(range(1, 100_000))


def _db(parser: Parser) -> None:
    parser.add_argument(
        "--db", default="tweetpulse.db", help="a SQLite file or a SQLAlchemy URL (default: tweetpulse.db)"
    )


def _zone(parser: Parser) -> None:
    parser.add_argument(
        "--timezone",
        default="UTC",
        metavar="ZONE",
        help="the zone of days, and of times that name none (default: UTC)",
    )


def _model(parser: Parser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="FOLDER", help="a model to use instead of the shipped one"
    )


def _lang(parser: Parser) -> None:
    parser.add_argument("--lang", type=language, help="take every post to be in this language, such as en")


def _text(parser: Parser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="the text encoding (default: utf-8)"
    )
    parser.add_argument("--text-column", metavar="NAME", help="the column or JSON key with the text")


def _sources(parser: Parser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="a CSV or JSON lines file, a folder of them, or -")
    add("--speed", type=positive_number, metavar="X", help="play in time order at X times the real pace")
    _text(parser)
    for role in COLUMN_ROLES[1:]:
        add(f"--{role}-column", metavar="NAME", help=f"the column or JSON key with the {role}, or none")
    add("--date-order", choices=["day-first", "month-first"], help="how to read a date like 01/02/2024")
    _lang(parser)


def _page(parser: Parser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add(
        "--port",
        type=_integer_in(range(65536)),
        default=8050,
        help="the port, or 0 for any free one (default: 8050)",
    )
    add("--public-name", metavar="NAME", help="a host name to answer to, besides --host and loopback's")
    add("--title", metavar="TEXT", help="what is being watched, shown at the top of the page")
    add("--no-browser", action="store_true", help="do not open the page")


def _window(parser: Parser) -> None:
    parser.add_argument("--since", metavar="TIME", help="from this ISO 8601 time on")
    parser.add_argument("--until", metavar="TIME", help="before this ISO 8601 time")


def _kafka(parser: Parser) -> None:
    add = parser.add_argument
    add("--kafka", required=True, metavar="HOST:PORT", help="brokers, separated by commas")
    add(
        "--kafka-topic",
        default="tweetpulse.posts",
        metavar="NAME",
        help="the topic (default: tweetpulse.posts)",
    )
    add(
        "--kafka-partitions",
        type=_COUNT,
        default=6,
        metavar="N",
        help="partitions of a new topic (default: 6)",
    )
    add(
        "--kafka-security-protocol",
        type=str.upper,
        choices=["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
        help="how to connect (default: PLAINTEXT)",
    )
    add("--kafka-sasl-mechanism", metavar="NAME", help="PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
    add("--kafka-sasl-plain-username", metavar="NAME", help="the SASL user")
    add("--kafka-sasl-plain-password", metavar="SECRET", help="the SASL password; better given as a variable")
    add("--kafka-ssl-cafile", metavar="FILE", help="the authority that signed the brokers' certificates")
    add("--kafka-ssl-certfile", metavar="FILE", help="this client's certificate")
    add("--kafka-ssl-keyfile", metavar="FILE", help="this client's private key")
    add("--kafka-ssl-password", metavar="SECRET", help="the key's password; better given as a variable")


def _run(parser: Parser) -> None:
    parser.add_argument("--no-dashboard", action="store_true", help="serve no page; exit once all is stored")


def _ingest(parser: Parser) -> None:
    parser.add_argument("--db", help="not needed for files, and not opened")


def _process(parser: Parser) -> None:
    parser.add_argument(
        "--kafka-group", metavar="NAME", help="the consumer group (default: named after the database's id)"
    )
    parser.add_argument("--until-idle", action="store_true", help="exit once the topic is stored to its end")


def _score(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CSV or JSON lines file, or -")


def _summary(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _export(parser: Parser) -> None:
    parser.add_argument("--output", required=True, metavar="FILE", help="a .jsonl file, or -")
    parser.add_argument("--rejects", action="store_true", help="write the rows that were set aside instead")


def _train(parser: Parser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="labelled CSV files")
    add("--output", type=Path, required=True, metavar="FOLDER", help="the model folder to write")
    add("--validation", metavar="FILE", help="a labelled file to validate on (default: a part of DATA)")
    add("--lang", type=language, default="en", help="the language of the data (default: en)")
    add(
        "--encoder",
        default="FacebookAI/roberta-base",
        metavar="NAME",
        help="the Hugging Face model or folder that lends its tokens (default: FacebookAI/roberta-base)",
    )
    add("--width", type=_COUNT, default=32, metavar="N", help="length of a token's vector (default: 32)")
    add("--epochs", type=_COUNT, default=6, metavar="N", help="passes over the data (default: 6)")
    add("--seed", type=_integer_in(range(2**32)), default=0, metavar="N", help="the random seed (default: 0)")
