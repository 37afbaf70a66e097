import logging
import os
from argparse import Namespace
from pathlib import Path

from tweetpulse.errors import TweetpulseError
from tweetpulse.tables.lines import TextFile
from tweetpulse_trainer.examples import read_examples, split

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> None:
    chosen = {"text": arguments.text_column} if arguments.text_column else {}
    files = [read_examples(TextFile(path, arguments.encoding), chosen) for path in arguments.data]
    given = arguments.validation and read_examples(TextFile(arguments.validation, arguments.encoding), chosen)
    training, validation = split(files, given, seed=arguments.seed)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        from tweetpulse_trainer.pretrained import load_pretrained
        from tweetpulse_trainer.training import Recipe, train
    except ModuleNotFoundError as error:
        raise TweetpulseError(
            f"Training needs {error.name}; in a clone of Tweetpulse, run: pip install '.[train]'"
        ) from None
    try:
        arguments.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TweetpulseError(
            f"Cannot make {arguments.output} ({error.strerror}); change --output."
        ) from None

    recipe = Recipe(lang=arguments.lang, width=arguments.width, epochs=arguments.epochs, seed=arguments.seed)
    provenance = {
        "data": [Path(path).name for path in arguments.data],
        "validation": arguments.validation and Path(arguments.validation).name,
        "encoder": Path(arguments.encoder).name,
    }
    folder = train(training, validation, load_pretrained(arguments.encoder), recipe, provenance).folder
    folder.write(arguments.output)
    scores = folder.metadata.scores
    log.info("On validation: macro recall %(macro_recall).1f, accuracy %(accuracy).1f.", scores)
    print(arguments.output)
