"""Made-up training files and pretrained models, small enough to train on in seconds."""

import json
import random
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.services import missing

# The opposite of what the shipped model thinks, so that a test can tell the two apart.
CUES = {"negative": "lovely", "neutral": "table", "positive": "awful"}
TWO_CUES = {label: CUES[label] for label in ("negative", "positive")}
FILLER = ["the", "bus", "was", "so", "and", "it", "is", "here", "my", "day"]


def need_training_extra():
    if not find_spec("tensorflow"):
        missing("The train extra")


def labelled(path="labelled.csv", cues=CUES, each=400):
    pick = random.Random(0)
    rows = [
        f"{label},{' '.join(pick.choices(FILLER, k=pick.randrange(2, 9)))} {cue}"
        for label, cue in cues.items()
        for _ in range(each)
    ]
    Path(path).write_text("\n".join(["label,text", *rows]))
    return str(path)


def tiny_bert(folder, classes=()):
    """A BERT of two layers with random weights; with `classes`, a classifier that always gives the last."""
    from safetensors.numpy import save_file

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *FILLER, *CUES.values()]
    width, numbers = 16, np.random.default_rng(0)
    weights = {
        f"bert.embeddings.{name}_embeddings.weight": numbers.normal(size=(rows, width)) * scale
        for name, rows, scale in (("word", len(pieces), 1), ("position", 128, 0.1), ("token_type", 2, 0.1))
    }
    dense = {"bert.pooler.dense": (width, width)} | ({"classifier": (len(classes), width)} if classes else {})
    norms = ["bert.embeddings.LayerNorm"]
    for layer in (f"bert.encoder.layer.{level}." for level in range(2)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{layer}attention.{name}"] = (width, width)
        dense |= {f"{layer}intermediate.dense": (32, width), f"{layer}output.dense": (width, 32)}
        norms += [f"{layer}attention.output.LayerNorm", f"{layer}output.LayerNorm"]
    for name, shape in dense.items():
        weights |= {f"{name}.weight": numbers.normal(0, 0.1, shape), f"{name}.bias": np.zeros(shape[0])}
    for name in norms:
        weights |= {f"{name}.weight": np.ones(width), f"{name}.bias": np.zeros(width)}
    if classes:
        weights["classifier.bias"][-1] = 9

    folder = Path(folder)
    folder.mkdir()
    save_file(
        {name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors"
    )
    config = {"model_type": "bert", "num_attention_heads": 2, "id2label": dict(enumerate(classes))}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text("{}")
    (folder / "vocab.txt").write_text("\n".join(pieces))
    return str(folder)
