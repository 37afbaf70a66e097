"""Typed columns as the rows of a CSV file, so that they are read like any other table."""

import polars as pl


def quoted_rows(cells: pl.DataFrame) -> list[str]:
    """One string a row, from columns of text. A cell's line breaks stay inside its row."""
    if not cells.width:
        return []
    escaped = pl.all().fill_null("").str.replace_all('"', '""', literal=True)
    rows = cells.select(pl.concat_str(escaped, separator='","').alias("row"))
    return rows.select('"' + pl.col("row") + '"').to_series().to_list()
