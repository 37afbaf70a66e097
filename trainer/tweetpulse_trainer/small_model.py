"""The small model: token vectors, two residual convolutions, pooling and a dense layer."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from tweetpulse.labels import SCORED

PADDING = -1
DILATIONS = (1, 2)


def build(embedding: NDArray[np.float32], width: int) -> Any:
    """A Keras model from token ids, padded on the right with `PADDING`, to logits."""
    ids = keras.Input((None,), dtype="int32")
    mask = ops.expand_dims(ops.cast(ops.not_equal(ids, PADDING), "float32"), -1)
    known = ops.maximum(ids, 0)
    frozen = layers.Embedding(*embedding.shape, weights=[embedding], trainable=False, name="frozen")
    # The projection carries what the encoder knows to tokens that training never saw.
    small = keras.initializers.RandomNormal(stddev=0.3 / np.sqrt(embedding.shape[1]))
    projection = layers.Dense(width, use_bias=False, kernel_initializer=small, name="projection")
    offset = layers.Embedding(len(embedding), width, embeddings_initializer="zeros", name="offset")
    vectors = layers.Dropout(0.1)(projection(frozen(known)) + offset(known)) * mask
    for dilation in DILATIONS:
        convolution = layers.Conv1D(
            width, 3, padding="same", dilation_rate=dilation, activation="relu", name=f"conv{dilation}"
        )
        vectors = (vectors + convolution(vectors)) * mask
    mean = ops.sum(vectors, axis=1) / ops.sum(mask, axis=1)
    peak = ops.max(vectors + (mask - 1) * 1e4, axis=1)
    hidden = layers.Dense(2 * width, activation="relu", name="hidden")(ops.concatenate([mean, peak], axis=-1))
    return keras.Model(ids, layers.Dense(len(SCORED), name="logits")(hidden))
