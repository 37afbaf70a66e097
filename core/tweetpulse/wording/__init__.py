"""Sentences, numbers and times as the page, reports and alerts write them, in English or Turkish."""

import tomllib
from datetime import datetime
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tweetpulse import instants

LOCALES = ("en", "tr")
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_MONTHS = {
    "en": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
    "tr": "Oca Şub Mar Nis May Haz Tem Ağu Eyl Eki Kas Ara",
}
_TURKISH_MARKS = str.maketrans(",.", ".,")


@cache
def translations(locale: str) -> dict[str, str]:
    """By English text."""
    return {} if locale == "en" else tomllib.loads((files(__name__) / f"{locale}.toml").read_text("utf-8"))


class Voice:
    def __init__(self, locale: str = "en") -> None:
        self.locale = locale
        self.months = _MONTHS[locale].split()

    def __call__(self, text: str, /, **values: object) -> str:
        """`text` in this language, with `values` in its braces. Text that has no translation stays."""
        translated = translations(self.locale).get(text, text)
        return translated.format(**values) if values else translated

    def number(self, value: float, digits: int = 0) -> str:
        text = f"{value:,.{digits}f}"
        return text.translate(_TURKISH_MARKS) if self.locale == "tr" else text

    def signed(self, value: float, digits: int = 0) -> str:
        rounded = round(value, digits)
        return ("+" if rounded > 0 else "−" if rounded < 0 else "") + self.number(abs(rounded), digits)

    def percent(self, value: float, digits: int = 1) -> str:
        return self("{number}%", number=self.number(value, digits))

    def signed_percent(self, value: float) -> str:
        return self.signed(value).rstrip("0123456789,.") + self.percent(abs(value), 0)

    def between(self, low: str, high: str) -> str:
        return self("{low} to {high}", low=low, high=high)

    def counted(self, count: float, noun: str) -> str:
        plural = "s" if self.locale == "en" and round(count) != 1 else ""
        return f"{self.number(count)} {self(noun)}{plural}"

    def duration(self, seconds: float) -> str:
        for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
            if seconds >= 2 * length:
                return self.counted(seconds / length, unit)
        return self.counted(seconds, "second")

    def step(self, name: str) -> str:
        """`15m` as `15 minutes`, and `1h` as `hour`."""
        unit = name.lstrip("0123456789")
        counted = self.counted(int(name.removesuffix(unit)), _UNITS[unit])
        return counted.removeprefix("1 ") if self.locale == "en" else counted

    def day(self, time: datetime, *, year: bool = True) -> str:
        return f"{time.day} {self.months[time.month - 1]}{f' {time.year}' if year else ''}"

    def moment(self, time: datetime, *, year: bool = True) -> str:
        return f"{self.day(time, year=year)}, {time:%H:%M}"

    def period(self, since: int, until: int, zone: ZoneInfo) -> str:
        start, end = (instants.to_datetime(instant, zone) for instant in (since, until))
        if start.date() == end.date():
            return f"{self.moment(start)} – {end:%H:%M}"
        return f"{self.moment(start, year=start.year != end.year)} – {self.moment(end)}"
