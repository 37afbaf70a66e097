"""Numbers and times as the page writes them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tweetpulse import instants

_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}


def signed(number: float, digits: int = 0) -> str:
    rounded = round(number, digits)
    return f"{'+' if rounded > 0 else '−' if rounded < 0 else ''}{abs(rounded):.{digits}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def step(name: str) -> str:
    """`15m` as `15 minutes`, and `1h` as `hour`."""
    unit = name.lstrip("0123456789")
    return counted(int(name.removesuffix(unit)), _UNITS[unit]).removeprefix("1 ")


def moment(time: datetime, *, year: bool = True) -> str:
    return f"{time.day} {time:%b}{f' {time.year}' if year else ''}, {time:%H:%M}"


def period(since: int, until: int, zone: ZoneInfo) -> str:
    start, end = (instants.to_datetime(instant, zone) for instant in (since, until))
    if start.date() == end.date():
        return f"{moment(start)} – {end:%H:%M}"
    return f"{moment(start, year=start.year != end.year)} – {moment(end)}"
