import logging
from argparse import Namespace

from tweetpulse.alerts.messages import headline, reason
from tweetpulse.alerts.rules import as_rows
from tweetpulse.errors import TweetpulseError
from tweetpulse.instants import to_iso
from tweetpulse.wording import Voice
from tweetpulse_cli.alert_wiring import author_from, rules_from
from tweetpulse_cli.viewing import filters_from, opened, print_json, print_table
from tweetpulse_processor.delivery import targets_at

log = logging.getLogger(__name__)


def backtest(arguments: Namespace) -> None:
    with opened(arguments) as database:
        found, zone, say = (
            database.incidents(rules_from(arguments), **filters_from(arguments)),
            database.zone,
            Voice(),
        )
    if arguments.json:
        print_json(as_rows(found, zone))
    else:
        rows = (
            (to_iso(i.at, zone), i.closed_at and to_iso(i.closed_at, zone), headline(i, say), reason(i, say))
            for i in found
        )
        print_table(["alert", "all clear", "what", "why"], rows)


def test(arguments: Namespace) -> None:
    if not (targets := targets_at(arguments.alert_url)):
        raise TweetpulseError("There is nowhere to send it; give --alert-url or TWEETPULSE_ALERT_URL.")
    if failed := [target.name for target in targets if not target.send(author_from(arguments).trial())]:
        raise TweetpulseError(
            f"{' and '.join(failed)} did not take the trial; check the address and its token."
        )
    log.info("Sent a trial alert to each address.")
