"""An Excel workbook's table as the rows of a CSV file, so that it is read like any other."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tweetpulse.tables.columns import Vocabulary
from tweetpulse.tables.frames import quoted_rows
from tweetpulse.tables.headers import find_header
from tweetpulse.tables.streams import as_damage
from tweetpulse.tables.workbooks import workbook_content

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SPREADSHEET_DIGITS = 15


def sheet_rows(
    name: str, path: str, vocabulary: Vocabulary, chosen: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """The rows of the sheet whose header fills most roles, and the names of the sheets left out.

    The rows of any other sheet with the same header follow them.
    """
    import fastexcel

    content = workbook_content(name, path)
    with as_damage(f"The workbook {name}", (fastexcel.FastExcelError, pl.exceptions.PanicException)):
        book = fastexcel.read_excel(content)
        sheets = {title: quoted_rows(_cells(book, title)) for title in book.sheet_names}
    headers = {
        title: header for title, rows in sheets.items() if (header := find_header(rows, vocabulary, chosen))
    }
    if not headers:
        return [], []
    best = headers[max(headers, key=lambda title: (headers[title].merit[:2], len(sheets[title])))]
    first, *more = (title for title, header in headers.items() if header.names == best.names)
    rows = sheets[first] + [row for title in more for row in sheets[title][headers[title].offset + 1 :]]
    return rows, [title for title in headers if title not in (first, *more)]


def _cells(book: Any, title: str) -> pl.DataFrame:
    """Every cell as text, as a spreadsheet would show it."""

    def load(dtype: str) -> pl.DataFrame:
        frame: pl.DataFrame = book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        return frame

    cells = load("string")
    long_number = rf"^[0-9]{{{SPREADSHEET_DIGITS + 1},19}}$"
    if doubtful := [column.name for column in cells if column.str.contains(long_number).any()]:
        # Only a cell that holds a number can be read as true or false.
        numeric = load("boolean")
        for name in doubtful:
            lost = (cells[name].str.contains(long_number) & numeric[name].is_not_null()).arg_true()
            cells = cells.with_columns(cells[name].scatter(lost, list(map(_rounded, cells[name][lost]))))
    # A time of day comes with a date, and a date with midnight.
    return cells.select(
        pl.all().str.replace(r"^(?:1899-12-3[01] (\d\d:\d\d:[\d.]+)|(\d{4}-\d\d-\d\d) 00:00:00)$", "${1}${2}")
    )


def _rounded(digits: str) -> str:
    """With zeros for the digits that a number cannot hold, which would otherwise look true."""
    return str(round(int(digits), SPREADSHEET_DIGITS - len(digits)))
