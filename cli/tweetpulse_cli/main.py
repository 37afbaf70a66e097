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
from tweetpulse_cli.logs import Terminal
from tweetpulse_cli.parser import build_parser
from tweetpulse_cli.settings import apply_settings

_FUNCTIONS = {"list": "show", "set": "give"}
"""For the actions whose own names would hide a built-in."""


def main() -> NoReturn:
    # A batch is tens of thousands of short-lived objects with no cycles; looking for some every 700 is waste.
    gc.set_threshold(100_000)
    terminal = Terminal()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _dispatch(sys.argv[1:], terminal)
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


def _dispatch(argv: list[str], terminal: Terminal) -> None:
    parser, commands = build_parser()
    if command := commands.get(" ".join(argv[:2])) or commands.get(" ".join(argv[:1])):
        apply_settings(command, commands.values(), os.environ)
    arguments = parser.parse_args(argv)
    terminal.follow(arguments)
    if arguments.version:
        print(import_module("importlib.metadata").version("tweetpulse"))
    elif arguments.command is None:
        parser.print_help()
    else:
        module = import_module(f"tweetpulse_cli.commands.{arguments.command.replace('-', '_')}")
        getattr(module, _FUNCTIONS.get(arguments.action, arguments.action))(arguments)
