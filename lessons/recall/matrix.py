"""Int8 vectors in a form that is quick to compare with a query."""

from collections.abc import Sequence

import numpy as np
import simsimd
from numpy.typing import NDArray

from lessons.recall.vectors import Floats

# Bytes are held unsigned, which AVX2 multiplies about a third faster. The shift is taken out of each product again.
SHIFT = 128


class Matrix:
    """A row that was never set is the zero vector."""

    def __init__(self) -> None:
        self.size = 0
        self.width = 0
        self._rows = np.empty((0, 0), np.uint8)
        self._sums = np.empty(0, np.float32)
        self._scales = np.empty(0, np.float32)

    @property
    def nbytes(self) -> int:
        return self.size * (self.width + 8)

    def grow(self, size: int) -> None:
        self.size = size
        self._rows, self._sums, self._scales = (with_room(a, size) for a in (self._rows, self._sums, self._scales))

    def put(self, at: Sequence[int] | slice, vectors: NDArray[np.int8]) -> None:
        if not self.width:
            self.width = vectors.shape[1]
            self._rows = np.zeros((len(self._rows), self.width), np.uint8)
        self._rows[at] = _shifted(vectors)
        self._sums[at] = SHIFT * vectors.sum(axis=1)
        self._scales[at] = 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32) + np.float32(1e-12))

    def project(self, query: NDArray[np.int8]) -> Floats:
        """The dot product of a query, given as one row, with each row's unit vector."""
        if not self.width:
            return np.zeros(self.size, np.float32)
        # Never pass `out=`: on Python 3.11 simsimd 6.5 then releases a reference to None that it does not own.
        shifted = simsimd.cdist(
            _shifted(query), self._rows[: self.size], metric="dot", dtype="uint8", out_dtype="float32"
        )
        products = np.asarray(shifted)[0]
        products -= np.float32(SHIFT * (int(np.add.reduce(query[0])) + SHIFT * self.width))
        products -= self._sums[: self.size]
        products *= self._scales[: self.size]
        return products

    def directions(self, at: NDArray[np.intp]) -> Floats:
        directions = self._rows.take(at, axis=0).astype(np.float32)
        directions -= SHIFT
        directions *= self._scales.take(at)[:, None]
        return directions


def with_room(array: NDArray, rows: int) -> NDArray:
    """The array, or a longer copy that leaves room to grow."""
    if rows <= len(array):
        return array
    grown = np.zeros((rows + rows // 4, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _shifted(vectors: NDArray[np.int8]) -> NDArray[np.uint8]:
    return vectors.view(np.uint8) ^ np.uint8(SHIFT)
