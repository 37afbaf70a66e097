"""A Parquet file as blocks of CSV rows, a few thousand at a time."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tweetpulse.tables.containers import Member
from tweetpulse.tables.frames import quoted_rows
from tweetpulse.tables.streams import as_damage

_BLOCK_ROWS = 10_000
_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def parquet_blocks(member: Member) -> Iterator[list[str]]:
    """The header, and then the rows. The fields of a struct are columns, named like `user.id`."""
    path, meter = Path(member.path or ""), member.origin.meter
    with as_damage(member.name, _ERRORS):
        table = pl.scan_parquet(path.absolute(), glob=False)
        columns = [
            column
            for index, (name, dtype) in enumerate(table.collect_schema().items())
            for column in _as_text(pl.nth(index), name, dtype)
        ]
        yield quoted_rows(pl.DataFrame([[name for name, _ in columns]], orient="row"))
        height = table.select(pl.len()).collect().item()
        for typed in table.collect_batches(chunk_size=_BLOCK_ROWS):
            cells = typed.select(cell.alias(str(index)) for index, (_, cell) in enumerate(columns))
            if not member.contained:
                meter.add_packed(path.stat().st_size * cells.height // max(1, height))
            # A long value that is repeated is held once until the rows are written out.
            lengths = cells.select(pl.all().str.len_bytes().cast(pl.Int64).sum())
            meter.add_unpacked(sum(lengths.row(0)) + cells.height)
            yield quoted_rows(cells)


def _as_text(column: pl.Expr, name: str, dtype: object) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(dtype, pl.Struct):
        for index, (inner, inner_type) in enumerate(dtype.to_schema().items()):
            yield from _as_text(column.struct[index], f"{name}.{inner}", inner_type)
    elif isinstance(dtype, pl.List | pl.Array):
        as_object = pl.struct(column.alias("v")).struct.json_encode()
        yield name, pl.when(column.is_not_null()).then(as_object.str.slice(len('{"v":')).str.head(-1))
    elif dtype == pl.Duration:
        yield name, column.dt.to_string()
    elif dtype == pl.Binary:
        yield name, column.map_elements(lambda cell: cell.decode(errors="backslashreplace"), pl.String)
    else:
        yield name, column.cast(pl.String)
