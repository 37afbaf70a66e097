from argparse import Namespace
from pathlib import Path

from tweetpulse_cli.model_choice import listed, model_named
from tweetpulse_cli.training_run import reader_from, run_training, texts_of
from tweetpulse_trainer.distilling import taught


def execute(arguments: Namespace) -> None:
    teachers = [model_named(name, arguments.lang, arguments.label_map) for name in listed(arguments.teacher)]
    reader = reader_from(arguments)
    unlabelled, excluded = texts_of(reader, arguments.unlabelled), texts_of(reader, arguments.exclude)
    run_training(
        arguments,
        prepare=lambda data: taught(
            data,
            teachers,
            unlabelled=unlabelled,
            excluded=excluded,
            fragments=arguments.fragments,
            seed=arguments.seed,
        ),
        fragments=arguments.fragments,
        teachers=[teacher.name for teacher in teachers],
        unlabelled=[Path(path).name for path in arguments.unlabelled],
    )
