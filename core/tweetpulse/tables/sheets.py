"""An Excel sheet as the lines of a CSV file, so that it is read like any other table."""

import fastexcel

from tweetpulse.errors import TweetpulseError

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def sheet_lines(path: str) -> list[str]:
    """The first sheet, with every cell as text."""
    try:
        sheet = fastexcel.read_excel(path).load_sheet(0, header_row=None, dtypes="string")
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise TweetpulseError(f"Cannot read {path} as a workbook ({cause}); save it again.") from None
    return sheet.to_polars().write_csv(include_header=False).split("\n")
