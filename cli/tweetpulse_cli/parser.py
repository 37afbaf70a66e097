"""Every command. Imports nothing heavy."""

from argparse import ArgumentParser as Parser
from collections.abc import Callable, Sequence

from tweetpulse_cli.options import archives, kafka, live, page, topics, trainer, views
from tweetpulse_cli.options.common import db, model, zone

_READING = (archives.sources, topics.track, live.sources, zone)
_COMMANDS: Sequence[tuple[str, str, Sequence[Callable[[Parser], None]]]] = (
    ("demo", "Watch three made-up brands, live.", [page.serving, zone]),
    ("run", "Read, score, store and show, all at once.", [*_READING, db, model, page.run, page.serving]),
    ("ingest", "Publish archives or a live source to Kafka.", [*_READING, kafka.cluster, kafka.ingest]),
    ("process", "Score posts from Kafka and store them.", [db, model, kafka.cluster, kafka.process]),
    ("dashboard", "Serve the page and the HTTP API.", [db, page.serving, zone]),
    ("score", "Print a label for each row of a file.", [archives.score, archives.text, archives.lang, model]),
    ("summary", "Print counts, net sentiment and top words.", [db, views.window, zone, views.summary]),
    (
        "export",
        "Write stored posts, or rejected rows, as JSON lines.",
        [db, views.window, zone, views.export],
    ),
    ("rescore", "Move a database to other models, by default those installed.", [db, model]),
    ("train", "Train a model, and write its folder and a report.", [trainer.train]),
    ("finetune", "Fine-tune a pretrained transformer.", [trainer.finetune]),
    ("distil", "Train a small model on what bigger ones say.", [trainer.distil]),
    ("evaluate", "Compare models, and VADER, on a labelled file.", [trainer.evaluate]),
)
"""A command of two words runs the function named by the second, in the module named by the first."""
_FAMILIES: dict[str, str] = {}


def build_parser() -> tuple[Parser, dict[str, Parser]]:
    """The parser, and the parser of each command."""
    parser = Parser(
        prog="tweetpulse",
        description="Score posts for sentiment as they stream, and watch the result.",
        epilog="Any option can also be set in tweetpulse.toml or as TWEETPULSE_<OPTION>.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(action="execute")
    choices = {"": parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")}
    commands = {}
    for name, summary, groups in _COMMANDS:
        family, _, word = name.rpartition(" ")
        if family not in choices:
            members = choices[""].add_parser(family, help=_FAMILIES[family], description=_FAMILIES[family])
            choices[family] = members.add_subparsers(dest="action", required=True, metavar="ACTION")
        commands[name] = choices[family].add_parser(
            word, help=summary, description=summary, allow_abbrev=False
        )
        for add_options in groups:
            add_options(commands[name])
    return parser, commands
