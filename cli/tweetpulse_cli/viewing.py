"""What the commands that ask a database something share."""

import re
from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import cast

import msgspec
import polars as pl

from tweetpulse.database import Database, Filters
from tweetpulse.exporting import with_iso_times
from tweetpulse_cli.logs import disarmed
from tweetpulse_cli.options.views import FILTER_FLAGS


def opened(arguments: Namespace, *, create: bool = False) -> Database:
    return Database(arguments.db, timezone=getattr(arguments, "timezone", "UTC"), create=create)


def filters_from(arguments: Namespace) -> Filters:
    options = vars(arguments)
    given = {name: options.get(flag[2:].replace("-", "_")) for name, (flag, _, _) in FILTER_FLAGS.items()}
    return cast(
        Filters, given | {"retweets": not options.get("no_retweets"), "muted": options.get("with_muted")}
    )


def print_json(answer: object) -> None:
    # JSON leaves these controls as they are, and a terminal would act on them.
    print(
        re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(answer).decode())
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers to the right. The last column is not padded, so it may be long."""
    listed = list(rows)
    cells = [list(header), *([_cell(value) for value in row] for row in listed)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    numeric = [any(isinstance(row[column], int | float) for row in listed) for column in range(len(header))]
    for row in cells:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        )
        print("  ".join(padded).rstrip())


def print_frame(frame: pl.DataFrame, arguments: Namespace, *columns: str) -> None:
    """Whole as JSON, or else `columns` (by default all) as a table."""
    frame = with_iso_times(frame)
    if arguments.json:
        print_json(frame.to_dicts())
    else:
        print_table(columns or frame.columns, frame.select(columns or frame.columns).iter_rows())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    return f"{value:,}" if isinstance(value, int) else disarmed(" ".join(str(value or "").split()))
