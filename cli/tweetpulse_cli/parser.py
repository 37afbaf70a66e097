"""Every command and option. Imports nothing heavy."""

import argparse

from tweetpulse_cli import trainer_options
from tweetpulse_cli.option_types import COUNT, integer_in, language, positive_number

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
        ("rescore", "Move a database to other models, by default those installed.", [_db, _model]),
        ("train", "Train a model, and write its folder and a report.", [trainer_options.train]),
        ("finetune", "Fine-tune a pretrained transformer.", [trainer_options.finetune]),
        ("distil", "Train a small model on what bigger ones say.", [trainer_options.distil]),
        ("evaluate", "Compare models, and VADER, on a labelled file.", [trainer_options.evaluate]),
    ):
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for add_options in groups:
            add_options(command)
    return parser, dict(commands.choices)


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
        type=integer_in(range(65536)),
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
        type=COUNT,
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
