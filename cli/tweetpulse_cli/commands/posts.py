from argparse import Namespace

from tweetpulse_cli.viewing import filters_from, opened, print_frame


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        posts = database.posts(limit=arguments.limit, order=arguments.order, **filters_from(arguments))
    print_frame(posts, arguments, "key", "created_at", "label", "author", "text")
