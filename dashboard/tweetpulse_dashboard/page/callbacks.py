"""Joins the figures to the page."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from dash import ClientsideFunction, Dash, Input, Output, State, no_update
from tweetpulse_dashboard.view import RANGES, Figures, View, read_figures

from tweetpulse import instants
from tweetpulse.batch import EARLIEST_TIME, LATEST_TIME
from tweetpulse.errors import TweetpulseError
from tweetpulse.insights.posts import latest_posts
from tweetpulse.insights.status import status
from tweetpulse.store.database import Store
from tweetpulse.store.state import changes
from tweetpulse_dashboard import chart, panels, wording

_FEED_POSTS = 30
_MOST_VIEWS_KEPT = 32
_OUTPUTS = {
    **dict.fromkeys(("status", "net", "shares", "total", "words", "period", "zone"), "children"),
    "chart": "figure",
    "chart-note": "children",
    "feed-filter": "children",
    "next-feed": "data",
    "shown": "data",
}


class SharedFigures:
    """Viewers of the same view share one reading of it, until the database changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[tuple[int, View], Figures] = {}

    def get(self, connection: sa.Connection, change: int, view: View) -> Figures:
        with self._lock:
            if (change, view) not in self._kept:
                if len(self._kept) >= _MOST_VIEWS_KEPT:
                    del self._kept[next(iter(self._kept))]
                self._kept[change, view] = read_figures(connection, view)
            return self._kept[change, view]


def add_callbacks(app: Dash, store: Store, zone: ZoneInfo, clock: Callable[[], int]) -> None:
    shared = SharedFigures()

    def changed_parts(view: View, word: Sequence[str] | None, shown: object) -> dict[str, Any]:
        with store.reading() as connection:
            parts: dict[str, Any] = {"status": panels.status(status(connection, clock()))}
            change = changes(connection)
            parts["shown"] = repr((store.id, change, view, word))
            if parts["shown"] == shown:
                return parts
            figures = shared.get(connection, change, view)
            term, label = word or (None, None)
            posts = latest_posts(connection, figures.window, limit=_FEED_POSTS, term=term, label=label)
        feed = panels.feed(posts, view.zone, instants.to_datetime(clock()).year)
        return (
            parts
            | _figure_parts(figures, view)
            | {
                "next-feed": {"of": repr((view, word)), "posts": feed},
                "feed-filter": panels.chip(f"{term}, {label}" if label else term, "word") if term else None,
            }
        )

    @app.callback(
        output={name: Output(name, field) for name, field in _OUTPUTS.items()},
        inputs=[
            Input("range", "value"),
            *(Input(name, "data") for name in ("tick", "zoom", "viewer-zone", "word")),
        ],
        state=[State("shown", "data")],
    )
    def refresh(
        range_name: str,
        _tick: object,
        zoom: list[str] | None,
        viewer_zone: str | None,
        word: list[str] | None,
        shown: object,
    ) -> dict[str, Any]:
        try:
            parts = changed_parts(_view(range_name, zoom, viewer_zone, zone), word, shown)
        except TweetpulseError:
            parts = {"status": panels.pill("warn", "Database unreachable", "these figures are not current")}
        return dict.fromkeys(_OUTPUTS, no_update) | parts

    for function, output, inputs in (
        (
            "zoom",
            Output("zoom", "data"),
            [Input("chart", "relayoutData"), Input("range", "value"), Input("viewer-zone", "data")],
        ),
        ("zone", Output("viewer-zone", "data"), [Input("zone", "n_clicks")]),
        ("feed", Output("feed", "children"), [Input("next-feed", "data"), Input("feed-at-top", "data")]),
        ("heard", Output("status", "title"), [Input("status", "children")]),
    ):
        app.clientside_callback(
            ClientsideFunction("tweetpulse", function), output, *inputs, prevent_initial_call=True
        )


def _view(range_name: str, zoom: list[str] | None, viewer_zone: str | None, zone: ZoneInfo) -> View:
    """What the browser sent, with the default in place of anything unusable."""
    ends = None
    with suppress(TweetpulseError):
        zone = instants.zone_named(viewer_zone) if viewer_zone else zone
    with suppress(TweetpulseError):
        if zoom:
            since, until = (
                min(max(instants.from_iso(end, zone), EARLIEST_TIME), LATEST_TIME) for end in zoom
            )
            ends = (since, max(until, since + instants.SECOND))
    return View(range_name if range_name in RANGES else "All", ends, zone)


def _figure_parts(figures: Figures, view: View) -> dict[str, Any]:
    parts: dict[str, Any] = {
        "net": panels.net(figures),
        "shares": panels.shares(figures.counts, figures.labels),
        "total": panels.total(figures.counts),
        "words": panels.words(figures.words),
        "period": wording.period(*figures.period, view.zone) if figures.period else None,
        "zone": view.zone.key if figures.period else None,
    }
    if figures.timeline is None:
        why = (
            "These posts have no times, so there is no timeline."
            if any(figures.counts.values())
            else "No posts yet."
        )
        return parts | {"chart": chart.blank(why), "chart-note": None}
    hint = panels.chip("Zoomed in", "zoom") if view.zoom else " · drag to zoom the whole page"
    return parts | {
        "chart": chart.over_time(figures.timeline, figures.labels, revision=repr(view)),
        "chart-note": [f"Per {wording.step(figures.timeline.step)}", hint],
    }
