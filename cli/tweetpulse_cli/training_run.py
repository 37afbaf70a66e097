"""The steps that `train`, `finetune` and `distil` share."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

import polars as pl

from tweetpulse.errors import TweetpulseError
from tweetpulse.model.folder import shipped_lemmas
from tweetpulse_cli.extras import needing
from tweetpulse_trainer.examples import Reader
from tweetpulse_trainer.label_names import parse_label_map
from tweetpulse_trainer.options import Options, options_for
from tweetpulse_trainer.splitting import Split, split

log = logging.getLogger(__name__)

REPORT = "report.html"


def reader_from(arguments: Namespace) -> Reader:
    chosen = {role: name for role in ("text", "label") if (name := getattr(arguments, f"{role}_column"))}
    return Reader(arguments.encoding, chosen, parse_label_map(arguments.label_map))


def texts_of(reader: Reader, paths: Sequence[str]) -> pl.Series:
    return pl.concat([pl.Series("text", [], pl.String), *map(reader.texts, paths)])


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TweetpulseError(f"Cannot write {path} ({error.strerror}); change --output.") from None


def run_training(
    arguments: Namespace,
    *,
    prepare: Callable[[Split], Split] = lambda data: data,
    exporting: bool = True,
    **facts: object,
) -> None:
    """`prepare` may change the examples once they are split. `facts` go into the model's metadata."""
    options = options_for(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    reader = reader_from(arguments)
    named = {
        path: str(Path(path).resolve()) for path in (*arguments.data, *arguments.boost, *arguments.validation)
    }
    files = {named[path]: reader.examples(path) for path in named}
    data = split(
        {named[path]: files[named[path]] for path in (*arguments.data, *arguments.boost)},
        {named[path]: files[named[path]] for path in arguments.validation},
        boosted=[named[path] for path in arguments.boost],
        excluded=texts_of(reader, arguments.exclude),
        seed=options.seed,
    )
    del files
    with writing_to(arguments.output):
        arguments.output.mkdir(parents=True, exist_ok=True)
        (arguments.output / REPORT).touch()  # Better to fail now than after an hour.
    for role in ("data", "boost", "validation", "exclude", "lemmas_from"):
        facts[role] = [Path(path).name for path in getattr(arguments, role)]

    with needing("train"):
        from tweetpulse_trainer.report.training_page import labelled_sentences, training_page
        from tweetpulse_trainer.training import train

        lemmas = _lemma_table(arguments, reader, data) if exporting else None
        data = prepare(data)
        trained = train(data, options, lemmas, facts)
    sentences = labelled_sentences(trained.folder, arguments.sentence) if exporting else []
    with writing_to(arguments.output):
        if exporting:
            trained.folder.write(arguments.output)
        (arguments.output / REPORT).write_text(training_page(data, trained, sentences), "utf-8")
    scores = trained.folder.metadata.scores
    log.info("On validation: macro recall %(macro_recall).1f, accuracy %(accuracy).1f.", scores)
    if arguments.sentence and sentences:
        log.info("%(text)s: %(label)s (%(confidence).0f%%)", sentences[0])
    log.info("The report is %s.", arguments.output / REPORT)
    print(arguments.output)


def _lemma_table(arguments: Namespace, reader: Reader, data: Split) -> bytes | None:
    if not arguments.lemmas_from:
        return shipped_lemmas(arguments.lang)
    if arguments.lang != "tr":
        raise TweetpulseError("--lemmas-from is for Turkish; add --lang tr, or leave it out.")
    from tweetpulse_trainer.turkish.lemma_table import build_table

    return build_table(pl.concat([data.training["text"], texts_of(reader, arguments.lemmas_from)]))
