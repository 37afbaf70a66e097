"""The entry point: parse, run one command, and turn expected failures into a sentence."""

import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import NoReturn

from tweetpulse.errors import TweetpulseError
from tweetpulse_cli.interrupts import INTERRUPTED
from tweetpulse_cli.parser import build_parser
from tweetpulse_cli.settings import apply_settings


def main() -> NoReturn:
    # A batch is tens of thousands of short-lived objects with no cycles; looking for some every 700 is waste.
    gc.set_threshold(100_000)
    _configure_logging()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except TweetpulseError as error:
        logging.getLogger(__name__).error("tweetpulse: %s", error)
        sys.exit(1)
    except KeyboardInterrupt:
        logging.getLogger(__name__).info("Stopped before the end; run the same command again to complete it.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Spares the interpreter a last search through every imported library.
    sys.exit(0)


def _dispatch(argv: list[str]) -> None:
    parser, commands = build_parser()
    if command := commands.get(" ".join(argv[:2])) or commands.get(" ".join(argv[:1])):
        apply_settings(command, commands.values(), os.environ)
    arguments = parser.parse_args(argv)
    if arguments.version:
        print(import_module("importlib.metadata").version("tweetpulse"))
    elif arguments.command is None:
        parser.print_help()
    else:
        module = import_module(f"tweetpulse_cli.commands.{arguments.command}")
        # `list` would hide the built-in.
        getattr(module, "show" if arguments.action == "list" else arguments.action)(arguments)


class _Terminal(logging.Handler):
    """Writes to whatever standard error is now, since a progress bar replaces it, and disarms
    control characters, since messages quote users' files."""

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), file=sys.stderr)


def _configure_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Terminal()])
    for part in ("", "_cli", "_dashboard", "_ingest", "_processor", "_trainer"):
        logging.getLogger(f"tweetpulse{part}").setLevel(logging.INFO)
    # These repeat, at length, what our own errors say once.
    for library in ("kafka", "waitress.queue", "sqlalchemy.pool"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
