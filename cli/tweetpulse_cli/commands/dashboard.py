import logging
import threading
import webbrowser
from argparse import Namespace
from contextlib import closing

from tweetpulse.instants import zone_named
from tweetpulse.store.database import Store
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_dashboard.app import create_app
from tweetpulse_dashboard.listening import is_loopback, listen, url_of
from tweetpulse_dashboard.serving import serve

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    zone = zone_named(arguments.timezone)
    with listen(arguments.host, arguments.port) as listener, closing(Store(arguments.db)) as store:
        app = create_app(
            store,
            zone=zone,
            title=arguments.title,
            host_names=[name for name in (arguments.host, arguments.public_name) if name],
        )
        if not is_loopback(listener):
            log.warning(
                "The page has no password: anyone who can reach %s can read every post.", arguments.host
            )
        log.info("The dashboard is at %s", url := url_of(listener))
        if not arguments.no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        serve(app.server, listener, stop_on_signal())
