import logging
import sys
from argparse import Namespace
from itertools import chain

import polars as pl

from tweetpulse.labels import SCORED, UNSCORED
from tweetpulse.model.folder import default_models
from tweetpulse.model.scorer import Scorer
from tweetpulse.tables.columns import NO_COLUMN
from tweetpulse_cli.wiring import models_from
from tweetpulse_ingest.archive import archives_in
from tweetpulse_ingest.formats import ReadOptions

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    columns = {"time": NO_COLUMN} | ({"text": arguments.text_column} if arguments.text_column else {})
    options = ReadOptions(columns=columns, encoding=arguments.encoding, lang=arguments.lang)
    archives = archives_in([arguments.file], options)
    scorer = Scorer(default_models(models_from(arguments)))
    for _, stretch in chain.from_iterable(archive.stretches() for archive in archives):
        posts, broken = stretch.posts, stretch.broken
        scored = scorer.score(posts).select("line", "lang", "label", *SCORED)
        # A broken row keeps its place, so that the output lines up with the file.
        gaps = pl.DataFrame({"line": [row.line for row in broken]}, {"line": pl.Int64}).with_columns(
            label=pl.lit(UNSCORED)
        )
        for row in broken:
            log.warning("Line %d is left unscored: %s", row.line, row.reason)
        lines = pl.concat([scored, gaps], how="diagonal").sort("line", maintain_order=True)
        sys.stdout.write(lines.drop("line").write_ndjson())
        sys.stdout.flush()
