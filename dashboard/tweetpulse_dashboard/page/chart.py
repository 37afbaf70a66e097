"""The timeline as a Plotly figure: net sentiment above, posts by label below."""

from collections.abc import Sequence
from typing import Any

from dash import dcc

from tweetpulse.insights.counts import Timeline
from tweetpulse.instants import DAY, MINUTE
from tweetpulse.labels import COLOURS, LABELS, net_sentiment, scored_total

CONFIG: dcc.Graph.Config = {
    "displayModeBar": False,
    "doubleClick": "autosize",
    "showTips": False,
    "showAxisDragHandles": False,
}
_LEAST_POSTS_FOR_TONE = 5
_TONE = "#8b6fe8"
_CALENDAR_STEPS = {"1mo": "M1", "1y": "M12"}
_TICKS = [
    {"dtickrange": [None, MINUTE - 1], "value": "%H:%M:%S"},
    {"dtickrange": [MINUTE, DAY - 1], "value": "%H:%M\n%-d %b"},
    {"dtickrange": [DAY, 27 * DAY], "value": "%-d %b"},
    {"dtickrange": [28 * DAY, None], "value": "%b %Y"},
]


def blank(message: str) -> dict[str, Any]:
    hidden = {"visible": False, "fixedrange": True}
    note = {"text": message, "showarrow": False, "xref": "paper", "yref": "paper", "font": {"size": 14}}
    return _figure([], xaxis=hidden, yaxis=hidden, annotations=[note])


def over_time(timeline: Timeline, labels: Sequence[str], *, revision: str) -> dict[str, Any]:
    """The viewer's zoom outlives refreshes for as long as `revision` is the same."""
    rows = timeline.rows
    starts = rows["start"].dt.to_string("%F %T").to_list()
    length = (rows["end"][0] - rows["start"][0]).total_seconds()
    steps = {"x": starts, "xperiod": _CALENDAR_STEPS.get(timeline.step, length * 1000), "xperiod0": starts[0]}
    tone = [
        net_sentiment(row) if scored_total(row) >= _LEAST_POSTS_FOR_TONE else None for row in rows.to_dicts()
    ]
    line = steps | {
        "type": "scatter",
        "name": "Net sentiment",
        "y": tone,
        "yaxis": "y2",
        "mode": "lines+markers",
        "line": {"color": _TONE, "width": 2},
        "marker": {"size": 3.5},
        "hovertemplate": "%{y:+.0f}",
    }
    bars = [
        steps
        | {
            "type": "bar",
            "name": label.capitalize(),
            "y": rows[label].to_list(),
            "marker": {"color": COLOURS[label], "line": {"width": 0}},
            "hovertemplate": "%{y:,}",
        }
        for label in LABELS
        if label in labels or rows[label].sum()
    ]
    clock = "" if length >= 86400 else ", %H:%M" if length >= 60 else ", %H:%M:%S"
    return _figure(
        [line, *bars],
        uirevision=revision,
        barmode="stack",
        bargap=0.18,
        hovermode="x unified",
        hoversubplots="axis",
        showlegend=False,
        xaxis={
            "type": "date",
            "range": [starts[0], f"{rows['end'][-1]:%Y-%m-%d %H:%M:%S}"],
            "showgrid": False,
            "tickangle": 0,
            "ticklabelstandoff": 4,
            "tickformatstops": _TICKS,
            "spikethickness": 1,
            "spikecolor": COLOURS["neutral"],
            "hoverformat": f"From %-d %b %Y{clock}",
        },
        yaxis=_axis("Posts", [0, 0.56], rangemode="nonnegative", zeroline=False, tickformat="~s"),
        yaxis2=_axis("Net", [0.64, 1], range=_tone_range(tone), anchor="x"),
    )


def _tone_range(tone: list[float | None]) -> list[float]:
    """Always shows zero, and never so little that a few points look like a swing."""
    known = [0, *(value for value in tone if value is not None)]
    return [min(known) - 12, max(known) + 12]


def _axis(title: str, domain: list[float], **more: Any) -> dict[str, Any]:
    fixed = {"fixedrange": True, "ticklabelstandoff": 6, "nticks": 5}
    return {"title": {"text": title, "font": {"size": 12}}, "domain": domain, **fixed, **more}


def _figure(data: list[dict[str, Any]], **layout: Any) -> dict[str, Any]:
    """Text and grid colours come from the style sheet, so that they follow the theme."""
    shared = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 54, "r": 4, "t": 6, "b": 36},
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12},
    }
    return {"data": data, "layout": shared | layout}
