"""The dense layers that end the notebooks' Keras models."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers

from tweetpulse_trainer.graph import Graph
from tweetpulse_trainer.options import Options


def penalty(options: Options) -> Any:
    return keras.regularizers.L2(options.l2) if options.l2 else None


def head(features: Any, units: Sequence[int], classes: int, options: Options) -> Any:
    for level, count in enumerate(units):
        dense = layers.Dense(count, "relu", kernel_regularizer=penalty(options), name=f"head{level}")
        features = dense(layers.Dropout(options.dropout)(features))
    return layers.Dense(classes, dtype="float32", name="logits")(layers.Dropout(options.dropout)(features))


def add_head(graph: Graph, model: Any, features: str) -> str:
    for layer in model.layers:
        if layer.name.startswith("head"):
            features = graph.op("Relu", graph.dense(features, *layer.get_weights()))
    return graph.dense(features, *model.get_layer("logits").get_weights())
