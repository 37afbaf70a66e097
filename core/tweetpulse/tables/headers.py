"""Finding a table's header, and the separator it uses, among its first lines."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from tweetpulse.tables.columns import Vocabulary, find_columns

HEADER_WITHIN_LINES = 30
SENTIMENT140 = ["label", "id", "date", "query", "user", "text"]
"""The header that Sentiment140 is published without."""
_SENTIMENT140_ROW = re.compile(
    r'\s*[^,;\t|]{0,12}([,;\t|]).{0,30}?\1 ?"?'
    r'\w{3} \w{3} \d\d \d\d:\d\d:\d\d [A-Z]{3} \d{4}"?\1.{0,100}?\1.{0,30}?\1'
)
_SEPARATORS = ",;\t|"
_MAX_HEADER_CHARS = 100_000


class Header(NamedTuple):
    merit: tuple[bool, int, int]
    names: list[str]
    columns: dict[str, int]
    separator: str
    offset: int
    """How many lines come before it."""


def find_header(head: Sequence[str], vocabulary: Vocabulary, chosen: Mapping[str, str]) -> Header | None:
    """The early line that names most roles, or None if they are all empty."""
    return max(_candidates(head, vocabulary, chosen), key=attrgetter("merit"), default=None)


def _candidates(head: Sequence[str], vocabulary: Vocabulary, chosen: Mapping[str, str]) -> Iterator[Header]:
    for index, line in enumerate(head[:HEADER_WITHIN_LINES]):
        if row := _SENTIMENT140_ROW.match(line):
            columns = find_columns(SENTIMENT140, vocabulary, chosen)
            # Any header that the file has been given is better.
            yield Header(("text" in columns, 0, 0), SENTIMENT140, columns, row[1], index - 1)
            return
        for separator in _SEPARATORS:
            try:
                names = next(csv.reader([line[:_MAX_HEADER_CHARS]], delimiter=separator))
            except csv.Error:  # A sheet's row with a line break in it, under the wrong separator.
                continue
            if "".join(names).strip():
                columns = find_columns(names, vocabulary, chosen)
                # With nothing recognised, the first line is the best guess to show in the error.
                width = len(names) if columns or index == 0 else 0
                yield Header(("text" in columns, len(columns), width), names, columns, separator, index)
