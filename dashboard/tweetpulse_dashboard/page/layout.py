"""The page's fixed frame. Callbacks fill the elements that have ids."""

from typing import Any

from dash import dcc, html
from tweetpulse_dashboard.chart import CONFIG, blank
from tweetpulse_dashboard.view import RANGES


def layout(title: str | None) -> html.Div:
    return html.Div(
        className="page",
        children=[
            _header(title),
            html.Main(
                [
                    _card("net-card", "Net sentiment", html.Div(id="net")),
                    _card("share-card", "Share of posts", html.Div(id="shares"), aside=html.Span(id="total")),
                    _card(
                        "chart-card",
                        "Volume and tone",
                        dcc.Graph(
                            id="chart",
                            figure=blank(""),
                            config=CONFIG,
                            responsive=True,
                            style={"height": None},
                        ),
                        aside=html.Span(id="chart-note"),
                    ),
                    _card(
                        "words-card",
                        "Top words",
                        html.Div(id="words"),
                        aside=html.Span("Posts holding each word. Choose one to read them."),
                    ),
                    _card("feed-card", "Latest posts", html.Div(id="feed", tabIndex=0), aside=_feed_notes()),
                ]
            ),
            html.P(
                "Net sentiment is the positive share minus the negative share of scored posts. A label is a "
                "model's estimate of the whole post's tone, not its view of one brand. Retweets count.",
                className="method",
            ),
            *(
                dcc.Store(id=name)
                for name in ("tick", "shown", "zoom", "viewer-zone", "word", "next-feed", "feed-at-top")
            ),
        ],
    )


def _header(title: str | None) -> html.Header:
    return html.Header(
        [
            html.H1([html.Img(src="assets/logo.svg", alt=""), "Tweetpulse", html.Small(title)]),
            html.Div(id="status"),
            html.Div(
                "Connection lost; these figures are not current", className="pill offline", role="alert"
            ),
            html.Div(
                className="period",
                children=[
                    html.Span(id="period"),
                    html.Button(
                        id="zone", className="link", title="Switch between the set time zone and yours"
                    ),
                ],
            ),
            dcc.RadioItems(
                list(RANGES), "All", id="range", inline=True, persistence=True, persistence_type="session"
            ),
            html.Button("Switch between light and dark", id="theme", title="Switch between light and dark"),
        ]
    )


def _feed_notes() -> html.Span:
    return html.Span([html.Span("Paused while you read", className="paused"), html.Span(id="feed-filter")])


def _card(name: str, title: str, body: Any, aside: Any = None) -> html.Section:
    return html.Section(
        [html.Div([html.H2(title), aside], className="card-head"), body], className=f"card {name}"
    )
