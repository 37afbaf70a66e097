"""Text to token ids, for training and scoring alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from tweetpulse.text.clean import clean


@dataclass(frozen=True)
class TokenIds:
    """The ids of many texts, end to end."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]

    def by_length(self, most_rows: int) -> Iterator[tuple[NDArray[np.intp], NDArray[np.int32]]]:
        """Yield row numbers with their ids as a matrix. Rows of one length need no padding,
        so a text's score cannot depend on its neighbours."""
        starts = np.cumsum(self.lengths) - self.lengths
        for length in np.unique(self.lengths):
            rows = np.flatnonzero(self.lengths == length)
            for first in range(0, len(rows), most_rows):
                some = rows[first : first + most_rows]
                yield some, self.ids[starts[some, None] + np.arange(length)]


class Encoder:
    def __init__(self, tokenizer_json: bytes, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json.decode()).compile()
        self._truncation = Truncation(max_tokens)

    def encode(self, texts: pl.Series) -> TokenIds:
        """Clean and tokenise. Every text gets at least one token."""
        # The leading space gives the first word the id it has inside a sentence.
        encodings = self._tokenizer.encode_batch(
            (" " + clean(texts)).to_list(),
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=self._truncation,
        )
        rows = [encoding.ids or [0] for encoding in encodings]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return TokenIds(np.fromiter(chain.from_iterable(rows), np.int32, lengths.sum()), lengths)
