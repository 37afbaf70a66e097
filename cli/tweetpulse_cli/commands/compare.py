from argparse import Namespace

from tweetpulse.errors import TweetpulseError
from tweetpulse.insights.compare import Standing
from tweetpulse_cli.viewing import filters_from, opened, print_json, print_table


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        standings = database.compare(arguments.names, **filters_from(arguments))
    if not standings:
        raise TweetpulseError("There are no topics to compare; add some with `tweetpulse topics add`.")
    if arguments.json:
        print_json(standings)
    else:
        print_table(
            ["topic", "posts", "voice %", "interval", "change", "net", "interval", "change"],
            map(_row, standings),
        )


def _row(one: Standing) -> list[object]:
    voice = [one.voice, "{:.1f} to {:.1f}".format(*one.voice_interval), one.voice_change]
    interval = "{:+.1f} to {:+.1f}".format(*one.net_interval) if one.net_interval else "too few posts"
    return [
        one.topic,
        one.posts,
        *voice,
        one.net,
        interval,
        one.change.points if one.change else "too few posts",
    ]
