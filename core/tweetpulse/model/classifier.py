"""One language's sentiment model, run on ONNX Runtime."""

import numpy as np
import onnxruntime
import polars as pl
from numpy.typing import NDArray

from tweetpulse.errors import TweetpulseError
from tweetpulse.labels import SCORED
from tweetpulse.model.encoding import Encoder
from tweetpulse.model.folder import GRAPH, TOKENIZER, ModelFolder

# Few enough for the activations to stay in the processor's cache.
_ROWS_AT_ONCE = 128


class Classifier:
    def __init__(self, folder: ModelFolder) -> None:
        options = onnxruntime.SessionOptions()
        # The graph is too small to gain from threads, and idle ones spin.
        options.intra_op_num_threads = 1
        try:
            self._encoder = Encoder(folder.files[TOKENIZER], folder.metadata.max_tokens)
            self._session = onnxruntime.InferenceSession(
                folder.files[GRAPH], options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a narrower base class.
            raise TweetpulseError(f"The model {folder.name} is damaged ({error}); train it again.") from None

    def probabilities(self, texts: pl.Series) -> NDArray[np.float32]:
        """One row for each text, with a column for each of `SCORED`."""
        result = np.empty((len(texts), len(SCORED)), np.float32)
        for rows, ids in self._encoder.encode(texts).by_length(_ROWS_AT_ONCE):
            result[rows] = self._session.run(None, {"ids": ids})[0]
        return result
