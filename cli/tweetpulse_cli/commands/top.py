from argparse import Namespace

from tweetpulse_cli.viewing import filters_from, opened, print_frame


def execute(arguments: Namespace) -> None:
    filters, limit = filters_from(arguments), arguments.limit
    with opened(arguments) as database:
        if arguments.what == "authors":
            print_frame(database.authors(limit=limit, **filters), arguments)
        else:
            print_frame(database.terms(arguments.what, limit=limit, **filters), arguments)
