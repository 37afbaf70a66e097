"""The web application: the page, the API, and who is answered."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from zoneinfo import ZoneInfo

from dash import Dash
from flask import Response, request

from tweetpulse import instants
from tweetpulse.store.database import Store
from tweetpulse_dashboard.api import add_api, as_json
from tweetpulse_dashboard.callbacks import add_callbacks
from tweetpulse_dashboard.layout import layout

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(
    store: Store,
    *,
    zone: ZoneInfo,
    title: str | None = None,
    host_names: Collection[str] = (),
    clock: Callable[[], int] = instants.now,
) -> Dash:
    """The app answers to loopback's names and to `host_names`."""
    app = Dash(
        __name__,
        title="Tweetpulse",
        update_title=None,
        index_string=_PAGE,
        assets_folder=str(Path(__file__).parent / "assets"),
        add_log_handler=False,
    )
    app.layout = layout(title)
    add_callbacks(app, store, zone, clock)
    add_api(app.server, store, zone)
    known = {name.lower() for name in (*_LOOPBACK_NAMES, *host_names)}

    def refuse_other_names() -> Response | None:
        """Otherwise any web site could point its own name at loopback and read the posts."""
        if re.sub(r":\d+$", "", request.host).strip("[]").lower() in known:
            return None
        return as_json({"error": "This host name is not known here; start with --public-name NAME."}, 400)

    app.server.before_request(refuse_other_names)
    return app
