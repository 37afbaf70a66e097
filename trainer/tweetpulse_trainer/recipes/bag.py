"""A text as a bag of words and short phrases: a sparse matrix for fitting, and the same sums in ONNX."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from tweetpulse.errors import TweetpulseError
from tweetpulse.model.encoding import Encoder, TokenIds
from tweetpulse_trainer.graph import FLOAT, IDS, INT64, Graph
from tweetpulse_trainer.options import Options

_TEXTS_AT_ONCE = 100_000
_BASE = 2**21
_TO_THE_END = 2**31


class Bag:
    """The commonest phrases of the training texts. A phrase's key has its tokens' ids as digits."""

    def __init__(
        self,
        encoder: Encoder,
        texts: pl.Series,
        weighting: Literal["counts", "presence", "tfidf"],
        options: Options,
    ) -> None:
        self.encoder, self._weighting, self._sizes = encoder, weighting, range(1, options.ngrams + 1)
        tokens = encoder.encode(texts)
        if not options.ngrams:
            raise TweetpulseError(f"The recipe {options.recipe} needs --ngrams of 1 or more.")
        keys, counts = [], []
        for size in self._sizes:
            distinct, count = np.unique(self._phrases(tokens, size)[1], return_counts=True)
            best = np.argsort(-count, kind="stable")[: options.vocabulary]
            keys.append(distinct[best])
            counts.append(count[best])
        self._keys = np.sort(
            np.concatenate(keys)[np.argsort(-np.concatenate(counts), kind="stable")][: options.vocabulary]
        )
        counted = self._counts(tokens)
        self._tfidf = TfidfTransformer().fit(counted)
        self.training = self._weighted(counted)
        """The matrix of the training texts."""

    def matrix(self, tokens: TokenIds) -> Any:
        return self._weighted(self._counts(tokens))

    def add_features(self, graph: Graph) -> tuple[str, str]:
        """For each phrase of a text: its column plus one (0 for none), and how often the text has it."""
        op = graph.op
        digits = op("Add", op("Cast", IDS, to=INT64), [1])
        keys = [digits]
        for size in self._sizes[1:]:
            shorter = op("Slice", keys[-1], [0], [-1], [1])
            keys.append(
                op(
                    "Add",
                    op("Mul", shorter, [_BASE]),
                    op("Slice", digits, [size - 1], [_TO_THE_END], [1]),
                )
            )
        features = op(
            "LabelEncoder",
            op("Concat", *keys, axis=1),
            domain="ai.onnx.ml",
            keys_int64s=self._keys.tolist(),
            values_int64s=list(range(1, len(self._keys) + 1)),
            default_int64=0,
        )
        same = op("Equal", op("Unsqueeze", features, [1]), op("Unsqueeze", features, [2]))
        return features, op("ReduceSum", op("Cast", same, to=FLOAT), [2])

    def add_product(self, graph: Graph, kernel: NDArray[Any], bias: NDArray[Any]) -> str:
        """`matrix(tokens) @ kernel + bias`, as a sum over the phrases present."""
        op = graph.op
        features, repeats = self.add_features(graph)
        rows = graph.look_up(with_empty_row(kernel), features)
        if self._weighting == "presence":
            rows = op("Div", rows, repeats)
        elif self._weighting == "tfidf":
            idf = op("Gather", with_empty_row(self._tfidf.idf_[:, None].astype(np.float32)), features)
            length = op("Sqrt", op("ReduceSum", op("Mul", op("Mul", idf, idf), repeats), [1]))
            rows = op("Mul", rows, op("Div", idf, op("Max", length, 1e-9)))
        return op("Add", op("ReduceSum", rows, [1], keepdims=0), bias.astype(np.float32))

    def _phrases(self, tokens: TokenIds, size: int) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """At which tokens a phrase of `size` known words starts, and the keys of those phrases."""
        ids = np.pad(tokens.ids, (0, size))
        opens_text = np.zeros(len(ids), np.bool_)
        opens_text[tokens.starts] = True
        count = len(tokens.ids)
        whole, keys = np.ones(count, np.bool_), np.zeros(count, np.int64)
        for place in range(size):
            whole &= (ids[place:][:count] != 0) & ~(opens_text[place:][:count] & (place > 0))
            keys *= _BASE
            keys += ids[place:][:count] + 1
        return whole, keys[whole]

    def _counts(self, tokens: TokenIds) -> Any:
        blocks = []
        for part in _parts(tokens):
            text_of_token = np.repeat(np.arange(len(part.lengths)), part.lengths)
            block = sparse.csr_matrix((len(part.lengths), len(self._keys)), dtype=np.float32)
            for size in self._sizes:
                whole, keys = self._phrases(part, size)
                columns = np.searchsorted(self._keys, keys)
                known = self._keys.take(columns, mode="clip") == keys
                cells = (text_of_token[whole][known], columns[known])
                block += sparse.csr_matrix((np.ones(known.sum(), np.float32), cells), block.shape)
            blocks.append(block)
        return sparse.vstack(blocks, "csr")

    def _weighted(self, counts: Any) -> Any:
        if self._weighting == "tfidf":
            return self._tfidf.transform(counts, copy=False)
        return counts.sign() if self._weighting == "presence" else counts


def with_empty_row(table: NDArray[Any]) -> NDArray[Any]:
    return np.pad(table, ((1, 0), (0, 0)))


def _parts(tokens: TokenIds) -> Iterator[TokenIds]:
    for first in range(0, len(tokens.lengths), _TEXTS_AT_ONCE):
        lengths = tokens.lengths[first:][:_TEXTS_AT_ONCE]
        yield TokenIds(tokens.ids[tokens.starts[first] :][: lengths.sum()], lengths)
