"""Figures as page components. Users' text only ever becomes a text node or an attribute's value."""

from collections.abc import Mapping, Sequence
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from dash import html
from tweetpulse_dashboard.view import WORD_LISTS, Figures

from tweetpulse.insights.status import Status
from tweetpulse.insights.summary import LEAST_POSTS_TO_COMPARE
from tweetpulse.insights.top_words import Word
from tweetpulse.labels import UNSCORED, net_sentiment, scored_total
from tweetpulse_dashboard import wording

_LAGGING_SECONDS = 30
_MOST_POST_CHARS = 600


def pill(kind: str, title: str, detail: str) -> html.Div:
    return html.Div([html.Strong(title), html.Span(detail)], className=f"pill {kind}")


def status(now: Status) -> html.Div:
    if now.rescoring:
        return pill("warn", "Rescoring", "figures mix two models until it is done")
    silence = wording.duration(now.silent_seconds) if now.silent_seconds else None
    if now.state == "live":
        rate = now.posts_per_second
        pace = f"{rate:,.0f} posts/s" if rate >= 2 else f"{rate * 60:.0f} posts/min"
        behind = "under 1 second" if now.behind_seconds < 1 else wording.duration(now.behind_seconds)
        lagging = now.behind_seconds >= _LAGGING_SECONDS
        return pill(
            "warn" if lagging else "live", "Catching up" if lagging else "Live", f"{pace} · {behind} behind"
        )
    if now.state == "quiet":
        return pill("idle", "Waiting", f"no posts for {silence}" if silence else "no posts have arrived")
    if now.state == "lost":
        return pill("warn", "Processor lost", f"last heard from {silence} ago")
    return pill("idle", "Stored posts", "nothing is arriving")


def net(figures: Figures) -> list[Any]:
    value = net_sentiment(figures.counts)
    if value is None:
        return [html.Div("–", className="hero"), html.P("No scored posts in this period.", className="note")]
    if change := figures.change:
        points = round(change.points, 1)
        arrow, tone = (
            ("▲", "positive") if points > 0 else ("▼", "negative") if points < 0 else ("=", "neutral")
        )
        against = "second half against first" if change.within else "against the period before"
        moved = [html.Strong(f"{arrow} {abs(points):.1f} points", className=tone), html.Span(against)]
    elif (scored := scored_total(figures.counts)) < LEAST_POSTS_TO_COMPARE:
        moved = [html.Span(f"From only {wording.counted(scored, 'scored post')}")]
    else:
        moved = [html.Span("Too few posts to show a change" if figures.period else "No times to compare")]
    scale = [
        html.I(style={"left": f"{(value + 100) / 2}%"}),
        html.Span("−100"),
        html.Span("0"),
        html.Span("+100"),
    ]
    return [
        html.Div(
            [html.Div(wording.signed(value), className="hero"), html.P(moved, className="change")],
            className="headline",
        ),
        html.Div(scale, className="scale"),
    ]


def shares(counts: Mapping[str, int], labels: Sequence[str]) -> list[Any]:
    scored = scored_total(counts)
    order = labels[::-1]
    tiles = [
        html.Div(
            [
                html.Span(label.capitalize(), className="tag"),
                html.Strong(f"{counts[label] / scored:.1%}" if scored else "–"),
                html.Span(wording.counted(counts[label], "post"), className="note"),
            ],
            className=label,
        )
        for label in order
    ]
    parts = [html.I(className=label, style={"flexGrow": counts[label]}) for label in order if counts[label]]
    return [html.Div(tiles, className="tiles"), html.Div(parts, className="stack")]


def total(counts: Mapping[str, int]) -> list[Any]:
    unscored = f" · {counts[UNSCORED]:,} unscored, in other languages" if counts[UNSCORED] else ""
    return [html.Strong(wording.counted(sum(counts.values()), "post")), unscored]


def words(lists: Sequence[Sequence[Word]]) -> list[Any]:
    return [_word_list(label, listed) for label, listed in zip(WORD_LISTS, lists, strict=True)]


def _word_list(label: str | None, listed: Sequence[Word]) -> html.Div:
    def row(word: Word) -> html.Button:
        marks: dict[str, Any] = {"data-term": word.term, "data-label": label or ""}
        bar = html.I(style={"width": f"{100 * word.count / listed[0].count:.1f}%"})
        return html.Button(
            [bar, html.Span(word.term), html.Span(f"{word.count:,}")], className="word", **marks
        )

    rows: list[Any] = [row(word) for word in listed] or [html.P("None yet", className="note")]
    return html.Div(
        [html.H3((label or "all posts").capitalize(), className="tag"), *rows], className=label or "all"
    )


def chip(text: str, clears: str) -> html.Button:
    """A button that empties the store named by `clears`."""
    marks: dict[str, Any] = {"data-clears": clears}
    return html.Button(f"{text} ✕", className="chip", **marks)


def feed(posts: pl.DataFrame, zone: ZoneInfo, this_year: int) -> list[Any]:
    if posts.is_empty():
        return [html.P("No posts here yet. Replay some with: tweetpulse run FILE", className="note empty")]
    return [_post(post, zone, this_year) for post in posts.to_dicts()]


def _post(post: Mapping[str, Any], zone: ZoneInfo, this_year: int) -> html.Article:
    time = post["created_at"] and post["created_at"].astimezone(zone)
    when = wording.moment(time, year=time.year != this_year) if time else "no time"
    linked = (post["link"] or "").startswith("https://")
    stamp = html.A(when, href=post["link"], target="_blank", rel="noreferrer") if linked else html.Span(when)
    head = [html.Strong(f"@{post['author']}" if post["author"] else "Unknown author"), stamp]
    text = post["text"][:_MOST_POST_CHARS] + ("…" if len(post["text"]) > _MOST_POST_CHARS else "")
    return html.Article(
        [html.Div([*head, html.Span(post["label"].capitalize(), className="tag")]), html.P(text, dir="auto")],
        className=post["label"],
    )
