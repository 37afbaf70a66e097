"""The timeline as a Plotly figure: net sentiment above, posts by label below."""

from typing import Any

import polars as pl
from dash import dcc

from tweetpulse.insights.counts import Timeline
from tweetpulse.labels import LABELS, net_sentiment, scored_total

# Blue and orange stay apart with every common kind of colour blindness, on light and on dark.
COLOURS = {
    "negative": "#e8710a",
    "neutral": "#98a2b3",
    "positive": "#2e7de9",
    "unscored": "rgba(152,162,179,.3)",
}
CONFIG: dcc.Graph.Config = {
    "displayModeBar": False,
    "doubleClick": "autosize",
    "showTips": False,
    "showAxisDragHandles": False,
}
_LEAST_POSTS_FOR_TONE = 5
_TONE = "#8b6fe8"
_AXIS = {"fixedrange": True, "ticklabelstandoff": 6, "nticks": 4}


def blank(message: str) -> dict[str, Any]:
    hidden = {"visible": False, "fixedrange": True}
    note = {"text": message, "showarrow": False, "xref": "paper", "yref": "paper", "font": {"size": 14}}
    return _figure([], xaxis=hidden, yaxis=hidden, annotations=[note])


def over_time(timeline: Timeline, *, revision: str) -> dict[str, Any]:
    """The viewer's zoom outlives refreshes for as long as `revision` is the same."""
    rows = timeline.rows
    length = pl.col("end") - pl.col("start")
    middles, widths, names = (
        rows.select(
            (pl.col("start") + length / 2).dt.to_string("%F %T%.3f"),
            width=length.dt.total_milliseconds() * 0.82,
            name=pl.col("start").dt.to_string(
                "%-d %b %Y, " + ("%T" if timeline.step.endswith("s") else "%R")
            ),
        )
        .to_dict(as_series=False)
        .values()
    )
    tone = [
        net_sentiment(row) if scored_total(row) >= _LEAST_POSTS_FOR_TONE else None for row in rows.to_dicts()
    ]
    line = {
        "type": "scatter",
        "name": "Net sentiment",
        "x": middles,
        "y": tone,
        "yaxis": "y2",
        "mode": "lines+markers",
        "line": {"color": _TONE, "width": 2},
        "marker": {"size": 3.5},
        "customdata": names,
        "hovertemplate": "%{y:+.0f}",
    }
    bars = [
        {
            "type": "bar",
            "name": label.capitalize(),
            "x": middles,
            "y": rows[label].to_list(),
            "width": widths,
            "customdata": names,
            "marker": {"color": COLOURS[label], "line": {"width": 0}},
            "hovertemplate": "%{y:,}",
        }
        for label in LABELS
        if label != "unscored" or rows[label].sum()
    ]
    return _figure(
        [line, *bars],
        uirevision=revision,
        barmode="stack",
        hovermode="x unified",
        hoversubplots="axis",
        showlegend=False,
        xaxis={
            "type": "date",
            "showgrid": False,
            "anchor": "y",
            "nticks": 8,
            "tickangle": 0,
            "spikethickness": 1,
            "spikecolor": COLOURS["neutral"],
            "unifiedhovertitle": {"text": "From %{customdata}"},
        },
        yaxis=_AXIS
        | {"domain": [0, 0.56], "title": {"text": "Posts"}, "rangemode": "nonnegative", "zeroline": False},
        yaxis2=_AXIS | {"domain": [0.63, 1], "title": {"text": "Net"}, "rangemode": "tozero", "anchor": "x"},
    )


def _figure(data: list[dict[str, Any]], **layout: Any) -> dict[str, Any]:
    """Text and grid colours come from the style sheet, so that they follow the theme."""
    shared = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 54, "r": 4, "t": 6, "b": 36},
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12},
    }
    return {"data": data, "layout": shared | layout}
