from argparse import Namespace

from tweetpulse.alerts.messages import driver_name
from tweetpulse.wording import Voice
from tweetpulse_cli.logs import disarmed
from tweetpulse_cli.viewing import filters_from, opened, print_json


def execute(arguments: Namespace) -> None:
    with opened(arguments) as database:
        found = database.explain(**filters_from(arguments))
    if arguments.json:
        print_json(found)
        return
    if found.change is None:
        print("There is nothing to compare: this period or the one before has no scored posts.")
        return
    against = "from the first half to the second" if found.within else "against the period before"
    print(
        f"Net sentiment moved {found.change:+.1f} points {against}."
        + " That rests on few posts." * found.few_posts
    )
    for driver in found.drivers:
        counts = f"{driver.posts:,} posts, {driver.posts_before:,} before"
        print(disarmed(f"{driver.contribution:+7.1f}  {driver_name(driver, Voice())} ({counts})"))
        for post in driver.examples if driver.kind == "theme" else ():
            print(disarmed(f"{'':11}{' '.join(post['text'].split())[:140]}"))
