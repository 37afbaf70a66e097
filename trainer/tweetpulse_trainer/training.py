"""Train the small model and pack it as a model folder."""

import logging
import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import keras
import msgspec
import numpy as np
import polars as pl
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.metrics import recall_score

from tweetpulse.errors import TweetpulseError
from tweetpulse.labels import SCORED
from tweetpulse.model import folder
from tweetpulse.model.encoding import Encoder
from tweetpulse.text.clean import CLEANING_VERSION
from tweetpulse_trainer import small_model
from tweetpulse_trainer.batches import Batches, padded
from tweetpulse_trainer.export import to_onnx
from tweetpulse_trainer.pretrained import Pretrained

log = logging.getLogger(__name__)

MAX_TOKENS = 56
_LEARNING_RATE = 0.002
# Larger shifts go on gaining recall, but at the cost of true shares.
_NEUTRAL_SHIFTS = (0.0, -0.1, -0.2, -0.3, -0.4)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    lang: str
    width: int
    epochs: int
    seed: int


@dataclass(frozen=True)
class Trained:
    keras_model: Any
    folder: folder.ModelFolder


def train(
    training: pl.DataFrame,
    validation: pl.DataFrame,
    pretrained: Pretrained,
    recipe: Recipe,
    provenance: Mapping[str, object],
) -> Trained:
    """Fit on `training`; `validation` chooses the neutral shift and gives the scores."""
    device = _choose_device()
    log.info("Training on the %s with %s examples.", device, f"{training.height:,}")
    started = time.monotonic()
    keras.utils.set_random_seed(recipe.seed)
    encoder = Encoder(pretrained.tokenizer_json, MAX_TOKENS)
    model = small_model.build(pretrained.embedding, recipe.width)
    batches = Batches(
        padded(encoder.encode(training["text"])),
        training.select(SCORED).to_numpy(),
        training["boosted"].to_numpy(),
        seed=recipe.seed,
    )
    _fit(model, batches, recipe.epochs)

    logits = model.predict(padded(encoder.encode(validation["text"])), batch_size=512, verbose=0)
    truth = validation.select(SCORED).to_numpy().argmax(axis=1)
    neutral = np.eye(len(SCORED), dtype=np.float32)[SCORED.index("neutral")]
    shift = max(_NEUTRAL_SHIFTS, key=lambda shift: _scores(truth, logits + shift * neutral)["macro_recall"])
    model.get_layer("logits").bias.assign_add(shift * neutral)

    metadata = folder.Metadata(
        format_version=folder.FORMAT_VERSION,
        cleaning_version=CLEANING_VERSION,
        recipe="fast",
        lang=recipe.lang,
        labels=SCORED,
        max_tokens=MAX_TOKENS,
        training={
            **provenance,
            **asdict(recipe),
            "examples": training.height,
            "validation_examples": validation.height,
            "neutral_shift": shift,
            "device": device,
            "seconds": round(time.monotonic() - started),
        },
        scores=_scores(truth, logits + shift * neutral),
    )
    files = {
        folder.GRAPH: to_onnx(model),
        folder.TOKENIZER: pretrained.tokenizer_json,
        folder.METADATA: msgspec.json.format(msgspec.json.encode(metadata)) + b"\n",
    }
    return Trained(model, folder.ModelFolder(files, metadata))


def _choose_device() -> str:
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    return "GPU" if gpus else "CPU"


def _fit(model: Any, batches: Batches, epochs: int) -> None:
    def report(epoch: int, logs: Mapping[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            raise TweetpulseError("The loss is no longer a number; check the labels and the --encoder.")
        log.info("Epoch %d of %d: loss %.4f", epoch + 1, epochs, logs["loss"])

    rate = keras.optimizers.schedules.PolynomialDecay(_LEARNING_RATE, epochs * batches.per_epoch, 0.0)
    model.compile(
        optimizer=keras.optimizers.AdamW(rate, weight_decay=0.01),
        loss=keras.losses.CategoricalCrossentropy(from_logits=True),
    )
    # Left to guess from the first batches, Keras may take the token count for a constant.
    shapes = (tf.TensorSpec((None, None), tf.int32), tf.TensorSpec((None, len(SCORED)), tf.float32))
    model.fit(
        tf.data.Dataset.from_generator(batches.__iter__, output_signature=shapes),
        epochs=epochs,
        steps_per_epoch=batches.per_epoch,
        shuffle=False,
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=report)],
    )


def _scores(truth: NDArray[np.intp], logits: NDArray[np.float32]) -> dict[str, float]:
    predicted = logits.argmax(axis=1)
    recall = recall_score(truth, predicted, labels=np.unique(truth), average="macro")
    return {
        "macro_recall": round(100 * recall, 2),
        "accuracy": round(100 * float(np.mean(truth == predicted)), 2),
    }
