from argparse import Namespace
from pathlib import Path

import msgspec

from tweetpulse.errors import TweetpulseError
from tweetpulse.model.language import LanguageIdentifier
from tweetpulse_cli.extras import needing
from tweetpulse_cli.model_choice import listed, model_named
from tweetpulse_cli.training_run import reader_from, writing_to


def execute(arguments: Namespace) -> None:
    with needing("train"):
        from tweetpulse_trainer.evaluation import as_table, evaluate
        from tweetpulse_trainer.report.comparison_page import comparison_page
    examples = reader_from(arguments).examples(arguments.file)
    if examples.is_empty():
        raise TweetpulseError(f"{arguments.file} has no labelled rows; give a file that has.")
    lang = arguments.lang or LanguageIdentifier().identify(examples["text"].head(1000)).mode().min()
    names = [*arguments.models, *listed(arguments.model)] or ["fast"]
    results = evaluate(examples, {name: model_named(name, str(lang), arguments.label_map) for name in names})
    if arguments.output:
        with writing_to(arguments.output):
            arguments.output.write_text(comparison_page(Path(arguments.file).name, results), "utf-8")
    if arguments.json:
        print(msgspec.json.encode([result.as_json() for result in results]).decode())
        return
    rows = as_table(results)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
