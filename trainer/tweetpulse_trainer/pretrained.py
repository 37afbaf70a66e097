"""The tokeniser and input embedding of a pretrained encoder, which the small model starts from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from tweetpulse.errors import TweetpulseError


@dataclass(frozen=True)
class Pretrained:
    tokenizer_json: bytes
    embedding: NDArray[np.float32]
    """One centred and scaled row for each token."""


def load_pretrained(name: str) -> Pretrained:
    """Read a folder, or download the Hugging Face model of that name."""
    with safe_open(_fetch(name, "model.safetensors"), framework="numpy") as weights:
        keys = [key for key in list(weights.keys()) if key.endswith("word_embeddings.weight")]
        if not keys:
            raise TweetpulseError(f"{name} has no word embedding; give --encoder a BERT or RoBERTa model.")
        embedding = weights.get_tensor(keys[0]).astype(np.float32)
    embedding -= embedding.mean(axis=0)
    return Pretrained(_fetch(name, "tokenizer.json").read_bytes(), embedding / embedding.std())


def _fetch(name: str, file: str) -> Path:
    if (Path(name) / file).is_file():
        return Path(name) / file
    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        raise TweetpulseError(
            f"Cannot get {file} of {name} ({type(error).__name__}); check the name and the network, "
            "or give --encoder a folder that holds it."
        ) from None
