"""The options of the trainer's commands. Imports nothing heavy."""

from argparse import ArgumentParser as Parser
from pathlib import Path

from tweetpulse_cli.options.common import db
from tweetpulse_cli.options.types import COUNT, counts, integer_in, language, number_below, positive_number
from tweetpulse_trainer.options import RECIPES


def train(parser: Parser) -> None:
    _training(parser, list(RECIPES), data="*")
    parser.add_argument(
        "--from-db", action="store_true", help="instead of DATA, adapt the model of --db to its corrections"
    )
    db(parser)
    parser.add_argument(
        "--notebook-chain",
        action="store_true",
        help="clean Turkish as the reference notebook does; writes a report and no model",
    )


def finetune(parser: Parser) -> None:
    _training(parser, ["teacher", "accurate"])


def distil(parser: Parser) -> None:
    _training(parser, ["fast", "accurate"])
    add = parser.add_argument
    add("--teacher", required=True, metavar="MODEL", help="the models to learn from, as for --model in score")
    add("--unlabelled", nargs="+", default=[], metavar="FILE", help="more texts for the teachers to label")
    add(
        "--fragments",
        type=integer_in(range(100)),
        default=2,
        metavar="N",
        help="short runs of words to cut from each example for them to label (default: 2)",
    )


def evaluate(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a labelled CSV or Excel file")
    add(
        "models",
        nargs="*",
        metavar="MODEL",
        help="fast, accurate, a folder or a Hugging Face name (default: fast)",
    )
    add("--model", metavar="MODELS", help="more of them, separated by commas")
    add(
        "--lang",
        type=language,
        help="the file's language, which chooses the fast model (default: identified)",
    )
    add("--output", type=Path, metavar="FILE", help="an HTML report to write")
    add("--json", action="store_true", help="print JSON")
    _labels(parser)


def _labels(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="the text encoding, or one file's as in old.csv=cp1254 (default: utf-8)",
    )
    add("--text-column", metavar="NAME", help="the column with the text")
    add("--label-column", metavar="NAME", help="the column with the label")
    add(
        "--label-map",
        default="",
        metavar="PAIRS",
        help="what labels mean, as in 0=negative,1=positive,spam=skip",
    )


def _training(parser: Parser, recipes: list[str], data: str = "+") -> None:
    add = parser.add_argument
    add("data", nargs=data, metavar="DATA", help="labelled CSV or Excel files, or folders of them")
    add(
        "--output", type=Path, required=True, metavar="FOLDER", help="where to write the model and its report"
    )
    add(
        "--recipe",
        choices=recipes,
        default=recipes[0],
        help=f"what to train (default: {recipes[0]})",
    )
    add("--lang", type=language, default="en", help="the language of the data (default: en)")
    add("--seed", type=integer_in(range(2**32)), default=0, metavar="N", help="the random seed (default: 0)")
    for name, meaning in (
        ("validation", "labelled files to validate on (default: a tenth of DATA)"),
        ("boost", "labelled files to see several times in each epoch"),
        ("exclude", "files whose texts must not be used, such as a test set"),
        ("lemmas-from", "Turkish texts to build a new lemma table from, with the training texts"),
    ):
        add(f"--{name}", nargs="+", default=[], metavar="FILE", help=meaning)
    add("--sentence", metavar="TEXT", help="a sentence for the finished model to label")
    _labels(parser)

    add = parser.add_argument_group(
        "settings", "Each recipe has some of these, and its own defaults."
    ).add_argument
    add("--kind", choices=["multinomial", "gaussian"], help="of naive Bayes")
    add("--encoder", metavar="NAME", help="the Hugging Face model, or its folder, to start from")
    add("--glove", metavar="FILE", help="GloVe vectors to start from: a text file or a zip")
    add("--freeze-glove", action="store_true", default=None, help="leave those vectors as they are")
    add("--units", type=counts, metavar="N,N", help="the size of each hidden layer")
    for name, kind, meaning in (
        ("vocabulary", integer_in(range(1, 2_000_000)), "words and phrases to keep"),
        (
            "ngrams",
            integer_in(range(4)),
            "the most words in a phrase; for fast, 0 leaves out its linear part",
        ),
        ("max-tokens", integer_in(range(3, 513)), "tokens to read of each text"),
        ("width", COUNT, "length of a token's vector"),
        ("layers", COUNT, "how many of the transformer's lowest layers to keep"),
        ("frozen-layers", integer_in(range(100)), "how many of those to leave as they are"),
        ("dropout", number_below(1), "share of units dropped in training"),
        ("token-dropout", number_below(1), "share of tokens dropped in training"),
        ("l2", number_below(1e6), "weight penalty; for logistic, 1/C"),
        ("epochs", COUNT, "the most passes over the data"),
        ("patience", COUNT, "epochs without a lower validation loss before it stops"),
        ("stop-at-accuracy", positive_number, "stop once training accuracy passes this percentage"),
        ("batch-size", COUNT, "examples in a step"),
        ("learning-rate", positive_number, "the optimiser's rate"),
        ("boost-repeats", COUNT, "times a boosted example is seen in an epoch"),
    ):
        add(f"--{name}", type=kind, metavar="N", help=meaning)
