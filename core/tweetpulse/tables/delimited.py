"""CSV as people save it: any usual separator, a title above the header, empty and broken rows."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from tweetpulse.errors import TweetpulseError
from tweetpulse.tables.columns import NO_COLUMN, Vocabulary, find_columns

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN_LINES = 30
_MAX_CELL_CHARS = 1_000_000


class BrokenRow(NamedTuple):
    line: int
    reason: str
    raw: str


@dataclass
class Rows:
    """A stretch of a table: the sound rows with the line each starts on, and the rest."""

    cells: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    broken: list[BrokenRow] = field(default_factory=list)
    empty: int = 0
    headers: int = 0

    def raw(self, index: int) -> str:
        """A sound row written out as CSV again."""
        written = io.StringIO()
        csv.writer(written, lineterminator="").writerow(self.cells[index])
        return written.getvalue()


class Table:
    """Finds the header on creation, then yields rows once. It must have a `text` column."""

    def __init__(
        self, name: str, blocks: Iterator[list[str]], vocabulary: Vocabulary, chosen: Mapping[str, str]
    ) -> None:
        csv.field_size_limit(_MAX_CELL_CHARS)
        head: list[str] = []
        best = None
        for block in blocks:
            head += block
            best = max(_candidates(head, vocabulary, chosen), key=itemgetter(0), default=None)
            if len(head) >= _HEADER_WITHIN_LINES or (best and "text" in best.columns):
                break
        if best is None:
            raise TweetpulseError(f"{name} is empty; give a file that holds posts.")
        for role in ("text", *chosen):
            if role not in best.columns and (role == "text" or chosen[role] != NO_COLUMN):
                missing = f"column {chosen[role]!r}" if role in chosen else "text column"
                found = ", ".join(repr(cell[:30]) for cell in best.header[:20])
                raise TweetpulseError(
                    f"{name} has no {missing} (found: {found}); name the right one with --{role}-column."
                )
        self.header = best.header
        self.columns = best.columns
        self._separator = best.separator if len(best.header) > 1 else _NO_SEPARATOR
        self._least_width = max(best.columns.values()) + 1
        self._line = best.offset + 2
        self._blocks = chain([head[best.offset + 1 :]], blocks)

    def __iter__(self) -> Iterator[Rows]:
        pending: list[str] = []
        for block in self._blocks:
            pending += [line + "\n" for line in block]
            yield self._take(pending, last=False)
        if pending:
            yield self._take(pending, last=True)

    def frame(self, rows: Rows) -> pl.DataFrame:
        """One text column for each role found, trimmed, with null for an empty cell."""
        cells = {role: [row[index] for row in rows.cells] for role, index in self.columns.items()}
        frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
        return frame.select(pl.all().str.strip_chars().replace("", None))

    def _take(self, pending: list[str], *, last: bool) -> Rows:
        """Move whole rows out of `pending`, leaving one whose quoted cell may go on in the next block."""
        rows = Rows()
        width = len(self.header)
        start = 0
        while start < len(pending):
            first = start
            rest = map(pending.__getitem__, range(first, len(pending)))
            reader = csv.reader(rest, delimiter=self._separator, strict=True)
            try:
                for cells in reader:
                    if not (len(cells) == width and cells[0].strip()):
                        if not "".join(cells).strip():
                            rows.empty += 1
                            start = first + reader.line_num
                            continue
                        if len(cells) < self._least_width or "".join(cells[width:]).strip():
                            reason = f"{len(cells)} cells where the header has {width}"
                            break
                    if cells == self.header:  # Files joined end to end repeat it.
                        rows.headers += 1
                    else:
                        rows.cells.append(cells)
                        rows.lines.append(self._line + start)
                    start = first + reader.line_num
                else:
                    break
            except csv.Error as error:
                if not last and "unexpected end of data" in str(error):
                    break
                reason = "a quotation mark is not closed, or a cell is too long"
            # Only one line is given up, since an open quotation mark swallows the good rows after it.
            self._salvage(rows, BrokenRow(self._line + start, reason, pending[start][:-1]))
            start += 1
        del pending[:start]
        self._line += start
        return rows

    def _salvage(self, rows: Rows, broken: BrokenRow) -> None:
        """Keep a row whose only fault is that its writer did not escape quotation marks."""
        cells = broken.raw.split(self._separator)
        quoted = '"' in broken.raw
        if quoted and len(cells) == len(self.header) and all(cell.count('"') % 2 == 0 for cell in cells):
            rows.cells.append([_unwrap(cell) for cell in cells])
            rows.lines.append(broken.line)
        else:
            rows.broken.append(broken)


def _unwrap(cell: str) -> str:
    return cell[1:-1] if cell.startswith('"') and cell.endswith('"') else cell


class _Candidate(NamedTuple):
    merit: tuple[bool, int, int]
    header: list[str]
    columns: dict[str, int]
    separator: str
    offset: int


def _candidates(head: list[str], vocabulary: Vocabulary, chosen: Mapping[str, str]) -> Iterator[_Candidate]:
    """Each way to read each early line as the header; the one that names most roles is best."""
    for index, line in enumerate(head[:_HEADER_WITHIN_LINES]):
        for separator in _SEPARATORS:
            header = next(csv.reader([line[:_MAX_CELL_CHARS]], delimiter=separator))
            if "".join(header).strip():
                columns = find_columns(header, vocabulary, chosen)
                # With nothing recognised, the first line is the best guess to show in the error.
                width = len(header) if columns or index == 0 else 0
                merit = ("text" in columns, len(columns), width)
                yield _Candidate(merit, header, columns, separator, index)
