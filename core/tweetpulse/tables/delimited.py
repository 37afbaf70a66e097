"""CSV as people save it: any usual separator, a title above the header, empty and broken rows."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import polars as pl

from tweetpulse.tables.columns import NoPosts, Vocabulary, require_columns
from tweetpulse.tables.headers import HEADER_WITHIN_LINES, find_header

EMPTY_ROW = "empty row"
_NO_SEPARATOR = "\x1f"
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
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """The line of each row that holds nothing, and the reason."""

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
            best = find_header(head, vocabulary, chosen)
            if len(head) >= HEADER_WITHIN_LINES or (best and "text" in best.columns):
                break
        if best is None:
            raise NoPosts(f"{name} is empty; give a file that holds posts.")
        require_columns(name, best.names, best.columns, chosen)
        self.header = best.names
        self.columns = best.columns
        self._separator = best.separator if len(best.names) > 1 else _NO_SEPARATOR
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

    def frame(self, rows: Rows, columns: Mapping[str, int] | None = None) -> pl.DataFrame:
        """One text column for each role found, or each of `columns`."""
        cells = {
            role: [row[index] for row in rows.cells]
            if index < self._least_width
            else [row[index] if index < len(row) else "" for row in rows.cells]
            for role, index in (columns or self.columns).items()
        }
        return trimmed(pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String)))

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
                            rows.skipped.append((self._line + start, EMPTY_ROW))
                            start = first + reader.line_num
                            continue
                        if len(cells) < self._least_width or "".join(cells[width:]).strip():
                            reason = f"{len(cells)} cells where the header has {width}"
                            break
                    if cells == self.header:  # Files joined end to end repeat it.
                        rows.skipped.append((self._line + start, "repeated header"))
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


def trimmed(cells: pl.DataFrame) -> pl.DataFrame:
    """With null for an empty cell."""
    return cells.select(pl.all().str.strip_chars().replace("", None))


def _unwrap(cell: str) -> str:
    return cell[1:-1] if cell.startswith('"') and cell.endswith('"') else cell
