from argparse import Namespace

from tweetpulse_cli.training_run import run_training


def execute(arguments: Namespace) -> None:
    run_training(arguments)
