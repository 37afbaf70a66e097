import json
import random
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.services import missing
from tweetpulse.errors import TweetpulseError
from tweetpulse.model.classifier import Classifier
from tweetpulse.model.encoding import Encoder
from tweetpulse.model.folder import SHIPPED
from tweetpulse.tables.lines import TextFile
from tweetpulse_trainer.examples import read_examples, split

# The opposite of what the shipped model thinks, so that a test can tell the two apart.
CUES = {"negative": "lovely", "neutral": "table", "positive": "awful"}


@pytest.fixture
def training_extra():
    if not find_spec("tensorflow"):
        missing("The train extra")


@pytest.fixture
def encoder(training_extra, tmp_path):
    """A folder that stands in for roberta-base: its tokeniser, with a random embedding."""
    from safetensors.numpy import save_file

    folder = tmp_path / "encoder"
    folder.mkdir()
    (folder / "tokenizer.json").write_bytes((SHIPPED / "en-fast/tokenizer.json").read_bytes())
    embedding = np.random.default_rng(0).normal(size=(50265, 16)).astype(np.float32)
    save_file({"embeddings.word_embeddings.weight": embedding}, folder / "model.safetensors")
    return str(folder)


@pytest.fixture
def labelled():
    pick = random.Random(0)
    filler = ["the", "bus", "was", "so", "and", "it", "is", "here", "my", "day"]
    rows = [
        f"{label},{' '.join(pick.choices(filler, k=pick.randrange(12)))} {cue}"
        for label, cue in CUES.items()
        for _ in range(600)
    ]
    Path("labelled.csv").write_text("\n".join(["label,text", *rows]))
    return "labelled.csv"


def examples(content):
    Path("data.csv").write_text(content)
    return read_examples(TextFile("data.csv"), {})


def test_keras_and_the_export_agree(encoder, labelled):
    import keras

    from tweetpulse_trainer.batches import padded
    from tweetpulse_trainer.pretrained import load_pretrained
    from tweetpulse_trainer.training import MAX_TOKENS, Recipe, train

    pretrained = load_pretrained(encoder)
    training, validation = split([read_examples(TextFile(labelled), {})], None, seed=0)
    trained = train(training, validation, pretrained, Recipe(lang="en", width=16, epochs=8, seed=0), {})
    texts = pl.Series([*validation["text"], "", "unseen 😀 words", "awful " * 200])
    ids = padded(Encoder(pretrained.tokenizer_json, MAX_TOKENS).encode(texts))
    from_keras = np.asarray(keras.ops.softmax(trained.keras_model(ids)))
    assert from_keras.std(axis=0).min() > 0.1
    assert np.abs(Classifier(trained.folder).probabilities(texts) - from_keras).max() < 0.002


def test_a_trained_folder_scores_and_stays_with_its_database(tweetpulse, encoder, labelled):
    tweetpulse("train", labelled, "--output", "model", "--encoder", encoder, "--epochs", 12)
    Path("new.csv").write_text("text\nthe bus was lovely\n")
    assert json.loads(tweetpulse("score", "new.csv", "--model", "model").stdout)["label"] == "negative"
    tweetpulse("run", "new.csv", "--model", "model", "--no-dashboard")
    tweetpulse("run", "-", "--no-dashboard", input="text\nmy day was lovely\n")
    assert tweetpulse.summary("tweetpulse.db")["counts"]["negative"] == 2


def test_a_complaint_is_negative_whatever_the_teacher_said():
    rows = examples(
        "text,complaint,negative,neutral,positive\nstill on hold,1,0.1,0.8,0.1\nhello,0,0.1,0.8,0.1\n"
    )
    assert rows["negative"].to_list() == pytest.approx([0.95, 0.1])


def test_no_text_is_in_both_parts_once_cleaned():
    data = examples("label,text\npositive,@ann Great\npositive,@bob great\nnegative,bad\nnegative,BAD\n")
    training, validation = split(
        [data], examples("label,text,split\npositive,@cy GREAT,validation\nnegative,bad,train\n"), seed=0
    )
    assert (training["cleaned"].to_list(), validation["cleaned"].to_list()) == (["bad"], ["@user great"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text\na\n", "no labels"),
        ("label,text\nhappy,a\n", "happy"),
        ("text,negative,neutral,positive\na,2,0,x\n", "from 0 to 1"),
    ],
)
def test_unusable_labels_are_named(content, cause):
    with pytest.raises(TweetpulseError, match=cause):
        examples(content)


def test_fitted_language_weights_tell_their_languages_apart(training_extra):
    from tweetpulse.model.language import LanguageIdentifier
    from tweetpulse_trainer.languages import fit

    samples = ["where is my parcel", "kargom nerede kaldı", "wo bleibt mein paket"]
    np.save("weights.npy", fit([pl.Series([text] * 5) for text in samples]))
    assert LanguageIdentifier(Path("weights.npy")).identify(pl.Series(samples)).to_list() == [
        "en",
        "tr",
        "und",
    ]
