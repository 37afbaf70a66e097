"""Tables with a header: CSV, workbooks and Parquet."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from tweetpulse.tables.columns import MissingColumn, find_columns
from tweetpulse.tables.containers import Member
from tweetpulse.tables.delimited import Rows, Table
from tweetpulse.tables.headers import HEADER_WITHIN_LINES
from tweetpulse.tables.lines import line_blocks, text_blocks
from tweetpulse.tables.parquet import parquet_blocks
from tweetpulse.tables.sheets import sheet_rows
from tweetpulse_ingest.formats import ReadOptions, not_posts
from tweetpulse_ingest.readers.cells import COLUMNS, IDENTIFYING, PLAIN, Cells, dialect_of, stretches
from tweetpulse_ingest.readers.kept import find_kept
from tweetpulse_ingest.readers.stretch import Layout, Stretch

Blocks = Iterator[list[str]]

_KINDS = {"text": "CSV", "workbook": "Excel", "parquet": "Parquet"}
_SHEET_BLOCK_ROWS = 10_000


def read_csv(member: Member, texts: Iterator[str], options: ReadOptions) -> Iterator[Stretch]:
    def again() -> Blocks:
        for fresh in member.again():
            yield from line_blocks(fresh.name, text_blocks(fresh, options.encoding))

    return _read(member, line_blocks(member.name, texts), again, options)


def read_parquet(member: Member, options: ReadOptions) -> Iterator[Stretch]:
    return _read(member, parquet_blocks(member), lambda: parquet_blocks(member), options)


def read_workbook(member: Member, options: ReadOptions) -> Iterator[Stretch]:
    rows, left_out = sheet_rows(member.name, member.path or "", COLUMNS, options.columns)

    def blocks() -> Blocks:
        return (rows[start : start + _SHEET_BLOCK_ROWS] for start in range(0, len(rows), _SHEET_BLOCK_ROWS))

    notes = [f"Left out the sheet {title!r} of {member.name}, which has other columns." for title in left_out]
    for stretch in _read(member, blocks(), blocks, options):
        if not member.contained:
            share = (member.origin.size or 0) * stretch.last_line // len(rows)
            member.origin.meter.packed = share
        yield replace(stretch, notes=[*stretch.notes, *notes])


def _read(
    member: Member, blocks: Blocks, again: Callable[[], Blocks], options: ReadOptions
) -> Iterator[Stretch]:
    table = _table(member.name, blocks, options)
    dialect = dialect_of(table.header, options)
    columns = find_columns(table.header, {**COLUMNS, **dialect.columns}, options.columns)
    wanted = columns | find_kept(member.name, table.header, options.keep_columns)
    known = {columns.get(role) for role in IDENTIFYING}

    def cells(rows: Rows) -> Cells:
        frame = table.frame(rows, wanted)
        return Cells(
            dialect.decode_csv(frame) if member.kind == "text" else frame,
            rows,
            rows.raw,
            lambda row: (cell for index, cell in enumerate(rows.cells[row]) if index not in known),
        )

    def from_the_start() -> Iterator[Cells]:
        if member.origin.size is not None or member.kind != "text":
            yield from map(cells, _table(member.name, again(), options))

    layout = Layout(
        format=_KINDS[member.kind] if dialect is PLAIN else f"{dialect.name} ({_KINDS[member.kind]})",
        header=table.header,
        columns={role: table.header[index] for role, index in columns.items() if role in COLUMNS},
        escaped=dialect.escaped,
    )
    yield from stretches(member.name, map(cells, table), from_the_start, dialect, layout, options)


def _table(name: str, blocks: Blocks, options: ReadOptions) -> Table:
    first = next(blocks, [])
    try:
        return Table(name, chain([first], blocks), COLUMNS, options.columns)
    except MissingColumn as error:
        if not find_columns(error.header, {"text": COLUMNS["text"]}, {}):
            not_posts.refuse_by_names(name, error.header)
            not_posts.refuse_by_values(name, [line for line in first[:HEADER_WITHIN_LINES] if line.strip()])
        raise
