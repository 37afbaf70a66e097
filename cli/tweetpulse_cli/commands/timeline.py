from argparse import Namespace

from tweetpulse_cli.viewing import filters_from, opened, print_frame


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        print_frame(database.timeline(step=arguments.step, **filters_from(arguments)), arguments)
