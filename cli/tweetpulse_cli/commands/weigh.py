from argparse import Namespace

from tweetpulse_cli.viewing import opened, print_json, print_table


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        found = database.weigh(arguments.text, lang=arguments.lang)
    if arguments.json:
        print_json(found)
    else:
        print(f"{found.label} ({found.lang})")
        print_table(["word", "points"], found.words)
