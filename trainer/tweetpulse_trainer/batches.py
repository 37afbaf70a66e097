"""Examples as shuffled, padded batches of like length."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tweetpulse.model.encoding import TokenIds
from tweetpulse_trainer.small_model import PADDING

BATCH_SIZE = 128
_BOOST_REPEATS = 6
_BOOST_DROP_SHARE = 0.15
# Few distinct shapes, so that a compiling backend compiles few times.
_PAD_TO_MULTIPLE = 8


def padded(tokens: TokenIds) -> NDArray[np.int32]:
    matrix = np.full((len(tokens.lengths), _rounded(tokens.lengths.max())), PADDING, np.int32)
    matrix[np.arange(matrix.shape[1]) < tokens.lengths[:, None]] = tokens.ids
    return matrix


class Batches:
    """Endless epochs. A boosted row comes several times in each, with some of its tokens dropped."""

    def __init__(
        self, ids: NDArray[np.int32], targets: NDArray[np.float32], boosted: NDArray[np.bool_], *, seed: int
    ) -> None:
        self._ids, self._targets, self._boosted = ids, targets, boosted
        self._lengths = (ids != PADDING).sum(axis=1)
        self._rows = np.repeat(np.arange(len(ids)), np.where(boosted, _BOOST_REPEATS, 1))
        self._random = np.random.default_rng(seed)
        self.per_epoch = -(-len(self._rows) // BATCH_SIZE)

    def __iter__(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float32]]]:
        while True:
            jitter = self._random.uniform(0, _PAD_TO_MULTIPLE, len(self._rows))
            ordered = self._rows[np.argsort(self._lengths[self._rows] + jitter)]
            for batch in self._random.permutation(self.per_epoch):
                rows = ordered[batch * BATCH_SIZE : (batch + 1) * BATCH_SIZE]
                yield self._thinned(rows), self._targets[rows]

    def _thinned(self, rows: NDArray[np.intp]) -> NDArray[np.int32]:
        ids = self._ids[rows, : _rounded(self._lengths[rows].max())]
        dropped = (self._random.random(ids.shape) < _BOOST_DROP_SHARE) & self._boosted[rows, None]
        dropped[:, 0] = False
        ids[dropped] = PADDING
        return np.take_along_axis(ids, np.argsort(ids == PADDING, axis=1, kind="stable"), axis=1)


def _rounded(length: int) -> int:
    return -(-length // _PAD_TO_MULTIPLE) * _PAD_TO_MULTIPLE
