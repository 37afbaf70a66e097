from argparse import Namespace

from tweetpulse.errors import TweetpulseError
from tweetpulse_cli.adapting_run import run_adapting
from tweetpulse_cli.extras import needing
from tweetpulse_cli.training_run import run_training


def execute(arguments: Namespace) -> None:
    if bool(arguments.data) == arguments.from_db:
        raise TweetpulseError("Give either labelled files or --from-db.")
    if arguments.from_db:
        run_adapting(arguments)
        return
    if not arguments.notebook_chain:
        run_training(arguments)
        return
    if arguments.lang != "tr":
        raise TweetpulseError("--notebook-chain is for Turkish; add --lang tr, or leave it out.")
    with needing("train"):
        from tweetpulse_trainer.turkish.notebook_chain import through_notebook_chain
    run_training(arguments, prepare=through_notebook_chain, exporting=False, cleaning="the notebook's chain")
