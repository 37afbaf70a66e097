"""Running a Polars text expression on one string in plain Python.

Polars takes a tenth of a millisecond to start each operation, which is most of the cost of scoring one text.
The cleaning is still written once, as expressions; this only interprets the few operations that they use.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, cast

import polars as pl


def transformed(texts: pl.Series, change: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    if len(texts) != 1 or (text := texts.to_list()[0]) is None:
        return texts.to_frame("text").select(change(pl.col("text"))).to_series()
    value = cast(_Single, change(cast(pl.Expr, _Single(text)))).value
    return pl.Series("text", [value], pl.String if isinstance(value, str) else pl.List(pl.String))


class _Single:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __add__(self, text: str) -> "_Single":
        return _Single(self.value + text)

    def __radd__(self, text: str) -> "_Single":
        return _Single(text + self.value)

    def head(self, characters: int) -> "_Single":
        return _Single(self.value[:characters])

    def to_lowercase(self) -> "_Single":
        return _Single(self.value.lower())

    def strip_chars(self) -> "_Single":
        return self.replace_all(r"^\s+|\s+\Z", "")

    def replace(self, pattern: str, new: str, count: int = 1) -> "_Single":
        return _Single(_compiled(pattern).sub(_template(new), self.value, count))

    def replace_all(self, pattern: str, new: str) -> "_Single":
        return self.replace(pattern, new, 0)

    def replace_many(self, characters: Mapping[str, str]) -> "_Single":
        return _Single("".join([characters.get(character, character) for character in self.value]))

    def extract_all(self, pattern: str) -> "_Single":
        return _Single([found[0] for found in _compiled(pattern).finditer(self.value)])

    def join(self, separator: str) -> "_Single":
        return _Single(separator.join(self.value))

    def __getattr__(self, namespace: str) -> "_Single":
        if namespace not in ("str", "list"):
            raise AttributeError(namespace)
        return self


@cache
def _compiled(pattern: str) -> Any:
    import regex  # Unlike `re`, it knows Unicode's classes as Polars does.

    return regex.compile(pattern, regex.VERSION1)


@cache
def _template(new: str) -> str:
    return str(_compiled(r"\$\{(\d+)\}").sub(r"\\g<\1>", new))
